package dlq

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Submit stores commands for the owner of source, in order, and returns how many Kafka acknowledged.
func (s *Store) Submit(ctx context.Context, source Partition, commands []Command) (int, error) {
	records := make([]kgo.Record, len(commands))
	for i := range commands {
		c := &commands[i]
		records[i] = s.referenceRecord(source, numberedKey(commandPrefix, source.At(c.Offset), c.ID), c.Encode())
	}
	return s.referenceWriter.WriteInOrder(ctx, records)
}

// Resolve marks dead letters without sending them, and returns how many Kafka acknowledged.
func (s *Store) Resolve(ctx context.Context, letters []Resolved) (int, error) {
	records := make([]kgo.Record, len(letters))
	for i, l := range letters {
		records[i] = s.referenceRecord(l.ID.Partition, numberedKey(resolvedPrefix, l.ID, l.Resolution.Letter), l.Resolution.encode())
	}
	return s.referenceWriter.WriteInOrder(ctx, records)
}

// RemoveOutlivedResolutions tombstones source's resolutions whose dead letters Kafka has deleted.
func (s *Store) RemoveOutlivedResolutions(ctx context.Context, source Partition) error {
	number := s.deadLetters.partitionFor(source)
	start, _, err := s.cluster.Bounds(ctx, Partition{Topic: s.deadLetters.Name, Number: number})
	if err != nil || start == 0 {
		return err
	}
	const perCall = 100_000 // the rest wait for the next call
	outlived := map[string]struct{}{}
	err = s.cluster.scanPartition(ctx, s.references, s.references.partitionFor(source), func(r *kgo.Record) bool {
		c, ok := decodeChange(r)
		if !ok || c.Kind != ResolutionChange || c.Source != source {
			return true
		}
		delete(outlived, string(r.Key)) // only the key's last value counts
		resolution := DecodeResolution(c.Number, c.Value)
		letterIsGone := resolution.TopicID == s.deadLetters.ID && resolution.Partition == number && resolution.Offset < start
		if letterIsGone && len(outlived) < perCall {
			outlived[string(r.Key)] = struct{}{}
		}
		return true
	})
	if err != nil {
		return err
	}
	var tombstones []kgo.Record
	for key := range outlived {
		tombstones = append(tombstones, s.referenceRecord(source, []byte(key), nil))
	}
	_, err = s.referenceWriter.WriteInOrder(ctx, tombstones)
	return err
}
