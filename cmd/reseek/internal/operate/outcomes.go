package operate

import (
	"context"
	"errors"
	"slices"
	"time"

	"reseek/dlq"
)

// RecordOutcome is how a record ended, as the outcomes topic or its reference's tombstone says.
type RecordOutcome struct {
	ID          string          `json:"id"`
	LastOffset  int64           `json:"last_offset,omitzero"` // of a range, which ID begins
	Kind        dlq.OutcomeKind `json:"outcome"`
	At          dlq.Time        `json:"at"`
	Attempts    int32           `json:"attempts"`
	Status      int16           `json:"status,omitzero"`
	Reason      dlq.Reason      `json:"reason,omitzero"`
	Destination string          `json:"destination,omitzero"`
	Response    string          `json:"response,omitzero"`
	Edited      bool            `json:"edited,omitzero"`
	Reopened    bool            `json:"reopened,omitzero"` // by an edit, a redrive or a replay
}

func newOutcome(o *dlq.Outcome) *RecordOutcome {
	shown := &RecordOutcome{
		ID: o.ID.String(), Kind: o.Kind, At: o.At, Attempts: o.Attempts, Status: o.Status, Reason: o.Reason,
		Destination: o.Destination, Response: o.Response, Edited: o.Edited, Reopened: o.Generation != 0,
	}
	if o.LastOffset > o.ID.Offset {
		shown.LastOffset = o.LastOffset
	}
	return shown
}

// locateOutcome says how a record with no reference ended, if that can be found.
func (o *Operator) locateOutcome(ctx context.Context, id dlq.ID, l *Location) error {
	if o.store == nil || l.Standing != Finished && l.Standing != Unread {
		return nil
	}
	candidates, err := o.outcomesOf(ctx, id, l)
	if err != nil || len(candidates) == 0 {
		return err
	}
	topicID, err := o.topicID(ctx, id.Partition.Topic)
	if err != nil {
		return err
	}
	var latest *dlq.Outcome
	for i := range candidates {
		c := &candidates[i]
		switch {
		case topicID != dlq.TopicID{} && c.TopicID != topicID: // of a record that had this ID before the topic was recreated
		case c.Range && (latest != nil && !latest.Range || !l.inRange(c)):
		case latest == nil || latest.Range || c.At >= latest.At:
			latest = c
		}
	}
	if latest != nil && !l.wasRedrivenAfter(latest) {
		l.Outcome = newOutcome(latest)
	}
	return nil
}

// outcomesOf returns the outcomes that may be the record's. The tombstone's comes first, so that the fuller one from the outcomes topic wins a tie.
func (o *Operator) outcomesOf(ctx context.Context, id dlq.ID, l *Location) (found []dlq.Outcome, err error) {
	var times []dlq.Time
	tombstoned, err := o.store.TombstonedOutcome(ctx, id)
	if err != nil {
		return nil, err
	}
	if tombstoned != nil {
		found, times = append(found, *tombstoned), append(times, tombstoned.At)
	}
	if !o.settings.Outcomes.Enabled {
		return found, nil
	}
	if n := len(l.Letters); n > 0 {
		times = append(times, max(l.Letters[n-1].At, l.Letters[n-1].Letter.Written))
	} else if l.Record != nil {
		times = append(times, l.Record.Timestamp)
	}
	stored, err := o.store.FindOutcomes(ctx, id, times...)
	if errors.Is(err, dlq.ErrNoStore) { // no instance has run with outcomes yet
		return found, nil
	}
	return append(found, stored...), err
}

// inRange reports whether the record is known to belong to the range that o is about.
func (l *Location) inRange(o *dlq.Outcome) bool {
	sameKey := o.KeyHash == 0 || l.Record != nil && dlq.HashKey(l.Record.Key) == o.KeyHash
	return sameKey && (o.Destination == "" || o.Destination == l.Destination)
}

// wasRedrivenAfter reports whether o is a dead letter that has been redriven, so that the record's real ending came later.
func (l *Location) wasRedrivenAfter(o *dlq.Outcome) bool {
	return o.Kind == dlq.OutcomeDeadLetter && slices.ContainsFunc(l.Letters, func(past PastDeadLetter) bool {
		return past.Letter.State == Redriven && past.Letter.Reference.Generation == o.Generation
	})
}

// OutcomePage is the latest outcomes of a key.
type OutcomePage struct {
	Items []*RecordOutcome `json:"items"` // newest first
	// Since is set if earlier outcomes were not searched. A search until that time goes on from there.
	Since dlq.Time `json:"searched_since,omitzero"`
}

// OutcomesOfKey searches back from until, or from now if that is zero, through a bounded part of the outcomes topic.
func (o *Operator) OutcomesOfKey(ctx context.Context, key []byte, until time.Time, limit int) (OutcomePage, error) {
	page := OutcomePage{Items: []*RecordOutcome{}}
	if !o.settings.Outcomes.Enabled {
		return page, dlq.NeedsOperatorf("connector %s keeps no outcomes; "+
			"set outcomes.enabled to true, and records that finish from then on can be found", o.settings.Name)
	}
	if err := o.openStore(ctx); err != nil {
		return page, err
	}
	search, err := o.store.SearchOutcomes(ctx, key, until, limit)
	if errors.Is(err, dlq.ErrNoStore) {
		return page, dlq.NeedsOperatorf("%w; reseek run creates it", err)
	}
	for i := range search.Outcomes {
		page.Items = append(page.Items, newOutcome(&search.Outcomes[i]))
	}
	page.Since = search.Since
	return page, err
}
