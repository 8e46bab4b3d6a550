// Package kafkasink delivers records to a Kafka topic, on the source's cluster or another.
//
// Start at [Sink.Deliver]. It builds each record (record.go), looks up its topic (topics.go) and refuses a topic that would
// make a loop (loop.go). It skips the partitions that are known to fail (send.go, faults.go), and writes the rest in rounds
// (queues.go, clients.go). Kafka's answers then become outcomes (outcome.go, scope.go).
package kafkasink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
	"reseek/connector/internal/keyorder"
	"reseek/connector/internal/unlisted"
	"reseek/connector/sink"
	"reseek/dlq"
)

// Sink turns each record into one for the target topic, and Kafka's answer into an outcome.
type Sink struct {
	connection    config.Connection
	recordBuilder *recordBuilder
	topics        *topics
	queues        *queues
	clients       *clients
	settings      *config.KafkaTarget
	destinations  *config.Destinations
}

var _ sink.BatchTaker = (*Sink)(nil)

// New returns a sink for the Kafka target of one of cfg's connectors. It makes no connection yet.
func New(cfg *config.Config, settings *config.Connector) (*Sink, error) {
	target := &settings.Kafka
	connection := cfg.TargetConnection(settings)
	metadataClient, err := newMetadataClient(connection)
	if err != nil {
		return nil, fmt.Errorf("connector %s: %w", settings.Name, err)
	}
	clients := &clients{open: map[*client]bool{}, connect: func() (*dlq.RoundClient, error) {
		return dlq.NewRoundClient(connection, producerOptions(target.Compression)...)
	}}
	loopGuard := &loopGuard{config: cfg, settings: settings, clients: map[*config.Connection]*kgo.Client{}}
	return &Sink{
		connection: connection, settings: target, recordBuilder: newRecordBuilder(settings), clients: clients, destinations: &settings.Destinations,
		topics: newTopics(metadataClient, loopGuard, cfg.Kafka.MetadataRefresh),
		queues: &queues{
			writeRound: clients.writeRound, maxRecords: target.Batch.MaxRecords, maxBytes: min(target.Batch.MaxBytes, dlq.MaxRoundBytes),
			grace: 2 * time.Second, waiting: map[targetPartition][]*write{},
		},
	}, nil
}

// Takes implements [sink.BatchTaker].
func (*Sink) Takes() sink.Batches { return sink.Batches{InOrder: true, MixedPartitions: true} }

// Deliver implements [sink.Sink].
func (s *Sink) Deliver(ctx context.Context, batch []sink.Delivery) []sink.Outcome {
	if len(batch) > 0 && s.destinations.Table().Route(batch[0].Destination).Unknown {
		return slices.Repeat([]sink.Outcome{unlisted.Outcome(s.destinations.OnUnknown)}, len(batch))
	}
	timed, cancel := context.WithTimeout(ctx, s.settings.Timeout)
	defer cancel()
	outcomes := make([]sink.Outcome, len(batch))
	writes := s.prepareWrites(timed, batch, outcomes)
	spans := s.recordBuilder.startSpans(ctx, batch, writes)
	s.send(ctx, timed, writes)
	for _, w := range writes {
		outcomes[w.index] = s.outcome(w)
	}
	for i, span := range spans {
		span.End(outcomes[writes[i].index])
	}
	return outcomes
}

// prepareWrites returns a write for each record that has somewhere to go, and fills in the outcomes of the rest.
func (s *Sink) prepareWrites(ctx context.Context, batch []sink.Delivery, outcomes []sink.Outcome) []*write {
	built := make([]write, 0, len(batch))
	wanted := map[string]*topic{}
	var invalidKeys keyorder.Stopped
	for i, d := range batch {
		if invalidKeys.Has(d) {
			outcomes[i] = keyorder.NotSent
			continue
		}
		w := write{index: i}
		if refusal := s.recordBuilder.build(d, &w); refusal != nil {
			outcomes[i] = *refusal
			invalidKeys.Add(d)
			continue
		}
		built = append(built, w)
		wanted[w.record.Topic] = nil
	}
	s.topics.resolve(ctx, wanted)

	writes := make([]*write, 0, len(built))
	var order keyChains
	for i := range built {
		w := &built[i]
		w.topic = wanted[w.record.Topic]
		s.choosePartition(batch[w.index].Record, w)
		order.add(batch[w.index], w)
		if w.err != nil {
			outcomes[w.index] = s.outcome(w)
			continue
		}
		writes = append(writes, w)
	}
	return writes
}

// choosePartition sets w's partition or, if it has nowhere to go, its err.
func (s *Sink) choosePartition(source *dlq.Record, w *write) {
	if w.topic.err != nil {
		w.err = w.topic.err
		w.extent = w.topic.extent
		return
	}
	w.err = s.recordBuilder.setPartition(source, &w.record, w.topic.layout.partitions)
	if w.err != nil {
		w.extent = onePartition
		s.topics.lookUpSoon(w.topic.name) // the topic may have gained partitions
	}
}

// Preview returns the record that d would become. If it would become none, Preview returns nil and the outcome that says
// why. It writes nothing.
func (s *Sink) Preview(ctx context.Context, d sink.Delivery) (*kgo.Record, sink.Outcome) {
	outcomes := make([]sink.Outcome, 1)
	if writes := s.prepareWrites(ctx, []sink.Delivery{d}, outcomes); len(writes) > 0 {
		return &writes[0].record, sink.Outcome{}
	}
	return nil, outcomes[0]
}

// CheckTopics returns why each of the named topics would not be written, if there is a reason.
func (s *Sink) CheckTopics(ctx context.Context, names []string) map[string]error {
	wanted := map[string]*topic{}
	refused := map[string]error{}
	for _, name := range names {
		wanted[name] = nil
	}
	s.topics.resolve(ctx, wanted)
	for name, topic := range wanted {
		if topic.err != nil {
			refused[name] = errors.New(s.outcomeOf(topic.err).Cause)
		}
	}
	return refused
}

// Close closes the connections. Call it after the last Deliver has returned.
func (s *Sink) Close() {
	s.clients.close()
	s.topics.stop() // a probe may be waiting for a look-up
	s.queues.running.Wait()
	s.topics.loopGuard.close()
}
