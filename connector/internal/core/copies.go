package core

import (
	"cmp"
	"math"
	"time"

	"reseek/config"
	"reseek/dlq"
)

const copyRefused = "Kafka refused the copy; raise max.message.bytes on the copy topic"

// Source is what is known of how Kafka removes the partition's records.
type Source struct {
	dlq.TopicSettings
	// Unknown is set when the topic's settings cannot be read, so that it may be compacted.
	Unknown bool
	// SizeRiskBelow is the offset after which half of retention.bytes has been written. Records below it are at risk.
	SizeRiskBelow int64
}

// copyState tracks the records that Kafka may soon remove. A record is copied at half its retention, which leaves the other
// half for a time when no instance runs.
type copyState struct {
	// No reference without a copy is older or lower than these, so most ticks need not look at the references.
	oldest     dlq.Time
	lowest     int64
	scannedAt  dlq.Time
	toCopy     []*entry // at risk, with their payloads to be sought
	unreached  []*entry // taken from toCopy for a seek that did not reach them
	soughtLast bool     // the last seek was for copies and dead letters, and not for sending
}

// SetSource takes the source topic's present settings.
func (p *Partition) SetSource(source Source) {
	if source.Compacts != p.source.Compacts || source.Unknown != p.source.Unknown {
		p.copies.oldest = math.MinInt64
	}
	p.source = source
}

// aging reports whether a record has used up half of a retention time.
func (p *Partition) aging(timestamp dlq.Time, retention time.Duration) bool {
	return retention > 0 && timestamp <= p.instance.now.Add(-retention/2)
}

func (p *Partition) nearRemoval(timestamp dlq.Time, offset int64) bool {
	return p.aging(timestamp, p.source.Retention) || offset < p.source.SizeRiskBelow
}

// atRisk reports whether e's reference needs a copy. Compaction drops a
// null value with nothing in its place, so the target would miss a delete.
func (p *Partition) atRisk(e *entry) bool {
	if e.Copy != nil || p.instance.settings.Storage.NoCopies {
		return false
	}
	return p.nearRemoval(e.Timestamp, e.offset) || e.Null && (p.source.Compacts || p.source.Unknown) ||
		e.ofOldLog && e.record != nil
}

// watchRetention is for an entry that is getting a reference. If the record is at risk already, it is copied before the
// reference is written. Otherwise copyReferencesAtRisk will notice when it is.
func (p *Partition) watchRetention(e *entry) {
	if p.atRisk(e) {
		e.copyFirst = true
		p.requestCopy(e)
		return
	}
	if e.Copy != nil {
		return
	}
	p.copies.oldest, p.copies.lowest = min(p.copies.oldest, e.Timestamp), min(p.copies.lowest, e.offset)
}

// copyReferencesAtRisk asks for a copy of each record with a reference that has come to be at risk.
func (p *Partition) copyReferencesAtRisk() {
	r := &p.copies
	if p.instance.settings.Storage.NoCopies || r.oldest != math.MinInt64 && !p.nearRemoval(r.oldest, r.lowest) {
		return
	}
	// Looking at 50,000 references takes about a millisecond. This keeps it to a hundredth of the time.
	if since := p.instance.now - r.scannedAt; since >= 0 && int(since) < len(p.references)/500 {
		return
	}
	r.oldest, r.lowest, r.scannedAt = math.MaxInt64, math.MaxInt64, p.instance.now
	atRisk := p.sortedReferences(func(e *entry) bool {
		if e.Copy != nil || e.copying || e.uncopyable || e.missing != 0 || e.phase == finished || e.State == dlq.Unreadable {
			return false
		}
		if p.atRisk(e) {
			return true
		}
		r.oldest, r.lowest = min(r.oldest, e.Timestamp), min(r.lowest, e.offset)
		return false
	})
	for _, e := range atRisk {
		p.requestCopy(e)
	}
}

// copyWindowAtRisk gives references, and so copies, to the records in the window that are at risk while the partition is
// stuck. The window then fills again, and so moves through the unread records as fast as they age.
func (p *Partition) copyWindowAtRisk() {
	if len(p.window.entries) == 0 || p.instance.settings.Storage.NoCopies {
		return
	}
	first := p.window.entries[0]
	stuckSince := p.stuckSince(first)
	if stuckSince == 0 || p.instance.now.Sub(stuckSince) < p.copyDelay() && p.source.SizeRiskBelow <= first.offset {
		return
	}
	for _, e := range p.window.unreferenced(math.MaxInt64) {
		if !p.unsafeInSource(e.Timestamp, e.offset) {
			continue
		}
		if e.phase == finished {
			continue
		}
		goesToBacklog := p.requestBacklog(e)
		if goesToBacklog {
			continue
		}
		lacksRoom := p.blockedByCap(e) || p.lacksRoomFor(e) && e.stream.delay() == NotDelayed
		if lacksRoom || p.instance.copyBytes+e.record.Size() > p.instance.settings.Retry.MaxRescueBytes {
			return
		}
		p.openReferenceAndUnload(e)
	}
}

