package httpsink

import (
	"context"
	"time"

	"reseek/config"
	"reseek/connector/internal/fill"
	"reseek/connector/internal/tracing"
	"reseek/connector/sink"
)

// endpoint sends requests with one set of settings: the connector's, or those of a row of its table.
type endpoint struct {
	template   *requestTemplate
	client     *client
	classifier *classifier
	timeout    time.Duration
	gzip       bool
}

// newEndpoint takes a copy of the shared classifier. The rules are thus compiled once, and yet each endpoint hides its
// own secrets in answers.
func newEndpoint(settings *config.Connector, client *client, shared *classifier) (*endpoint, error) {
	template, err := newRequestTemplate(settings, client.authHeaders())
	if err != nil {
		return nil, err
	}
	own := *shared
	own.redact = client.redact
	return &endpoint{
		template: template, client: client, classifier: &own, timeout: settings.HTTP.Timeout,
		gzip: settings.HTTP.Compression == config.Gzip,
	}, nil
}

// deliver sends one record in a request of its own.
func (e *endpoint) deliver(ctx context.Context, delivery sink.Delivery) sink.Outcome {
	m, err := e.template.singleRequest(ctx, delivery)
	if err != nil {
		return fill.Outcome(err)
	}
	outcome, _ := e.exchange(m)
	return outcome
}

// exchange sends m and classifies the answer. whole is the outcome of the request. each is nil, unless the answer has a
// result for each item of a batch.
func (e *endpoint) exchange(m message) (whole sink.Outcome, each []sink.Outcome) {
	defer m.buffer.recycle()
	ctx := m.request.Context()
	m.due = time.Now().Add(e.timeout)
	if e.gzip && len(m.body) > 0 {
		declareGzip(m.request.Header)
		m.body = compress(m.body)
	}
	span := tracing.StartRequest(ctx, m.request)
	if span.Exists() && e.template.forwarder.allows(tracing.ParentHeader) {
		m.request.Header.Set(tracing.ParentHeader, span.Traceparent())
	}
	response, whole := e.client.send(m)
	if response != nil {
		defer response.close()
		whole, each = e.classifier.classifyResponse(m, response)
		// A shutdown or rebalance can interrupt the reading of the answer, which is not the record's fault.
		whole = unlessCancelled(ctx, whole)
		for i := range each {
			each[i] = unlessCancelled(ctx, each[i])
		}
	}
	whole.Cause += sizeHint(whole, m.request)
	span.End(whole)
	return whole, each
}
