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
	}
	return s
}

// answer decides what the target does with a request, and how long it takes to say so.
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
