package dlq

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/dlq/internal/produce"
)

// outcomeInterval lets outcomes gather into one request. Deliveries go on meanwhile; only the commit waits.
const outcomeInterval = 10 * time.Millisecond

// OpenOutcomes refuses the outcomes topic if it is unsafe, and readies the store to write to it.
// It does nothing unless outcomes are enabled. No other call of the store may be under way.
func (s *Store) OpenOutcomes(ctx context.Context) error {
	name := s.settings.OutcomeTopic()
	if name == "" || s.outcomeWriter != nil {
		return nil
	}
	topic, err := s.describeOutcomes(ctx)
	if err != nil {
		return err
	}
	settings, _, err := s.cluster.permittedSettings(ctx, name)
	if err != nil {
		return err
	}
	if err := checkTopics(s.settings, settings); err != nil {
		return err
	}
	s.outcomes = topic
	s.outcomeWriter = s.newWriter(kgo.SnappyCompression(), outcomeInterval)
	return nil
}

func (s *Store) describeOutcomes(ctx context.Context) (Topic, error) {
	name := s.settings.OutcomeTopic()
	catalog, err := s.cluster.Describe(ctx, name)
	if err != nil {
		return Topic{}, err
	}
	return catalog.Topics[name], requireOwnTopic(catalog, name)
}

// WriteOutcomes stores one source partition's outcomes in order, and returns how many Kafka acknowledged.
// An outcome that is too large for the topic is stored without its response, and if need be without its key.
func (s *Store) WriteOutcomes(ctx context.Context, outcomes []*Outcome) (written int, err error) {
	if len(outcomes) == 0 {
		return 0, nil
	}
	partition := s.outcomes.partitionFor(outcomes[0].ID.Partition)
	records := make([]kgo.Record, len(outcomes))
	encode := func(o *Outcome) kgo.Record {
		return kgo.Record{Topic: s.outcomes.Name, Partition: partition, Key: o.Key, Value: o.Encode()}
	}
	for i, o := range outcomes {
		records[i] = encode(o)
	}
	var shortened *Outcome // a copy of outcomes[written], once Kafka has refused that
	for {
		n, err := s.outcomeWriter.WriteInOrder(ctx, records[written:])
		written += n
		if !produce.IsRecordsFault(err) {
			return written, err
		}
		if n > 0 || shortened == nil {
			shortened = new(*outcomes[written])
		}
		switch {
		case shortened.Response != "":
			shortened.Response = ""
		case shortened.Key != nil:
			shortened.Key = nil
		default:
			return written, errors.Join(err, ErrRefused)
		}
		records[written] = encode(shortened)
	}
}
