package dlq

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// ReferenceSpans returns all that the reference topic holds now, by partition.
func (s *Store) ReferenceSpans(ctx context.Context) ([]Span, error) {
	return s.cluster.spans(ctx, s.references)
}

// ScanChanges visits the changes in a span of the reference topic, until visit returns false. It gives each change's offset
// in that topic, so that a later scan can go on from there.
func (s *Store) ScanChanges(ctx context.Context, span Span, visit func(c Change, at int64) bool) error {
	return s.cluster.scanSpan(ctx, span, func(r *kgo.Record) bool {
		c, ok := s.decodeChange(r)
		// No owner would ever see a record that is in the wrong partition.
		if !ok || !c.isAboutEveryPartition() && s.references.partitionFor(c.Source) != r.Partition {
			return true
		}
		return visit(c, r.Offset)
	})
}

// decodeChange is the function of that name, and also sets Recent.
func (s *Store) decodeChange(r *kgo.Record) (Change, bool) {
	c, ok := decodeChange(r)
	c.Recent = time.Since(r.Timestamp) < s.compactionLag/2 // half leaves room for clocks that disagree
	return c, ok
}
