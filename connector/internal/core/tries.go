package core

import (
	"cmp"
	"math"
	"time"

	"reseek/config"
	"reseek/connector/internal/health"
	"reseek/connector/sink"
	"reseek/dlq"
)

// This file records how each try ended. The dispatcher has already decided whether a failure counts as an attempt, by the
// rule in health/attempts.go. The methods here finish the record, or give it a reference and a time for its next try.

// leaveRequest notes that the record is out of its request, and returns its payload to the pool that it came from.
func (item *Item) leaveRequest() (*Partition, *entry) {
	p, e := item.Handle.partition, item.Handle.entry
	p.sending--
	p.keepPayload(e, item.Record, item.pool)
	return p, e
}

// Delivered finishes a record that the target accepted.
func (item *Item) Delivered(answer *sink.Outcome) {
	p, e := item.leaveRequest()
	if e.FirstFailed != 0 && e.hasReference {
		p.reportEvent(Recovered, e, int32(item.Attempt), "delivered after "+e.cause())
	}
	p.finishWith(e, p.deliveredOutcome(e, item.Attempt, answer))
}

// Filtered finishes a record that the settings leave out.
func (item *Item) Filtered() {
	p, e := item.leaveRequest()
	p.finishAs(e, dlq.OutcomeFiltered)
}

// NotTried makes a record ready to be sent again, because its request was cut short or never made. Nothing counts.
func (item *Item) NotTried() {
	p, e := item.leaveRequest()
	p.schedule(e)
}

// Rejected counts an attempt and gives up on the record, which can never succeed as it is.
func (item *Item) Rejected(outcome *sink.Outcome, reason dlq.Reason) {
	p, e := item.leaveRequest()
	p.noteFailure(e, outcome)
	p.keepResponse(e, outcome)
	e.countAttempt()
	p.reportEvent(Failed, e, int32(item.Attempt), outcome.Cause)
	p.giveUp(e, reason, cmp.Or(outcome.Action, p.instance.settings.Retry.OnRejected))
	// A decoder's error can quote the record, so a reference must not store it. The dead letter may, as it has the payload too.
	if reason == dlq.Invalid && e.phase == deadLettering && outcome.Answer != "" {
		letters := p.actions.DeadLetters
		if letter := &letters[len(letters)-1]; letter.Record != nil && !p.instance.settings.Storage.NoResponseText {
			letter.Reference.Error = dlq.ErrorLine(outcome.Answer)
		}
	}
}

// LimitBatch has the record go in batches of at most n from now on.
func (item *Item) LimitBatch(n int) { item.Handle.entry.batchLimit = uint16(min(n, math.MaxUint16)) }

// ReportBatch logs the failure of a batch, which is named by its first record.
func (item *Item) ReportBatch(cause string) {
	item.Handle.partition.reportEvent(BatchFailed, item.Handle.entry, int32(item.Attempt), cause)
}

// Past is what became of a record's earlier tries.
type Past struct {
	History        health.History
	Attempts       int32
	Failures       int32
	Status         int  // of the last failure
	Failed         bool // at least once
	OneAttemptOnly bool // it gets one attempt only, because an earlier record of its key was exhausted
}

// Past returns what became of the record's earlier tries.
func (h Handle) Past() Past {
	e := h.entry
	return Past{
		History: e.history, Attempts: e.Attempts, Failures: e.Failures,
		Status: int(e.Status), Failed: e.FirstFailed != 0, OneAttemptOnly: e.hasOneAttemptOnly(),
	}
}

// FailureKey returns a number that is the same for records whose failures are not independent evidence about the target:
// those of one key or, with ordering by partition, of one partition.
func (h Handle) FailureKey() uint64 {
	p, e := h.partition, h.entry
	if e.KeyHash != 0 && p.instance.settings.Ordering != config.OrderPartition {
		return e.KeyHash
	}
	key := dlq.HashKey([]byte(p.id.String()))
	if p.instance.settings.Ordering != config.OrderPartition {
		key += uint64(e.offset)
	}
	return key
}

// Failure is the dispatcher's decision about a failed try of a record that may yet succeed.
type Failure struct {
	Outcome  *sink.Outcome
	History  health.History
	Counts   bool          // as an attempt, unless GiveBackAttempt follows
	Failures int32         // how many failures lengthen the backoff, including this one
	Wait     time.Duration // before the next try
	Grace    time.Duration // replaces Wait after the last attempt, to leave time for an outage to show
	InMemory bool          // it waits without a reference; see MayWaitInMemory
	InBatch  bool          // the failure is logged once for its whole batch
}

