package core

import (
	"reseek/connector/sink"
	"reseek/dlq"
)

// linger times how long fresh records wait for a batch to fill. It runs from when they
// were read, so that those of a busy key, which go one to a batch, do not each wait again.
type linger struct {
	ends  dlq.Time // 0 while no record is waiting
	below int64    // the records under this offset have waited long enough
	// used says that a batch has since gone unfilled. Under a backlog every record has waited, so
	// while several requests are out, whose answers will bring more, the next is left to fill.
	used bool
}

func (p *Partition) startLinger() {
	if p.linger.ends == 0 && p.in.batch.MaxRecords > 1 && p.in.batch.Wait > 0 {
		p.linger.ends = p.in.now.Add(p.in.batch.Wait)
		p.in.wakeAt(p.linger.ends)
	}
}

func (p *Partition) checkLinger() {
	switch left := p.linger.ends.Sub(p.in.now); {
	case p.linger.ends == 0:
	case left <= 0 || left > p.in.batch.Wait: // the latter if the clock was set back
		p.linger = linger{below: max(p.position, p.linger.below)}
	default:
		p.in.wakeAt(p.linger.ends)
	}
}

// ripe reports whether the batch that first would lead has nothing more to wait for.
func (p *Partition) ripe(first *entry) bool {
	ready := p.heaps[readyFirst]
	switch {
	case p.linger.ends == 0, first.parked, first.batchLimit > 0, ready.Len() >= p.in.batch.MaxRecords:
		return true
	case first.offset < p.linger.below && (p.inFlight < 2 || !p.linger.used):
		return true
	case p.inFlight == 0 && p.windowFull():
		return true
	case p.buffered[readPool] < p.in.batch.MaxBytes:
		return false
	}
	size := int64(0)
	for e := range ready.all() {
		size += int64(len(e.record.Value))
	}
	return size >= p.in.batch.MaxBytes
}

// takeBatch takes first, and as many of the entries that are next in its phase as fit.
func (p *Partition) takeBatch(first *entry) []Item {
	from, limit, room := first.phase, p.in.batch.MaxRecords, p.in.batch.MaxBytes
	items := make([]Item, 0, min(limit, p.heaps[from].Len()))
	for e := first; e != nil; e = p.ready(from) {
		if e.batchLimit > 0 {
			limit = min(limit, int(e.batchLimit))
		}
		room -= int64(len(e.record.Value))
		if e != first && (len(items) >= limit || room < 0 || from == readyFirst && p.mustWait(e)) {
			break
		}
		items = append(items, p.take(e))
	}
	p.linger.used = p.linger.used || from == readyFirst && len(items) < limit
	if p.buffered[readPool] == 0 {
		p.linger.ends = 0
	}
	return items
}

// split has e, which failed in company, go in a batch of half the size. It is
// judged only once it stands alone, so a bad record never costs its neighbours an attempt.
func (e *entry) split(outcome *sink.Outcome) {
	e.batchLimit = uint16(min((outcome.Shared+1)/2, 1<<16-1))
}

// sharedFailure is what the records of a request that failed as a whole have in common.
type sharedFailure struct {
	noted    bool
	failedAt uint64
	next     dlq.Time // the same for all, so that they come back as a batch
}

// answerShared takes an outcome that was about other records too.
func (p *Partition) answerShared(req *Request, item *Item, outcome *sink.Outcome, shared *sharedFailure) {
	e, in := item.entry, p.in
	first := !shared.noted
	if shared.noted = true; first {
		p.report(BatchFailed, e, int32(item.Attempt), outcome.Cause)
	}
	if outcome.Result == sink.Rejected || outcome.Result == sink.Failed && outcome.RetryAfter == 0 {
		// Halves that all fail show an outage before the first record stands alone.
		if first && outcome.Result == sink.Failed {
			in.target.failed(in.now, *outcome, p.failureKey(e), p.isFresh(req, e))
		}
		e.split(outcome)
		p.schedule(e)
		return
	}
	// The target wants a rest. One request is one piece of evidence about it, however many keys it held.
	outcome.RetryAfter = min(outcome.RetryAfter, in.settings.Retry.MaxRetryAfter)
	if shared.failedAt == 0 {
		shared.failedAt = in.target.failed(in.now, *outcome, p.failureKey(e), p.isFresh(req, e))
		shared.next = in.now.Add(in.backoff(e.Failures))
	}
	if !in.target.down() {
		e.split(outcome)
	}
	p.noteFailure(e, *outcome)
	p.setState(e, dlq.Retrying)
	e.Next, e.failedAt = max(shared.next, in.now.Add(outcome.RetryAfter)), shared.failedAt
	p.retryLater(e)
}
