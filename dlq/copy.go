package dlq

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Copy locates a payload in the copy topic.
type Copy struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
	// Epoch is that of the owner that wrote the copy. It is part of the copy's key, so
	// that a stale owner's copy of the same record cannot compact this one away.
	// An operator's copy has a negative token here.
	Epoch int64 `json:"epoch"`
	Bytes int64 `json:"bytes"`
}

// ByOperator reports whether the copy was made for a command, and so may differ from the source.
func (c Copy) ByOperator() bool { return c.Epoch < 0 }

// commandDeadline is how soon an operator's copy must be followed by the command that points to it.
const commandDeadline = 10 * time.Minute

// CopyOf is a Copy together with the source offset that it stands in for.
type CopyOf struct {
	Offset int64
	Copy   Copy
}

func (c Copy) key(id ID) []byte {
	return strconv.AppendInt([]byte(id.String()+"@"), c.Epoch, 10)
}

// A copy's first header describes it and its second holds the original's key.
// The original's headers follow.
const (
	copyHeader    = "reseek.copy"
	copyKeyHeader = "reseek.key"
)

type copyJSON struct {
	V    int  `json:"v"`
	Null bool `json:"null_value,omitzero"` // stored as an empty value, since a null one would delete the copy
}

func encodeCopy(r *Record, at Copy) *kgo.Record {
	record := &kgo.Record{Partition: at.Partition, Key: at.key(r.ID), Value: r.Value}
	if r.Value == nil {
		record.Value = []byte{}
	}
	record.Headers = append([]Header{
		{Key: copyHeader, Value: marshal(copyJSON{V: version, Null: r.Value == nil})},
		{Key: copyKeyHeader, Value: r.Key},
	}, r.Headers...)
	return record
}

// decodeCopy returns the record that want refers to, or nil if stored is not its copy.
func decodeCopy(stored *kgo.Record, id ID, want *Want) *Record {
	var about copyJSON
	if !bytes.Equal(stored.Key, want.Copy.key(id)) || len(stored.Headers) < 2 ||
		json.Unmarshal(stored.Headers[0].Value, &about) != nil || about.V != version {
		return nil
	}
	original := &kgo.Record{Key: stored.Headers[1].Value, Value: stored.Value, Headers: stored.Headers[2:]}
	if about.Null {
		original.Value = nil
	}
	r := detach(original, want.TopicID)
	r.ID, r.LeaderEpoch, r.Timestamp = id, want.LeaderEpoch, want.Timestamp
	return r
}

// WriteCopies stores records and returns where each is. Errors are as for WriteDeadLetters.
func (s *Store) WriteCopies(ctx context.Context, epoch int64, records []*Record) ([]Copy, []error) {
	copies := make([]Copy, len(records))
	stored := make([]kgo.Record, len(records))
	for i, r := range records {
		copies[i] = Copy{Partition: s.copies.partitionFor(r.ID.Partition), Epoch: epoch, Bytes: r.Size()}
		stored[i] = *encodeCopy(r, copies[i])
		stored[i].Topic = s.copies.Name
	}
	errs := s.payloadWriter.WriteEach(ctx, stored)
	for i := range copies {
		if errs[i] == nil {
			copies[i].Offset = stored[i].Offset
		}
	}
	return copies, errs
}

// RemoveCopies tombstones copies that no reference points to any more.
func (s *Store) RemoveCopies(ctx context.Context, source Partition, copies []CopyOf) error {
	var tombstones []kgo.Record
	for _, c := range copies {
		if c.Copy.Partition < s.copies.Partitions { // else the copy topic was recreated, smaller
			tombstones = append(tombstones,
				kgo.Record{Topic: s.copies.Name, Partition: c.Copy.Partition, Key: c.Copy.key(source.At(c.Offset))})
		}
	}
	_, err := s.payloadWriter.WriteInOrder(ctx, tombstones)
	return err
}

// EarlierCopies lists the live copies of source that were there for an owner to know of when it
// began, with epoch. A crash can leave one that nothing points to, and only the next owner can tell.
func (s *Store) EarlierCopies(ctx context.Context, source Partition, epoch int64, began time.Time) ([]CopyOf, error) {
	live := map[string]CopyOf{}
	prefix := []byte(source.String() + "/")
	err := s.cluster.scanPartition(ctx, s.copies, s.copies.partitionFor(source), func(r *kgo.Record) bool {
		rest, ours := bytes.CutPrefix(r.Key, prefix)
		if !ours {
			return true
		}
		offsetText, epochText, _ := strings.Cut(string(rest), "@")
		offset, offsetErr := strconv.ParseInt(offsetText, 10, 64)
		wrote, epochErr := strconv.ParseInt(epochText, 10, 64)
		switch {
		case offsetErr != nil || epochErr != nil || wrote >= epoch:
		case r.Value == nil:
			delete(live, string(rest))
		case wrote >= 0 || began.Sub(r.Timestamp) > 6*commandDeadline:
			live[string(rest)] = CopyOf{Offset: offset, Copy: Copy{Partition: r.Partition, Offset: r.Offset, Epoch: wrote}}
		}
		return true
	})
	return slices.Collect(maps.Values(live)), err
}
