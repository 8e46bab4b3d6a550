package core

import (
	"bytes"
	"cmp"
	"strings"

	"reseek/connector/sink"
	"reseek/dlq"
)

// This file writes the outcome of each finished record. In a round of writes, outcomes are stored before references.
//
// Invariant: with outcomes enabled, nothing stops tracking a finished record until Kafka has acknowledged its outcome. Until
// then the commit does not pass it, its tombstone is not written, and a backlog does not move past it.

// outcomes is what a partition holds for outcomes that Kafka has yet to acknowledge.
type outcomes struct {
	ranges    []*dlq.Outcome    // for the next round
	responses map[*entry]string // of rejected records, while their dead letters are written
	bytes     int64             // of the keys and responses of finished records
}

// KeylessOutcome is an outcome whose record was not in memory. The caller reads the record's key from Kafka, if it is still
// there.
type KeylessOutcome struct {
	Outcome *dlq.Outcome
	Want    dlq.Want
}

// outcomeOf returns the outcome of e. It returns nil if there is nowhere to store one: outcomes are off, and e needs no
// tombstone.
func (p *Partition) outcomeOf(e *entry, kind dlq.OutcomeKind, attempts int32) *dlq.Outcome {
	if !e.hasReference && !p.instance.settings.Outcomes.Enabled {
		return nil
	}
	o := &dlq.Outcome{
		ID: p.id.At(e.offset), LastOffset: p.lastOffset(e), Range: p.isGap(e), TopicID: e.TopicID, Generation: e.Generation,
		Kind: kind, At: p.instance.now, KeyHash: e.KeyHash, Destination: e.stream.name,
		Attempts: attempts, Status: e.Status, Reason: e.Reason,
		Edited: e.Generation != 0 && e.Place == 0, // a redrive or a replay has a place
	}
	if e.record != nil && p.keepsKeys() {
		o.Key = bytes.Clone(e.record.Key) // the original shares its memory with the value
	}
	response, justRejected := p.writes.outcomes.responses[e]
	if !justRejected {
		response = e.Error
	}
	if e.Status != 0 {
		o.Response = p.keptResponse(response)
	}
	return o
}

func (p *Partition) keepsKeys() bool {
	return p.instance.settings.Outcomes.Enabled && !p.instance.settings.Storage.NoDeadLetterPayloads
}

// keptResponse cuts text to what the settings allow, whatever a sink has given.
func (p *Partition) keptResponse(text string) string {
	if limit := p.instance.settings.ResponseBytes(); len(text) > limit {
		return strings.Clone(strings.ToValidUTF8(text[:limit], ""))
	}
	return text
}

// deliveredOutcome is outcomeOf for a record that the target accepted with this answer.
func (p *Partition) deliveredOutcome(e *entry, attempt int, answer *sink.Outcome) *dlq.Outcome {
	o := p.outcomeOf(e, dlq.OutcomeDelivered, int32(attempt))
	if o != nil {
		o.Status, o.Reason = int16(answer.Status), 0
		o.Response = p.keptResponse(cmp.Or(answer.Response, answer.Answer))
	}
	return o
}

// keepResponse remembers the response to a rejected record for its outcome, which stores more of it than a reference does.
func (p *Partition) keepResponse(e *entry, answer *sink.Outcome) {
	pending := &p.writes.outcomes
	if p.instance.settings.ResponseBytes() == 0 {
		return
	}
	if pending.responses == nil {
		pending.responses = map[*entry]string{}
	}
	pending.responses[e] = p.keptResponse(cmp.Or(answer.Response, answer.Answer))
}

// skipNull gives an outcome to a record that on_null leaves out. It joins no queue, since it waits for nothing.
func (p *Partition) skipNull(r *dlq.Record, ref *dlq.Reference) {
	e := p.newEntry(r.ID.Offset, ref)
	e.probed = true // it finishes ahead of its turn
	p.addToWindow(e)
	p.keepPayload(e, r, readPool)
	p.finishAs(e, dlq.OutcomeFiltered)
}

// queueRangeOutcome queues one outcome for all the records that a backlog is about to skip unread.
func (p *Partition) queueRangeOutcome(kind dlq.OutcomeKind, b *backlog, from, last int64, reason dlq.Reason) {
	if !p.instance.settings.Outcomes.Enabled {
		return
	}
	p.writes.outcomes.ranges = append(p.writes.outcomes.ranges, &dlq.Outcome{
		ID: p.id.At(from), LastOffset: last, Range: true, TopicID: b.TopicID, Kind: kind, At: p.instance.now,
		KeyHash: b.KeyHash, Destination: b.Destination, Reason: reason,
	})
}

// writeRangeOutcomes puts every queued range outcome in the round, since the round may hold the step of any backlog.
func (p *Partition) writeRangeOutcomes() {
	for _, o := range p.writes.outcomes.ranges {
		p.writeOutcome(o)
	}
	p.writes.outcomes.ranges = nil
}

func (p *Partition) writeOutcome(o *dlq.Outcome) {
	p.actions.Outcomes = append(p.actions.Outcomes, o)
	p.writes.writing = true
}

// writeFinished writes the outcome and the tombstone of a finished entry, whichever of them it is to have.
func (p *Partition) writeFinished(end finalWrite) {
	e := end.entry
	if p.instance.settings.Outcomes.Enabled {
		p.writeOutcome(end.outcome)
	}
	if p.keepsKeys() && end.outcome.Key == nil && e.KeyHash != 0 && e.missing == 0 {
		p.actions.Keyless = append(p.actions.Keyless, KeylessOutcome{Outcome: end.outcome, Want: e.want()})
	}
	if e.hasReference {
		p.write(dlq.Write{Offset: e.offset, Outcome: end.outcome})
	}
}

// finishedWritten runs when Kafka has acknowledged what writeFinished wrote.
func (p *Partition) finishedWritten(end finalWrite) {
	p.writes.outcomes.bytes -= end.bytes
	if end.entry.hasReference {
		p.closeReference(end.entry)
	} else {
		p.markFullyFinished(end.entry)
	}
}

// outcomesBehind reports whether outcomes take as much memory as the window may.
func (p *Partition) outcomesBehind() bool { return p.writes.outcomes.bytes > p.memory.total()/4 }
