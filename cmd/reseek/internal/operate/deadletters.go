package operate

import (
	"context"
	"encoding/json"
	"iter"

	"reseek/dlq"
)

// DeadLetterState says whether a dead letter has been dealt with.
type DeadLetterState string

// The states of a dead letter.
const (
	Unresolved DeadLetterState = "unresolved"
	Queued     DeadLetterState = "queued" // its redrive waits for an owner
	Redriven   DeadLetterState = "redriven"
	Discarded  DeadLetterState = "discarded"
)

// DeadLetter is a dead letter and what has been done about it.
type DeadLetter struct {
	*dlq.StoredLetter
	State         DeadLetterState
	ResolvedBy    string
	ResolvedAt    dlq.Time
	status        deadLetterStatus
	resolutionKey int64 // what its resolution is stored under; see [dlq.DeadLetter.Letter]
	repeatKey     int64 // the same for dead letters that repeat each other, which are shown as one
}

// Resolved reports whether the dead letter was redriven or discarded, and so is left out of the default list.
func (l DeadLetter) Resolved() bool { return l.State == Redriven || l.State == Discarded }

// DescribeRecords says which records of a lost range the dead letter is for, or returns "" if it is for all of them.
func (l DeadLetter) DescribeRecords() string {
	selector := dlq.Selector{Destination: l.Reference.Destination, KeyHash: l.Reference.KeyHash}
	if l.LastOffset == l.ID.Offset || selector == (dlq.Selector{}) {
		return ""
	}
	return selector.String()
}

// RangeKeyHash returns the hash of the key that a lost range is for, or "".
func (l DeadLetter) RangeKeyHash() string {
	if l.LastOffset == l.ID.Offset || l.Reference.KeyHash == 0 {
		return ""
	}
	return keyHashText(l.Reference.KeyHash)
}

// MarshalJSON leaves the payload out.
func (l DeadLetter) MarshalJSON() ([]byte, error) {
	ref := &l.Reference
	shown := struct {
		ID          string          `json:"id"`
		Destination string          `json:"destination,omitzero"`
		Reason      string          `json:"reason"`
		Status      int16           `json:"status,omitzero"`
		Error       string          `json:"error,omitzero"`
		Attempts    int32           `json:"attempts"`
		State       DeadLetterState `json:"state"`
		Written     string          `json:"written"`
		LastOffset  int64           `json:"last_offset,omitzero"`
		KeyHash     string          `json:"key_hash,omitzero"`
		Generation  int64           `json:"generation"`
		Timestamp   int64           `json:"timestamp"`
		Letter      string          `json:"dead_letter"`
	}{
		ID: l.ID.String(), Destination: ref.Destination, KeyHash: l.RangeKeyHash(),
		Reason: ref.Reason.String(), Status: ref.Status, Error: ref.Error, Attempts: ref.Attempts,
		State: l.State, Written: l.Written.Std().Format("2006-01-02T15:04:05.000Z"), Generation: ref.Generation,
		Timestamp: int64(ref.Timestamp), Letter: l.At.Partition.At(l.At.Offset).String(),
	}
	if ref.Reason == dlq.Lost {
		shown.LastOffset = l.LastOffset
	}
	return json.Marshal(shown)
}

// deadLetterSnapshot is the dead-letter topic up to one moment. It holds no dead letters, only where to read them and their statuses.
type deadLetterSnapshot struct {
	o          *Operator
	references *referenceSnapshot
	spans      []dlq.Span
	foreign    int // records that are no dead letters, in the last scan
}

// readDeadLetters returns a snapshot of every dead letter or, if ids is not empty, at least of those records' dead letters.
func (o *Operator) readDeadLetters(ctx context.Context, ids map[dlq.ID]bool) (*deadLetterSnapshot, error) {
	b := &deadLetterSnapshot{o: o}
	err := b.refreshStatuses(ctx)
	if err == nil {
		// A dead letter is written before its reference's tombstone, so with the references read first, no record is missed by both.
		b.spans, err = o.letterSpans(ctx, ids)
	}
	return b, err
}

