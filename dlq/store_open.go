package dlq

import (
	"context"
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

// Store is one connector's state in Kafka. It is safe for concurrent use. It is for reseek's own use.
type Store struct {
	cluster  *Cluster
	settings *config.Connector

	// references.Partitions is the count in the layout record, not the topic's. So adding partitions to the topic does not
	// change where a source partition's references are looked for.
	references, deadLetters, copies Topic
	compactionLag                   time.Duration // of the reference topic; 0 if unknown, so that no change counts as recent
	hasLayout                       bool

	// Two writers, so that a large or refused payload never holds up a reference.
	referenceWriter, payloadWriter *produce.Writer

	// These are set by OpenOutcomes.
	outcomes      Topic
	outcomeWriter *produce.Writer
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
		if err := requireOwnTopic(catalog, name); err != nil {
			return nil, err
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

func requireOwnTopic(catalog Catalog, name string) error {
	if err := catalog.Errors[name]; err != nil {
		return fmt.Errorf("describe topic %q: %w", name, err)
	}
	if _, exists := catalog.Topics[name]; !exists {
		return fmt.Errorf("topic %q %w", name, ErrNoStore)
	}
	return nil
}

func (s *Store) readLayout(ctx context.Context) error {
	var value []byte
	err := s.cluster.scanPartition(ctx, s.references, 0, func(r *kgo.Record) bool {
		if string(r.Key) == layoutKey {
			value = r.Value
		}
		return value == nil
	})
	if err != nil || value == nil {
		return err
	}
	partitions, err := decodeLayout(value, s.references.Partitions)
	if err != nil {
		return NeedsOperatorf("record %s in topic %q %w; run the release of reseek that wrote it", layoutKey, s.references.Name, err)
	}
	s.references.Partitions = partitions
	s.hasLayout = true
	return nil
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
