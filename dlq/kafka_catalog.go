package dlq

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/dlq/internal/fetch"
)

// Topic describes a topic that exists.
type Topic struct {
	Name       string
	ID         TopicID
	Partitions int32
}

// partitionFor returns the partition of t that holds what is stored about a source partition. It must never change.
func (t Topic) partitionFor(source Partition) int32 {
	return int32((xxhash.Sum64String(source.Topic)>>1 + uint64(source.Number)) % uint64(t.Partitions))
}

// Catalog is the cluster's answer about some topics. A topic that does not exist is in neither map.
type Catalog struct {
	Topics  map[string]Topic
	Errors  map[string]error // topics that could not be described, as for want of permission
	Brokers int

	leaderEpochs map[string]map[int32]int32 // by topic and partition
}

// LeaderEpoch returns the leader epoch that p had, or -1 if the broker has none. No record of p had a higher epoch.
// It is for reseek's own use.
func (c Catalog) LeaderEpoch(p Partition) (int32, error) {
	epoch, known := c.leaderEpochs[p.Topic][p.Number]
	if !known {
		return 0, fmt.Errorf("find the leader epoch of %s: %w", p, cmp.Or[error](c.Errors[p.Topic], kerr.UnknownTopicOrPartition))
	}
	return epoch, nil
}

// Describe looks up the named topics, or every topic if there are no names.
// It asks a broker each time, because kadm's cache can hide that a topic was recreated.
func (c *Cluster) Describe(ctx context.Context, names ...string) (Catalog, error) {
	resp, err := fetch.Metadata(ctx, c.client, names...)
	switch explained := Explain(c.settings.Connection, err); {
	case errors.As(explained, new(*ConnectionError)) && !errors.As(err, new(*kgo.ErrFirstReadEOF)):
		return Catalog{}, fmt.Errorf("cannot use Kafka at %v: %w", c.settings.Brokers, explained)
	case errors.Is(err, fetch.ErrNoBrokers):
		return Catalog{}, err
	case err != nil:
		return Catalog{}, fmt.Errorf("no Kafka broker answers at %v; check kafka.brokers, "+
			"and that the addresses the brokers advertise can be reached from here: %w", c.settings.Brokers, explained)
	}
	catalog := Catalog{
		Topics: map[string]Topic{}, Errors: map[string]error{}, Brokers: len(resp.Brokers),
		leaderEpochs: map[string]map[int32]int32{},
	}
	for _, t := range resp.Topics {
		switch err := kerr.ErrorForCode(t.ErrorCode); {
		case t.Topic == nil, errors.Is(err, kerr.UnknownTopicOrPartition):
		case err != nil:
			catalog.Errors[*t.Topic] = err
		case len(t.Partitions) > 0:
			id, err := c.topicIDs.choose(*t.Topic, t.TopicID)
			if err != nil {
				catalog.Errors[*t.Topic] = err
				continue
			}
			catalog.Topics[*t.Topic] = Topic{Name: *t.Topic, ID: id, Partitions: int32(len(t.Partitions))}
			catalog.leaderEpochs[*t.Topic] = leaderEpochsOf(t)
		}
	}
	return catalog, nil
}

func leaderEpochsOf(topic kmsg.MetadataResponseTopic) map[int32]int32 {
	epochs := make(map[int32]int32, len(topic.Partitions))
	for _, p := range topic.Partitions {
		epochs[p.Partition] = p.LeaderEpoch
	}
	return epochs
}
