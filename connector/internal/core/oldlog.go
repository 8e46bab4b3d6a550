package core

import (
	"cmp"
	"math"
	"slices"

	"reseek/dlq"
)

// This file deals with a source topic that was deleted or recreated, and with a log that was cut: truncated, or restored from
// a backup. Offsets are then reused for other records. A reference is stored under its offset, so the records of the old
// log must all finish before the new log is read.

// Deleted says that the source topic is gone, and was known to reach end. The partition finishes
// what it can and reads no more; a topic that takes the name is taken over afresh.
func (p *Partition) Deleted(end int64) {
	p.chunk = Chunk{}
	p.beginLogSwitch(dlq.Position{Partition: p.id}, end)
}

// cut is where the log was cut back, and the end that it was known to have had.
type cut struct {
	dlq.Cut
	formerEnd int64
}

// Truncated answers a Read of a log that was truncated or restored. It was known to reach end.
func (p *Partition) Truncated(at dlq.Cut, end int64) {
	if p.cut != nil {
		end = max(end, p.cut.formerEnd)
	}
	p.reading, p.changed = false, true
	p.cut = &cut{Cut: at, formerEnd: end}
	// The commit cannot go back until the old log's records are finished. Meanwhile the trail in it tells any next owner of
	// the cut.
	p.trail = p.trail.WithCut(at.Resume, 0).WithReread(at.Resume)
	p.beginLogSwitchAtCut()
}

// beginLogSwitchAtCut begins the switch once the reader has reached the cut. After a takeover, the reader may first have to
// read what is left of the old log.
func (p *Partition) beginLogSwitchAtCut() {
	if p.cut != nil && p.newLog == nil && p.position >= p.cut.Resume {
		p.beginLogSwitch(dlq.Position{Partition: p.id, TopicID: p.topicID, Offset: p.cut.Resume}, p.cut.formerEnd)
	}
}

// cutIsStored reports whether the commit records the cut, so that any next owner would read again all that this one means to.
// A backlog must not end at the cut before then: the cut's place may be known only roughly, so the backlog can have records
// that are still in the log.
func (p *Partition) cutIsStored() bool { return p.cut == nil || p.storedTrail == p.trail }

// intactTrail returns the part of the trail that the log is not yet known to have lost.
func (p *Partition) intactTrail() dlq.Trail {
	if p.cut == nil {
		return p.trail
	}
	return p.trail.Below(p.cut.Resume)
}

// beginLogSwitch prepares to read from newLog, whose offsets the old log has used up to end. The unread records of the old
// log are dead-lettered as lost, and its unfinished ones from that offset on are marked ofOldLog.
func (p *Partition) beginLogSwitch(newLog dlq.Position, end int64) {
	p.reading, p.changed = false, true
	p.newLog = &newLog
	p.noteCutInBacklogs(newLog.Offset)
	p.deadLetterUnread(end)
	p.markOldLogFrom(newLog.Offset)
}

func (p *Partition) markOldLogFrom(offset int64) {
	for _, e := range p.sortedReferences(func(e *entry) bool { return e.offset >= offset }) {
		p.markOfOldLog(e)
	}
	for _, e := range p.window.unreferenced(math.MaxInt64) {
		if e.offset >= offset {
			p.markOfOldLog(e)
		}
	}
	p.queueCovered(func(e *entry) bool { return e.ofOldLog })
	p.queueLoadedBelow(math.MaxInt64)
}

func (p *Partition) markOfOldLog(e *entry) {
	if e.ofOldLog {
		return
	}
	e.ofOldLog = true
	p.oldLogRecords++
	if e.phase == deferredFirst || e.phase == deferredRetry {
		p.undefer(e)
	}
	if e.hasReference && e.record == nil && e.Copy == nil && e.missing == 0 && e.phase != finished && e.State != dlq.Unreadable {
		p.requestCopy(e) // the seek shows at once that it is gone; its next try may be far off, and the partition waits for it
	}
}

func (p *Partition) isSwitchingLog() bool {
	return p.oldLogRecords > 0 || p.newLog != nil || p.rewinding
}

// switchToNewLog moves the reader to the new log, once every record of the old one is finished.
func (p *Partition) switchToNewLog() {
	if p.newLog == nil || p.newLog.TopicID != p.topicID || p.oldLogRecords > 0 || p.window.uncommittable > 0 || p.cutPending() {
		return
	}
	p.position, p.leaderEpoch = p.newLog.Offset, -1
	if p.cut != nil {
		p.trail, p.contentKeys = p.intactTrail(), p.contentKeys.WithCut(p.cut.Likely)
		p.cut = nil
	}
	p.highestReferenced, p.highestFinished = min(p.highestReferenced, p.position-1), min(p.highestFinished, p.position-1)
	for _, s := range p.streams {
		s.highestStarted = min(s.highestStarted, p.position-1)
	}
	p.progress = newProgress(min(p.progress.committed, p.position), p.instance.now)
	p.newLog = nil
	p.rewinding = true
}

// OldLogRecords returns how many records of a recreated or truncated log keep the partition from reading.
func (p *Partition) OldLogRecords() int { return p.oldLogRecords }

// sortedReferences returns the entries that have a reference and match, in offset order.
func (p *Partition) sortedReferences(match func(*entry) bool) []*entry {
	var found []*entry
	for _, e := range p.references {
		if match(e) {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, func(a, b *entry) int { return cmp.Compare(a.offset, b.offset) })
	return found
}
