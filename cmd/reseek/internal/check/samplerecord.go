package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"reseek/config"
	"reseek/dlq"
)

const (
	// recentOffsets is how far back from a partition's end records are looked for. The
	// last offsets can be transaction markers, aborted records or skipped null values.
	recentOffsets = 1000
	// maxRecentBytes bounds the memory for the recent records of one partition.
	maxRecentBytes = 16 << 20
)

// recentRecords finds the first partition that has records to send, and returns the last of them, oldest first.
func (s *survey) recentRecords(ctx context.Context) ([]*dlq.Record, error) {
	for _, name := range s.sources {
		for number := range s.catalog.Topics[name].Partitions {
			records, err := s.recentRecordsOf(ctx, dlq.Partition{Topic: name, Number: number})
			if len(records) > 0 || err != nil {
				return records, err
			}
		}
	}
	return nil, errors.New("found no record to show; produce one, or run check without --sample to see whether the source topics can be read")
}

func (s *survey) recentRecordsOf(ctx context.Context, p dlq.Partition) ([]*dlq.Record, error) {
	start, end, err := s.cluster.Bounds(ctx, p)
	if err != nil {
		return nil, err
	}
	// The size of the last record gives an estimate of how many fit in maxRecentBytes.
	last, err := s.readRecords(ctx, p, max(start, end-1), end)
	if err != nil {
		return nil, err
	}
	reach := int64(recentOffsets)
	if len(last) > 0 {
		reach = min(reach, maxRecentBytes/(last[0].Size()+1)+1)
	}
	records, err := s.readRecords(ctx, p, max(start, end-reach), end)
	return slices.DeleteFunc(records, s.skips), err
}

func (s *survey) recordAt(ctx context.Context, id dlq.ID) (*dlq.Record, error) {
	if p := id.Partition; p.Number >= s.catalog.Topics[p.Topic].Partitions {
		return nil, fmt.Errorf("partition %s does not exist, or reseek may not describe it; correct the ID, or run check without --sample", p)
	}
	switch records, err := s.readRecords(ctx, id.Partition, id.Offset, id.Offset+1); {
	case len(records) > 0:
		return records[0], nil
	case err != nil && !errors.Is(err, dlq.ErrOutOfRange):
		return nil, err
	}
	return nil, fmt.Errorf("there is no committed record at %s; name another, or none for a recent one", id)
}

// readRecords returns the committed records from an offset up to end, or the last of them that fit in maxRecentBytes.
func (s *survey) readRecords(ctx context.Context, p dlq.Partition, from, end int64) (kept []*dlq.Record, err error) {
	var size int64
	for at := (dlq.Position{Partition: p, TopicID: s.catalog.Topics[p.Topic].ID, Offset: from}); at.Offset < end; {
		page, err := s.cluster.Fetch(ctx, at, dlq.MaxPageBytes)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", p, err)
		}
		for page.More() && page.Next.Offset < end {
			records, err := page.Records()
			if err != nil {
				return nil, err
			}
			for _, r := range records {
				if r.ID.Offset < end {
					kept = append(kept, r)
					size += r.Size()
				}
			}
			for len(kept) > 1 && size > maxRecentBytes {
				size -= kept[0].Size()
				kept[0] = nil // lets the record be collected
				kept = kept[1:]
			}
		}
		if page.Next.Offset <= at.Offset {
			break // at the end, or behind an open transaction
		}
		at = page.Next
	}
	return kept, nil
}

func (s *survey) skips(r *dlq.Record) bool {
	return r.Value == nil && s.settings.OnNull == config.NullSkip
}
