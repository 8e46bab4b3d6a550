package spanexport

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"strings"
	"testing"

	"go.opentelemetry.io/otel"
	"go.uber.org/goleak"
)

func TestDestination(t *testing.T) {
	const endpoint = "EXPORTER_OTLP_ENDPOINT=http://collector:4318 "
	for variables, want := range map[string]string{
		"": "",
		"SERVICE_NAME=shop EXPORTER_OTLP_PROTOCOL=grpc EXPORTER_OTLP_METRICS_ENDPOINT=http://collector": "",
		"TRACES_EXPORTER=otlp":                   "http/protobuf",
		"TRACES_EXPORTER=console,otlp":           "http/protobuf",
		endpoint:                                 "http/protobuf http://collector:4318",
		endpoint + "SDK_DISABLED=TRUE":           "",
		endpoint + "TRACES_EXPORTER=none":        "",
		endpoint + "TRACES_EXPORTER=zipkin":      "OTEL_TRACES_EXPORTER names no exporter",
		endpoint + "EXPORTER_OTLP_PROTOCOL=grpc": "grpc http://collector:4318",
		endpoint + "EXPORTER_OTLP_PROTOCOL=udp":  `OTEL_EXPORTER_OTLP_PROTOCOL is "udp"`,
		endpoint + "EXPORTER_OTLP_TRACES_ENDPOINT=https://ann:hush@other/hush?key=hush": "http/protobuf https://other",
		endpoint + "EXPORTER_OTLP_TRACES_ENDPOINT=other:4317":                           "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT is not an HTTP URL",
		"EXPORTER_OTLP_ENDPOINT=http://:4318":                                           "OTEL_EXPORTER_OTLP_ENDPOINT is not an HTTP URL",
		"EXPORTER_OTLP_ENDPOINT=http://hush%":                                           "OTEL_EXPORTER_OTLP_ENDPOINT is not an HTTP URL",
	} {
		to, err := environmentOf(variables).collector()
		got := strings.TrimSpace(to.protocol + " " + to.origin)
		if err != nil && want != "" && strings.HasPrefix(err.Error(), want) && got == "" {
			continue
		}
		if err != nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", variables, got, err, want)
		}
	}
}

func environmentOf(variables string) environment {
	values := map[string]string{}
	for variable := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(variable, "=")
		values["OTEL_"+name] = value
	}
	return func(name string) string { return values[name] }
}

func TestUnaskedItStartsNothing(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	var log bytes.Buffer
	provider, goroutines := otel.GetTracerProvider(), goleak.IgnoreCurrent()
	defer Start(t.Context(), "v1", slog.New(slog.NewTextHandler(&log, nil)))()
	goleak.VerifyNone(t, goroutines)
	if otel.GetTracerProvider() != provider || log.Len() > 0 {
		t.Errorf("got the provider %T and the log %q", otel.GetTracerProvider(), &log)
	}
}

func TestAFlappingCollectorCostsTwoShortLinesAMinute(t *testing.T) {
	to, err := environmentOf("EXPORTER_OTLP_ENDPOINT=https://collector/hush-in-path EXPORTER_OTLP_HEADERS=authorization=Bearer%20hush-token").collector()
	if err != nil {
		t.Fatal(err)
	}
	var log bytes.Buffer
	reports := newReporter(slog.New(slog.NewTextHandler(&log, nil)), to.secrets)
	for range 100 {
		reports.noteExport(nil)
		reports.noteExport(errors.New("https://collector/hush-in-path: 401, bad key hush-token" + strings.Repeat("!", 1<<16)))
	}
	got := log.String()
	if strings.Count(got, "\n") != 2 || len(got) > 1000 || strings.Contains(got, "hush") ||
		!strings.Contains(got, "401, bad key [redacted]") || !strings.Contains(got, "spans exported again") {
		t.Errorf("got %.1000s", got)
	}
}
