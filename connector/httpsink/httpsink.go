// Package httpsink delivers records to an HTTP endpoint, one by one or in batches.
package httpsink

import (
	"context"
	"fmt"
	"time"

	"reseek/config"
	"reseek/connector/sink"
)

// Sink turns records into requests and answers into outcomes.
type Sink struct {
	template  *template
	client    *client
	judge     *judge
	timeout   time.Duration
	deadlines *deadlines
	gzip      bool
	slots     chan struct{} // one for each batch request in flight, since one Deliver can make several
}

var _ sink.Sink = (*Sink)(nil)

// New returns a sink for the connector's target. It makes no connection yet.
func New(settings *config.Connector) (*Sink, error) {
	client := newClient(settings)
	template, err := newTemplate(settings, client.authHeaders())
	if err != nil {
		return nil, fmt.Errorf("connector %s: %w", settings.Name, err)
	}
	judge, err := newJudge(&settings.HTTP, client.redact)
	if err != nil {
		return nil, fmt.Errorf("connector %s: %w", settings.Name, err)
	}
	return &Sink{
		template: template, client: client, judge: judge, timeout: settings.HTTP.Timeout, deadlines: newDeadlines(settings.HTTP.Timeout),
		gzip: settings.HTTP.Compression == config.Gzip, slots: make(chan struct{}, max(settings.Concurrency, 1)),
	}, nil
}

// Deliver implements [sink.Sink].
func (s *Sink) Deliver(ctx context.Context, batch []sink.Delivery) []sink.Outcome {
	outcomes := make([]sink.Outcome, len(batch))
	if s.template.batch.On() {
		s.deliverBatch(ctx, batch, outcomes)
		return outcomes
	}
	for i, delivery := range batch {
		outcomes[i] = s.deliver(ctx, delivery)
	}
	return outcomes
}

// Close closes the idle connections. Call it after the last Deliver has returned.
func (s *Sink) Close() { s.client.close() }

func (s *Sink) deliver(ctx context.Context, delivery sink.Delivery) sink.Outcome {
	// One deadline covers connecting, the in-place retry and the answer.
	timed, abort := s.deadlines.begin(ctx)
	defer s.deadlines.end(timed)
	m, err := s.template.request(timed, delivery)
	if err != nil {
		return invalid(err)
	}
	outcome, _ := s.exchange(ctx, m, abort)
	return outcome
}

func invalid(err error) sink.Outcome { return sink.Outcome{Result: sink.Invalid, Cause: err.Error()} }

// exchange sends m, whose context is ctx with the deadline that abort ends. It returns the
// outcome of the request as a whole, or else, if the answer tells them apart, one for each item.
func (s *Sink) exchange(ctx context.Context, m message, abort context.CancelFunc) (whole sink.Outcome, each []sink.Outcome) {
	defer m.buffer.recycle()
	if s.gzip && m.declareGzip() {
		m.body = compress(m.body)
	}
	response, whole := s.client.send(ctx, m)
	if response != nil {
		defer func() { _ = response.Body.Close() }()
		whole, each = s.judge.response(m.request.Context(), response, m.items, abort)
		// A stop can cut short an answer that was needed whole, or the expression that reads it.
		whole = unlessCancelled(ctx, whole)
		for i := range each {
			each[i] = unlessCancelled(ctx, each[i])
		}
	}
	whole.Cause += sizeHint(whole, m.request.Header)
	return whole, each
}
