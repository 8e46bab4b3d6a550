package operate

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"slices"

	"reseek/config"
	"reseek/dlq"
)

// Reference is an open reference and its place in its key's queue.
type Reference struct {
	*dlq.Reference
	ID      dlq.ID
	Head    int64 // the offset of the first in its queue, which may be its own
	Blocks  int   // how many wait behind it
	Problem error // why an unreadable reference cannot be read
}

// Behind returns the first record of the queue, and whether that is another record, which this one waits behind.
func (r Reference) Behind() (dlq.ID, bool) { return r.ID.Partition.At(r.Head), r.Head != r.ID.Offset }

// Since returns when the record first failed or, if it has not, when it began to wait.
func (r Reference) Since() dlq.Time { return cmp.Or(r.FirstFailed, r.Opened) }

// MarshalJSON writes the ID and the place in the queue, and then the reference's fields as they are stored.
func (r Reference) MarshalJSON() ([]byte, error) {
	head := struct {
		ID     string `json:"id"`
		Behind string `json:"behind,omitzero"`
		Blocks int    `json:"blocks,omitzero"`
		State  string `json:"state,omitzero"`
		Error  string `json:"error,omitzero"`
	}{ID: r.ID.String(), Blocks: r.Blocks}
	if id, ok := r.Behind(); ok {
		head.Behind = id.String()
	}
	if r.Problem != nil {
		head.State, head.Error = r.State.String(), r.Problem.Error()
		return json.Marshal(head)
	}
	line, err := json.Marshal(head)
	if err != nil {
		return nil, err
	}
	line[len(line)-1] = ','
	return append(line, r.Encode()[1:]...), nil
}

// References returns the open references that f picks, by partition and in the order of their queues.
func (o *Operator) References(ctx context.Context, f Filter) ([]Reference, error) {
	s, err := o.readReferences(ctx)
	if err != nil {
		return nil, err
	}
	return s.pickReferences(&f, o.settings.Ordering), nil
}

// EachReference streams the open references that f picks, in no order and without their places in their queues.
func (o *Operator) EachReference(ctx context.Context, f Filter, visit func(Reference)) error {
	s, err := o.readReferences(ctx)
	if err != nil {
		return err
	}
	var p Progress
	for _, ledger := range s.ledgers {
		p.Total += int64(len(ledger.Open))
	}
	for r := range s.allCandidates(&f) {
		p.Done++
		if p.Done%reportEvery == 0 {
			o.reportProgress(p)
			if ctx.Err() != nil {
				return ctx.Err()
			}
		}
		if f.picksReference(r) {
			visit(r)
		}
	}
	return nil
}

func (s *referenceSnapshot) pickReferences(f *Filter, ordering config.Ordering) []Reference {
	var picked []Reference
	for _, source := range s.sources() {
		first := len(picked)
		for r := range s.candidates(source, f) {
			if f.picksReference(r) {
				picked = append(picked, r)
			}
		}
		s.placeInQueues(picked[first:], ordering)
	}
	return picked
}

// allCandidates is candidates for every partition.
func (s *referenceSnapshot) allCandidates(f *Filter) iter.Seq[Reference] {
	return func(yield func(Reference) bool) {
		for source := range s.ledgers {
			for r := range s.candidates(source, f) {
				if !yield(r) {
					return
				}
			}
		}
	}
}

// candidates yields, in no order, the references of a partition that f does not rule out by their IDs.
func (s *referenceSnapshot) candidates(source dlq.Partition, f *Filter) iter.Seq[Reference] {
	return func(yield func(Reference) bool) {
		for offset, ref := range s.candidatesByOffset(source, f) {
			if !yield(s.reference(source, offset, ref)) {
				return
			}
		}
	}
}

// candidatesByOffset is candidates as a map, which the caller must not change.
func (s *referenceSnapshot) candidatesByOffset(source dlq.Partition, f *Filter) map[int64]*dlq.Reference {
	switch {
	case !f.picksPartition(source):
		return nil
	case len(f.IDs) == 0:
		return s.openIn(source)
	}
	named := map[int64]*dlq.Reference{}
	for id := range f.IDs {
		if ref := s.openIn(source)[id.Offset]; ref != nil && id.Partition == source {
			named[id.Offset] = ref
		}
	}
	return named
}

func (s *referenceSnapshot) reference(source dlq.Partition, offset int64, ref *dlq.Reference) Reference {
	r := Reference{Reference: ref, ID: source.At(offset), Head: offset}
	if ref.State == dlq.Unreadable {
		r.Problem = s.ledgers[source].Unreadable[offset]
	}
	return r
}

// PlanReferences plans to retry, hold or discard the references that f picks. A discard also takes the backlogs of which f picks every record.
func (o *Operator) PlanReferences(ctx context.Context, action dlq.Action, f Filter) (*Plan, error) {
	s, err := o.readReferences(ctx)
	if err != nil {
		return nil, err
	}
	plan := o.newPlan(action)
	found := map[dlq.ID]bool{} // of the IDs that f names
	var refs []Reference
	for _, r := range s.pickReferences(&f, o.settings.Ordering) {
		if f.IDs[r.ID] {
			found[r.ID] = true
		}
		change := f.describeChange(r.ID, new(s.afterWaitingEdits(r.ID, *r.Reference)))
		switch {
		case r.State == dlq.Unreadable && action != dlq.Discard:
			plan.Refused.add(whyUnreadable, r.ID, 1)
		case change != "":
			plan.Refused.add(change, r.ID, 1)
		default:
			plan.include(r.ID)
			refs = append(refs, r)
		}
	}
	for _, id := range f.missingIDs(found) {
		plan.Refused.add(f.whyGone(id), id, 1)
	}
	if err := plan.planBacklogs(ctx, s, &f, found); err != nil {
		return nil, err
	}
	plan.run = func(ctx context.Context, c *commandSender) error {
		if len(plan.Backlogs) == 0 {
			return c.sendCommands(ctx, s, refs)
		}
		// Backlogs go first, or each reference that ends would make room for another of their records.
		if err := c.discardBacklogs(ctx); err != nil {
			return err
		}
		all, err := c.withReferencesFromBacklogs(ctx, refs, s, &f)
		if err != nil {
			return err
		}
		return c.sendCommands(ctx, s, all)
	}
	return plan, plan.checkOwners(ctx, s)
}

// sendCommands sends the plan's command for each of refs, which are in the order of their queues.
func (c *commandSender) sendCommands(ctx context.Context, s *referenceSnapshot, refs []Reference) error {
	// Once the head of a queue is finished, the records behind it are sent. So their commands must reach the owner first.
	inOrder := slices.Backward(refs)
	if c.plan.Action == dlq.Hold {
		inOrder = slices.All(refs)
	}
	for _, r := range inOrder {
		seen := s.afterWaitingEdits(r.ID, *r.Reference)
		if err := c.addCommand(ctx, unsentCommand{id: r.ID, command: seen.Command(c.plan.Action)}); err != nil {
			return err
		}
	}
	return nil
}

const whyUnreadable = "the reference cannot be read, so it can only be discarded"
