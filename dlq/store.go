package dlq

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
	"reseek/dlq/internal/produce"
)

// ErrNoStore reports that one of a connector's own topics does not exist.
var ErrNoStore = errors.New("does not exist")

// referenceInterval lets references gather into one request. A request costs this process
// and the broker far more than a record does, and every owner reads back what it writes.
const referenceInterval = 10 * time.Millisecond

// Store is one connector's state in Kafka. It is safe for concurrent use.
type Store struct {
	cluster  *Cluster
	settings *config.Connector

	// references.Partitions is the count in the layout record, not the topic's,
	// so that adding partitions to the topic strands nothing.
	references, deadLetters, copies Topic
	compactionLag                   time.Duration // of the reference topic; 0 if unknown, which assumes the least
	hasLayout                       bool

	// Two writers, so that a large or refused payload never holds up a reference.
	referenceWriter, payloadWriter *produce.Writer

	// These are set by OpenOutcomes.
	outcomes      Topic
	outcomeWriter *produce.Writer
}

// layoutJSON is the control record, in partition 0, that says the connector has run.
type layoutJSON struct {
	V          int   `json:"v"`
	Partitions int32 `json:"partitions"`
}

// Open finds a connector's own topics, refuses them if they are unsafe, and reads their layout.
// It accepts a topic whose settings reseek may not read, which [Cluster.ReviewTopics] reports.
func Open(ctx context.Context, cluster *Cluster, settings *config.Connector) (*Store, error) {
	storage := settings.Storage
	names := storage.Topics()
	catalog, err := cluster.Describe(ctx, names...)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := catalog.Errors[name]; err != nil {
			return nil, fmt.Errorf("describe topic %q: %w", name, err)
		}
		if _, exists := catalog.Topics[name]; !exists {
			return nil, fmt.Errorf("topic %q %w", name, ErrNoStore)
		}
	}
	topicSettings, _, err := cluster.permittedSettings(ctx, names...)
	if err != nil {
		return nil, err
	}
	if err := CheckTopics(storage, topicSettings); err != nil {
		return nil, err
	}
	s := &Store{
		cluster: cluster, settings: settings, compactionLag: topicSettings[storage.ReferenceTopic].CompactionLag,
		references: catalog.Topics[names[0]], deadLetters: catalog.Topics[names[1]], copies: catalog.Topics[names[2]],
	}
	if err := s.readLayout(ctx); err != nil {
		return nil, err
	}
	// Snappy is the codec that every reader has; gzip packs a payload about as tightly as its producer did.
	s.referenceWriter = s.newWriter(kgo.SnappyCompression(), referenceInterval)
	s.payloadWriter = s.newWriter(kgo.GzipCompression(), 0)
	return s, nil
}

func (s *Store) readLayout(ctx context.Context) error {
	var value []byte
	if err := s.cluster.scanPartition(ctx, s.references, 0, func(r *kgo.Record) bool {
		if string(r.Key) == layoutKey {
			value = r.Value
		}
		return value == nil
	}); err != nil || value == nil {
		return err
	}
	partitions, err := decodeLayout(value, s.references.Partitions)
	if err != nil {
		return NeedsOperatorf("record %s in topic %q %w; run the release of reseek that wrote it", layoutKey, s.references.Name, err)
	}
	s.references.Partitions, s.hasLayout = partitions, true
	return nil
}

func decodeLayout(value []byte, topicPartitions int32) (int32, error) {
	var layout layoutJSON
	if json.Unmarshal(value, &layout) != nil || layout.V != version {
		return 0, errors.New("has a form that this release cannot read")
	}
	if layout.Partitions < 1 || layout.Partitions > topicPartitions {
		return 0, fmt.Errorf("names %d partitions, and the topic has %d", layout.Partitions, topicPartitions)
	}
	return layout.Partitions, nil
}

// HasLayout reports whether the connector has run before.
func (s *Store) HasLayout() bool { return s.hasLayout }

// WriteLayout records that the connector has run, and fixes which partition holds whose references.
func (s *Store) WriteLayout(ctx context.Context) error {
	layout := layoutJSON{V: version, Partitions: s.references.Partitions}
	if err := s.writeToFirstPartition(ctx, layoutKey, marshal(layout)); err != nil {
		return err
	}
	return s.readLayout(ctx) // another instance may have been first
}

// Topics returns the connector's own topics as they were when the store was opened.
func (s *Store) Topics() (references, deadLetters, copies Topic) {
	return s.references, s.deadLetters, s.copies
}

// Close abandons the writes that are under way.
func (s *Store) Close() {
	s.referenceWriter.Close()
	s.payloadWriter.Close()
	if s.outcomeWriter != nil {
		s.outcomeWriter.Close()
	}
}

func (s *Store) newWriter(codec kgo.CompressionCodec, interval time.Duration) *produce.Writer {
	if s.settings.Uncompressed {
		codec = kgo.NoCompression()
	}
	return produce.NewWriter(s.cluster.NewClient, s.cluster.settings.Connection, codec, interval)
}

// referenceRecord returns a record for the partition of the reference topic that holds source's references.
func (s *Store) referenceRecord(source Partition, key, value []byte) kgo.Record {
	return kgo.Record{Topic: s.references.Name, Partition: s.references.partitionFor(source), Key: key, Value: value}
}

// writeOne stores a record in the reference topic, and returns its offset.
func (s *Store) writeOne(ctx context.Context, record kgo.Record) (int64, error) {
	records := []kgo.Record{record}
	if _, err := s.referenceWriter.WriteInOrder(ctx, records); err != nil {
		return 0, err
	}
	return records[0].Offset, nil
}

func (s *Store) writeToFirstPartition(ctx context.Context, key string, value []byte) error {
	_, err := s.writeOne(ctx, kgo.Record{Topic: s.references.Name, Key: []byte(key), Value: value})
	return err
}
