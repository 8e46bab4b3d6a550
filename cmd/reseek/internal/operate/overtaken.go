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

// A dead letter is overtaken if the source has a newer record with its key, which is no dead letter
// itself. A redrive arrives after that record, so a target that keeps state would go back to the older one.

const (
	whyOvertaken  = "a newer record with its key is in the source, so a redrive could put an older value over a newer one"
	whyUnsearched = "the search for newer records with its key was cut short, so a redrive could put an older value over a newer one"
	whySourceGone = "the records after it are no longer all in the source, so a redrive could put an older value over a newer one"

	// warningSearchTimeout bounds a search that only leads to a warning.
	warningSearchTimeout = 10 * time.Second
)

// overtakeSearch is what the source says of some dead letters' keys.
type overtakeSearch struct {
	o          *Operator
	topics     map[string]dlq.Topic
	keys       letterMap[keyOffsets]
	partitions map[dlq.Partition]*partitionSearch
	unsent     *letterSet // the IDs of all dead letters that were not redriven; nil until it is needed
}

type keyOffsets struct {
	lastLetter int64
	newest     int64 // of the records found that are no dead letters
}

type partitionSearch struct {
	from     int64 // the offset after the oldest letter
	start    int64 // of the log
	pending  int   // keys with a letter that is not yet known to be overtaken
	complete bool
}

func keyID(p dlq.Partition, ref *dlq.Reference) int64 {
	return int64(dlq.HashKey(fmt.Appendf(nil, "%s %x %s", p, ref.KeyHash, ref.Destination)))
}

func recordID(id dlq.ID) int64 { return int64(dlq.HashKey([]byte(id.String()))) }

// searchForOvertakers searches the source after the unresolved letters that f picks. Unless it is thorough, it may stop early.
func (o *Operator) searchForOvertakers(ctx context.Context, box *deadLetterSnapshot, f *Filter, topics map[string]dlq.Topic, thorough bool) (*overtakeSearch, error) {
	v := &overtakeSearch{o: o, topics: topics, partitions: map[dlq.Partition]*partitionSearch{}}
	if err := box.scan(ctx, f, v.addDeadLetter, nil); err != nil {
		return nil, err
	}
	search := ctx
	if !thorough {
		var cancel context.CancelFunc
		search, cancel = context.WithTimeout(ctx, warningSearchTimeout)
		defer cancel()
	}
	for _, p := range slices.SortedFunc(maps.Keys(v.partitions), comparePartitions) {
		// A redrive needs nothing of the source, so one that cannot be read is only a reason to warn.
		if err := v.searchPartition(search, p); err != nil && thorough {
			return nil, fmt.Errorf("look for newer records in %s: %w", p, err)
		}
	}
	return v, ctx.Err()
}

func (v *overtakeSearch) isInSource(l DeadLetter) bool {
	topic := v.topics[l.ID.Partition.Topic]
	return l.ID.Partition.Number < topic.Partitions && l.Reference.TopicID == topic.ID
}

func (v *overtakeSearch) addDeadLetter(l DeadLetter) error {
	if l.State != Unresolved || l.Reference.KeyHash == 0 || !v.isInSource(l) {
		return nil
	}
	s := v.partitions[l.ID.Partition]
	if s == nil {
		s = &partitionSearch{from: l.ID.Offset + 1}
		v.partitions[l.ID.Partition] = s
	}
	s.from = min(s.from, l.ID.Offset+1)
	key := keyID(l.ID.Partition, &l.Reference)
	offsets, known := v.keys.get(key)
	if !known {
		s.pending++
	}
	offsets.lastLetter = max(offsets.lastLetter, l.ID.Offset)
	v.keys.put(key, offsets)
	return nil
}

var errAllFound = errors.New("every key has a newer record")

func (v *overtakeSearch) searchPartition(ctx context.Context, p dlq.Partition) error {
	s := v.partitions[p]
	start, end, err := v.o.cluster.Bounds(ctx, p)
	if err != nil {
		return err
	}
	s.start = start
	span := dlq.Span{From: dlq.Position{Partition: p, TopicID: v.topics[p.Topic].ID, Offset: max(s.from, start)}, End: end}
	var visitErr error
	err = v.o.cluster.ScanRecords(ctx, span, func(r *dlq.Record) bool {
		if done := r.ID.Offset - span.From.Offset; done%reportEvery == 0 {
			v.o.reportProgress(Progress{Done: done, Total: span.End - span.From.Offset})
		}
		visitErr = v.noteSourceRecord(ctx, s, r)
		return visitErr == nil
	})
	if !errors.Is(visitErr, errAllFound) {
		err = errors.Join(err, visitErr)
	}
	s.complete = err == nil
	return err
}

func (v *overtakeSearch) noteSourceRecord(ctx context.Context, s *partitionSearch, r *dlq.Record) error {
	ref := dlq.Reference{KeyHash: dlq.HashKey(r.Key), Destination: v.o.destinationOf(r)}
	key := keyID(r.ID.Partition, &ref)
	offsets, wanted := v.keys.get(key)
	if !wanted || offsets.newest > offsets.lastLetter || r.Value == nil && v.o.settings.OnNull == config.NullSkip {
		return nil
	}
	if err := v.loadUnsent(ctx); err != nil {
		return err
	}
	if _, isLetter := v.unsent.get(recordID(r.ID)); isLetter {
		return nil
	}
	offsets.newest = r.ID.Offset
	v.keys.put(key, offsets)
	if offsets.newest > offsets.lastLetter {
		s.pending--
	}
	if s.pending == 0 {
		return errAllFound
	}
	return nil
}

func (v *overtakeSearch) loadUnsent(ctx context.Context) error {
	if v.unsent != nil {
		return nil
	}
	box, err := v.o.readDeadLetters(ctx, nil)
	if err != nil {
		return err
	}
	unsent := &letterSet{}
	err = box.scan(ctx, &Filter{}, func(l DeadLetter) error {
		if l.State == Unresolved || l.State == Discarded {
			unsent.put(recordID(l.ID), struct{}{})
		}
		return nil
	}, nil)
	if err == nil {
		v.unsent = unsent
	}
	return err
}

// warning says why l is or may be overtaken, or returns "".
func (v *overtakeSearch) warning(l DeadLetter) string {
	if l.Reference.KeyHash == 0 {
		return ""
	}
	offsets, _ := v.keys.get(keyID(l.ID.Partition, &l.Reference))
	switch s := v.partitions[l.ID.Partition]; {
	case !v.isInSource(l):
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
