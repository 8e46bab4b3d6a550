package core

import (
	"math"
	"slices"

	"reseek/connector/internal/health"
	"reseek/dlq"
)

// byOperator is the cause of an event that a command brought about.
const byOperator = "an operator's command"

// commands are the operators' requests that the partition has yet to apply.
type commands struct {
	pending  []dlq.Command // oldest first
	byOffset map[int64]int // how many are pending
	due      bool          // a pending command may have become applicable

	resolutions Resolutions
	pacers      map[int64]*redrivePacer // by interval
}

// Command takes an operator's request. It is applied once, between attempts, and after those before it for the same record.
func (p *Partition) Command(c dlq.Command) {
	switch c.Action {
	case dlq.Confirm:
		p.writes.finalWrites = append(p.writes.finalWrites, finalWrite{command: &c, result: dlq.Applied})
	case dlq.DiscardBacklog:
		p.backlogs.commands = append(p.backlogs.commands, c)
		p.backlogs.due = true
	default:
		p.commands.resolutions.addCommand(&c)
		p.commands.pending = append(p.commands.pending, c)
		p.commands.byOffset[c.Offset]++
		p.commands.due = true
	}
	p.changed = true
}

func (p *Partition) recheckCommands() {
	if len(p.commands.pending) > 0 {
		p.commands.due, p.changed = true, true
	}
}

// awaitsCommand reports whether a command is pending for e, so that e must not be sent.
func (p *Partition) awaitsCommand(e *entry) bool {
	return e.hasReference && p.commands.byOffset[e.offset] > 0
}

// applyCommands applies each pending command that can be applied, keeping the order of those for one record.
func (p *Partition) applyCommands() {
	if !p.commands.due {
		return
	}
	p.commands.due = false
	waiting := map[int64]bool{}
	referenceThrough := int64(-1)
	p.commands.pending = slices.DeleteFunc(p.commands.pending, func(c dlq.Command) bool {
		e := p.references[c.Offset]
		if e != nil && p.heapOf(e, e.phase) != nil {
			p.move(e, held)
			p.unloadPayload(e)
		}
		if waiting[c.Offset] || !p.mayApply(&c, e) {
			waiting[c.Offset] = true
			if c.Offset >= p.progress.committed && (e != nil || c.Offset < p.position) {
				referenceThrough = max(referenceThrough, c.Offset)
			}
			return false
		}
		p.commands.byOffset[c.Offset]--
		if p.commands.byOffset[c.Offset] == 0 {
			delete(p.commands.byOffset, c.Offset)
		}
		p.applyCommand(&c, e)
		if e != nil && e.phase == held {
			p.schedule(e)
		}
		return true
	})
	// A command waits for the commit to pass its record, which a pause or an outage could prevent for ever. Giving the
	// earlier records references lets the commit move.
	for _, e := range p.window.unreferenced(referenceThrough) {
		if e.phase != sending && e.phase != deadLettering {
			p.openReferenceAndUnload(e)
		}
	}
}

// mayApply reports whether c can be applied to e now. The commit must have passed the record first. Otherwise the next owner
// would read it again after a crash, and send the original of what was discarded or edited.
func (p *Partition) mayApply(c *dlq.Command, e *entry) bool {
	if e != nil {
		// A reference in the phase unqueued is covered by a backlog, whose cursor would open it again.
		busy := e.copying || e.phase == unqueued || e.phase == sending || e.phase == deadLettering || e.phase == finished ||
			p.sought != nil && p.sought.entries[e.offset] == e
		return !busy && (e.ofOldLog || c.Offset < p.progress.committed)
	}
	if c.Action != dlq.Redrive && c.Action != dlq.Replay {
		return true
	}
	// A copy of the earlier generation must be gone first, or its tombstone could land on the new one's.
	if p.lacksRoomToReopen() || p.newLog != nil || p.writes.copies[c.Offset] != nil || p.writes.removals[c.Offset] > 0 {
		return false
	}
	return c.Offset < p.progress.committed || c.Opens.TopicID != p.topicID && c.Offset >= p.position
}

