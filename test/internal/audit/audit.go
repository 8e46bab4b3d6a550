// Package audit judges a finished run against the promises, from what the
// producer, the target and Kafka saw. It does no I/O.
package audit

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"reseek/test/internal/record"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

// Evidence is everything that is known about one connector once it has stopped.
type Evidence struct {
	Produced      []record.Record  // committed source records, each partition's in order
	Requests      []target.Request // in order of arrival
	References    stored.References
	Backlogs      []stored.Backlog // the open ones
	DeadLetters   []stored.DeadLetter
	Commits       map[record.Partition]int64
	Dropped       map[record.ID]bool // meant to be skipped, discarded or compacted away
	Ordering      string             // the connector's setting
	DestinationBy string             // the connector's destinations.by
	Mapped        bool               // requests are meant to differ from their records

	// Late, if set, picks the requests of a stalled instance, which may arrive after newer ones.
	Late func(target.Request) bool
}

// Report lists the broken promises, each as a sentence.
type Report struct {
	Lost      []string // records that nothing accounts for
	Reordered []string
	Corrupt   []string // requests and dead letters that differ from their record
	Repeats   int      // acceptances beyond each record's first, which a crash may cause
}

// Violations returns all broken promises.
func (r Report) Violations() []string {
	return slices.Concat(r.Lost, r.Reordered, r.Corrupt)
}

// history is what happened to one record.
type history struct {
	record.Record
	destination         string
	idempotencyKey      string
	firstSent, lastSent time.Time // zero if never sent
	finished            time.Time // first accepted or dead-lettered; zero if neither
	accepted            bool
	dropped             bool
	lost                bool // named by a lost dead letter
	pending             bool // open as a reference, in a backlog, or not yet passed by the commit
}

func (h *history) finish(at time.Time) {
	if h.finished.IsZero() || at.Before(h.finished) {
		h.finished = at
	}
}

// Check judges the evidence.
func Check(e Evidence) Report {
	open := e.References.Open()
	histories := make([]*history, len(e.Produced))
	byID := make(map[record.ID]*history, len(e.Produced))
	for i, r := range e.Produced {
		_, referenced := open[r.ID]
		inBacklog := slices.ContainsFunc(e.Backlogs, func(b stored.Backlog) bool { return b.Covers(r) })
		histories[i] = &history{
			Record: r, destination: r.Destination(e.DestinationBy), dropped: e.Dropped[r.ID],
			pending: referenced || inBacklog || r.ID.Offset >= e.Commits[r.ID.Partition],
		}
		byID[r.ID] = histories[i]
	}

	var report Report
	report.followRequests(e, byID)
	report.followDeadLetters(e.DeadLetters, byID)
	for _, h := range histories {
		if h.finished.IsZero() && !h.pending && !h.dropped && !h.lost {
			report.Lost = append(report.Lost, fmt.Sprintf("%s is lost: the commit passed it, yet it is not accepted, dead-lettered, referenced or in a backlog", h.ID))
		}
	}
	report.Reordered = checkOrder(histories, e.Ordering)
	return report
}

func (r *Report) addCorrupt(format string, id record.ID) {
	r.Corrupt = append(r.Corrupt, fmt.Sprintf(format, id))
}

func (r *Report) followRequests(e Evidence, byID map[record.ID]*history) {
	owners := map[string]record.ID{}
	for _, req := range e.Requests {
		h := byID[req.ID]
		if h == nil {
			r.addCorrupt("%s was sent, but is no committed source record", req.ID)
			continue
		}
		if !e.Mapped && (!sameBytes(req.Key, h.Key) || !bytes.Equal(req.Body, h.Value)) {
			r.addCorrupt("%s was sent with another key or value", req.ID)
		}
		key := req.IdempotencyKey()
		if h.firstSent.IsZero() {
			if _, taken := owners[key]; taken || key == "" {
				r.addCorrupt("%s has no idempotency key of its own", req.ID)
			}
			h.firstSent, h.lastSent = req.Arrived, req.Arrived
			h.idempotencyKey = key
			owners[key] = req.ID
		}
		if key != h.idempotencyKey {
			r.addCorrupt("%s changed its idempotency key", req.ID)
		}
		if e.Late == nil || !e.Late(req) {
			h.lastSent = req.Arrived
		}
		if req.Accepted() {
			if h.accepted {
				r.Repeats++
			}
			h.accepted = true
			h.finish(req.Answered)
		}
	}
}

func (r *Report) followDeadLetters(letters []stored.DeadLetter, byID map[record.ID]*history) {
	for _, d := range letters {
		h := byID[d.ID]
		switch {
		case d.Reason == stored.Lost:
			for id := d.ID; id.Offset <= d.LastOffset; id.Offset++ {
				if h := byID[id]; h != nil && d.AccountsFor(h.Record, h.destination) {
					h.lost = true
				}
			}
		case h == nil:
			r.addCorrupt("%s was dead-lettered, but is no committed source record", d.ID)
		case !sameBytes(d.Raw.Key, h.Key) || !sameBytes(d.Raw.Value, h.Value):
			r.addCorrupt("%s was dead-lettered with another key or value", d.ID)
		default:
			h.finish(d.Raw.Timestamp)
		}
	}
}

// sameBytes is bytes.Equal, except that null differs from empty.
func sameBytes(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }
