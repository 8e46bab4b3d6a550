package operate

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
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
	Problem error // what is wrong with an unreadable one
}

// Behind returns the record that holds this one up, if one does.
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
	s, err := o.survey(ctx, nil)
	if err != nil {
		return nil, err
	}
	return s.references(&f, o.settings.Ordering), nil
}

func (s *survey) references(f *Filter, ordering config.Ordering) []Reference {
	var picked []Reference
	for _, source := range slices.SortedFunc(maps.Keys(s.ledgers), comparePartitions) {
		for _, r := range inQueueOrder(source, s.ledgers[source], ordering) {
			if f.picks(r.ID, r.Reference, r.Since()) {
				picked = append(picked, r)
			}
		}
	}
	return picked
}

// inQueueOrder rebuilds the queues that the partition's owner keeps.
func inQueueOrder(source dlq.Partition, ledger *dlq.Ledger, ordering config.Ordering) []Reference {
	refs := make([]Reference, 0, len(ledger.Open))
	for offset, ref := range ledger.Open {
		refs = append(refs, Reference{Reference: ref, ID: source.At(offset), Head: offset, Problem: ledger.Unreadable[offset]})
	}
	// A redriven or replayed record has a Place above its offset, and comes just before the record there.
	slices.SortFunc(refs, func(a, b Reference) int {
		return cmp.Or(cmp.Compare(cmp.Or(a.Place, a.ID.Offset), cmp.Or(b.Place, b.ID.Offset)),
			cmp.Compare(b.Place, a.Place), cmp.Compare(a.Opened, b.Opened), cmp.Compare(a.ID.Offset, b.ID.Offset))
	})
	queueOf := func(r *Reference) uint64 {
		switch ordering {
		case config.OrderNone:
			return 0
		case config.OrderPartition:
			return 1
		}
		return r.KeyHash
	}
	heads, behind := map[uint64]int64{}, map[uint64]int{}
	for i := range slices.Backward(refs) {
		if queue := queueOf(&refs[i]); queue != 0 {
			refs[i].Blocks, heads[queue] = behind[queue], refs[i].ID.Offset
			behind[queue]++
		}
	}
	for i := range refs {
		if queue := queueOf(&refs[i]); queue != 0 {
			refs[i].Head = heads[queue]
		}
	}
	return refs
}

// PlanReferences plans to retry, hold or discard the references that f picks.
func (o *Operator) PlanReferences(ctx context.Context, action dlq.Action, f Filter) (*Plan, error) {
	s, err := o.survey(ctx, nil)
	if err != nil {
		return nil, err
	}
	plan, met := o.newPlan(action), map[dlq.ID]bool{}
	refs := slices.DeleteFunc(s.references(&f, o.settings.Ordering), func(r Reference) bool {
		if f.IDs[r.ID] {
			met[r.ID] = true
		}
		if r.State == dlq.Unreadable && action != dlq.Discard {
			plan.Refused.add(whyUnreadable, r.ID, 1)
			return true
		}
		plan.include(r.ID)
		return false
	})
	for _, id := range f.unmet(met) {
		plan.Refused.add("no open reference matches; refs show says where the record stands", id, 1)
	}
	// Freeing the head of a queue sends those behind it, so their commands must get there first.
	if action != dlq.Hold {
		slices.Reverse(refs)
	}
	plan.run = func(ctx context.Context, c *courier) error {
		for _, r := range refs {
			seen := s.edited(r.ID, *r.Reference)
			command := seen.Command(action)
			if err := c.add(ctx, order{id: r.ID, command: command}); err != nil {
				return err
			}
		}
		return nil
	}
	return plan, plan.needsOwner(ctx, s)
}

const whyUnreadable = "the reference cannot be read, so it can only be discarded"
