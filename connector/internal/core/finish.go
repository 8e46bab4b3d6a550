package core

import (
	"reseek/config"
	"reseek/dlq"
)

// giveUp stops trying e, and holds, discards or dead-letters it, as action says.
func (p *Partition) giveUp(e *entry, reason dlq.Reason, action config.FailureAction) {
	e.Reason = reason
	if action == config.Hold {
		p.move(e, held)
		p.holdRecord(e, e.cause())
		return
	}
	p.limitNextToOneAttempt(e)
	if action == config.Discard {
		p.reportEvent(Discarded, e, e.Attempts, e.cause())
		p.finishAsDiscarded(e)
		return
	}
	p.deadLetter(e)
}

// limitNextToOneAttempt keeps the queue of a key that always fails from growing for ever. Once a record is exhausted, each
// record that was waiting behind it at that moment gets a single attempt.
func (p *Partition) limitNextToOneAttempt(e *entry) {
	below := e.LastTryBelow
	if below == 0 && e.Reason == dlq.Exhausted {
		below = p.position
	}
	next := e.nextInKey()
	if next != nil && next.offset < below && next.State == dlq.Waiting && next.KeyHash == e.KeyHash && e.KeyHash != 0 {
		next.ownOrigin().LastTryBelow = below
		p.rewriteReference(next)
	}
}

// holdRecord keeps e unsent until an operator acts. The later records of its key wait behind it.
func (p *Partition) holdRecord(e *entry, cause string) {
	if e.phase != queued && e.phase != unqueued {
		p.move(e, held)
	}
	p.setState(e, dlq.Held)
	e.Next = 0
	delete(p.writes.outcomes.responses, e)
	p.openReference(e)
	p.rewriteReference(e)
	p.reportEvent(Held, e, e.Attempts, cause)
	p.unloadPayload(e)
	p.unloadRecordsBehind(e)
}

// deadLetter asks for e's dead letter to be written. If that needs a payload which is not in memory, e waits for a seek
// first.
func (p *Partition) deadLetter(e *entry) {
	record := e.record
	if p.instance.settings.Storage.NoDeadLetterPayloads {
		record = nil
	} else if record == nil && e.Reason != dlq.Lost {
		p.move(e, awaitingDeadLetter)
		return
	}
	p.move(e, deadLettering)
	p.writes.deadLetters[e.offset] = e
	p.actions.DeadLetters = append(p.actions.DeadLetters, dlq.DeadLetter{
		ID: p.id.At(e.offset), LastOffset: p.lastOffset(e), Reference: e.reference(), Record: record, Reused: p.contentKeys.Reuses(e.offset),
	})
}

// DeadLettered says that Kafka has acknowledged the dead letter of an offset, or has refused it for good. A refused record is
// held. A lost range cannot be held, since it has no reference, so the caller must retry its refusal instead.
func (p *Partition) DeadLettered(offset int64, refused bool) {
	e := p.writes.deadLetters[offset]
	delete(p.writes.deadLetters, offset)
	if refused {
		p.holdRecord(e, "Kafka refused the dead letter; raise max.message.bytes on the dead-letter topic")
		return
	}
	p.reportEvent(DeadLettered, e, e.Attempts, e.cause())
	p.finishAs(e, dlq.OutcomeDeadLetter)
}

// finishMissing ends a record that a seek did not find. Compaction removes a value
// only in favour of a newer one, which the target will get. Anything else is a loss.
func (p *Partition) finishMissing(e *entry) {
	compacted := e.missing == dlq.Skipped || e.missing == dlq.BeforeStart && !p.source.Deletes
	if compacted && p.source.Compacts && !e.Null {
		p.reportEvent(Superseded, e, e.Attempts, "")
		p.finishAs(e, dlq.OutcomeSuperseded)
		return
	}
	cause := "Kafka removed the record before it could be copied"
	switch e.missing {
	case dlq.Replaced:
		cause = "the source topic was recreated or its log truncated"
	case dlq.CopyGone:
		cause = "the copy topic no longer has the record"
	}
	p.deadLetterLost(e, cause)
}

func (p *Partition) deadLetterLost(e *entry, cause string) {
	e.Reason, e.Status, e.Error = dlq.Lost, 0, cause
	p.deadLetter(e)
}

// finishAsDiscarded finishes e, which the retry settings or an operator has discarded.
func (p *Partition) finishAsDiscarded(e *entry) { p.finishAs(e, dlq.OutcomeDiscarded) }

// finishAs ends e, which the target has not accepted.
func (p *Partition) finishAs(e *entry, how dlq.OutcomeKind) {
	p.finishWith(e, p.outcomeOf(e, how, e.Attempts))
}

// finishWith finishes e, queues its outcome and tombstone, and lets the next record of its key go. outcome is nil if nothing
// is to be written about e.
func (p *Partition) finishWith(e *entry, outcome *dlq.Outcome) {
	delete(p.writes.outcomes.responses, e)
	p.move(e, finished)
	p.clearPayload(e)
	if !e.ofOldLog {
		p.highestFinished = max(p.highestFinished, e.offset)
	}
	// A probe or a record with a reference can finish a whole window ahead of the rest. Counting that as progress would give
	// all the records before it references.
	if !e.ofOldLog && !e.probed && !e.hasReference {
		p.progress.finishedInOrder = max(p.progress.finishedInOrder, e.offset)
	}
	// An entry with a final write becomes committable when that write and all the earlier ones are acknowledged.
	switch {
	case outcome != nil:
		bytes := int64(len(outcome.Key) + len(outcome.Response))
		p.writes.outcomes.bytes += bytes
		p.writes.finalWrites = append(p.writes.finalWrites, finalWrite{entry: e, outcome: outcome, bytes: bytes})
	case p.followedTombstones(e):
		p.writes.finalWrites = append(p.writes.finalWrites, finalWrite{entry: e})
	default:
		p.markFullyFinished(e)
	}
	p.dequeue(e)
	if len(p.gaps) > 0 {
		delete(p.gaps, e)
	}
}

// markFullyFinished lets the commit pass a finished entry that has no reference in Kafka, or none any more.
func (p *Partition) markFullyFinished(e *entry) {
	p.window.markCommittable(e)
	if e.ofOldLog && p.writes.copies[e.offset] != e {
		p.oldLogRecords--
	}
}
