package tracing

import (
	"context"
	"net/http"
	"net/url"
	"testing"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"reseek/config"
	"reseek/connector/sink"
	"reseek/dlq"
)

const (
	traceID   = "0123456789abcdef0123456789abcdef"
	sampled   = "00-" + traceID + "-0123456789abcdef-01"
	unsampled = "00-" + traceID + "-0123456789abcdef-00"
)

func delivery(offset int64, headers ...string) sink.Delivery {
	r := &dlq.Record{ID: dlq.Partition{Topic: "orders"}.At(offset)}
	for i := 0; i < len(headers); i += 2 {
		r.Headers = append(r.Headers, dlq.Header{Key: headers[i], Value: []byte(headers[i+1])})
	}
	return sink.Delivery{Record: r, Attempt: 1}
}

func recording() (*Tracer, *tracetest.SpanRecorder) {
	recorder, tracer := tracetest.NewSpanRecorder(), New(&config.Connector{})
	tracer.tracer = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(recorder)).Tracer("test")
	return tracer, recorder
}

func TestWithoutAProviderAnAttemptAllocatesNothing(t *testing.T) {
	outcomes, request := []sink.Outcome{{Result: sink.Failed}}, &http.Request{}
	for _, batch := range [][]sink.Delivery{{delivery(1)}, {delivery(1, "traceparent", sampled)}} {
		tracer := New(&config.Connector{})
		var recent Recent
		allocations := testing.AllocsPerRun(100, func() {
			ctx, attempts := tracer.Start(t.Context(), batch)
			span := StartRequest(ctx, request)
			if ctx != t.Context() || span.Exists() || WritesIn(ctx) != nil {
				t.Fatal("the sink would see a span")
			}
			span.End(outcomes[0])
			attempts.End(outcomes)
			recent.Note(attempts, outcomes)
			recent.Last(batch[0].Record.ID)
			recent.ForgetSuccesses()
		})
		if allocations != 0 {
			t.Errorf("got %v allocations", allocations)
		}
	}
}

func TestAnAttemptsParentIsItsProducerOrNobody(t *testing.T) {
	for name, tc := range map[string]struct {
		headers []string
		joins   bool
	}{
		"a header":      {[]string{"traceparent", sampled}, true},
		"in upper case": {[]string{"TraceParent", sampled}, true},
		"the last":      {[]string{"traceparent", "old", "traceparent", sampled}, true},
		"none":          {nil, false},
		"malformed":     {[]string{"traceparent", "00-ab-cd-01"}, false},
	} {
		t.Run(name, func(t *testing.T) {
			tracer, recorder := recording()
			program, _ := tracer.tracer.Start(context.Background(), "the program that runs the connector")
			ctx, attempts := tracer.Start(program, []sink.Delivery{delivery(1, tc.headers...)})
			attempts.End(nil)

			span := recorder.Ended()[0]
			if joined := span.SpanContext().TraceID().String() == traceID; joined != tc.joins || span.Parent().IsValid() != tc.joins {
				t.Errorf("got trace %s and parent %s", span.SpanContext().TraceID(), span.Parent().SpanID())
			}
			if !trace.SpanContextFromContext(ctx).Equal(span.SpanContext()) {
				t.Error("the sink's context lacks the attempt's span")
			}
		})
	}
}

func TestRecordsThatAreNotSampledGetNoSpanAndNoLink(t *testing.T) {
	tracer, recorder := recording()
	_, attempts := tracer.Start(t.Context(), []sink.Delivery{delivery(1, "traceparent", unsampled), delivery(2, "traceparent", unsampled)})
	attempts.End(nil)
	if n := len(recorder.Ended()); n != 0 {
		t.Fatalf("got %d spans for a batch of which nothing is sampled", n)
	}
	_, attempts = tracer.Start(t.Context(), []sink.Delivery{delivery(1, "traceparent", unsampled), delivery(2, "traceparent", sampled)})
	attempts.End(nil)
	if spans := recorder.Ended(); len(spans) != 2 || len(spans[1].Links()) != 1 {
		t.Errorf("got %d spans, want one attempt and a batch with one link", len(spans))
	}
}

func TestRecentIsBounded(t *testing.T) {
	tracer, _ := recording()
	var recent Recent
	id := func(offset int64) dlq.ID { return delivery(offset).Record.ID }
	note := func(offset int64, result sink.Result) {
		_, attempts := tracer.Start(t.Context(), []sink.Delivery{delivery(offset, "traceparent", unsampled)})
		recent.Note(attempts, []sink.Outcome{{Result: result}})
	}
	for offset := range int64(2*rememberedFailures + 1) {
		note(offset, sink.Failed)
	}
	note(-1, sink.Delivered)
	recent.ForgetSuccesses()
	for offset, want := range map[int64]bool{-1: false, 0: false, rememberedFailures: true, 2 * rememberedFailures: true} {
		if got := recent.Last(id(offset)).TraceID.IsValid(); got != want {
			t.Errorf("offset %d is remembered: got %v, want %v", offset, got, want)
		}
	}
}

func TestOnlyAURLsOriginIsShown(t *testing.T) {
	for text, want := range map[string]string{
		"https://ann:hush@hooks.example/T0/hush?key=hush#hush": "https://hooks.example/REDACTED",
		"http://[::1]:8080?hush":                               "http://[::1]:8080/REDACTED",
		"http://shop.example":                                  "http://shop.example/",
	} {
		address, err := url.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := redacted(address); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
