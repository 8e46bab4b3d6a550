package check

import (
	"context"
	"errors"
	"fmt"

	"reseek/config"
	"reseek/dlq"
)

// recentRecord returns the last record of the first partition that has one to send.
func (s *survey) recentRecord(ctx context.Context) (*dlq.Record, error) {
	for _, name := range s.sources {
		for number := range s.catalog.Topics[name].Partitions {
			p := dlq.Partition{Topic: name, Number: number}
			start, end, err := s.cluster.Bounds(ctx, p)
			if err != nil {
				return nil, err
			}
			for _, reach := range []int64{1, sampleReach} {
				if r, err := s.lastRecord(ctx, p, max(start, end-reach), end, s.skips); r != nil || err != nil {
					return r, err
				}
			}
		}
	}
	return nil, errors.New("found no record to show; produce one, or run check without --sample to see whether the source topics can be read")
}

func (s *survey) recordAt(ctx context.Context, id dlq.ID) (*dlq.Record, error) {
	if p := id.Partition; p.Number >= s.catalog.Topics[p.Topic].Partitions {
		return nil, fmt.Errorf("partition %s does not exist, or reseek may not describe it; correct the ID, or run check without --sample", p)
	}
	r, err := s.lastRecord(ctx, id.Partition, id.Offset, id.Offset+1, func(*dlq.Record) bool { return false })
	if r == nil && (err == nil || errors.Is(err, dlq.ErrOutOfRange)) {
		return nil, fmt.Errorf("there is no committed record at %s; name another, or none for a recent one", id)
	}
	return r, err
}

// lastRecord returns the last committed record from an offset up to end that is not skipped, or nil.
func (s *survey) lastRecord(ctx context.Context, p dlq.Partition, from, end int64, skip func(*dlq.Record) bool) (last *dlq.Record, err error) {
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
				if r.ID.Offset < end && !skip(r) {
					last = r
				}
			}
		}
		if page.Next.Offset <= at.Offset {
			break // at the end, or behind an open transaction
		}
		at = page.Next
	}
	return last, nil
}

func (s *survey) skips(r *dlq.Record) bool {
	return r.Value == nil && s.settings.OnNull == config.NullSkip
}