// MayWaitInMemory reports whether a record that a congested target refused may wait this much longer without a reference.
func (h Handle) MayWaitInMemory(wait time.Duration) bool {
	in, e := h.partition.instance, h.entry
	return !e.hasReference && in.now.Sub(cmp.Or(e.Opened, in.now))+wait <= in.thresholds.CongestionWait
}

// Failed notes a failed try, counts it if f says so, and schedules the next. The record gets a reference, unless f.InMemory.
func (item *Item) Failed(f *Failure) {
	p, e := item.leaveRequest()
	now := p.instance.now
	p.noteFailure(e, f.Outcome)
	p.setState(e, dlq.Retrying)
	e.history, e.Failures, e.Next = f.History, f.Failures, now.Add(f.Wait)
	if f.Counts {
		e.countAttempt()
	}
	switch {
	case !f.Counts || !p.exhausted(e):
	case e.hasOneAttemptOnly():
		e.Next = now
	default:
		e.Next = now.Add(f.Grace)
	}
	if f.InMemory {
		e.Opened = cmp.Or(e.Opened, now) // retry.max_age runs from here
		p.schedule(e)
		return
	}
	if !f.InBatch {
		p.reportEvent(Failed, e, int32(item.Attempt), f.Outcome.Cause)
	}
	p.openReference(e)
	p.rewriteReference(e)
	if e.uncopyable {
		p.holdRecord(e, copyRefused)
		return
	}
	p.schedule(e)
}

// noteFailure puts the status and the error of a failed try in e.
func (p *Partition) noteFailure(e *entry, outcome *sink.Outcome) {
	e.Status = int16(outcome.Status)
	e.FirstFailed = cmp.Or(e.FirstFailed, p.instance.now)
	e.Next = 0
	e.Error = ""
	// With no status, the error is always reseek's own description of the cause, and so is safe to log.
	if outcome.Status != 0 && !p.instance.settings.Storage.NoResponseText {
		e.Error = dlq.ErrorLine(outcome.Answer)
	}
	if e.Error == "" {
		e.Error = dlq.ErrorLine(outcome.Cause)
	}
}

// BacksOff reports whether the record is waiting for the time of its next try.
func (h Handle) BacksOff() bool { return h.entry.phase == backingOff && !h.partition.removed }

// FailureID tells one failure of a record from its others.
type FailureID struct {
	serial uint8 // which wraps
	next   dlq.Time
}

// LastFailure identifies the failure after which the record is backing off.
func (h Handle) LastFailure() FailureID { return FailureID{h.entry.failureSerial, h.entry.Next} }

// CountAttempt counts the record's last failure, which did not count at first. The record must be backing off.
func (h Handle) CountAttempt() {
	h.entry.countAttempt()
	h.entry.Failures = h.entry.Attempts
	h.partition.rewriteReference(h.entry)
}

// GiveBackAttempt stops counting the record's last failure, which counted at first. The record must be backing off.
func (h Handle) GiveBackAttempt() {
	h.entry.uncountAttempt()
	h.partition.rewriteReference(h.entry)
}

// GiveUpIfExhausted gives up at once on a record that is backing off and has no attempt left.
func (h Handle) GiveUpIfExhausted() {
	if p := h.partition; p.exhausted(h.entry) {
		p.giveUp(h.entry, dlq.Exhausted, p.instance.settings.Retry.OnExhausted)
	}
}

// RetryNow ends the wait of a record that is backing off.
func (h Handle) RetryNow() {
	h.entry.Next = h.partition.instance.now
	h.partition.schedule(h.entry)
}

// exhausted reports whether e has no attempt left.
func (p *Partition) exhausted(e *entry) bool {
	limit := p.instance.settings.Retry.MaxAttempts
	return limit > 0 && (int(e.Attempts) >= limit || e.hasOneAttemptOnly() && e.Attempts > 0)
}

// hasOneAttemptOnly reports whether e was waiting behind a record of its key that was exhausted; see limitNextToOneAttempt.
func (e *entry) hasOneAttemptOnly() bool { return e.LastTryBelow > 0 }
