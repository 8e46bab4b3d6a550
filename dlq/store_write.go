package dlq

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Write is one record that an owner stores about a source offset, or about a backlog. If Reference, Receipt, Resolution and
// Backlog are all nil, it is the reference's tombstone. It is for reseek's own use.
type Write struct {
	Offset     int64
	Reference  *Reference
	Receipt    *Receipt
	Resolution *Resolution
	Backlog    *BacklogWrite
	Outcome    *Outcome // how a tombstone's record ended, if that is known
}

// BacklogWrite stores a backlog or, if Backlog is nil, its tombstone. It is for reseek's own use.
type BacklogWrite struct {
	ID      BacklogID
	Backlog *Backlog
}

// Change returns w as it will be read.
func (w Write) Change(source Partition, epoch int64) Change {
	c := Change{Source: source, Offset: w.Offset, Epoch: epoch}
	switch {
	case w.Reference != nil:
		c.Value = w.Reference.Encode()
	case w.Receipt != nil:
		c.Kind = CommandChange
		c.Number = w.Receipt.CommandID
		c.Result = w.Receipt.Result
	case w.Resolution != nil:
		c.Kind = ResolutionChange
		c.Number = w.Resolution.Letter
		c.Value = w.Resolution.encode()
	case w.Backlog != nil:
		c.Kind = BacklogChange
		c.Offset = w.Backlog.ID.Serial
		c.Number = w.Backlog.ID.Epoch
		c.Value = w.Backlog.Backlog.encode()
	case w.Outcome != nil:
		c.Outcome = w.Outcome.encodeForTombstone()
	}
	return c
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
