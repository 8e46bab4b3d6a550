// Package httpsink delivers records to an HTTP endpoint, one by one or in batches.
//
// To see how a record that gets a 500 ends with the outcome [sink.Failed], read these in order:
//
//  1. [Sink.Deliver], in httpsink.go, picks the endpoint of the record's destination.
//  2. endpoint.deliver, in endpoint.go, has request.go build the request, and calls endpoint.exchange.
//  3. client.send, in client.go, adds the credentials and sends the request.
//  4. classifier.classifyResponse, in classify.go, reads the answer and applies any of http.rules.
//  5. resultOf, in outcome.go, is the table that decides when no rule does. It turns 500 into Failed.
//
// A request that gets no status at all is classified by unansweredOutcome, also in outcome.go. The sink only reports
// outcomes. The connector decides whether a try counts as an attempt, and when to retry.
//
// Batches take a detour between steps 1 and 3: batch.go divides a batch into requests, batchbody.go writes their
// bodies, and results.go reads an answer that has a result for each record. The files named fast*.go are a quicker way
// to send over HTTP/1.1, with the same outcomes.
package httpsink

import (
	"context"
	"fmt"
	"slices"

	"reseek/config"
	"reseek/connector/sink"
)

// Sink turns records into requests and answers into outcomes.
type Sink struct {
	*endpoint // made from the connector's own settings; nil if only the rows of its table have URLs

	destinations *config.Destinations
	rows         *rowEndpoints // nil without a table
	slots        chan struct{} // one for each batch request in flight, since one Deliver can make several
}

var _ sink.BatchTaker = (*Sink)(nil)

// New returns a sink for the connector's target. It makes no connection yet.
func New(settings *config.Connector) (*Sink, error) {
	s := &Sink{destinations: &settings.Destinations, slots: make(chan struct{}, max(settings.Concurrency, 1))}
	classifier, err := newClassifier(settings)
	if err != nil {
		return nil, fmt.Errorf("connector %s: %w", settings.Name, err)
	}
	hasTable := settings.Destinations.Table() != nil
	if settings.HTTP.URL.IsSet() || !hasTable {
		client := newClient(&settings.HTTP, newTransportManager(settings, nil), newLogin(&settings.HTTP))
		s.endpoint, err = newEndpoint(settings, client, classifier)
		if err != nil {
			return nil, fmt.Errorf("connector %s: %w", settings.Name, err)
		}
	}
	if hasTable {
		s.rows = newRowEndpoints(settings, s.endpoint, classifier)
	}
	return s, nil
}

// Takes implements [sink.BatchTaker].
func (*Sink) Takes() sink.Batches { return sink.Batches{InOrder: true, MixedPartitions: true} }

// Deliver implements [sink.Sink].
func (s *Sink) Deliver(ctx context.Context, batch []sink.Delivery) []sink.Outcome {
	if s.rows == nil || len(batch) == 0 {
		return s.deliverTo(ctx, s.endpoint, batch)
	}
	e, release, refusal := s.rows.acquire(batch[0].Destination)
	if e == nil {
		return slices.Repeat([]sink.Outcome{refusal}, len(batch))
	}
	defer release()
	return s.deliverTo(ctx, e, batch)
}

func (s *Sink) deliverTo(ctx context.Context, e *endpoint, batch []sink.Delivery) []sink.Outcome {
	outcomes := make([]sink.Outcome, len(batch))
	if len(batch) > 0 && e.template.batch.On() {
		e.deliverBatch(ctx, batch, outcomes, s.batchSlots())
		return outcomes
	}
	for i, delivery := range batch {
		outcomes[i] = e.deliver(ctx, delivery)
	}
	return outcomes
}

// batchSlots returns the semaphore that limits the requests of one batch. With destinations, a batch makes one request
// at a time, because the connector has counted it as one. Otherwise a destination that hangs, and whose records each
// have a URL of their own, would take every slot.
func (s *Sink) batchSlots() chan struct{} {
	if s.destinations.By != "" {
		return make(chan struct{}, 1)
	}
	return s.slots
}

// Close closes the idle connections. Call it after the last Deliver has returned.
func (s *Sink) Close() {
	if s.rows != nil {
		s.rows.close()
	}
	if s.endpoint != nil {
		s.client.close()
	}
}
