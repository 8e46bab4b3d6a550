package operate

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"reseek/config"
	"reseek/dlq"
)

// A dead letter is overtaken if the source has a newer record with its key, and that record is not a dead letter too.
// A redrive arrives after the newer record, so a target that keeps state would go back to the older value.

const (
	whyOvertaken  = "a newer record with its key is in the source, so a redrive could put an older value over a newer one"
	whyUnsearched = "the search for newer records with its key was cut short, so a redrive could put an older value over a newer one"
	whySourceGone = "the records after it are no longer all in the source, so a redrive could put an older value over a newer one"

	// warningSearchTimeout bounds a search that only leads to a warning.
	warningSearchTimeout = 10 * time.Second
)

// overtakeSearch looks in the source for records that have overtaken some dead letters.
type overtakeSearch struct {
	o          *Operator
	topics     map[string]dlq.Topic
	keys       letterMap[keyOffsets]
	partitions map[dlq.Partition]*partitionSearch
	unsent     *letterSet // the IDs of all dead letters that were not redriven; nil until it is needed
}

type keyOffsets struct {
	lastLetter int64 // the source offset of the key's newest dead letter
	newest     int64 // the offset of the key's newest record so far that is not a dead letter
}

type partitionSearch struct {
	from     int64 // the source offset after the oldest dead letter
	start    int64 // the partition's first offset
	pending  int   // keys whose newest dead letter is not yet known to be overtaken
	complete bool
}

func keyID(p dlq.Partition, ref *dlq.Reference) int64 {
	return int64(dlq.HashKey(fmt.Appendf(nil, "%s %x %s", p, ref.KeyHash, ref.Destination)))
}

func recordID(id dlq.ID) int64 { return int64(dlq.HashKey([]byte(id.String()))) }

// searchForOvertakers searches the source after the unresolved dead letters that f picks. Unless thorough is set, it may stop early.
func (o *Operator) searchForOvertakers(ctx context.Context, deadLetters *deadLetterSnapshot, f *Filter, topics map[string]dlq.Topic, thorough bool) (*overtakeSearch, error) {
	search := &overtakeSearch{o: o, topics: topics, partitions: map[dlq.Partition]*partitionSearch{}}
	if err := deadLetters.scan(ctx, f, search.addDeadLetter, nil); err != nil {
		return nil, err
	}
	searchCtx := ctx
	if !thorough {
		var cancel context.CancelFunc
		searchCtx, cancel = context.WithTimeout(ctx, warningSearchTimeout)
		defer cancel()
	}
	for _, p := range slices.SortedFunc(maps.Keys(search.partitions), comparePartitions) {
		// A redrive does not need the source, so failing to read it only leads to a warning.
		if err := search.searchPartition(searchCtx, p); err != nil && thorough {
			return nil, fmt.Errorf("look for newer records in %s: %w", p, err)
		}
	}
	return search, ctx.Err()
}

func (search *overtakeSearch) isInSource(l DeadLetter) bool {
	topic := search.topics[l.ID.Partition.Topic]
	return l.ID.Partition.Number < topic.Partitions && l.Reference.TopicID == topic.ID
}

func (search *overtakeSearch) addDeadLetter(l DeadLetter) error {
	if l.State != Unresolved || l.Reference.KeyHash == 0 || !search.isInSource(l) {
		return nil
	}
	s := search.partitions[l.ID.Partition]
	if s == nil {
		s = &partitionSearch{from: l.ID.Offset + 1}
		search.partitions[l.ID.Partition] = s
	}
	s.from = min(s.from, l.ID.Offset+1)
	key := keyID(l.ID.Partition, &l.Reference)
	offsets, known := search.keys.get(key)
	if !known {
		s.pending++
	}
	offsets.lastLetter = max(offsets.lastLetter, l.ID.Offset)
	search.keys.put(key, offsets)
	return nil
}

var errAllFound = errors.New("every key has a newer record")

func (search *overtakeSearch) searchPartition(ctx context.Context, p dlq.Partition) error {
	s := search.partitions[p]
	start, end, err := search.o.cluster.Bounds(ctx, p)
	if err != nil {
		return err
	}
	s.start = start
	span := dlq.Span{From: dlq.Position{Partition: p, TopicID: search.topics[p.Topic].ID, Offset: max(s.from, start)}, End: end}
	var visitErr error
	err = search.o.cluster.ScanRecords(ctx, span, func(r *dlq.Record) bool {
		if done := r.ID.Offset - span.From.Offset; done%reportEvery == 0 {
			search.o.reportProgress(Progress{Done: done, Total: span.End - span.From.Offset})
		}
		visitErr = search.noteSourceRecord(ctx, s, r)
		return visitErr == nil
	})
	if !errors.Is(visitErr, errAllFound) {
		err = errors.Join(err, visitErr)
	}
	s.complete = err == nil
	return err
}

func (search *overtakeSearch) noteSourceRecord(ctx context.Context, s *partitionSearch, r *dlq.Record) error {
	ref := dlq.Reference{KeyHash: dlq.HashKey(r.Key), Destination: search.o.destinationOf(r)}
	key := keyID(r.ID.Partition, &ref)
	offsets, wanted := search.keys.get(key)
	if !wanted || offsets.newest > offsets.lastLetter || r.Value == nil && search.o.settings.OnNull == config.NullSkip {
		return nil
	}
	if err := search.loadUnsent(ctx); err != nil {
		return err
	}
	if _, isLetter := search.unsent.get(recordID(r.ID)); isLetter {
		return nil
	}
	offsets.newest = r.ID.Offset
	search.keys.put(key, offsets)
	if offsets.newest > offsets.lastLetter {
		s.pending--
	}
	if s.pending == 0 {
		return errAllFound
	}
	return nil
}

func (search *overtakeSearch) loadUnsent(ctx context.Context) error {
	if search.unsent != nil {
		return nil
	}
	deadLetters, err := search.o.readDeadLetters(ctx, nil)
	if err != nil {
		return err
	}
	unsent := &letterSet{}
	err = deadLetters.scan(ctx, &Filter{}, func(l DeadLetter) error {
		if l.State == Unresolved || l.State == Discarded {
			unsent.put(recordID(l.ID), struct{}{})
		}
		return nil
	}, nil)
	if err == nil {
		search.unsent = unsent
	}
	return err
}

// warning says why l is or may be overtaken, or returns "".
func (search *overtakeSearch) warning(l DeadLetter) string {
	if l.Reference.KeyHash == 0 {
		return ""
	}
	offsets, _ := search.keys.get(keyID(l.ID.Partition, &l.Reference))
	switch s := search.partitions[l.ID.Partition]; {
	case !search.isInSource(l):
		return whySourceGone
	case offsets.newest > l.ID.Offset:
		return whyOvertaken
	case s == nil || !s.complete:
		return whyUnsearched
	case s.start > l.ID.Offset+1:
		return whySourceGone
	}
	return ""
}
