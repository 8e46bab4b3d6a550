package operate

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"reseek/dlq"
)

// ReferencePage is one page of the open references, in the order of their IDs.
type ReferencePage struct {
	References []Reference
	Next       string    // the cursor of what follows; empty at the end
	Backlogs   []Backlog // all that may hold a record which the filter picks; those of whole destinations come last
}

// PageOfReferences returns up to limit references that f picks, from a cursor on.
func (o *Operator) PageOfReferences(ctx context.Context, f Filter, cursor string, limit int) (page ReferencePage, err error) {
	var from dlq.ID
	if cursor != "" {
		from, err = dlq.ParseID(cursor)
		if err != nil {
			return page, ErrBadCursor
		}
	}
	s, err := o.readReferences(ctx)
	if err != nil {
		return page, err
	}
	page.Backlogs = s.pickBacklogs(&f)
	slices.SortStableFunc(page.Backlogs, func(a, b Backlog) int { return cmp.Compare(b.Kind, a.Kind) })
	byOffset := func(a, b Reference) int { return cmp.Compare(a.ID.Offset, b.ID.Offset) }
	for _, source := range s.sources() {
		if comparePartitions(source, from.Partition) < 0 {
			continue
		}
		room := limit - len(page.References)
		first := smallestItems[Reference]{limit: room + 1, compare: byOffset}
		low, high := int64(0), int64(math.MaxInt64)
		if source == from.Partition {
			low = from.Offset
		}
		// Nearly all references are ruled out by their offsets alone, which is cheaper than the filter.
		for offset, ref := range s.candidatesByOffset(source, &f) {
			if offset < low || offset > high {
				continue
			}
			if r := s.reference(source, offset, ref); f.picksReference(r) {
				first.add(r)
				if len(first.items) > room {
					high = first.items[room].ID.Offset
				}
			}
		}
		if len(first.items) > room {
			page.Next = first.items[room].ID.String()
			first.items = first.items[:room]
		}
		s.placeInQueues(first.items, o.settings.Ordering)
		slices.SortFunc(first.items, byOffset)
		page.References = append(page.References, first.items...)
		if page.Next != "" {
			break
		}
	}
	return page, nil
}

// Keys returns the start of each record's key, for the records that can be read within a second. A reference has only the key's hash.
func (o *Operator) Keys(ctx context.Context, refs []Reference) map[dlq.ID][]byte {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	wants := map[dlq.Partition][]dlq.Want{}
	for _, r := range refs {
		if r.KeyHash != 0 {
			wants[r.ID.Partition] = append(wants[r.ID.Partition], r.Want(r.ID.Offset))
		}
	}
	keys := map[dlq.ID][]byte{}
	for source, wanted := range wants {
		found, _ := o.store.Seek(ctx, source, wanted[0].TopicID, wanted, 4<<20) // what it returns with an error is valid
		for _, f := range found {
			if f.Record != nil {
				keys[source.At(f.Offset)] = keyPreview(f.Record.Key)
			}
		}
	}
	return keys
}

// smallestItems keeps, in order, the smallest of the items that it is given, up to its limit.
type smallestItems[T any] struct {
	limit   int
	compare func(a, b T) int
	items   []T
}

func (f *smallestItems[T]) wants(item T) bool {
	return len(f.items) < f.limit || f.compare(item, f.items[f.limit-1]) < 0
}

func (f *smallestItems[T]) add(item T) {
	i, _ := slices.BinarySearchFunc(f.items, item, f.compare)
	f.items = slices.Insert(f.items, i, item)
	f.items = f.items[:min(len(f.items), f.limit)]
}
