package dlq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/dlq/internal/fetch"
)

// Seek finds records of the source partition, whose topic now has the given ID. It serves many
// from each fetch and stops once it holds maxBytes; wants that it did not reach are left out.
// What it returns with an error is still valid.
func (s *Store) Seek(ctx context.Context, source Partition, topicID TopicID, wants []Want, maxBytes int64) ([]Found, error) {
	return s.seek(ctx, &seekState{cluster: s.cluster, room: maxBytes}, source, topicID, wants)
}

// Seeker spaces out the seeks of one goroutine. Finding a few records can take megabytes of decompression. After such a seek
// it pauses, so that more records come due and share the next one. It is for reseek's own use.
type Seeker struct {
	Store     *Store
	notBefore time.Time
}

// Seek is [Store.Seek], after any pause that the previous seek called for.
func (s *Seeker) Seek(ctx context.Context, source Partition, topicID TopicID, wants []Want, maxBytes int64) ([]Found, error) {
	const (
		freeRatio      = 8        // bytes that may be decoded for each byte that is kept, with no pause
		wastePerSecond = 10 << 20 // bytes beyond that
		longestPause   = 500 * time.Millisecond
	)
	select {
	case <-time.After(time.Until(s.notBefore)):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	state := &seekState{cluster: s.Store.cluster, room: maxBytes}
	found, err := s.Store.seek(ctx, state, source, topicID, wants)
	waste := state.decoded - freeRatio*(maxBytes-state.room)
	s.notBefore = time.Now().Add(min(time.Duration(waste)*(time.Second/wastePerSecond), longestPause))
	return found, err
}

func (s *Store) seek(ctx context.Context, state *seekState, source Partition, topicID TopicID, wants []Want) ([]Found, error) {
	var inSource []wantAt
	inCopies := map[int32][]wantAt{}
	lookInSource := func(w *Want) {
		switch {
		case w.Copy != nil && w.Copy.ByOperator():
			state.add(Found{Offset: w.Offset, Absence: CopyGone})
		case w.TopicID != topicID:
			state.add(Found{Offset: w.Offset, Absence: Replaced})
		default:
			inSource = append(inSource, wantAt{offset: w.Offset, want: w})
		}
	}
	for i := range wants {
		if w := &wants[i]; w.Copy != nil && w.Copy.Partition < s.copies.Partitions {
			inCopies[w.Copy.Partition] = append(inCopies[w.Copy.Partition], wantAt{offset: w.Copy.Offset, want: w})
		} else {
			lookInSource(w)
		}
	}

	for number, copies := range inCopies {
		at := Position{Partition: Partition{Topic: s.copies.Name, Number: number}, TopicID: s.copies.ID}
		err := state.readPartition(ctx, at, copies, func(w *Want, stored *kgo.Record, _ Absence) {
			if stored != nil {
				if r := decodeCopy(stored, source.At(w.Offset), w); r != nil {
					state.add(Found{Offset: w.Offset, Record: r})
					return
				}
			}
			lookInSource(w) // the copy is gone, but the original may not be
		})
		if err != nil {
			return state.found, err
		}
	}

	err := state.readPartition(ctx, Position{Partition: source, TopicID: topicID}, inSource, func(w *Want, r *kgo.Record, absence Absence) {
		if r == nil {
			state.add(Found{Offset: w.Offset, Absence: absence})
		} else if record := copyRecord(r, topicID); w.Matches(record) {
			state.add(Found{Offset: w.Offset, Record: record})
		} else {
			state.add(Found{Offset: w.Offset, Absence: Replaced})
		}
	})
	return state.found, err
}

// seekState is the state of one seek.
type seekState struct {
	cluster *Cluster
	found   []Found
	room    int64 // bytes of records that it may still keep
	decoded int64 // bytes of values, wanted or not
}

// wantAt is a Want and the offset at which to look for it, which is its copy's if the copy topic is being read.
type wantAt struct {
	offset int64
	want   *Want
}

// decide is called once for each want, with its record or with why it has none. It must copy what it keeps of the record.
type decide func(*Want, *kgo.Record, Absence)

func (state *seekState) add(f Found) {
	state.found = append(state.found, f)
	if f.Record != nil {
		state.room -= f.Record.Size()
	}
}

// readPartition reads one partition forwards, fetching at the lowest offset that is still undecided.
func (state *seekState) readPartition(ctx context.Context, at Position, left []wantAt, decide decide) error {
	slices.SortFunc(left, func(a, b wantAt) int { return cmp.Compare(a.offset, b.offset) })
	for len(left) > 0 && state.room > 0 {
		at.Offset = left[0].offset
		page, err := state.cluster.fetchPage(ctx, at, state.pageBytes(left), fetch.Route{Broker: fetch.Leader, Mode: fetch.Seek})
		if errors.Is(err, ErrOutOfRange) {
			left, err = state.outOfRange(ctx, at.Partition, left, decide)
			if err != nil {
				return err
			}
			continue
		}
		if err != nil {
			return err
		}
		left, err = state.match(page, left, decide)
		if err != nil {
			return err
		}
		if len(left) > 0 && left[0].offset == at.Offset && at.Offset >= page.Stable {
			if err := state.cluster.confirmLogEnd(ctx, at); err != nil {
				return err
			}
			decide(left[0].want, nil, Replaced)
			left = left[1:]
		}
	}
	return nil
}

// pageBytes asks for about as much as will be kept: little when the next want is far off.
// Kafka returns a first batch that is larger all the same.
func (state *seekState) pageBytes(left []wantAt) int32 {
	const (
		near   = 1024     // offsets
		little = 16 << 10 // bytes
	)
	if len(left) == 1 || left[1].offset-left[0].offset >= near {
		return little
	}
	some := left[:min(len(left), 16)]
	spread := max((some[len(some)-1].offset-some[0].offset)/int64(len(some)-1), 1)
	needed := min(state.room, MaxPageBytes) * min(spread, near)
	return int32(min(max(needed, little), MaxPageBytes))
}

// match decides the wants that page reaches, and returns the rest.
func (state *seekState) match(page *Page, left []wantAt, decide decide) ([]wantAt, error) {
	for page.More() && len(left) > 0 && state.room > 0 {
		records, err := page.nextBatch(left[0].offset, decodePools)
		if err != nil {
			return left, err
		}
		for _, r := range records {
			state.decoded += int64(len(r.Value))
		}
		for ; len(left) > 0 && left[0].offset < page.Next.Offset && state.room > 0; left = left[1:] {
			i, found := slices.BinarySearchFunc(records, left[0].offset,
				func(r *kgo.Record, offset int64) int { return cmp.Compare(r.Offset, offset) })
			if found {
				decide(left[0].want, records[i], 0)
			} else {
				decide(left[0].want, nil, Skipped)
			}
		}
		recycle(records)
	}
	return left, nil
}

// outOfRange is called when Kafka says that the first want is outside the log. It decides every want that is, and returns
// the rest.
func (state *seekState) outOfRange(ctx context.Context, p Partition, left []wantAt, decide decide) ([]wantAt, error) {
	start, end, err := state.cluster.Bounds(ctx, p)
	switch {
	case err != nil:
		return left, err
	case left[0].offset >= end:
		for _, s := range left {
			decide(s.want, nil, Replaced)
		}
		return nil, nil
	case left[0].offset >= start:
		return left, fmt.Errorf("the bounds of %s changed during a seek", p)
	}
	for ; len(left) > 0 && left[0].offset < start; left = left[1:] {
		decide(left[0].want, nil, BeforeStart)
	}
	return left, nil
}
