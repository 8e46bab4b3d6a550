package tracing

import (
	"go.opentelemetry.io/otel/trace"

	"reseek/connector/sink"
	"reseek/dlq"
)

// rememberedFailures is how many failed attempts Recent remembers at least. It holds at most twice as many.
const rememberedFailures = 10_000

// Recent remembers the span of each record's last try, so that log lines can name it while the core knows nothing of
// traces. Failures are remembered for longer than successes, because a dead letter is logged only once Kafka has stored
// it.
//
// A Recent belongs to one goroutine, and its zero value is ready.
type Recent struct {
	succeeded map[dlq.ID]SpanRef
	// When failed is full, it replaces failedEarlier and starts again empty.
	failed, failedEarlier map[dlq.ID]SpanRef
}

// SpanRef names a span in the log. The zero value names none.
type SpanRef struct {
	TraceID trace.TraceID
	SpanID  trace.SpanID
}

// Note remembers the spans of a call of the sink, given the outcomes that it ended with.
func (r *Recent) Note(a *Attempts, outcomes []sink.Outcome) {
	if a == nil {
		return
	}
	if r.succeeded == nil {
		r.succeeded, r.failed = map[dlq.ID]SpanRef{}, map[dlq.ID]SpanRef{}
	}
	for i, one := range a.each {
		span := one.span.SpanContext()
		ref := SpanRef{TraceID: span.TraceID(), SpanID: span.SpanID()}
		if !failed(outcomes[i]) {
			r.succeeded[one.id] = ref
			continue
		}
		if len(r.failed) == rememberedFailures {
			r.failedEarlier = r.failed
			r.failed = map[dlq.ID]SpanRef{}
		}
		r.failed[one.id] = ref
	}
}

// Last returns the span of the record's last attempt, if it is remembered.
func (r *Recent) Last(id dlq.ID) SpanRef {
	for _, known := range [...]map[dlq.ID]SpanRef{r.succeeded, r.failed, r.failedEarlier} {
		if ref, found := known[id]; found {
			return ref
		}
	}
	return SpanRef{}
}

// ForgetSuccesses frees the spans of the successes. Call it once they have been logged.
func (r *Recent) ForgetSuccesses() { clear(r.succeeded) }
