package core

import "reseek/dlq"

// maxDuePerSeek bounds how many records one seek looks for because they are needed now.
const maxDuePerSeek = 1024

// Seek asks for the payloads of records that have references. The caller may leave any of them for a later seek.
type Seek struct {
	TopicID  dlq.TopicID // the source topic's present ID
	Wants    []dlq.Want
	MaxBytes int64
}

// seekInFlight is the seek that is under way. Its entries get no payload or copy from elsewhere before it returns.
type seekInFlight struct {
	entries  map[int64]*entry
	order    []*entry
	ofPass   int  // how many of order, from the first, belong to the present seek pass
	toSave   bool // the payloads are for copies and dead letters, and not for sending
	maxBytes int64
}

// askToSeek starts a seek unless one is under way; what comes due meanwhile shares the next.
func (p *Partition) askToSeek() {
	if p.sought != nil {
		return
	}
	// Seeks to save payloads and seeks to send them take turns, so that copying many records stops no retry.
	toSave := p.hasRoom(savePool) && p.hasToSave()
	toSend := p.hasDue() && p.maySeekToSend()
	var entries []*entry
	var ofPassCount int
	switch {
	case toSave && (!toSend || !p.copies.soughtLast):
		entries = p.entriesToSave()
		ofPassCount = len(entries)
	case toSend:
		var ahead []*entry
		entries, ahead = p.takeEntriesToSend()
		ofPassCount = len(entries)
		entries = append(entries, ahead...)
		toSave = false
	default:
		return
	}
	p.copies.soughtLast = toSave
	if len(entries) == 0 {
		p.askToSeek()
		return
	}

	p.sought = &seekInFlight{entries: make(map[int64]*entry, len(entries)), ofPass: ofPassCount, toSave: toSave, maxBytes: p.seekBytes(toSave)}
	p.sought.order = make([]*entry, 0, len(entries))
	seek := &Seek{TopicID: p.topicID, MaxBytes: p.sought.maxBytes, Wants: make([]dlq.Want, 0, len(entries))}
	if p.newLog != nil {
		seek.TopicID = p.newLog.TopicID
	}
	for _, e := range entries {
		if p.sought.entries[e.offset] == nil {
			p.sought.entries[e.offset] = e
			p.sought.order = append(p.sought.order, e)
			seek.Wants = append(seek.Wants, e.want())
		}
	}
	p.actions.Seek = seek
}

func (p *Partition) hasToSave() bool {
	return p.firstInPhase(awaitingDeadLetter) != nil || len(p.copies.unreached)+len(p.copies.toCopy) > 0
}

func (p *Partition) takeToSeek(from phase) []*entry {
	var entries []*entry
	for e := p.firstInPhase(from); e != nil && len(entries) < maxDuePerSeek; e = p.firstInPhase(from) {
		p.move(e, seeking)
		entries = append(entries, e)
	}
	return entries
}

func (p *Partition) entriesToSave() []*entry {
	entries := p.takeToSeek(awaitingDeadLetter)
	for _, list := range []*[]*entry{&p.copies.unreached, &p.copies.toCopy} {
		for ; len(*list) > 0 && len(entries) < 2*maxDuePerSeek; *list = (*list)[1:] {
			if e := (*list)[0]; p.needsPayloadToCopy(e) {
				entries = append(entries, e)
			}
			(*list)[0] = nil
		}
	}
	return entries
}

// SeekDone takes the result of the Seek. Each record that was due and has its payload back becomes ready to send.
func (p *Partition) SeekDone(found []dlq.Found) {
	sought := p.sought
	p.sought = nil
	p.changed = true
	if !sought.toSave && len(found) > 0 {
		p.pass.found = len(found)
	}
	for _, f := range found {
		e := sought.entries[f.Offset]
		delete(sought.entries, f.Offset)
		p.applyFound(e, f, sought.toSave)
	}
	if !sought.toSave {
		p.noteUpcoming(sought.order)
	}

	for i, e := range sought.order {
		if sought.entries[e.offset] == nil {
			continue
		}
		if sought.toSave && p.needsPayloadToCopy(e) {
			p.copies.unreached = append(p.copies.unreached, e)
		}
		if e.phase == seeking {
			// A record that was not reached stays in the present pass, unless the seek found nothing at all. Otherwise one
			// unreadable record could keep the next pass from ever starting.
			p.schedule(e)
			if e.phase == due && len(found) > 0 && i < sought.ofPass {
				p.move(e, dueInPass)
			}
		}
	}
}

func (p *Partition) applyFound(e *entry, f dlq.Found, toSave bool) {
	switch {
	case e.phase == finished:
		return
	case f.Record == nil:
		p.noteMissing(e, f.Absence)
		return
	case toSave:
		p.keepPayload(e, f.Record, savePool)
	default:
		p.keepPayload(e, f.Record, aheadPool)
	}
	if p.instance.hasDestinations {
		p.prefetched = append(p.prefetched, e)
	}
	if p.instance.settings.Storage.NoCopies { // it is of an old log, and was sought only to see whether it is gone
		e.copying = false
	}
	if p.needsPayloadToCopy(e) {
		p.writeCopy(e)
	}
	switch head := p.headOf(e); e.phase {
	case seeking, due, dueInPass, awaitingDeadLetter:
		p.schedule(e)
	case readyFirst, readyRetry:
	default:
		if toSave || e.phase != queued || head.phase == backingOff || head.phase == held {
			p.unloadPayload(e)
		}
	}
}

func (p *Partition) noteMissing(e *entry, absence dlq.Absence) {
	e.missing, e.copying = absence, false
	if e.copyFirst && e.phase == unqueued { // a backlog's step is waiting for its reference
		e.copyFirst = false
		p.rewriteReference(e)
	}
	// A record that waits behind others finishes only when it is the head, to keep its key's tombstones in order.
	if e.phase != queued && e.phase != unqueued && e.phase != deadLettering {
		p.schedule(e)
	}
}
