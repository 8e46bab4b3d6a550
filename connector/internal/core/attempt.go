package core

import (
	"cmp"
	"math"
	"slices"
	"time"

	"reseek/config"
	"reseek/connector/sink"
	"reseek/dlq"
)

// exhaustionGrace is how long a record's last attempt waits to be shown up as the start of an outage.
const exhaustionGrace = 250 * time.Millisecond

func (p *Partition) answer(req *Request, outcomes []sink.Outcome) {
	// First, since a success shows that the request's failures are not an outage.
	if slices.ContainsFunc(outcomes, func(o sink.Outcome) bool { return o.Result == sink.Delivered }) {
		p.in.target.accepted(p.in.now, req.started)
	}
	var shared sharedFailure
	for i := range req.Items {
		item, outcome := &req.Items[i], &outcomes[i]
		e := item.entry
		p.keep(e, item.Record, item.pool)
		if outcome.Result == sink.Rejected || p.passedOutage(e, outcome) {
			p.in.target.answered(p.in.now)
		}
		switch {
		case outcome.Result == sink.Delivered:
			if e.FirstFailed != 0 {
				p.report(Recovered, e, int32(item.Attempt), "delivered after "+e.cause())
			}
			p.finish(e)
		case outcome.Result == sink.Filtered:
			p.finish(e)
		case outcome.Result == sink.Invalid:
			p.reject(item, outcome, dlq.Invalid)
		case min(outcome.Shared, len(req.Items)) > 1:
			p.answerShared(req, item, outcome, &shared)
		case outcome.Result == sink.Rejected:
			p.reject(item, outcome, dlq.Rejected)
		default:
			p.fail(req, item, *outcome)
		}
	}
}

// passedOutage reports whether a record that ran into the present outage has now been decided
// without the target. What was down, then, stood before the target, as a Schema Registry does, and is back.
func (p *Partition) passedOutage(e *entry, outcome *sink.Outcome) bool {
	target := &p.in.target
	return target.unreachable && (outcome.Result == sink.Filtered || outcome.Result == sink.Invalid) &&
		e.failedAt != 0 && e.Error == dlq.ErrorLine(target.cause)
}

// reject ends the attempts at a record that can never succeed as it is.
func (p *Partition) reject(item *Item, outcome *sink.Outcome, reason dlq.Reason) {
	e := item.entry
	p.noteFailure(e, *outcome)
	e.countAttempt()
	p.report(Failed, e, int32(item.Attempt), outcome.Cause)
	p.giveUp(e, reason, cmp.Or(outcome.Action, p.in.settings.Retry.OnRejected))
	// A decoder's words can quote the record, which a reference may not. Its dead letter has all of it anyway.
	if letters := p.actions.DeadLetters; reason == dlq.Invalid && e.phase == deadLettering && outcome.Answer != "" {
		if letter := &letters[len(letters)-1]; letter.Record != nil && !p.in.settings.Storage.NoResponseText {
			letter.Reference.Error = dlq.ErrorLine(outcome.Answer)
		}
	}
}

func (p *Partition) noteFailure(e *entry, outcome sink.Outcome) {
	e.Status, e.FirstFailed, e.Next = int16(outcome.Status), cmp.Or(e.FirstFailed, p.in.now), 0
	// Without a status the error is always the cause, and so safe to log.
	if outcome.Status == 0 || p.in.settings.Storage.NoResponseText {
		outcome.Answer = ""
	}
	if e.Error = dlq.ErrorLine(outcome.Answer); e.Error == "" {
		e.Error = dlq.ErrorLine(outcome.Cause)
	}
}

