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

// Want identifies a record to seek.
type Want struct {
	Offset      int64
	TopicID     TopicID
	LeaderEpoch int32  // AnyEpoch accepts whichever record has the offset
	Timestamp   Time   // or 0 if it is not known
	KeyHash     uint64 // or 0 if it is not known, or the key is null
	Copy        *Copy
}

// Matches reports whether r, which has the wanted offset, is the wanted record. After a restore
// from a backup, another record can have the offset and the leader epoch too.
func (w Want) Matches(r *Record) bool {
	return (w.LeaderEpoch == AnyEpoch || w.LeaderEpoch == r.LeaderEpoch) && w.MatchesContent(r.Timestamp, HashKey(r.Key))
}

// MatchesContent is the part of Matches that does not depend on the record's place.
func (w Want) MatchesContent(timestamp Time, keyHash uint64) bool {
	return (w.Timestamp == 0 || w.Timestamp == timestamp) && (w.KeyHash == 0 || w.KeyHash == keyHash)
}

// AnyEpoch is the leader epoch of a Want that does not know its record's.
const AnyEpoch = -1

// Want returns what identifies the record that r, stored under offset, refers to.
func (r *Reference) Want(offset int64) Want {
	return Want{Offset: offset, TopicID: r.TopicID, LeaderEpoch: r.LeaderEpoch, Timestamp: r.Timestamp, KeyHash: r.KeyHash, Copy: r.Copy}
}

// Found is what a seek learned about one Want: its record, or why there is none.
type Found struct {
	Offset  int64
	Record  *Record
	Absence Absence
}

// Absence says how a record went missing.
type Absence uint8

// The ways in which a record can be missing.
const (
	Skipped     Absence = iota + 1 // the log goes on past its offset: compaction, if the topic is compacted
	BeforeStart                    // the log starts after it: retention or a deletion
	Replaced                       // its topic was recreated or its log truncated or restored
	CopyGone                       // an operator's copy is gone, and the source's record is not the same thing
)

// ErrNotYet reports an offset that holds no committed record so far, but may.
// A new leader needs a moment to learn how much of its log is committed.
var ErrNotYet = errors.New("beyond the committed records of its partition")

// Seek finds records of the source partition, whose topic now has the given ID. It serves many
// from each fetch and stops once it holds maxBytes; wants that it did not reach are left out.
// What it returns with an error is still valid.
func (s *Store) Seek(ctx context.Context, source Partition, topicID TopicID, wants []Want, maxBytes int64) ([]Found, error) {
	return s.seek(ctx, &seek{cluster: s.cluster, room: maxBytes}, source, topicID, wants)
}

// Seeker is Seek for one who seeks again and again, one at a time. Finding a few records can take
// megabytes of decompression, so after such a seek it lets others come due, to share the next.
type Seeker struct {
	Store     *Store
	notBefore time.Time
}

