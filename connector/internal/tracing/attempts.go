// Package tracing describes each try at a record as an OpenTelemetry span, through the global tracer provider. The
// spans call a try an attempt, whether or not it counts as one.
//
// A span says where a record is and what became of it. Apart from its trace context, it holds nothing that a record or
// a target said, so no privacy setting can be broken here.
package tracing

import (
	"context"
	"slices"
	"strconv"
	"sync/atomic"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.44.0" // the last with messaging.system, by which backends know a messaging span
	"go.opentelemetry.io/otel/trace"

	"reseek/config"
	"reseek/connector/sink"
	"reseek/dlq"
)

const (
	connectorKey = attribute.Key("reseek.connector")
	attemptKey   = attribute.Key("reseek.attempt")
	outcomeKey   = attribute.Key("reseek.outcome")
)

// Tracer starts the spans of one connector's attempts. It is safe for concurrent use.
type Tracer struct {
	tracer     trace.Tracer
	attributes []attribute.KeyValue // of every attempt
	// off is set once the provider has shown that it makes no spans. OpenTelemetry's API has no way to ask that, and
	// even a call that makes no span allocates.
	off atomic.Bool
}

// New returns a tracer that uses the global provider as it is now.
func New(settings *config.Connector) *Tracer {
	return &Tracer{
		tracer: otel.Tracer("reseek", trace.WithSchemaURL(semconv.SchemaURL)),
		attributes: []attribute.KeyValue{
			semconv.MessagingSystemKafka, semconv.MessagingOperationName("process"), semconv.MessagingOperationTypeProcess,
			semconv.MessagingConsumerGroupName(settings.Group), connectorKey.String(settings.Name),
		},
	}
}

// Attempts are the spans of one call of a sink. They are nil, and do nothing, when tracing is off.
type Attempts struct {
	tracer trace.Tracer
	each   []attempt  // in the batch's order
	batch  trace.Span // nil for one record, or if none is sampled
}

type attempt struct {
	id       dlq.ID
	producer trace.SpanContext // invalid if the record names none
	span     trace.Span
}

type attemptsKey struct{}

func attemptsIn(ctx context.Context) *Attempts {
	a, _ := ctx.Value(attemptsKey{}).(*Attempts)
	return a
}

// Start begins a span for each delivery, in its producer's trace. For a batch it also begins a span that links to them
// all. The returned context is for the sink, and has the span that stands for the whole call.
func (t *Tracer) Start(ctx context.Context, batch []sink.Delivery) (context.Context, *Attempts) {
	if t.off.Load() {
		return ctx, nil
	}
	partition := batch[0].Record.ID.Partition
	name := "process " + partition.Topic
	shared := []trace.SpanStartOption{
		trace.WithSpanKind(trace.SpanKindConsumer),
		trace.WithAttributes(t.attributes...),
		trace.WithAttributes(semconv.MessagingDestinationName(partition.Topic)),
	}
	a := &Attempts{tracer: t.tracer, each: make([]attempt, len(batch))}
	for i, d := range batch {
		a.each[i] = t.startAttempt(ctx, name, shared, d)
	}
	// A provider that makes no spans returns the parent in place of a new span.
	if first := a.each[0]; first.span.SpanContext().SpanID() == first.producer.SpanID() {
		t.off.Store(true)
		return ctx, nil
	}
	whole := a.each[0].span
	if links := a.links(); len(links) > 0 {
		if !slices.ContainsFunc(batch, func(d sink.Delivery) bool { return d.Record.ID.Partition != partition }) {
			shared = append(shared, trace.WithAttributes(partitionID(partition)))
		}
		a.startBatch(ctx, name, shared, links)
		whole = a.batch
	}
	return context.WithValue(trace.ContextWithSpan(ctx, whole), attemptsKey{}, a), a
}

func partitionID(p dlq.Partition) attribute.KeyValue {
	return semconv.MessagingDestinationPartitionID(strconv.Itoa(int(p.Number)))
}

func (t *Tracer) startAttempt(ctx context.Context, name string, shared []trace.SpanStartOption, d sink.Delivery) attempt {
	producer := producerOf(d.Record)
	own := []attribute.KeyValue{partitionID(d.Record.ID.Partition), semconv.MessagingKafkaOffset(int(d.Record.ID.Offset)), attemptKey.Int(d.Attempt)}
	if d.Record.Value == nil {
		own = append(own, semconv.MessagingKafkaMessageTombstone(true))
	}
	options := append(slices.Clip(shared), trace.WithAttributes(own...))
	if producer.IsValid() {
		options = append(options, trace.WithLinks(trace.Link{SpanContext: producer}))
	}
	// An invalid parent begins a new trace, and hides any span that the connector's context has.
	_, span := t.tracer.Start(trace.ContextWithRemoteSpanContext(ctx, producer), name, options...)
	return attempt{id: d.Record.ID, producer: producer, span: span}
}

// links returns a link for each sampled record of a batch. It leads to the producer's span, or to the attempt's span if
// the record names no producer.
func (a *Attempts) links() (links []trace.Link) {
	if len(a.each) == 1 {
		return nil
	}
	for _, one := range a.each {
		if !one.span.IsRecording() {
			continue
		}
		to := one.producer
		if !to.IsValid() {
			to = one.span.SpanContext()
		}
		links = append(links, trace.Link{SpanContext: to, Attributes: []attribute.KeyValue{semconv.MessagingKafkaOffset(int(one.id.Offset))}})
	}
	return links
}

// startBatch begins the batch's span. It also links each attempt to the batch, since few backends follow a link backwards.
func (a *Attempts) startBatch(ctx context.Context, name string, shared []trace.SpanStartOption, links []trace.Link) {
	options := append(slices.Clip(shared),
		trace.WithNewRoot(), trace.WithLinks(links...), trace.WithAttributes(semconv.MessagingBatchMessageCount(len(a.each))))
	_, a.batch = a.tracer.Start(ctx, name, options...)
	for _, one := range a.each {
		one.span.AddLink(trace.Link{SpanContext: a.batch.SpanContext()})
	}
}

// End ends the spans with an outcome for each record, or with none if the call was abandoned.
func (a *Attempts) End(outcomes []sink.Outcome) {
	if a == nil {
		return
	}
	for i, one := range a.each {
		if outcomes == nil {
			one.span.SetAttributes(outcomeKey.String("cancelled"))
		} else {
			one.span.SetAttributes(outcomeKey.String(outcomeNames[outcomes[i].Result]))
			markIfFailed(one.span, outcomes[i])
		}
		one.span.End()
	}
	if a.batch == nil {
		return
	}
	if first := slices.IndexFunc(outcomes, failed); first >= 0 {
		markIfFailed(a.batch, outcomes[first])
	}
	a.batch.End()
}
