package dlq

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Fencing. A former owner that stalled can write after its successor has taken over. So each
// owner first writes epochKey, whose offset becomes its epoch; then has the group confirm that
// it still owns the partition; and only then writes its claim. Of two owners, the later one
// therefore has the higher epoch. Every write carries its epoch, and one that follows a higher
// epoch in the log is stale.
const (
	epochKey    = "!epoch"
	claimPrefix = "!claim/"
	epochHeader = "reseek.epoch"
)

// NoEpoch is the epoch of a record that no owner wrote, such as one made by hand.
const NoEpoch = -1

// Claim says who took over a source partition.
type Claim struct {
	V       int     `json:"v"`
	Owner   string  `json:"owner"`
	TopicID TopicID `json:"topic_id"`
}

// Write sets the reference of a source offset, or with a nil Reference tombstones it.
type Write struct {
	Offset    int64
	Reference *Reference
}

// Change is a record of the reference topic that concerns one source partition.
type Change struct {
	Epoch int64
	// Recent is true if compaction cannot yet have removed what this record overwrote.
	Recent bool
	Claim  *Claim // set for a claim; otherwise the change is to a reference
	Offset int64
	Value  []byte // nil for a tombstone
}

// Journal is one source partition's share of the reference topic. Reading and writing
// may go on at once, but each from one goroutine at a time.
type Journal struct {
	store    *Store
	source   Partition
	prefix   []byte
	claimKey []byte
	at       Position // how far it has been read; its offset is negative before the first read
	epoch    int64
	claimed  int64 // the offset of this owner's claim
}

// Journal returns the journal of source, positioned at its start.
func (s *Store) Journal(source Partition) *Journal {
	return &Journal{
		store: s, source: source, epoch: NoEpoch, claimed: -1,
		prefix: []byte(source.String() + "/"), claimKey: []byte(claimPrefix + source.String()),
		at: Position{
			Partition: Partition{Topic: s.references.Name, Number: s.references.partitionFor(source)},
			TopicID:   s.references.ID, Offset: -1,
		},
	}
}

// Epoch returns what NewEpoch drew.
func (j *Journal) Epoch() int64 { return j.epoch }

// NewEpoch draws an epoch higher than any drawn before, which later writes carry.
func (j *Journal) NewEpoch(ctx context.Context) error {
	record := j.record([]byte(epochKey), marshal(struct {
		V int `json:"v"`
	}{version}))
	record.Headers = nil
	if _, err := j.store.referenceWriter.writeInOrder(ctx, []*kgo.Record{record}); err != nil {
		return err
	}
	j.epoch = record.Offset
	return nil
}

// Claim fences earlier owners. CatchUp then reads all that they wrote in time.
func (j *Journal) Claim(ctx context.Context, owner string, topicID TopicID) error {
	record := j.record(j.claimKey, marshal(Claim{V: version, Owner: owner, TopicID: topicID}))
	_, err := j.store.referenceWriter.writeInOrder(ctx, []*kgo.Record{record})
	j.claimed = record.Offset
	return err
}

// Write stores writes, each only after those before it, and returns how many Kafka acknowledged.
func (j *Journal) Write(ctx context.Context, writes []Write) (int, error) {
	records := make([]*kgo.Record, len(writes))
	for i, w := range writes {
		records[i] = j.record([]byte(j.source.At(w.Offset).String()), nil)
		if w.Reference != nil {
			records[i].Value = w.Reference.Encode()
		}
	}
	return j.store.referenceWriter.writeInOrder(ctx, records)
}

func (j *Journal) record(key, value []byte) *kgo.Record {
	return &kgo.Record{
		Topic: j.at.Partition.Topic, Partition: j.at.Partition.Number, Key: key, Value: value,
		Headers: []Header{{Key: epochHeader, Value: strconv.AppendInt(nil, j.epoch, 10)}},
	}
}

// CatchUp visits the changes up to the present end of the topic. After an error it can be called again.
func (j *Journal) CatchUp(ctx context.Context, visit func(Change)) error {
	start, end, err := j.store.cluster.Bounds(ctx, j.at.Partition)
	if err != nil {
		return err
	}
	j.at.Offset = max(j.at.Offset, start)
	// A new leader can report an end that is short of what the old one acknowledged.
	return j.store.cluster.scan(ctx, &j.at, max(end, j.claimed+1), j.changes(visit, false))
}

// Follow waits until the topic grows, and visits the new changes that this owner did not make.
func (j *Journal) Follow(ctx context.Context, visit func(Change)) error {
	page, err := j.store.cluster.Poll(ctx, j.at, MaxPageBytes)
	if errors.Is(err, ErrOutOfRange) {
		start, _, boundsErr := j.store.cluster.Bounds(ctx, j.at.Partition)
		if boundsErr == nil && j.at.Offset < start {
			j.at.Offset = start // some brokers move the start when they compact
			return nil
		}
	}
	if err != nil {
		return err
	}
	_, err = page.visit(&j.at, math.MaxInt64, j.changes(visit, true))
	return err
}

func (j *Journal) changes(visit func(Change), skipOwn bool) func(*kgo.Record) bool {
	return func(r *kgo.Record) bool {
		if change, ok := j.decode(r); ok && (!skipOwn || change.Epoch != j.epoch) {
			// Half the lag leaves room for clocks that disagree.
			change.Recent = time.Since(r.Timestamp) < j.store.compactionLag/2
			visit(change)
		}
		return true
	}
}

// decode reports false for a record that is about another partition, or about none.
func (j *Journal) decode(r *kgo.Record) (Change, bool) {
	change := Change{Epoch: NoEpoch, Value: r.Value}
	switch {
	case bytes.HasPrefix(r.Key, j.prefix):
		id, err := ParseID(string(r.Key))
		if err != nil {
			return change, false
		}
		change.Offset = id.Offset
	case bytes.Equal(r.Key, j.claimKey):
		change.Claim = &Claim{}
		if json.Unmarshal(r.Value, change.Claim) != nil {
			*change.Claim = Claim{} // it still fences, by its epoch
		}
	default:
		return change, false
	}
	for _, h := range r.Headers {
		if h.Key == epochHeader {
			if epoch, err := strconv.ParseInt(string(h.Value), 10, 64); err == nil && epoch >= 0 && epoch < r.Offset {
				change.Epoch = epoch
			}
		}
	}
	return change, true
}
