package main

import (
	"bytes"
	"net/http"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/record"
	"reseek/test/internal/stored"
)

// trackedRecord is a source record, with what became of it.
type trackedRecord struct {
	*kgo.Record
	queue    *queue
	previous *trackedRecord // with the same key

	first, accepted *request  // its first request, and the latest that was accepted
	finished        time.Time // when it was first accepted or dead-lettered
	deadLettered    bool
	requests        int // that the target saw
	hasOutcome      bool
}

func (f *trackedRecord) place() place { return place{f.Partition, f.Offset} }

func (f *trackedRecord) finish(at time.Time) {
	if f.finished.IsZero() || at.Before(f.finished) {
		f.finished = at
	}
}

// queue follows the requests for one key.
type queue struct {
	newest *trackedRecord // of those sent so far
	rewind *request       // for an older record, if the newest has not been sent again since
}

type checker struct {
	evidence
	report
	tracked []trackedRecord
	at      map[place]*trackedRecord
}

// check judges a run. It does no I/O and shares no code with reseek.
func check(e evidence) *report {
	c := &checker{evidence: e, tracked: make([]trackedRecord, len(e.source)), at: make(map[place]*trackedRecord, len(e.source))}
	c.report = report{records: len(e.source), sent: len(e.requests), referenced: len(e.references), repeats: map[cause]int{}}
	last := map[string]*trackedRecord{} // A key has one partition and one tenant here.
	for i, r := range e.source {
		f := &c.tracked[i]
		f.Record = r
		f.previous = last[string(r.Key)]
		if f.previous == nil {
			f.queue = &queue{}
		} else {
			f.queue = f.previous.queue
		}
		c.at[f.place()] = f
		last[string(r.Key)] = f
	}

	c.followDeadLetters()
	for i := range e.requests {
		c.followRequest(&e.requests[i])
	}
	for _, f := range last {
		c.checkNewestWasLast(f.queue)
	}
	c.accountForEach()
	c.checkOutcomes()
	return &c.report
}

func (c *checker) followDeadLetters() {
	deserved := map[behaviour]stored.Reason{invalid: stored.Rejected, poisoned: stored.Exhausted}
	for _, d := range c.deadLetters {
		f := c.at[placeOf(d.ID)]
		switch {
		case d.Reason == stored.Lost:
			c.lost.add("%s, though Kafka removed nothing", d)
		case f == nil || !bytes.Equal(d.Raw.Key, f.Key) || !bytes.Equal(d.Raw.Value, f.Value):
			c.corrupt.add("dead letter %s is not its source record", d)
		default:
			if d.Reason != deserved[behaviourOf(f.Value)] {
				c.wronglyDead.add("%s record %s", behaviourOf(f.Value), d)
			}
			f.finish(d.Raw.Timestamp)
			f.deadLettered = true
		}
	}
}

func (c *checker) followRequest(r *request) {
	f := c.at[r.place]
	if f == nil || r.content != digest(f.Key, f.Value) {
		c.corrupt.add("%s is not its source record", r)
		return
	}
	f.requests++
	c.checkOrder(f, r)
	if f.first == nil {
		f.first = r
	}
	if r.idempotencyKey != f.first.idempotencyKey {
		c.corrupt.add("%s changed its idempotency key", r)
	}
	if r.status != http.StatusOK {
		return
	}
	if f.accepted != nil {
		why := c.causeOfRepeat(f.accepted, r)
		c.repeats[why]++
		if why == noCause {
			c.needless.add("%s repeats %s", r, f.accepted)
		}
	}
	f.accepted = r
	f.finish(r.answered)
}

// checkOrder requires that a record is first sent only after the one before it is
// finished, and that a key which goes back to repeat records catches up before it goes on.
func (c *checker) checkOrder(f *trackedRecord, r *request) {
	if before := f.previous; f.first == nil && before != nil && (before.finished.IsZero() || r.arrived.Before(before.finished)) {
		c.reordered.add("%s was sent before %s was finished", r, before.place())
	}
	switch q := f.queue; {
	case q.rewind != nil && f != q.newest && c.fromStalledInstance(r):
		c.late++ // it says nothing about whether the present owner catches up
	case q.newest == nil || f.Offset > q.newest.Offset:
		c.checkNewestWasLast(q)
		q.newest, q.rewind = f, nil
	case f == q.newest:
		q.rewind = nil
	case c.fromStalledInstance(r):
		c.late++
	default:
		q.rewind = r
	}
}

// checkNewestWasLast requires that a key which went back has sent its newest record again, unless that record is a dead letter.
func (c *checker) checkNewestWasLast(q *queue) {
	if q.rewind != nil && !q.newest.deadLettered {
		c.reordered.add("%s came after the newer %s, which was not sent again", q.rewind, q.newest.place())
	}
}

func (c *checker) inBacklog(f *trackedRecord) bool {
	return slices.ContainsFunc(c.backlogs, func(b stored.Backlog) bool { return b.Covers(record.From(f.Record)) })
}

func (c *checker) accountForEach() {
	open := map[place]bool{}
	for id := range c.references.Open() {
		open[placeOf(id)] = true
	}
	owners := make(map[uint64]*trackedRecord, len(c.tracked))
	for i := range c.tracked {
		f := &c.tracked[i]
		switch {
		case f.accepted != nil:
			c.delivered++
		case f.deadLettered:
			c.dead++
		case open[f.place()] || c.inBacklog(f) || f.Offset >= c.commits[f.Partition]:
			c.stuck.add("%s is still waiting", f.place())
		default:
			c.lost.add("%s is not delivered, dead-lettered, referenced or in a backlog", f.place())
		}
		if f.first != nil {
			if other := owners[f.first.idempotencyKey]; other != nil {
				c.corrupt.add("%s shares its idempotency key with %s", f.place(), other.place())
			}
			owners[f.first.idempotencyKey] = f
		}
	}
}
