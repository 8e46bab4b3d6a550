package dlq

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"
)

// ReferenceSpans returns all that the reference topic holds now, by partition.
func (s *Store) ReferenceSpans(ctx context.Context) ([]Span, error) {
	spans := make([]Span, s.references.Partitions)
	for number := range s.references.Partitions {
		p := Partition{Topic: s.references.Name, Number: number}
		start, end, err := s.cluster.Bounds(ctx, p)
		if err != nil {
			return nil, err
		}
		spans[number] = Span{From: Position{Partition: p, TopicID: s.references.ID, Offset: start}, End: end}
	}
	return spans, nil
}

// ScanChanges visits the changes in a span of the reference topic, each with
// its offset there, until visit returns false. A reader can so go on where it stopped.
func (s *Store) ScanChanges(ctx context.Context, span Span, visit func(c Change, at int64) bool) error {
	return s.cluster.scanSpan(ctx, span, func(r *kgo.Record) bool {
		c, ok := s.change(r)
		// No owner would ever see a record that is in the wrong partition.
		if !ok || c.Kind < PauseChange && s.references.partitionFor(c.Source) != r.Partition {
			return true
		}
		return visit(c, r.Offset)
	})
}
