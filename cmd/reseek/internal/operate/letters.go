package operate

import (
	"context"
	"encoding/json"

	"reseek/dlq"
)

// LetterState says whether a dead letter has been dealt with.
type LetterState string

// The states of a dead letter.
const (
	Unresolved LetterState = "unresolved"
	Queued     LetterState = "queued" // its redrive waits for an owner
	Redriven   LetterState = "redriven"
	Discarded  LetterState = "discarded"
)

// Letter is a dead letter and what has been done about it.
type Letter struct {
	*dlq.StoredLetter
	State LetterState
	fold  int64 // the same for the letters that are shown as one
}

// Resolved reports whether the letter is left out of the default list.
func (l Letter) Resolved() bool { return l.State == Redriven || l.State == Discarded }

// MarshalJSON leaves the payload out.
func (l Letter) MarshalJSON() ([]byte, error) {
	ref := &l.Reference
	shown := struct {
		ID         string      `json:"id"`
		Reason     string      `json:"reason"`
		Status     int16       `json:"status,omitzero"`
		Error      string      `json:"error,omitzero"`
		Attempts   int32       `json:"attempts"`
		State      LetterState `json:"state"`
		Written    string      `json:"written"`
		LastOffset int64       `json:"last_offset,omitzero"`
		Generation int64       `json:"generation"`
		Timestamp  int64       `json:"timestamp"`
		Letter     string      `json:"dead_letter"`
	}{
		ID: l.ID.String(), Reason: ref.Reason.String(), Status: ref.Status, Error: ref.Error, Attempts: ref.Attempts,
		State: l.State, Written: l.Written.Std().Format("2006-01-02T15:04:05.000Z"), Generation: ref.Generation,
		Timestamp: int64(ref.Timestamp), Letter: l.At.Partition.At(l.At.Offset).String(),
	}
	if ref.Reason == dlq.Lost {
		shown.LastOffset = l.LastOffset
	}
	return json.Marshal(shown)
}

// letterbox is the dead-letter topic up to one moment, and what has been done about its letters.
type letterbox struct {
	o       *Operator
	survey  *survey
	spans   []dlq.Span
	markers letterMap[marker]
	queued  map[int64]bool
	foreign int // records that are no dead letters, in the last scan
}

// marker is what a listing needs of a resolution.
type marker struct {
	through   int64 // the offset of the last dead letter that it covers
	discarded bool
}

func (o *Operator) letterbox(ctx context.Context, onResolution func(dlq.Change)) (*letterbox, error) {
	b := &letterbox{o: o}
	if err := b.refresh(ctx, onResolution); err != nil {
		return nil, err
	}
	// Taken second, since a dead letter is written before its reference's tombstone: no record is in neither.
	return b, patiently(ctx, func() (err error) {
		b.spans, err = o.store.DeadLetterSpans(ctx)
		return err
	})
}

// refresh learns what has been done about the letters. An owner writes a
// resolution before the command's receipt, so a redrive is always seen as one or the other.
func (b *letterbox) refresh(ctx context.Context, onResolution func(dlq.Change)) (err error) {
	b.survey, err = b.o.survey(ctx, func(c dlq.Change) {
		_, deadLetters, _ := b.o.store.Topics()
		if r := dlq.DecodeResolution(c.Number, c.Value); r.TopicID == deadLetters.ID {
			b.markers.put(c.Number, marker{through: r.Offset, discarded: r.Action == dlq.Discard})
		} else { // it is removed, or cannot be about any dead letter here
			b.markers.remove(c.Number)
		}
		if onResolution != nil {
			onResolution(c)
		}
	})
	if err != nil {
		return err
	}
	b.queued = map[int64]bool{}
	for _, commands := range b.survey.commands {
		for _, c := range commands {
			if c.Resolves != nil {
				b.queued[c.Resolves.Letter] = true
			}
		}
	}
	return nil
}

// letter says what has been done about stored. One that repeats a resolved letter, and was written
// after it, is news: the record was read again, as after offsets set, and failed again.
func (b *letterbox) letter(stored *dlq.StoredLetter) Letter {
	l := Letter{StoredLetter: stored, State: Unresolved, fold: stored.Letter()}
	if b.queued[l.fold] {
		l.State = Queued
	}
	switch m, marked := b.markers.get(l.fold); {
	case !marked:
	case stored.At.Offset > m.through:
		l.fold = -l.fold
	case m.discarded:
		l.State = Discarded
	default:
		l.State = Redriven
	}
	return l
}

// scan visits each letter that f picks, once, until visit returns an error.
// Those that a crash repeated go to onRepeat, unless that is nil.
func (b *letterbox) scan(ctx context.Context, f *Filter, visit func(Letter) error, onRepeat func(*dlq.StoredLetter)) error {
	var (
		seen     letterSet
		visitErr error
	)
	b.foreign = 0
	for _, span := range b.spans {
		foreign, err := b.o.store.ScanDeadLetters(ctx, span, func(stored *dlq.StoredLetter) bool {
			if !f.picks(stored.ID, &stored.Reference, stored.Written) {
				return true
			}
			if l := b.letter(stored); seen.put(l.fold, struct{}{}) {
				visitErr = visit(l)
			} else if onRepeat != nil {
				onRepeat(stored)
			}
			return visitErr == nil
		})
		if b.foreign += foreign; visitErr != nil {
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
func (o *Operator) DeadLetters(ctx context.Context, f Filter, withResolved bool, visit func(Letter) error) (foreign int, err error) {
	b, err := o.letterbox(ctx, nil)
	if err != nil {
		return 0, err
	}
	err = b.scan(ctx, &f, func(l Letter) error {
		if l.Resolved() && !withResolved {
			return nil
		}
		return visit(l)
	}, nil)
	return b.foreign, err
}
