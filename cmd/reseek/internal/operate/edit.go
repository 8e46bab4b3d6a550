package operate

import (
	"context"
	"errors"
	"fmt"
	"math"

	"reseek/dlq"
)

// ErrNoMatch reports a filter that picks nothing where one record is needed.
var ErrNoMatch = errors.New("no open reference matches")

var errNoCopies = errors.New("a new value has to be stored as a copy, and storage.copies is false; " +
	"set it to true, or produce the corrected record to the source topic and discard this one")

// Refusal reports a record that has changed since it was seen.
type Refusal struct {
	ID  dlq.ID
	Why string
}

func (r Refusal) Error() string { return r.ID.String() + ": " + r.Why }

// PlanRefused returns a plan that does nothing, and reports the refusal.
func (o *Operator) PlanRefused(action dlq.Action, r Refusal) *Plan {
	plan := o.newPlan(action)
	plan.Refused.add(r.Why, r.ID, 1)
	return plan
}

// RecordToEdit is an open record as an operator saw it. An edit is refused if the record has changed since.
type RecordToEdit struct {
	Record   *dlq.Record
	State    dlq.State
	seen     dlq.Reference
	snapshot *referenceSnapshot
}

// FindRecordToEdit returns the one open record that f picks.
func (o *Operator) FindRecordToEdit(ctx context.Context, f Filter) (*RecordToEdit, error) {
	if o.settings.Storage.NoCopies {
		return nil, errNoCopies
	}
	s, err := o.readReferences(ctx)
	if err != nil {
		return nil, err
	}
	refs := s.pickReferences(&f, o.settings.Ordering)
	switch {
	case len(refs) == 0 && len(f.Seen) > 0:
		id := f.missingIDs(nil)[0]
		return nil, Refusal{ID: id, Why: f.whyGone(id)}
	case len(refs) == 0:
		return nil, ErrNoMatch
	case len(refs) > 1:
		return nil, fmt.Errorf("%d references match, from %s on, and only one can be edited at a time; give its ID", len(refs), refs[0].ID)
	case refs[0].State == dlq.Unreadable:
		return nil, fmt.Errorf("%s: %s", refs[0].ID, whyUnreadable)
	}
	id := refs[0].ID
	editing := &RecordToEdit{State: refs[0].State, seen: s.afterWaitingEdits(id, *refs[0].Reference), snapshot: s}
	if why := f.describeChange(id, &editing.seen); why != "" {
		return nil, Refusal{ID: id, Why: why}
	}
	editing.Record, err = o.seek(ctx, id, editing.seen.Want(id.Offset))
	if err == nil && editing.Record == nil {
		err = fmt.Errorf("%s is no longer in Kafka, so its key and headers are unknown; "+
			"retry it, and if it is then dead-lettered as lost, redrive that with a value", id)
	}
	return editing, err
}

// PlanEdit plans to give a record a new value. The record keeps its place in its key's queue.
// A held record stays held, unless retry is set.
func (o *Operator) PlanEdit(ctx context.Context, editing *RecordToEdit, value []byte, retry bool) (*Plan, error) {
	record := *editing.Record
	record.Value = value
	opens := dlq.Refer(&record)
	opens.Generation = dlq.NewToken()
	opens.Destination, opens.DestinationBy = editing.seen.Destination, editing.seen.DestinationBy // an edit never changes the destination
	plan := o.newPlan(dlq.Edit)
	plan.include(record.ID)
	plan.run = func(ctx context.Context, c *commandSender) error {
		command := editing.seen.Command(dlq.Edit)
		command.Opens = &opens
		return c.addCommand(ctx, unsentCommand{id: record.ID, copy: &record, command: command, thenRetry: retry})
	}
	return plan, plan.checkOwners(ctx, editing.snapshot)
}

// seek returns one record from its copy or its source, or nil if it is gone.
func (o *Operator) seek(ctx context.Context, id dlq.ID, want dlq.Want) (*dlq.Record, error) {
	topicID, err := o.topicID(ctx, id.Partition.Topic)
	if err != nil {
		return nil, err
	}
	return o.seekIn(ctx, id.Partition, topicID, want)
}

func (o *Operator) seekIn(ctx context.Context, source dlq.Partition, topicID dlq.TopicID, want dlq.Want) (*dlq.Record, error) {
	var found []dlq.Found
	err := retryKafka(ctx, func() (err error) {
		found, err = o.store.Seek(ctx, source, topicID, []dlq.Want{want}, math.MaxInt64)
		return err
	})
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0].Record, nil
}
