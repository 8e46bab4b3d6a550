package core

import "reseek/dlq"

// maxHeads bounds the records that one seek looks for because they are needed now.
const maxHeads = 1024

// Seek asks for the payloads of parked records. Any of them may be left for a later seek.
type Seek struct {
	TopicID  dlq.TopicID // the source topic's, now
	Wants    []dlq.Want
	MaxBytes int64
}

// seekInFlight holds entries that have no payload and cannot get one, or a copy, before it returns.
type seekInFlight struct {
	entries  map[int64]*entry
	order    []*entry
	heads    int // how many of them, from the first, belong to the present sweep
	toSave   bool
	maxBytes int64
}

// askToSeek starts a seek unless one is under way; what comes due meanwhile shares the next.
func (p *Partition) askToSeek() {
	if p.sought != nil {
		return
	}
	// The two kinds take turns, so that a long rescue stops no retry.
	toSave := p.hasRoom(savePool) && p.hasToSave()
	toSend := p.hasDue() && p.maySweep()
	var entries []*entry
	var heads int
	switch {
	case toSave && (!toSend || !p.rescue.soughtLast):
		entries = p.entriesToSave()
		heads = len(entries)
	case toSend:
		ofSweep, ahead := p.takeEntriesToSend()
		entries, heads = append(ofSweep, ahead...), len(ofSweep)
		toSave = false
	default:
		return
	}
	p.rescue.soughtLast = toSave
	if len(entries) == 0 {
		p.askToSeek()
		return
	}

	p.sought = &seekInFlight{entries: make(map[int64]*entry, len(entries)), heads: heads, toSave: toSave, maxBytes: p.seekBytes(toSave)}
	p.sought.order = make([]*entry, 0, len(entries))
	seek := &Seek{TopicID: p.topicID, MaxBytes: p.sought.maxBytes, Wants: make([]dlq.Want, 0, len(entries))}
	if p.successor != nil {
		seek.TopicID = p.successor.TopicID
	}
	for _, e := range entries {
		if p.sought.entries[e.offset] == nil {
			p.sought.entries[e.offset], p.sought.order = e, append(p.sought.order, e)
			seek.Wants = append(seek.Wants, e.want())
		}
	}
	p.actions.Seek = seek
}

func (p *Partition) hasToSave() bool {
	return p.first(awaitingDeadLetter) != nil || len(p.rescue.unreached)+len(p.rescue.toCopy) > 0
}

func (p *Partition) takeToSeek(from phase) []*entry {
	var entries []*entry
	for e := p.first(from); e != nil && len(entries) < maxHeads; e = p.first(from) {
		p.move(e, seeking)
		entries = append(entries, e)
	}
	return entries
}

func (p *Partition) entriesToSave() []*entry {
	entries := p.takeToSeek(awaitingDeadLetter)
	for _, list := range []*[]*entry{&p.rescue.unreached, &p.rescue.toCopy} {
		for ; len(*list) > 0 && len(entries) < 2*maxHeads; *list = (*list)[1:] {
			if e := (*list)[0]; p.needsPayloadToCopy(e) {
				entries = append(entries, e)
			}
			(*list)[0] = nil
		}
	}
	return entries
}

// Sought takes the result of the Seek.
func (p *Partition) Sought(found []dlq.Found) {
	sought := p.sought
	p.sought, p.changed = nil, true
	if !sought.toSave && len(found) > 0 {
		p.sweep.found = len(found)
	}
	for _, f := range found {
		e := sought.entries[f.Offset]
		delete(sought.entries, f.Offset)
		p.takeFound(e, f, sought.toSave)
	}
	if !sought.toSave {
		p.noteUpcoming(sought.order)
	}

	for i, e := range sought.order {
		if sought.entries[e.offset] == nil {
			continue
		}
		if sought.toSave && p.needsPayloadToCopy(e) {
			p.rescue.unreached = append(p.rescue.unreached, e)
		}
		if e.phase == seeking {
			// A seek that got nowhere lets the next sweep begin, or one record could stop them all.
			p.schedule(e)
			if e.phase == due && len(found) > 0 && i < sought.heads {
				p.move(e, sweeping)
			}
		}
	}
}

func (p *Partition) takeFound(e *entry, f dlq.Found, toSave bool) {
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
	if p.in.hasDestinations {
		p.prefetched = append(p.prefetched, e)
	}
	if p.in.settings.Storage.NoCopies { // it is an orphan, and was sought only to see whether it is gone
		e.copying = false
	}
	if p.needsPayloadToCopy(e) {
		p.copy(e)
	}
	switch head := p.headOf(e); e.phase {
	case seeking, due, sweeping, awaitingDeadLetter:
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
	if e.copyFirst && e.phase == unread { // a backlog's step is waiting for its reference
		e.copyFirst = false
		p.rewrite(e)
	}
	// One that waits behind others ends in its turn, to keep its key's tombstones in order.
	if e.phase != queued && e.phase != unread && e.phase != deadLettering {
		p.schedule(e)
	}
}
