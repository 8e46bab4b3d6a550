package dlq

import (
	"bytes"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// commandDeadline is how soon an operator's copy must be followed by the command that points to it.
const commandDeadline = 10 * time.Minute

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

// EarlierCopies lists source's copies that are older than the owner that began at the given time and epoch. A crash can
// leave a copy that no reference points to, and only the next owner can tell. An operator's copy is listed only once its
// command can no longer arrive.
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
		writerEpoch, epochErr := strconv.ParseInt(epochText, 10, 64)
		switch {
		case offsetErr != nil || epochErr != nil || writerEpoch >= epoch:
		case r.Value == nil:
			delete(live, string(rest))
		case writerEpoch >= 0 || began.Sub(r.Timestamp) > 6*commandDeadline:
			live[string(rest)] = CopyOf{Offset: offset, Copy: Copy{Partition: r.Partition, Offset: r.Offset, Epoch: writerEpoch}}
		}
		return true
	})
	return slices.Collect(maps.Values(live)), err
}
