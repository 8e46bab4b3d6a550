// Package spanexport sends the process's spans to an OTLP collector, if the OTEL_ variables ask for that.
package spanexport

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/go-logr/logr"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	semconv "go.opentelemetry.io/otel/semconv/v1.44.0"
)

// flushWait is the most that a collector can add to a stop.
const flushWait = 5 * time.Second

// Start sets the global tracer provider, and returns a function that sends the last spans.
// A mistake in the variables is logged and leaves tracing off: a platform often
// sets them for every program, and records matter more than their traces.
func Start(ctx context.Context, version string, log *slog.Logger) (stop func()) {
	provider, err := newProvider(ctx, version, log)
	if err != nil {
		log.Error("tracing is off", "error", err)
	}
	if provider == nil {
		return func() {}
	}
	otel.SetTracerProvider(provider)
	return func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushWait)
		defer cancel()
		if err := provider.Shutdown(ctx); err != nil {
			log.Warn("last spans not exported", "waited", flushWait)
		}
	}
}

// newProvider returns nil if tracing is off.
func newProvider(ctx context.Context, version string, log *slog.Logger) (*sdktrace.TracerProvider, error) {
	env := environment(os.Getenv)
	to, err := env.collector()
	if err != nil || to.protocol == "" {
		return nil, err
	}
	// The SDK would write plain text to standard error, in the midst of the JSON.
	reports := newReporter(log, to.secrets)
	otel.SetErrorHandler(reports)
	otel.SetLogger(logr.FromSlogHandler(log.Handler()))

	exporter, err := newExporter(ctx, to.protocol)
	if err != nil {
		return nil, err
	}
	service, err := resource.New(ctx, resource.WithAttributes(semconv.ServiceName("reseek"), semconv.ServiceVersion(version)),
		resource.WithTelemetrySDK(), resource.WithHost(), resource.WithFromEnv())
	if err != nil {
		reports.Handle(err) // service still has the attributes that could be read
	}
	limits := sdktrace.NewSpanLimits()
	if env("OTEL_SPAN_LINK_COUNT_LIMIT") == "" {
		limits.LinkCountLimit = -1 // a batch's size bounds its links, and is often above the SDK's 128
	}
	if named := env.list("OTEL_PROPAGATORS"); len(named) > 0 && !slices.Contains(named, "tracecontext") {
		log.Warn("OTEL_PROPAGATORS is ignored; reseek reads and writes only traceparent")
	}
	log.Info("tracing is on", "protocol", to.protocol, "collector", cmp.Or(to.origin, "the default"))
	// The batcher drops spans when its queue is full, so no collector can hold a sender up.
	batcher := sdktrace.WithBatcher(reportedExporter{SpanExporter: exporter, reports: reports})
	return sdktrace.NewTracerProvider(batcher, sdktrace.WithResource(service), sdktrace.WithRawSpanLimits(limits)), nil
}

// newExporter makes no connection yet.
func newExporter(ctx context.Context, protocol string) (sdktrace.SpanExporter, error) {
	if protocol == protocolGRPC {
		return otlptracegrpc.New(ctx)
	}
	return otlptracehttp.New(ctx)
}