// Seek is [Store.Seek], after any pause that the last one earned.
func (s *Seeker) Seek(ctx context.Context, source Partition, topicID TopicID, wants []Want, maxBytes int64) ([]Found, error) {
	const wastePerSecond, longestPause, fairShare = 10 << 20, 500 * time.Millisecond, 8
	select {
	case <-time.After(time.Until(s.notBefore)):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	k := &seek{cluster: s.Store.cluster, room: maxBytes}
	found, err := s.Store.seek(ctx, k, source, topicID, wants)
	waste := k.decoded - fairShare*(maxBytes-k.room)
	s.notBefore = time.Now().Add(min(time.Duration(waste)*(time.Second/wastePerSecond), longestPause))
	return found, err
}

func (s *Store) seek(ctx context.Context, k *seek, source Partition, topicID TopicID, wants []Want) ([]Found, error) {
	var inSource []sought
	inCopies := map[int32][]sought{}
	fromSource := func(w *Want) {
		switch {
		case w.Copy != nil && w.Copy.ByOperator():
			k.add(Found{Offset: w.Offset, Absence: CopyGone})
		case w.TopicID != topicID:
			k.add(Found{Offset: w.Offset, Absence: Replaced})
		default:
			inSource = append(inSource, sought{offset: w.Offset, want: w})
		}
	}
	for i := range wants {
		if w := &wants[i]; w.Copy != nil && w.Copy.Partition < s.copies.Partitions {
			inCopies[w.Copy.Partition] = append(inCopies[w.Copy.Partition], sought{offset: w.Copy.Offset, want: w})
		} else {
			fromSource(w)
		}
	}

	for number, copies := range inCopies {
		at := Position{Partition: Partition{Topic: s.copies.Name, Number: number}, TopicID: s.copies.ID}
		if err := k.sweep(ctx, at, copies, func(w *Want, stored *kgo.Record, _ Absence) {
			if stored != nil {
				if r := decodeCopy(stored, source.At(w.Offset), w); r != nil {
					k.add(Found{Offset: w.Offset, Record: r})
					return
				}
			}
			fromSource(w) // the copy is gone, but the original may not be
		}); err != nil {
			return k.found, err
		}
	}

	err := k.sweep(ctx, Position{Partition: source, TopicID: topicID}, inSource, func(w *Want, r *kgo.Record, absence Absence) {
		if r == nil {
			k.add(Found{Offset: w.Offset, Absence: absence})
		} else if record := detach(r, topicID); w.Matches(record) {
			k.add(Found{Offset: w.Offset, Record: record})
		} else {
			k.add(Found{Offset: w.Offset, Absence: Replaced})
		}
	})
	return k.found, err
}

type seek struct {
	cluster *Cluster
	found   []Found
	room    int64
	decoded int64 // bytes of values, wanted or not
}

// sought is a Want and where to look for it in the partition being swept.
type sought struct {
	offset int64
	want   *Want
}

// decide is told of a want's record, or of its absence.
type decide func(*Want, *kgo.Record, Absence)

func (k *seek) add(f Found) {
	k.found = append(k.found, f)
	if f.Record != nil {
		k.room -= f.Record.Size()
	}
}

// sweep reads one partition forwards, fetching at the lowest offset that is still undecided.
func (k *seek) sweep(ctx context.Context, at Position, left []sought, decide decide) error {
	slices.SortFunc(left, func(a, b sought) int { return cmp.Compare(a.offset, b.offset) })
	for len(left) > 0 && k.room > 0 {
		at.Offset = left[0].offset
		page, err := k.cluster.fetchPage(ctx, at, k.pageBytes(left), fetch.Route{Broker: fetch.Leader, Mode: fetch.Seek})
		if errors.Is(err, ErrOutOfRange) {
			left, err = k.outOfRange(ctx, at.Partition, left, decide)
			if err != nil {
				return err
			}
			continue
		}
		if err != nil {
			return err
		}
		if left, err = k.match(page, left, decide); err != nil {
			return err
		}
		if len(left) > 0 && left[0].offset == at.Offset && at.Offset >= page.Stable {
			if err := k.cluster.confirmEnd(ctx, at); err != nil {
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
func (k *seek) pageBytes(left []sought) int32 {
	const near, little = 1024, 16 << 10
	if len(left) == 1 || left[1].offset-left[0].offset >= near {
		return little
	}
	some := left[:min(len(left), 16)]
	spread := max((some[len(some)-1].offset-some[0].offset)/int64(len(some)-1), 1)
	return int32(min(max(min(k.room, MaxPageBytes)*min(spread, near), little), MaxPageBytes))
}

// match decides the wants that page reaches, and returns the rest.
func (k *seek) match(page *Page, left []sought, decide decide) ([]sought, error) {
	for page.More() && len(left) > 0 && k.room > 0 {
		records, err := page.nextBatch(left[0].offset)
		if err != nil {
			return left, err
		}
		for _, r := range records {
			k.decoded += int64(len(r.Value))
		}
		for ; len(left) > 0 && left[0].offset < page.Next.Offset && k.room > 0; left = left[1:] {
			i, found := slices.BinarySearchFunc(records, left[0].offset,
				func(r *kgo.Record, offset int64) int { return cmp.Compare(r.Offset, offset) })
			if found {
				decide(left[0].want, records[i], 0)
			} else {
				decide(left[0].want, nil, Skipped)
			}
		}
	}
	return left, nil
}

// outOfRange decides the wants outside the log, given that Kafka says the first one is.
func (k *seek) outOfRange(ctx context.Context, p Partition, left []sought, decide decide) ([]sought, error) {
	start, end, err := k.cluster.Bounds(ctx, p)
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