// applyCommand carries out c on e, which is nil if the record has no reference, and queues the receipt.
func (p *Partition) applyCommand(c *dlq.Command, e *entry) {
	end := &finalWrite{command: c, result: dlq.Applied}
	opens := c.Action == dlq.Redrive || c.Action == dlq.Replay
	switch {
	case c.Action == "", e != nil && e.State == dlq.Unreadable && c.Action != dlq.Discard:
		end.result = dlq.Unsupported
	case p.commands.resolutions.isLate(c):
		end.result = dlq.Changed
	case e == nil && opens && c.Opens.Copy == nil && c.Opens.TopicID != p.topicID:
		end.result = dlq.Changed // the topic was recreated, and this owner cannot seek the record
	case e == nil && opens && p.backlogCovering(c.Offset, c.Opens) != nil:
		end.result = dlq.AlreadyOpen
	case e == nil && opens:
		end.entry = p.reopenRecord(c)
	case e == nil && c.Action == dlq.Discard && c.TopicID == dlq.TopicID{}:
		p.writes.bareTombstones = append(p.writes.bareTombstones, c.Offset) // an unreadable reference whose record is gone
	case e == nil:
		end.result = dlq.NotOpen
	case c.Opens != nil && e.Generation == c.Opens.Generation && e.refersTo(c.Opens): // applied before a crash, which took the receipt
	case opens:
		end.result = dlq.AlreadyOpen
	case e.State != dlq.Unreadable && !e.isMeantBy(c):
		end.result = dlq.Changed
	case c.Action == dlq.Discard:
		p.reportEvent(Discarded, e, e.Attempts, byOperator)
		p.finishAsDiscarded(e)
	default:
		end.entry, end.replaced = e, p.changeRecord(c, e)
	}
	p.commands.resolutions.noteResult(c, end.result)
	p.writes.finalWrites = append(p.writes.finalWrites, *end)
	p.actions.Commands = append(p.actions.Commands, Applied{ID: p.id.At(c.Offset), Command: *c, Result: end.result})
	if opens && end.entry != nil {
		p.enqueue(end.entry) // only now, since it may finish at once, and its tombstone must follow the receipt
	}
}

// isMeantBy reports whether e is the record and the generation that c's operator saw.
func (e *entry) isMeantBy(c *dlq.Command) bool {
	sameRecord := e.TopicID == c.TopicID && e.LeaderEpoch == c.LeaderEpoch && (c.Timestamp == 0 || e.Timestamp == c.Timestamp)
	return sameRecord && e.Generation == c.Generation
}

// reopenRecord returns a new generation of a finished record, for a redrive or replay. Its place is the end of its key's
// queue.
func (p *Partition) reopenRecord(c *dlq.Command) *entry {
	e := p.newEntry(c.Offset, c.Opens)
	p.setState(e, dlq.Waiting)
	e.hasReference, e.committable, e.Opened = true, true, p.instance.now
	e.ownOrigin().Place = max(p.position, p.highestReferenced+1)
	p.registerReference(e)
	p.watchRetention(e)
	e.copyFirst = false // until the reference is written, a crash only has the command applied again
	return e
}

// changeRecord applies a retry, a hold or an edit. It returns the copy that an edit replaces, if any.
func (p *Partition) changeRecord(c *dlq.Command, e *entry) (replaced *dlq.Copy) {
	wasHeld := e.State == dlq.Held
	switch c.Action {
	case dlq.Hold:
		p.setState(e, dlq.Held)
		e.Next = 0
		if !wasHeld {
			p.reportEvent(Held, e, e.Attempts, byOperator)
		}
		p.unloadRecordsBehind(e)
		return nil
	case dlq.Edit:
		replaced = e.Copy
		if replaced != nil {
			p.countCopy(-replaced.Bytes)
		}
		p.clearPayload(e)
		own := e.ownOrigin()
		own.Generation, own.Copy = c.Opens.Generation, c.Opens.Copy
		e.Null = c.Opens.Null
		e.missing, e.uncopyable = 0, false
		p.countCopy(e.Copy.Bytes)
		e.startAfresh(p.instance.now)
	default:
		if wasHeld || e.Reason != 0 || p.exhausted(e) {
			e.startAfresh(p.instance.now)
		}
		if e.uncopyable { // the operator may have made room
			e.uncopyable = false
			p.copies.oldest = math.MinInt64
		}
		wasHeld = false
	}
	switch {
	case wasHeld:
	case e.phase == held && e.FirstFailed != 0:
		p.setState(e, dlq.Retrying)
		e.Next = p.instance.now
	default:
		p.setState(e, dlq.Waiting)
		e.Next = 0
	}
	return replaced
}

// startAfresh gives e a whole new set of attempts.
func (e *entry) startAfresh(now dlq.Time) {
	e.resetAttempts()
	e.Reason = 0
	e.Opened = now
	e.history = health.History{}
	e.batchLimit = 0
	if e.hasOneAttemptOnly() {
		e.ownOrigin().LastTryBelow = 0
	}
}

// SetPaused stops or resumes sending. During a pause, records at risk are still copied and commands are still applied.
func (p *Partition) SetPaused(paused bool) {
	switch {
	case !paused:
		p.pausedSince = 0
		p.instance.WakeAt(p.instance.now)
	case p.pausedSince == 0:
		p.pausedSince = p.instance.now
	}
	p.changed = true
}

// Paused reports whether the partition is paused and its last request has been answered.
func (p *Partition) Paused() bool { return p.pausedSince != 0 && p.sending == 0 }
