package dlq

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/cespare/xxhash/v2"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Resolution marks a dead letter as dealt with. A crash can write
// a dead letter twice, so it covers all with the same Letter up to its Offset.
type Resolution struct {
	V      int    `json:"v"`
	Action Action `json:"action"` // Redrive or Discard
	By     string `json:"by"`
	At     Time   `json:"at"`
	Letter int64  `json:"letter"`
	// Where the dead letter is. Once its topic's log starts after that, the resolution goes too.
	TopicID   TopicID `json:"topic_id"`
	Partition int32   `json:"partition"`
	Offset    int64   `json:"offset"`

	Token    int64 `json:"token"`    // tells it from others about the same dead letter; 0 if an earlier release wrote it
	Edited   bool  `json:"edited"`   // the redrive has a new value
	Restated bool  `json:"restated"` // it came first, and was written again over a discard that did not
}

// Final reports whether r is known to have come first, wherever compaction has left it in the log.
// A redrive's is, since an owner writes it only once it has applied the command.
func (r Resolution) Final() bool { return r.Action == Redrive || r.Restated }

// Is reports whether r and other stand for one action of one operator.
func (r Resolution) Is(other *Resolution) bool {
	if r.Token == 0 || other.Token == 0 {
		return r.Action == other.Action && r.By == other.By && r.At == other.At
	}
	return r.Token == other.Token
}

// Letter identifies a dead letter: it is the same for those that repeat one
// failure, and differs for each generation of each record, in every topic.
func (d *DeadLetter) Letter() int64 {
	ref := &d.Reference
	text := fmt.Appendf(nil, "%s %s %d %d", d.ID, ref.TopicID, ref.LeaderEpoch, ref.Generation)
	if d.Reused {
		text = fmt.Appendf(text, " %d", int64(ref.Timestamp))
	}
	return 1 + int64(xxhash.Sum64(text)%maxToken)
}

// Resolved is a Resolution and the record whose dead letter it is about.
type Resolved struct {
	ID         ID
	Resolution Resolution
}

func (r Resolution) encode() []byte {
	r.V = version
	return marshal(r)
}

// DecodeResolution reads a stored resolution. One that this release cannot read has only its Letter.
func DecodeResolution(letter int64, value []byte) Resolution {
	var r Resolution
	if json.Unmarshal(value, &r) != nil || r.V != version {
		r = Resolution{}
	}
	r.Letter = letter
	return r
}

// Resolve marks dead letters without sending them, and returns how many Kafka acknowledged.
func (s *Store) Resolve(ctx context.Context, letters []Resolved) (int, error) {
	records := make([]kgo.Record, len(letters))
	for i, l := range letters {
		records[i] = s.referenceRecord(l.ID.Partition, numberedKey(resolvedPrefix, l.ID, l.Resolution.Letter), l.Resolution.encode())
	}
	return s.referenceWriter.WriteInOrder(ctx, records)
}

// RemoveOutlivedResolutions tombstones the resolutions, among those of source, whose dead letters Kafka has deleted.
func (s *Store) RemoveOutlivedResolutions(ctx context.Context, source Partition) error {
	number := s.deadLetters.partitionFor(source)
	start, _, err := s.cluster.Bounds(ctx, Partition{Topic: s.deadLetters.Name, Number: number})
	if err != nil || start == 0 {
		return err
	}
	const perPass = 100_000 // the rest wait for the next pass
	outlived := map[string]struct{}{}
	if err := s.cluster.scanPartition(ctx, s.references, s.references.partitionFor(source), func(r *kgo.Record) bool {
		if c, ok := decodeChange(r); ok && c.Kind == ResolutionChange && c.Source == source {
			resolution := DecodeResolution(c.Number, c.Value)
			delete(outlived, string(r.Key))
			if resolution.TopicID == s.deadLetters.ID && resolution.Partition == number && resolution.Offset < start && len(outlived) < perPass {
				outlived[string(r.Key)] = struct{}{}
			}
		}
		return true
	}); err != nil {
		return err
	}
	var tombstones []kgo.Record
	for key := range outlived {
		tombstones = append(tombstones, s.referenceRecord(source, []byte(key), nil))
	}
	_, err = s.referenceWriter.WriteInOrder(ctx, tombstones)
	return err
}
