package mapping

import (
	"context"
	"errors"
	"strings"

	"reseek/connector/internal/keyorder"
	"reseek/connector/sink"
)

// maxAnswer is how much of an error's detail goes into an outcome.
const maxAnswer = 512

// Before returns a sink that maps records and gives them to next.
func (m *Mapper) Before(next sink.Sink) sink.Sink {
	if m.decoder == nil && m.expressions == nil && m.settings.Converter == "" {
		return next
	}
	return &mappingSink{m, next}
}

// mappingSink maps each record of a batch, and passes those that are left to the next sink.
type mappingSink struct {
	mapper *Mapper
	next   sink.Sink
}

func (s *mappingSink) Takes() sink.Batches { return sink.BatchesOf(s.next) }

func (s *mappingSink) Deliver(ctx context.Context, batch []sink.Delivery) []sink.Outcome {
	outcomes := make([]sink.Outcome, len(batch))
	passed := make([]sink.Delivery, 0, len(batch)) // the mapped records, for the next sink
	places := make([]int, 0, len(batch))           // the index in batch of each
	prefetched := false
	var stopped keyorder.Stopped
	for i, d := range batch {
		if stopped.Has(d) {
			outcomes[i] = keyorder.NotSent
			continue
		}
		changed, err := s.mapper.Map(ctx, d)
		if err == nil {
			passed = append(passed, changed)
			places = append(places, i)
			continue
		}
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			outcomes[i] = refusal.outcome()
		}
		if outcomes[i].Result != sink.Filtered {
			stopped.Add(d)
		}
		// Look up the remaining schemas all at once. Otherwise a registry that hangs would cost the batch one time-out
		// for each schema.
		if outcomes[i].Scope.Kind == sink.SchemaScope && !prefetched {
			s.mapper.prefetch(batch[i+1:])
			prefetched = true
		}
	}
	if len(passed) == 0 {
		return outcomes
	}
	answers := s.next.Deliver(ctx, passed)
	if len(answers) != len(passed) {
		// The next sink is faulty, and its outcomes cannot be matched to records. Return a count that is wrong by as
		// much, so that the connector notices.
		return append(make([]sink.Outcome, len(batch)-len(passed)), answers...)
	}
	for i, answer := range answers {
		outcomes[places[i]] = answer
	}
	return outcomes
}

func (r *Refusal) outcome() sink.Outcome {
	outcome := sink.Outcome{Result: r.Result, Cause: r.Cause, Scope: r.Scope}
	if r.Detail != "" {
		answer := r.Cause + ": " + r.Detail
		outcome.Answer = strings.Clone(strings.ToValidUTF8(answer[:min(len(answer), maxAnswer)], ""))
	}
	return outcome
}
