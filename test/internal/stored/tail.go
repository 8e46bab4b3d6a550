// Package stored reads what reseek keeps in Kafka, knowing only the published contract.
package stored

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Tail follows one topic and remembers what it has read, even once Kafka has
// removed it. A new Tail shows what Kafka holds now.
//
// It fetches by hand because a consumer cannot tell that it has reached the end
// of a log that ends in a transaction marker or a compacted batch.
type Tail struct {
	client  *kgo.Client
	topic   string
	topicID [16]byte
	next    map[int32]int64
	records []*kgo.Record
}

// NewTail starts at the beginning of topic, which need not exist yet.
func NewTail(client *kgo.Client, topic string) *Tail { return &Tail{client: client, topic: topic} }

// Read catches up and returns all committed records so far, each partition's in
// order. It retries after a broker's fault until ctx ends, and starts afresh on a recreated topic.
func (t *Tail) Read(ctx context.Context) ([]*kgo.Record, error) {
	for {
		err := t.catchUp(ctx)
		if err == nil {
			return t.records, nil
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("read %s: %w", t.topic, err)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// Describe returns a topic's metadata, never from a cache. It fails with
// kerr.UnknownTopicOrPartition if there is no such topic.
func Describe(ctx context.Context, client *kgo.Client, topic string) (kmsg.MetadataResponseTopic, error) {
	req := kmsg.NewPtrMetadataRequest()
	req.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	resp, err := req.RequestWith(ctx, client)
	if err != nil {
		return kmsg.MetadataResponseTopic{}, err
	}
	return resp.Topics[0], kerr.ErrorForCode(resp.Topics[0].ErrorCode)
}

func (t *Tail) catchUp(ctx context.Context) error {
	meta, err := Describe(ctx, t.client, t.topic)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return nil
	}
	if err != nil {
		return err
	}
	if t.next == nil || meta.TopicID != t.topicID {
		t.topicID, t.next, t.records = meta.TopicID, map[int32]int64{}, nil
	}
	for _, p := range meta.Partitions {
		for {
			done, err := t.fetch(ctx, p.Partition, p.Leader)
			if err != nil {
				return err
			}
			if done {
				break
			}
		}
	}
	return nil
}

func (t *Tail) fetch(ctx context.Context, partition, leader int32) (done bool, err error) {
	want := kmsg.NewFetchRequestTopicPartition()
	want.Partition, want.FetchOffset, want.PartitionMaxBytes = partition, t.next[partition], 8<<20
	req := kmsg.NewPtrFetchRequest()
	req.IsolationLevel = 1 // read committed
	req.Topics = []kmsg.FetchRequestTopic{{Topic: t.topic, TopicID: t.topicID, Partitions: []kmsg.FetchRequestTopicPartition{want}}}
	resp, err := req.RequestWith(ctx, t.client.Broker(int(leader)))
	if err != nil {
		return false, err
	}
	if len(resp.Topics) != 1 || len(resp.Topics[0].Partitions) != 1 {
		return false, fmt.Errorf("a fetch was answered without its partition, error code %d", resp.ErrorCode)
	}
	got, next := kgo.ProcessFetchPartition(kgo.ProcessFetchPartitionOpts{
		Topic: t.topic, Partition: partition, Offset: want.FetchOffset, IsolationLevel: kgo.ReadCommitted(),
	}, &resp.Topics[0].Partitions[0], kgo.DefaultDecompressor(), nil)
	if errors.Is(got.Err, kerr.OffsetOutOfRange) {
		return false, errors.Join(got.Err, t.skipRemoved(ctx, partition))
	}
	if got.Err != nil {
		return false, got.Err
	}
	t.records = append(t.records, got.Records...)
	t.next[partition] = next
	return next >= got.LastStableOffset || next == want.FetchOffset, nil
}

func (t *Tail) skipRemoved(ctx context.Context, partition int32) error {
	starts, err := kadm.NewClient(t.client).ListStartOffsets(ctx, t.topic)
	if start, ok := starts.Lookup(t.topic, partition); ok && start.Err == nil {
		t.next[partition] = max(t.next[partition], start.Offset)
	}
	return err
}

// header returns the last value of a header, which is the one that reseek added.
func header(r *kgo.Record, name string) (value string, ok bool) {
	for _, h := range r.Headers {
		if h.Key == name {
			value, ok = string(h.Value), true
		}
	}
	return value, ok
}
