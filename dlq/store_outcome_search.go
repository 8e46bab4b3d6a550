package dlq

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The outcomes topic has no index and may be huge, so every search reads a bounded number of its records.
const (
	recordsPerPlace     = 20_000    // in each place where one record's outcome is looked for
	recordsPerKeySearch = 1_000_000 // in all partitions together, for a key
)

// TombstonedOutcome returns how id's reference ended, if its tombstone is among the latest records of the reference topic.
func (s *Store) TombstonedOutcome(ctx context.Context, id ID) (last *Outcome, err error) {
	span, err := s.cluster.span(ctx, s.references, s.references.partitionFor(id.Partition))
	if err != nil {
		return nil, err
	}
	span.From.Offset = max(span.From.Offset, span.End-recordsPerPlace)
	key := id.String()
	err = s.cluster.scanSpan(ctx, span, func(r *kgo.Record) bool {
		if string(r.Key) != key {
			return true
		}
		c, _ := decodeChange(r)
		if o, err := DecodeOutcome(nil, c.Outcome); err == nil {
			last = &o
		} else if c.Value != nil {
			last = nil // it was opened again
		}
		return true
	})
	return last, err
}

// FindOutcomes returns the outcomes that it finds of id, and of ranges that include id, oldest first. It looks in three
// kinds of place: the end of the topic, what was written from each of the given times on, and where the outcomes of id's
// neighbours in the source are.
func (s *Store) FindOutcomes(ctx context.Context, id ID, times ...Time) ([]Outcome, error) {
	topic, err := s.describeOutcomes(ctx)
	if err != nil {
		return nil, err
	}
	whole, err := s.cluster.span(ctx, topic, topic.partitionFor(id.Partition))
	if err != nil {
		return nil, err
	}
	starts := []int64{whole.End - recordsPerPlace}
	if starts[0] > whole.From.Offset {
		near, err := s.findNeighbours(ctx, whole, id)
		if err != nil {
			return nil, err
		}
		starts = append(starts, near-recordsPerPlace/4)
		for _, t := range times {
			offset, err := s.cluster.OffsetAt(ctx, whole.From.Partition, t.Std())
			if err != nil {
				return nil, err
			}
			starts = append(starts, offset)
		}
	}
	slices.Sort(starts)

	const most = 100 // a record can be replayed any number of times
	var found []Outcome
	ownText := fmt.Appendf(nil, `"id":"%s"`, id)
	rangeText := []byte(`"last_offset":`)
	span := whole
	for _, start := range starts {
		span.From.Offset = max(start, span.From.Offset)
		span.End = min(start+recordsPerPlace, whole.End)
		err := s.cluster.scanSpan(ctx, span, func(r *kgo.Record) bool {
			if !bytes.Contains(r.Value, ownText) && !bytes.Contains(r.Value, rangeText) {
				return true
			}
			o, err := DecodeOutcome(bytes.Clone(r.Key), r.Value)
			if err == nil && o.ID.Partition == id.Partition && o.ID.Offset <= id.Offset && id.Offset <= o.LastOffset {
				found = append(found[max(len(found)+1-most, 0):], o)
			}
			return true
		})
		if err != nil {
			return nil, err
		}
		span.From.Offset = max(span.From.Offset, span.End)
	}
	return found, nil
}

// findNeighbours bisects span for the place where the outcomes of id's partition reach id's offset. Records that succeed at
// their first try finish nearly in order. Taking the highest offset of each sample ignores those that finished late.
func (s *Store) findNeighbours(ctx context.Context, span Span, id ID) (int64, error) {
	const (
		sampleRecords = 2000
		enough        = 200 // outcomes of id's partition, in one sample
	)
	prefix := fmt.Appendf(nil, `"id":"%s/`, id.Partition)
	low, high := span.From.Offset, span.End
	for high-low > sampleRecords {
		middle := low + (high-low)/2
		span.From.Offset = middle
		span.End = min(middle+sampleRecords, high)
		highest := int64(-1)
		seen := 0
		err := s.cluster.scanSpan(ctx, span, func(r *kgo.Record) bool {
			if !bytes.Contains(r.Value, prefix) {
				return true
			}
			if o, err := DecodeOutcome(nil, r.Value); err == nil && !o.Range {
				highest = max(highest, o.ID.Offset)
				seen++
			}
			return seen < enough
		})
		if err != nil {
			return 0, err
		}
		if highest >= id.Offset {
			high = middle
		} else {
			low = middle
		}
	}
	return low, nil
}

// OutcomeSearch is what one search by key found.
type OutcomeSearch struct {
	Outcomes []Outcome // newest first
	// Since is 0 if the search went back to the topic's start. Otherwise, pass it as until to continue the search.
	Since Time
}

// SearchOutcomes returns about limit of a key's latest outcomes that were written before until, or at any time if that is zero.
func (s *Store) SearchOutcomes(ctx context.Context, key []byte, until time.Time, limit int) (search OutcomeSearch, err error) {
	topic, err := s.describeOutcomes(ctx)
	if err != nil {
		return search, err
	}
	spans, err := s.cluster.spans(ctx, topic)
	if err != nil {
		return search, err
	}
	type match struct {
		Outcome
		written Time
	}
	var matches []match
	// keepLatest drops all but about limit matches. It keeps a millisecond's matches together, so that the next search neither
	// repeats nor misses any.
	keepLatest := func() {
		slices.SortFunc(matches, func(a, b match) int {
			return cmp.Or(cmp.Compare(b.written, a.written), cmp.Compare(b.ID.Offset, a.ID.Offset))
		})
		if len(matches) > limit && matches[len(matches)-1].written < matches[limit-1].written {
			search.Since = max(search.Since, matches[limit-1].written)
		}
		matches = slices.DeleteFunc(matches, func(m match) bool { return m.written < search.Since })
	}
	hash := fmt.Appendf(nil, `"key_hash":"%016x"`, HashKey(key))
	// Outcomes that hold responses are larger, so fewer of them are read.
	perPartition := int64(recordsPerKeySearch*256/(256+min(s.settings.ResponseBytes(), 4096))/len(spans) + 1)
	for _, span := range spans {
		if !until.IsZero() {
			span.End, err = s.cluster.OffsetAt(ctx, span.From.Partition, until)
			if err != nil {
				return search, err
			}
		}
		skipsOlder := span.End-perPartition > span.From.Offset
		span.From.Offset = max(span.From.Offset, span.End-perPartition)
		nextTrim := len(matches) + 1000
		err := s.cluster.scanSpan(ctx, span, func(r *kgo.Record) bool {
			if skipsOlder { // the next search goes on from the first record read
				search.Since = max(search.Since, TimeOf(r.Timestamp)+1)
				skipsOlder = false
			}
			if r.Key != nil && !bytes.Equal(r.Key, key) || r.Key == nil && !bytes.Contains(r.Value, hash) {
				return true
			}
			if o, err := DecodeOutcome(bytes.Clone(r.Key), r.Value); err == nil {
				matches = append(matches, match{o, TimeOf(r.Timestamp)})
			}
			if len(matches) >= nextTrim {
				keepLatest()
				nextTrim = len(matches) + 1000
			}
			return true
		})
		if err != nil {
			return search, err
		}
	}
	keepLatest()
	for _, m := range matches {
		search.Outcomes = append(search.Outcomes, m.Outcome)
	}
	return search, nil
}
