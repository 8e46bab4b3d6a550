package operate

import (
	"context"
	"time"

	"reseek/dlq"
)

// selection is the dead letters of a plan. There can be millions, so it keeps only their keys, and
// reads the topic again to act on them. The second read stops where the first did, or a redrive
// that the target rejects would go on to redrive its own new dead letters.
type selection struct {
	deadLetters *deadLetterSnapshot
	filter      Filter
	wanted      decision
	chosen      letterSet
	counts      map[dlq.Partition]int  // of the chosen dead letters, by source partition
	latest      map[int64]dlq.Position // the last repeat of each repeated dead letter, since a resolution must cover every repeat
}

// selectLetters counts into plan the unresolved dead letters that f picks and that admit accepts.
func (b *deadLetterSnapshot) selectLetters(ctx context.Context, plan *Plan, f Filter, edited bool, admit func(DeadLetter) bool) (*selection, error) {
	s := &selection{deadLetters: b, filter: f, wanted: decision{action: plan.Action, edited: edited}, latest: map[int64]dlq.Position{}}
	s.counts = map[dlq.Partition]int{}
	// These three hold only IDs that f names.
	found := map[dlq.ID]bool{}
	resolved := map[dlq.ID]deadLetterStatus{}
	changed := map[dlq.ID]bool{}
	err := b.scan(ctx, &f, func(l DeadLetter) error {
		if f.describeChange(l.ID, &l.Reference) != "" {
			changed[l.ID] = true
			return nil
		}
		named := f.IDs[l.ID]
		if l.Resolved() {
			if named {
				resolved[l.ID] = l.status
			}
			return nil
		}
		if named {
			found[l.ID] = true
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
	for _, id := range f.missingIDs(found) {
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

// each visits the chosen dead letters that nobody has dealt with since they were chosen.
func (s *selection) each(ctx context.Context, c *commandSender, visit func(DeadLetter, dlq.Resolution) error) error {
	// A redrive with a rate can take hours, during which other operators may act. So the statuses are read again, at most a tenth of the time.
	var due time.Time
	return s.deadLetters.scan(ctx, &s.filter, func(l DeadLetter) error {
		if _, chosen := s.chosen.get(l.repeatKey); !chosen {
			return nil
		}
		if began := time.Now(); began.After(due) {
			if err := s.deadLetters.refreshStatuses(ctx); err != nil {
				return err
			}
			c.chargeRateForHeldUp(s.deadLetters.references)
			due = time.Now().Add(max(pollInterval, 10*time.Since(began)))
		}
		if v := s.deadLetters.references.statusOf(l.resolutionKey, l.At.Offset); v.state != Unresolved {
			c.countAlreadyResolved(l.ID, s.wanted, v)
			return nil
		}
		at := l.At
		if repeat := s.latest[l.resolutionKey]; repeat.Offset > at.Offset {
			at = repeat
		}
		return visit(l, dlq.Resolution{
			Action: s.wanted.action, Edited: s.wanted.edited, By: s.deadLetters.o.by, At: now(), Token: dlq.NewToken(), Letter: l.resolutionKey,
			TopicID: at.TopicID, Partition: at.Partition.Number, Offset: at.Offset,
		})
	}, nil)
}

// PlanDiscard plans to mark the dead letters that f picks as dealt with. It needs no owner, and deletes nothing.
func (o *Operator) PlanDiscard(ctx context.Context, f Filter) (*Plan, error) {
	plan := o.newPlan(dlq.Discard)
	deadLetters, err := o.readDeadLetters(ctx, f.IDs)
	if err != nil {
		return nil, err
	}
	letters, err := deadLetters.selectLetters(ctx, plan, f, false, func(DeadLetter) bool { return true })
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
			batch = append(batch, dlq.Resolved{ID: l.ID, Resolution: r})
			if len(batch) < maxOutstanding {
				return ctx.Err()
			}
			return flush()
		}); err != nil {
			return err
		}
		return flush()
	}
	plan.Underway = letters.deadLetters.references.underway
	plan.Running, err = o.isRunning(ctx)
	return plan, err
}
