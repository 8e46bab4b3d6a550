package demo

import (
	"cmp"
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/dlq"
)

// topicReader reads topics from their start, as kcat would.
type topicReader struct {
	broker *broker
	client *kgo.Client
	topics []string
	next   map[dlq.Partition]int64
}

func (b *broker) newReader(topics ...string) (*topicReader, error) {
	client, err := kgo.NewClient(
		kgo.SeedBrokers(b.address),
		kgo.ConsumeTopics(topics...),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.KeepControlRecords(), // or a log that ends in a transaction's marker would never seem read
	)
	if err != nil {
		return nil, fmt.Errorf("follow %v: %w", topics, err)
	}
	return &topicReader{broker: b, client: client, topics: topics, next: map[dlq.Partition]int64{}}, nil
}

// poll waits for records or the end of ctx, and visits those that came in the order of r.topics.
func (r *topicReader) poll(ctx context.Context, visit func(*kgo.Record)) error {
	fetches := r.client.PollFetches(ctx)
	for _, topic := range r.topics {
		for record := range fetches.RecordsAll() {
			if record.Topic != topic {
				continue
			}
			r.next[dlq.Partition{Topic: topic, Number: record.Partition}] = record.Offset + 1
			if !record.Attrs.IsControl() {
				visit(record)
			}
		}
	}
	if ctx.Err() != nil {
		return nil
	}
	return fetches.Err()
}

// catchUp visits every record that the broker has now.
func (r *topicReader) catchUp(visit func(*kgo.Record)) error {
	ctx, cancel := context.WithTimeout(context.Background(), localTimeout)
	defer cancel()
	for _, topic := range r.topics {
		for _, info := range r.broker.cluster.PartitionInfos(topic) {
			partition := dlq.Partition{Topic: topic, Number: info.Partition}
			for max(r.next[partition], info.LogStartOffset) < info.LastStableOffset {
				if err := cmp.Or(ctx.Err(), r.poll(ctx, visit)); err != nil {
					return fmt.Errorf("read %s to its end: %w", partition, err)
				}
			}
		}
	}
	return nil
}

func (r *topicReader) close() { r.client.Close() }
