package core

import (
	"time"

	"reseek/dlq"
)

// This file copies a backlog's records before retention removes them, and writes a dead letter for those that are lost
// anyway.

// copyStepSize is how many records of a backlog get a reference and a copy at a time.
const copyStepSize = 1000

// backlogNeedsCopies reports whether retention is so near that b's oldest records should get references, and so copies.
func (p *Partition) backlogNeedsCopies(b *backlog) bool {
	if !p.unsafeInSource(b.Timestamp, b.From) {
		return false
	}
	return p.instance.now.Sub(b.Opened) >= p.copyDelay() || b.From < p.source.SizeRiskBelow
}

// unsafeInSource reports whether a record can no longer wait without a reference. On a
// compacted topic only a null value needs a copy, but a cursor or the reader must get to it in time.
func (p *Partition) unsafeInSource(timestamp dlq.Time, offset int64) bool {
	return p.nearRemoval(timestamp, offset) || p.source.Compacts && p.aging(timestamp, p.source.TombstoneRetention)
}

// reserveCopy counts the bytes of a copy that a step will make. They are reserved before the payload is read, because all the
// steps of the instance draw on one budget.
func (p *Partition) reserveCopy(bytes int64) {
	p.backlogs.reservedBytes += bytes
	p.instance.reservedBytes += bytes
}

// copyObstacle says why no more bytes can be copied out of a backlog, or returns "".
func (p *Partition) copyObstacle(bytes int64) string {
	switch in := p.instance; {
	case in.settings.Storage.NoCopies:
		return "storage.copies is off"
	case in.copyBytes+bytes > in.settings.Retry.MaxRescueBytes:
		return "copies have reached retry.max_rescue_bytes"
	case in.references >= in.maxReferencesForCopies():
		return "references have reached twice retry.max_references"
	}
	return ""
}

// warnIfAtRisk reports, at most once a minute, that b's records need copies and cannot get them.
func (p *Partition) warnIfAtRisk(b *backlog) {
	const warnEvery = time.Minute
	if b.cutAt != notCut || !p.backlogNeedsCopies(b) || p.instance.now.Sub(b.cursor.warnedAt) < warnEvery {
		return
	}
	if obstacle := p.copyObstacle(b.cursor.nextBytes); obstacle != "" {
		b.cursor.warnedAt = p.instance.now
		p.reportBacklog(BacklogAtRisk, b, b.last, obstacle)
	}
}

// Loss is the dead letter for a range of a backlog.
type Loss struct {
	Letter  dlq.DeadLetter
	backlog *backlog
}

// skipRemoved moves b past the records that retention has removed, and writes a dead letter for them.
func (p *Partition) skipRemoved(b *backlog, logStart int64) {
	from, next := b.From, min(logStart, p.passedBelow(b))
	if next <= from {
		return
	}
	p.beginStep(b, b.skipTo(next))
	if p.source.Deletes || !p.source.Compacts {
		p.writeLoss(b, from, min(next-1, b.last), "Kafka removed them while they waited in a backlog")
	}
}

// noteCutInBacklogs tells every backlog that the log has lost its records from an offset on.
func (p *Partition) noteCutInBacklogs(offset int64) {
	for _, b := range p.backlogs.open {
		if b.cutAt == notCut || offset < b.cutAt {
			b.cutAt = offset
		}
	}
	p.backlogs.due = true
}

// applyCut writes a dead letter for b's records from the cut on. If b has records below the cut it stays open, and goes on to
// take its records of the new log.
func (p *Partition) applyCut(b *backlog) {
	from, last := max(b.From, b.cutAt), b.last
	b.last, b.cutAt = min(b.last, b.cutAt-1), notCut
	p.beginStep(b, &step{to: b.Backlog})
	cause := "the source topic was deleted or its log truncated while they waited in a backlog"
	if b.TopicID != p.topicID {
		cause = "the source topic was recreated while they, and perhaps later ones, waited in a backlog"
	}
	p.writeLoss(b, from, last, cause)
}

// writeLoss asks for the dead letter of a range, and makes b's step wait for it. The letter's generation tells it apart from
// another backlog's letter for the same range.
func (p *Partition) writeLoss(b *backlog, from, last int64, cause string) {
	if last < from {
		return
	}
	const tokens = 1<<53 - 1
	whose := "this destination's"
	if b.KeyHash != 0 {
		whose = "this key's"
	}
	b.step.awaitLoss = true
	p.actions.Losses = append(p.actions.Losses, Loss{backlog: b, Letter: dlq.DeadLetter{
		ID: p.id.At(from), LastOffset: last,
		Reference: dlq.Reference{
			TopicID: b.TopicID, LeaderEpoch: b.LeaderEpoch, Destination: b.Destination, KeyHash: b.KeyHash,
			Generation: 1 + int64(dlq.HashKey([]byte(b.String()))%tokens),
			Reason:     dlq.Lost, Error: whose + " records in the range: " + cause,
		},
	}})
}

// LossWritten says that Kafka has acknowledged a Loss.
func (p *Partition) LossWritten(loss *Loss) {
	letter := &loss.Letter
	p.queueRangeOutcome(dlq.OutcomeDeadLetter, loss.backlog, letter.ID.Offset, letter.LastOffset, dlq.Lost)
	loss.backlog.step.awaitLoss = false
	p.actions.Events = append(p.actions.Events, Event{
		Kind: DeadLettered, ID: letter.ID, LastOffset: letter.LastOffset, Reference: letter.Reference, Cause: letter.Reference.Error,
	})
	p.changed = true
}

// cutPending reports whether some backlog has yet to store what a cut did to it.
func (p *Partition) cutPending() bool {
	for _, b := range p.backlogs.open {
		if b.cutAt != notCut {
			return true
		}
	}
	return p.backlogs.steps > 0
}
