package spanexport

import (
	"context"
	"log/slog"
	"strings"
	"time"

	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"golang.org/x/time/rate"
)

const maxErrorText = 300

// reporter logs tracing's errors, each kind at most once a minute.
type reporter struct {
	log      *slog.Logger
	redactor *strings.Replacer

	sdkErrors, exportErrors rate.Sometimes
	failureLogged           bool // and no export has succeeded since; it needs no lock, as the batcher makes one export at a time
}

func newReporter(log *slog.Logger, secrets []string) *reporter {
	var pairs []string
	for _, secret := range secrets {
		pairs = append(pairs, secret, "[redacted]")
	}
	return &reporter{
		log: log, redactor: strings.NewReplacer(pairs...),
		sdkErrors: rate.Sometimes{Interval: time.Minute}, exportErrors: rate.Sometimes{Interval: time.Minute},
	}
}

// Handle takes the SDK's errors, such as one about a variable that it cannot read.
func (r *reporter) Handle(err error) {
	r.sdkErrors.Do(func() { r.log.Warn("tracing error", "error", r.describe(err)) })
}

func (r *reporter) noteExport(err error) {
	switch {
	case err != nil:
		r.exportErrors.Do(func() {
			r.log.Warn("spans not exported", "error", r.describe(err))
			r.failureLogged = true
		})
	case r.failureLogged:
		r.log.Info("spans exported again")
		r.failureLogged = false
	}
}

// describe makes an error safe to log. It can quote the endpoint's path, and all that the collector answered.
func (r *reporter) describe(err error) string {
	text := r.redactor.Replace(err.Error())
	return strings.ToValidUTF8(text[:min(len(text), maxErrorText)], "")
}

// reportedExporter tells a reporter of successes too, which the SDK's error handler never sees.
type reportedExporter struct {
	sdktrace.SpanExporter
	reports *reporter
}

func (e reportedExporter) ExportSpans(ctx context.Context, spans []sdktrace.ReadOnlySpan) error {
	e.reports.noteExport(e.SpanExporter.ExportSpans(ctx, spans))
	return nil
}
