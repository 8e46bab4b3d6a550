package target

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"time"

	"reseek/test/bench/internal/workload"
)

// Script says what the target expects and how it answers.
type Script struct {
	Workload    workload.Workload
	WarmUp      int           // this many accepted records come before the time that is measured
	Batches     bool          // a body is NDJSON; no record in one is made to fail
	Delay       time.Duration // before each answer
	FailingKeys int           // the keys numbered below this always fail
	Failures    int           // every record fails this many times first
	SickTenants bool          // the first 80 tenants each have an Ailment
	Strain      *Strain       // if set, only it and Workload apply, and the target needs no release
}

// expects reports whether the target would accept a record, and count it, while the pile is refused.
func (s Script) expects(id int) bool {
	return s.Workload.Key(id) >= s.FailingKeys && !s.Workload.Piled(id) && s.ailmentOfRecord(id) == None
}

// ExpectedAmong returns how many of the first n records count as Expected.
func (s Script) ExpectedAmong(n int) (expected int) {
	for id := range n {
		if s.expects(id) {
			expected++
		}
	}
	return expected
}

// Counts is what has arrived so far.
type Counts struct {
	Expected   int // the records that the target would accept
	Accepted   int // each counted once
	Drained    int // accepted records of the pile, which count neither as Expected nor as Accepted
	Repeats    int
	Refused    int // as the script asks
	Damaged    int // not a value of the workload, or without its headers
	OutOfOrder int // accepted before an earlier record of its key
}

// Complete reports whether every record that can be accepted has been.
func (c Counts) Complete() bool { return c.Accepted == c.Expected }

// Verify returns what is wrong with the deliveries of a sink, which may
// have promised key order, and may have been stopped before the end.
func (c Counts) Verify(ordered, stoppedEarly bool) error {
	var problems []error
	if c.Damaged > 0 {
		problems = append(problems, fmt.Errorf("%d records were damaged or lacked their headers", c.Damaged))
	}
	if ordered && c.OutOfOrder > 0 {
		problems = append(problems, fmt.Errorf("%d records came before an earlier one of their key", c.OutOfOrder))
	}
	if !c.Complete() && (!stoppedEarly || c.Accepted == 0) {
		problems = append(problems, fmt.Errorf("%d of %d records did not arrive", c.Expected-c.Accepted, c.Expected))
	}
	return errors.Join(problems...)
}

// tally follows each record of a workload.
type tally struct {
	Counts
	script    Script
	records   []recordState
	latencies []time.Duration
	recovered bool // the pile is accepted
}

type recordState struct {
	previous int32 // the record before it with the same key, or -1
	failures uint8
	accepted bool
}

func newTally(script Script) *tally {
	w := script.Workload
	t := &tally{script: script, records: make([]recordState, w.Records)}
	latest := slices.Repeat([]int32{-1}, w.Keys+w.Pile.Keys)
	for id := range t.records {
		key := w.Key(id)
		t.records[id].previous = latest[key]
		latest[key] = int32(id)
	}
	t.Expected = script.ExpectedAmong(w.Records)
	return t
}

// request notes a request, and reports whether to accept it. key is the Kafka-Key of a single record.
func (t *tally) request(key, body []byte, now time.Time) bool {
	if !t.script.Batches {
		return t.record(key, body, now)
	}
	for line := range bytes.Lines(body) {
		t.record(nil, bytes.TrimSuffix(line, []byte("\n")), now)
	}
	return true
}

func (t *tally) record(key, value []byte, now time.Time) bool {
	w := t.script.Workload
	id, sent, intact := w.Parse(value)
	var scratch [24]byte
	if !intact || !t.script.Batches && !bytes.Equal(key, w.AppendKey(scratch[:0], id)) {
		t.Damaged++
		return true // the trial has failed, and a retry would only delay its end
	}
	switch r := &t.records[id]; {
	case t.script.ailmentOfRecord(id) != None:
		t.Damaged++ // It was meant for a port that refuses connections.
	case w.Key(id) < t.script.FailingKeys, w.Piled(id) && !t.recovered:
		t.Refused++
		return false
	case int(r.failures) < t.script.Failures:
		r.failures++
		t.Refused++
		return false
	case r.accepted:
		t.Repeats++
	default:
		r.accepted = true
		if w.Piled(id) {
			t.Drained++
		} else {
			t.Accepted++
		}
		if r.previous >= 0 && !t.records[r.previous].accepted {
			t.OutOfOrder++
		}
		if !sent.IsZero() {
			t.latencies = append(t.latencies, now.Sub(sent))
		}
	}
	return true
}

// latency returns a percentile of the timed records' latencies, or 0 if there are none.
func (t *tally) latency(percentile int) time.Duration {
	if len(t.latencies) == 0 {
		return 0
	}
	slices.Sort(t.latencies)
	return t.latencies[(len(t.latencies)*percentile+99)/100-1]
}
