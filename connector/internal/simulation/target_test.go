package simulation

import (
	"time"

	"reseek/connector/sink"
	"reseek/dlq"
)

type target struct {
	badKey    string // always fails, until the target is fixed
	fixed     bool
	downUntil dlq.Time
	downAs    sink.Result
	outages   int
	perItem   bool // it answers each record of a batch, and not the batch as a whole
}

// script is how the target treats one record when it is up.
type script struct {
	failures int
	as       sink.Result
	slow     bool
}

func (w *world) newScript() script {
	s := script{slow: w.oneIn(12)}
	if w.oneIn(4) {
		s.failures, s.as = 1+w.IntN(4), choose(w, sink.Failed, sink.Failed, sink.Unavailable, sink.Rejected)
	} else if w.oneIn(16) {
		s.failures, s.as = 1+w.IntN(4), choose(w, sink.Invalid, sink.Filtered)
	}
	return s
}

// answerAll decides what the target does with a request. Unless it answers
// for each item, the first record that it will not take fails them all.
func (w *world) answerAll(records []*record, fates []*fate) (outcomes []sink.Outcome, delay dlq.Time) {
	var sent []int
	whole := sink.Outcome{Result: sink.Delivered}
	for i, r := range records {
		outcome, took := w.answer(r, fates[i])
		outcomes, delay = append(outcomes, outcome), max(delay, took)
		if outcome.Result == sink.Invalid || outcome.Result == sink.Filtered {
			continue
		}
		if sent = append(sent, i); whole.Result == sink.Delivered {
			whole = outcome
		}
	}
	if whole.Shared = len(sent); !w.target.perItem {
		for _, i := range sent {
			outcomes[i] = whole
		}
		if len(sent) > 1 && whole.Result != sink.Delivered {
			w.tally["batch failed"]++
		}
	}
	return outcomes, delay
}

// answer decides what the target does with a record, and how long it takes to say so.
func (w *world) answer(r *record, f *fate) (sink.Outcome, dlq.Time) {
	t, delay := &w.target, w.upTo(40)
	if r.script.slow && !t.fixed {
		delay = w.upTo(4000)
	}
	outcome := sink.Outcome{Result: sink.Delivered}
	switch {
	case w.now < t.downUntil:
		outcome.Result = t.downAs
		// The contract lets an outage too short to recognise cost a record one attempt.
		if t.downAs == sink.Unavailable && f.lastOutage != t.outages {
			f.lastOutage = t.outages
			f.faults++
		}
	case t.fixed:
	case t.badKey != "" && string(r.Key) == t.badKey:
		outcome.Result = choose(w, sink.Failed, sink.Unavailable)
		f.faults++
	case r.script.failures > 0:
		r.script.failures--
		outcome.Result = r.script.as
		f.faults++
	}
	if outcome.Result == sink.Unavailable && w.oneIn(4) {
		outcome.RetryAfter = time.Duration(w.IntN(5)) * time.Second
	}
	return outcome, delay
}