// refreshStatuses reads what has been done about the dead letters. An owner writes a redrive's resolution
// before the command's receipt, so a redrive is always seen, either as waiting or as resolved.
func (b *deadLetterSnapshot) refreshStatuses(ctx context.Context) (err error) {
	b.references, err = b.o.readReferences(ctx)
	return err
}

// withStatus adds to stored what has been done about it. A dead letter that was written after the resolution of an
// equal one is not a mere repeat: the record was read again, as after offsets set, and failed again.
func (b *deadLetterSnapshot) withStatus(stored *dlq.StoredLetter, key int64) DeadLetter {
	v := b.references.statusOf(key, stored.At.Offset)
	l := DeadLetter{StoredLetter: stored, State: v.state, status: v, resolutionKey: key, repeatKey: key}
	if l.Resolved() {
		l.ResolvedBy, l.ResolvedAt = v.by, v.at
	} else if earlier, known := b.references.resolutions.get(key); known && stored.At.Offset > earlier.through {
		l.repeatKey = -key
	}
	return l
}

// pickFrom yields the dead letters that stored stands for and that f picks. That is normally one. But a
// redrive sends only the first record of a lost range, and the rest of the range is then a dead letter of its own.
func (b *deadLetterSnapshot) pickFrom(stored *dlq.StoredLetter, f *Filter) iter.Seq[DeadLetter] {
	return func(yield func(DeadLetter) bool) {
		for rest, key := stored, stored.Letter(); rest != nil; {
			l := b.withStatus(rest, key)
			rest = nil
			if l.State == Redriven && l.LastOffset > l.ID.Offset {
				first := *l.StoredLetter
				rest = new(first)
				rest.ID.Offset++
				// The key is derived from the whole range's key, since another dead letter can begin at this offset.
				key = (&dlq.DeadLetter{ID: rest.ID, Reference: dlq.Reference{Generation: key}}).Letter()
				first.LastOffset = first.ID.Offset
				l.StoredLetter = &first
			}
			if !f.picks(l.ID, &l.Reference, l.Written, l.Reference.Reason.String()) {
				continue
			}
			if !yield(l) {
				return
			}
		}
	}
}

// scan visits each dead letter that f picks, once, until visit returns an error.
// Repeats, which a crash can write, go to onRepeat unless that is nil.
func (b *deadLetterSnapshot) scan(ctx context.Context, f *Filter, visit func(DeadLetter) error, onRepeat func(DeadLetter)) error {
	var (
		seen     letterSet
		visitErr error
		progress Progress
	)
	b.foreign = 0
	for _, span := range b.spans {
		progress.Total += span.End - span.From.Offset
	}
	for _, span := range b.spans {
		foreign, err := b.o.store.ScanDeadLetters(ctx, span, func(stored *dlq.StoredLetter) bool {
			progress.Done++
			if progress.Done%reportEvery == 0 {
				b.o.reportProgress(progress)
			}
			for l := range b.pickFrom(stored, f) {
				isFirst := seen.put(l.repeatKey, struct{}{})
				if isFirst {
					visitErr = visit(l)
				} else if onRepeat != nil {
					onRepeat(l)
				}
				if visitErr != nil {
					break
				}
			}
			return visitErr == nil
		})
		b.foreign += foreign
		if visitErr != nil {
			return visitErr
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// DeadLetters streams the dead letters that f picks, oldest first, until visit returns an error.
// It returns how many records of the topic are not reseek's dead letters.
func (o *Operator) DeadLetters(ctx context.Context, f Filter, withResolved bool, visit func(DeadLetter) error) (foreign int, err error) {
	b, err := o.readDeadLetters(ctx, nil)
	if err != nil {
		return 0, err
	}
	err = b.scan(ctx, &f, func(l DeadLetter) error {
		if l.Resolved() && !withResolved {
			return nil
		}
		return visit(l)
	}, nil)
	return b.foreign, err
}
