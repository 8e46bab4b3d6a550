package tracing

import (
	"context"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"reseek/dlq"
)

// The headers of W3C Trace Context. A span inherits its parent's tracestate, so only traceparent is ever rewritten.
const (
	ParentHeader = "traceparent"
	stateHeader  = "tracestate"
)

// producerOf returns the span that r's headers name, which is invalid if they name none or are malformed.
func producerOf(r *dlq.Record) trace.SpanContext {
	carrier := propagation.MapCarrier{}
	for _, h := range r.Headers {
		for _, name := range [...]string{ParentHeader, stateHeader} {
			if strings.EqualFold(h.Key, name) {
				carrier[name] = string(h.Value) // the last wins, as in Kafka's own clients
			}
		}
	}
	return trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), carrier))
}

// Span is a request to the target, or a write to it. The zero value stands for tracing that is off, and does nothing.
type Span struct{ span trace.Span }

// Exists reports whether tracing is on.
func (s Span) Exists() bool { return s.span != nil }

// Traceparent returns the traceparent header that names the span. The span must exist.
func (s Span) Traceparent() string {
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(trace.ContextWithSpan(context.Background(), s.span), carrier)
	return carrier[ParentHeader]
}

// AsParentIn returns a copy of headers whose only traceparent names the span. The span must exist.
func (s Span) AsParentIn(headers []dlq.Header) []dlq.Header {
	others := slices.DeleteFunc(slices.Clone(headers), func(h dlq.Header) bool { return strings.EqualFold(h.Key, ParentHeader) })
	return append(others, dlq.Header{Key: ParentHeader, Value: []byte(s.Traceparent())})
}