// stuckSince returns from when e has had no prospect of being sent, or 0.
func (p *Partition) stuckSince(e *entry) dlq.Time {
	if head := p.headOf(e); p.instance.settings.Ordering == config.OrderPartition && head.State != dlq.Waiting {
		return head.Opened
	}
	return cmp.Or(e.stream.destination.DownSince(), p.pausedSince, e.stream.pausedSince)
}

// copyDelay is how long records must be stuck before they are copied for their age. Without it, a short outage while an old
// topic is first read would copy that topic.
func (p *Partition) copyDelay() time.Duration {
	if p.source.Retention > 0 {
		return min(time.Minute, p.source.Retention/8)
	}
	return time.Minute
}

// CopyBudgetSpent reports whether the next record in the window needs a copy that retry.max_rescue_bytes has no room for.
func (p *Partition) CopyBudgetSpent() bool {
	for _, e := range p.window.entries {
		if !e.committable && !e.hasReference && e.record != nil {
			return p.nearRemoval(e.Timestamp, e.offset) && p.instance.copyBytes+e.record.Size() > p.instance.settings.Retry.MaxRescueBytes
		}
	}
	return false
}

// requestCopy has e copied, after a seek if its payload is not in memory.
func (p *Partition) requestCopy(e *entry) {
	if e.copying {
		return
	}
	e.copying, p.changed = true, true
	if e.record != nil {
		p.writeCopy(e)
	} else {
		p.copies.toCopy = append(p.copies.toCopy, e)
	}
}

func (p *Partition) needsPayloadToCopy(e *entry) bool {
	return e.copying && e.phase != finished && p.writes.copies[e.offset] == nil
}

func (p *Partition) writeCopy(e *entry) {
	p.writes.copies[e.offset] = e
	p.countCopy(e.record.Size())
	p.actions.Copies = append(p.actions.Copies, e.record)
}

// Copied says that Kafka has acknowledged a copy of the given size, or has refused it for good.
func (p *Partition) Copied(offset int64, stored dlq.Copy, refused bool) {
	e := p.writes.copies[offset]
	delete(p.writes.copies, offset)
	e.copying, e.copyFirst = false, false
	p.changed = true
	if refused {
		p.countCopy(-stored.Bytes)
		e.uncopyable = true
	} else {
		e.ownOrigin().Copy, e.missing = &stored, 0
	}
	switch {
	case e.phase == finished && !e.hasReference:
		p.removeCopy(e)
		if e.committable { // otherwise finishedWritten does this, once its outcome is stored
			p.markFullyFinished(e)
		}
	case e.phase == finished:
	case refused && e.phase != sending && e.phase != deadLettering:
		p.holdRecord(e, copyRefused)
	default:
		p.rewriteReference(e)
		if !refused {
			p.reportEvent(Copied, e, e.Attempts, "")
		}
		if e.pool != sendPool || e.phase != readyFirst && e.phase != readyRetry {
			p.unloadPayload(e)
		}
	}
}

// removeCopy deletes e's copy, if it has one. No stored reference may still point to the copy.
func (p *Partition) removeCopy(e *entry) {
	if e.Copy != nil {
		p.countCopy(-e.Copy.Bytes)
		p.askToRemoveCopy(e.offset, *e.Copy)
		e.ownOrigin().Copy = nil
	}
}

func (p *Partition) askToRemoveCopy(offset int64, c dlq.Copy) {
	p.actions.Removals = append(p.actions.Removals, dlq.CopyOf{Offset: offset, Copy: c})
	p.writes.removals[offset]++
}

// CopiesRemoved says that Kafka has acknowledged some Removals.
func (p *Partition) CopiesRemoved(copies ...dlq.CopyOf) {
	for _, c := range copies {
		p.writes.removals[c.Offset]--
		if p.writes.removals[c.Offset] == 0 {
			delete(p.writes.removals, c.Offset)
		}
	}
}

func (p *Partition) countCopy(bytes int64) {
	p.copyBytes += bytes
	p.instance.copyBytes += bytes
}