// fail arranges the next attempt at a record that may yet succeed.
func (p *Partition) fail(req *Request, item *Item, outcome sink.Outcome) {
	e, in := item.entry, p.in
	outcome.RetryAfter = min(outcome.RetryAfter, in.settings.Retry.MaxRetryAfter)
	acceptedBefore := in.target.acceptedSince(in.now, e.failedAt)
	e.failedAt = in.target.failed(in.now, outcome, p.failureKey(e), p.isFresh(req, e))
	p.noteFailure(e, outcome)
	p.setState(e, dlq.Retrying)
	if !in.target.down() && e.Failures < math.MaxInt32 { // in an outage the probes set the pace
		e.Failures++
	}
	e.Next = in.now.Add(max(in.backoff(e.Failures), outcome.RetryAfter))

	switch {
	case outcome.Result == sink.Failed && req.started <= in.target.lastRecovery: // sent into an outage that has since ended
	case outcome.Result == sink.Failed && !in.target.failsEveryKey():
		e.countAttempt()
		p.verdicts = append(p.verdicts, verdict{entry: e, failedAt: e.failedAt, counted: true})
		if p.exhausted(e) {
			if e.Next = in.now; !e.lastTry() {
				e.Next = in.now.Add(exhaustionGrace)
			}
		}
	case outcome.Result != sink.Failed && acceptedBefore:
		p.verdicts = append(p.verdicts, verdict{entry: e, failedAt: e.failedAt})
	}
	p.report(Failed, e, int32(item.Attempt), outcome.Cause)
	p.retryLater(e)
}

// isFresh reports whether a failure says something about the target. It does
// not if it was to be expected, or if this request or a later one has succeeded.
func (p *Partition) isFresh(req *Request, e *entry) bool {
	return !req.retry && !e.lastTry() && req.started > p.in.target.lastAcceptedStart
}

// retryLater stores e's failure, and has it wait for its next attempt.
func (p *Partition) retryLater(e *entry) {
	p.park(e)
	p.rewrite(e)
	if e.uncopyable {
		p.hold(e, copyRefused)
		return
	}
	p.schedule(e)
}

// failureKey tells apart the records whose failures are independent evidence about the target.
func (p *Partition) failureKey(e *entry) uint64 {
	if e.KeyHash != 0 && p.in.settings.Ordering != config.OrderPartition {
		return e.KeyHash
	}
	key := dlq.HashKey([]byte(p.id.String()))
	if p.in.settings.Ordering != config.OrderPartition {
		key += uint64(e.offset)
	}
	return key
}

// block parks and unloads the records behind e, which will not be going soon.
func (p *Partition) block(e *entry) {
	q := p.queueOf(e)
	if q == nil || q.head != e {
		return
	}
	p.parkBlocked(q)
	for behind, n := e.behind, 0; behind != nil && (n < maxAhead || behind.parked && behind.record != nil); behind, n = behind.behind, n+1 {
		p.release(behind)
	}
}

// backoff doubles with each failure. Jitter takes up to a fifth off, so max_backoff stays a maximum.
func (in *Instance) backoff(failures int32) time.Duration {
	retry := &in.settings.Retry
	full := min(math.Ldexp(float64(retry.Backoff), int(min(max(failures, 1), 64))-1), float64(retry.MaxBackoff))
	return max(time.Duration(full*(1-in.random.Float64()/5)), time.Millisecond)
}

func (p *Partition) exhausted(e *entry) bool {
	limit := p.in.settings.Retry.MaxAttempts
	return limit > 0 && (int(e.Attempts) >= limit || e.lastTry() && e.Attempts > 0)
}

func (e *entry) lastTry() bool { return e.LastTryBelow > 0 }

// verdict is a failure of which only later requests can tell whether it counts.
// If none has told by the next attempt, it stands as it was first taken.
type verdict struct {
	entry    *entry
	failedAt uint64
	counted  bool
}

// judge settles the verdicts that the target has since given evidence on.
func (p *Partition) judge() {
	for target := &p.in.target; len(p.verdicts) > 0; p.verdicts = p.verdicts[1:] {
		v := p.verdicts[0]
		e := v.entry
		switch {
		case e.failedAt != v.failedAt || e.phase != backingOff:
		case target.lastOutage > v.failedAt:
			if v.counted {
				e.uncountAttempt()
				p.rewrite(e)
			}
		case target.lastAcceptedStart > v.failedAt:
			if !v.counted {
				e.countAttempt()
				p.rewrite(e)
			}
			if p.exhausted(e) {
				p.giveUp(e, dlq.Exhausted, p.in.settings.Retry.OnExhausted)
			}
		default:
			return // later failures have no more evidence than this one
		}
		p.verdicts[0] = verdict{}
	}
}
