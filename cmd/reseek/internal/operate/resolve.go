package operate

import (
	"context"
	"time"

	"reseek/dlq"
)

// selection is the dead letters of a plan. There can be millions, so it keeps only their Letters,
// and reads them again to act. It stops where it did the first time, or a redrive
// that the target rejects would chase its own new dead letters.
type selection struct {
	box    *deadLetterSnapshot
	filter Filter
	wanted decision
	chosen letterSet
	counts map[dlq.Partition]int  // of those
	latest map[int64]dlq.Position // of those that were repeated, since a resolution must outlast every repeat
}

// selectLetters counts into plan the unresolved letters that f picks and that admit takes.
func (b *deadLetterSnapshot) selectLetters(ctx context.Context, plan *Plan, f Filter, edited bool, admit func(DeadLetter) bool) (*selection, error) {
	s := &selection{box: b, filter: f, wanted: decision{action: plan.Action, edited: edited}, latest: map[int64]dlq.Position{}}
	s.counts = map[dlq.Partition]int{}
	met, resolved, changed := map[dlq.ID]bool{}, map[dlq.ID]deadLetterStatus{}, map[dlq.ID]bool{} // only of IDs that were named
	err := b.scan(ctx, &f, func(l DeadLetter) error {
		if f.describeChange(l.ID, &l.Reference) != "" {
			changed[l.ID] = true
			return nil
		}
		if named := f.IDs[l.ID]; l.Resolved() {
			if named {
				resolved[l.ID] = l.status
			}
			return nil
		} else if named {
			met[l.ID] = true
		}
		switch {
		case l.State == Queued && l.status.satisfies(s.wanted):
			plan.Skipped.add(l.status.describe(alreadyFormat), l.ID, 1)
		case l.State == Queued:
			plan.Refused.add(l.status.describe(alreadyFormat), l.ID, 1)
		case admit(l):
			s.chosen.put(l.repeatKey, struct{}{})
			s.counts[l.ID.Partition]++
			plan.include(l.ID)
		}
		return nil
	}, func(repeat DeadLetter) { s.latest[repeat.resolutionKey] = repeat.At })
	for _, id := range f.missingIDs(met) {
		switch winner, ok := resolved[id]; {
		case ok && len(f.Seen[id]) > 0:
			plan.Refused.add(winner.describe(meanwhileFormat), id, 1)
		case ok && winner.satisfies(s.wanted):
			plan.Skipped.add(winner.describe(alreadyFormat), id, 1)
		case ok:
			plan.Refused.add(winner.describe(alreadyFormat), id, 1)
		case changed[id]:
			plan.Refused.add(whyChanged, id, 1)
		default:
			plan.Refused.add("no dead letter matches; dlq show says where the record stands", id, 1)
		}
	}
	return s, err
}

// each visits the chosen letters that nobody has dealt with since they were chosen.
func (s *selection) each(ctx context.Context, c *commandSender, visit func(DeadLetter, dlq.Resolution) error) error {
	// A paced redrive can take hours, during which others go on working.
	var due time.Time
	return s.box.scan(ctx, &s.filter, func(l DeadLetter) error {
		if _, chosen := s.chosen.get(l.repeatKey); !chosen {
			return nil
		}
		if began := time.Now(); began.After(due) {
			if err := s.box.refreshStatuses(ctx); err != nil {
				return err
			}
			c.chargeRateForHeldUp(s.box.references)
			due = time.Now().Add(max(pollInterval, 10*time.Since(began)))
		}
		if v := s.box.references.statusOf(l.resolutionKey, l.At.Offset); v.state != Unresolved {
			c.countAlreadyResolved(l.ID, s.wanted, v)
			return nil
		}
		at := l.At
		if repeat := s.latest[l.resolutionKey]; repeat.Offset > at.Offset {
			at = repeat
		}
		return visit(l, dlq.Resolution{
			Action: s.wanted.action, Edited: s.wanted.edited, By: s.box.o.by, At: now(), Token: dlq.NewToken(), Letter: l.resolutionKey,
			TopicID: at.TopicID, Partition: at.Partition.Number, Offset: at.Offset,
		})
	}, nil)
}

// PlanDiscard plans to mark the dead letters that f picks as dealt with. It needs no owner, and deletes nothing.
func (o *Operator) PlanDiscard(ctx context.Context, f Filter) (*Plan, error) {
	plan := o.newPlan(dlq.Discard)
	box, err := o.readDeadLetters(ctx, f.IDs)
	if err != nil {
		return nil, err
	}
	letters, err := box.selectLetters(ctx, plan, f, false, func(DeadLetter) bool { return true })
	if err != nil {
		return nil, err
	}
	plan.run = func(ctx context.Context, c *commandSender) error {
		var batch []dlq.Resolved
		flush := func() error {
			err := c.storeDiscards(ctx, batch)
			batch = batch[:0]
			return err
		}
		if err := letters.each(ctx, c, func(l DeadLetter, r dlq.Resolution) error {
			if batch = append(batch, dlq.Resolved{ID: l.ID, Resolution: r}); len(batch) < maxOutstanding {
				return ctx.Err()
			}
			return flush()
		}); err != nil {
			return err
		}
		return flush()
	}
	plan.Underway = letters.box.references.underway
	plan.Running, err = o.isRunning(ctx)
	return plan, err
}
