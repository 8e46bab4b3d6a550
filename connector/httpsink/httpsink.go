// Package httpsink delivers records to an HTTP endpoint, one request per record.
package httpsink

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"reseek/config"
	"reseek/connector/sink"
)

// Sink turns each record into a request and each answer into an outcome.
type Sink struct {
	template *template
	client   *client
	timeout  time.Duration
}

var _ sink.Sink = (*Sink)(nil)

// New returns a sink for the connector's target. It makes no connection yet.
func New(settings *config.Connector) (*Sink, error) {
	target, err := parseURL(settings.HTTP.URL)
	if err != nil {
		return nil, fmt.Errorf("connector %s: %w", settings.Name, err)
	}
	template, err := newTemplate(target, settings)
	if err != nil {
		return nil, fmt.Errorf("connector %s: %w", settings.Name, err)
	}
	client := newClient(settings)
	for _, name := range client.authHeaders() {
		template.forwarder.reserved[foldName(name)] = true
	}
	return &Sink{template: template, client: client, timeout: settings.HTTP.Timeout}, nil
}

// Deliver implements [sink.Sink].
func (s *Sink) Deliver(ctx context.Context, batch []sink.Delivery) []sink.Outcome {
	outcomes := make([]sink.Outcome, len(batch))
	for i, delivery := range batch {
		outcomes[i] = s.deliver(ctx, delivery)
	}
	return outcomes
}

// Close closes the idle connections. Call it after the last Deliver has returned.
func (s *Sink) Close() { s.client.close() }

func (s *Sink) deliver(ctx context.Context, delivery sink.Delivery) sink.Outcome {
	// One deadline covers connecting, the in-place retry and the answer.
	timed, abort := context.WithTimeout(ctx, s.timeout)
	defer abort()
	request := s.template.request(timed, delivery)

	response, outcome := s.client.send(ctx, request, delivery.Record.Value, delivery.IdempotencyKey)
	if response != nil {
		defer func() { _ = response.Body.Close() }()
		outcome = s.answered(response, abort)
	}
	outcome.Cause += sizeHint(outcome, request.Header)
	return outcome
}

// answered judges a response by its status alone: whatever becomes of the body, the target has decided.
func (s *Sink) answered(response *http.Response, abort context.CancelFunc) sink.Outcome {
	outcome := sink.Outcome{Result: resultOf(response.StatusCode), Status: response.StatusCode}
	if outcome.Result == sink.Delivered {
		readBody(response, nil, abort)
		return outcome
	}
	start, whole := readBody(response, make([]byte, maxAnswer), abort)
	outcome.Answer = tidyAnswer(s.client.redact(string(start), whole))
	outcome.Cause = statusCause(response.StatusCode)
	outcome.RetryAfter = parseRetryAfter(response.Header.Get("Retry-After"), time.Now())
	return outcome
}
