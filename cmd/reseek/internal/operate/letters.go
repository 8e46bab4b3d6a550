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
	o                   *Operator
	survey              *survey
	spans               []dlq.Span
	resolved, discarded letterSet
	queued              map[int64]bool
	foreign             int // records that are no dead letters, in the last scan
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
		b.resolved.set(c.Number, c.Value != nil)
		b.discarded.set(c.Number, c.Value != nil && dlq.DecodeResolution(c.Number, c.Value).Action == dlq.Discard)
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

func (b *letterbox) state(letter int64) LetterState {
	switch {
	case b.discarded.has(letter):
		return Discarded
	case b.resolved.has(letter):
		return Redriven
	case b.queued[letter]:
		return Queued
	}
	return Unresolved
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
			if letter := stored.Letter(); seen.set(letter, true) {
				visitErr = visit(Letter{StoredLetter: stored, State: b.state(letter)})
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
