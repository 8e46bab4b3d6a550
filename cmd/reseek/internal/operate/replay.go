package operate

import (
	"context"
	"fmt"
	"slices"
	"time"

	"reseek/cmd/reseek/internal/poll"
	"reseek/dlq"
)

// Range is the source offsets from an ID's up to Last, both included.
type Range struct {
	dlq.ID
	Last int64
}

// commitLag is how far an owner's commit can trail the deliveries that an operator has seen.
const commitLag = 3 * time.Second

// PlanReplay plans to deliver stored source records again: those of ranges or, if there are none, of
// every partition. Of f, only the topic, partitions, destination, key and times count; the times are the records' own.
func (o *Operator) PlanReplay(ctx context.Context, ranges []Range, f Filter) (*Plan, error) {
	if err := o.openStore(ctx); err != nil {
		return nil, err
	}
	plan := o.newPlan(dlq.Replay)
	positions, err := o.Offsets(ctx)
	if err != nil {
		return nil, err
	}
	spans, err := o.replaySpans(ctx, plan, positions, ranges, &f)
	if err == nil {
		err = o.cutAtCommits(ctx, plan, spans)
	}
	if err != nil {
		return nil, err
	}
	s, err := o.readReferences(ctx)
	if err != nil {
		return nil, err
	}
	finder := backlogFinder{snapshot: s}
	each := func(ctx context.Context, skipped *Notes, visit func(*dlq.Record) error) error {
		return o.scanSources(ctx, spans, func(r *dlq.Record) error {
			ref := o.newReference(r, o.destinationOf(r))
			if !f.picks(r.ID, &ref, r.Timestamp, "") {
				return nil
			}
			switch backlog := finder.find(r); {
			case s.openIn(r.ID.Partition)[r.ID.Offset] != nil:
				skipped.add(whyOpen, r.ID, 1)
			case backlog != nil && backlog.Kind == UnreadableBacklog:
				skipped.add("may wait in a backlog that cannot be read; use the release of reseek that wrote it", r.ID, 1)
			case backlog != nil:
				skipped.add("still waits in a backlog, and will be sent from there", r.ID, 1)
			case slices.ContainsFunc(s.commands[r.ID], func(c dlq.Command) bool { return c.Action == dlq.Replay }):
				skipped.add("an earlier replay is waiting for an owner", r.ID, 1)
			default:
				return visit(r)
			}
			return nil
		})
	}
	err = each(ctx, &plan.Skipped, func(r *dlq.Record) error {
		plan.include(r.ID)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(ranges) > 0 && plan.Count == 0 { // asking for records by ID and getting none is a failure
		plan.Refused, plan.Skipped = plan.Skipped, nil
		if len(plan.Refused) == 0 {
			plan.Refused.add("no committed record there matches", ranges[0].ID, 1)
		}
	}
	plan.run = func(ctx context.Context, c *commandSender) error {
		return each(ctx, new(Notes), func(r *dlq.Record) error {
			opens := o.newReference(r, o.destinationOf(r))
			opens.Generation = dlq.NewToken()
			return c.addCommand(ctx, unsentCommand{id: r.ID, command: dlq.Command{Action: dlq.Replay, TopicID: r.TopicID, Opens: &opens}})
		})
	}
	return plan, plan.checkOwners(ctx, s)
}

// replaySpans returns the stored offsets that are asked for, in order and each once.
func (o *Operator) replaySpans(ctx context.Context, plan *Plan, positions []Offset, ranges []Range, f *Filter) ([]dlq.Span, error) {
	for _, r := range ranges {
		if _, err := o.offsetOf(positions, r.Partition); err != nil {
			return nil, err
		}
	}
	var spans []dlq.Span
	for _, p := range positions {
		if !f.picksPartition(p.Partition) {
			continue
		}
		// Timestamps need not rise with offsets, so Since tells where to begin, but Until cannot tell where to stop.
		first := p.Start
		if !f.Since.IsZero() {
			var err error
			first, err = o.cluster.OffsetAt(ctx, p.Partition, f.Since)
			if err != nil {
				return nil, err
			}
		}
		wanted := []Range{{ID: p.Partition.At(p.Start), Last: p.End - 1}}
		if len(ranges) > 0 {
			wanted = mergeRanges(ranges, p.Partition)
		}
		for _, r := range wanted {
			plan.Skipped.add("removed by retention", r.ID, max(min(r.Last, p.Start-1)-r.Offset+1, 0))
			span := dlq.Span{From: dlq.Position{Partition: p.Partition, TopicID: p.topicID, Offset: max(r.Offset, first)}, End: min(r.Last, p.End-1) + 1}
			if span.From.Offset < span.End {
				spans = append(spans, span)
			}
		}
	}
	return spans, nil
}

// mergeRanges returns the ranges of one partition, sorted and without overlaps.
func mergeRanges(ranges []Range, p dlq.Partition) (out []Range) {
	ranges = slices.DeleteFunc(slices.Clone(ranges), func(r Range) bool { return r.Partition != p })
	slices.SortFunc(ranges, func(a, b Range) int { return compareIDs(a.ID, b.ID) })
	for _, r := range ranges {
		if n := len(out); n > 0 && r.Offset <= out[n-1].Last {
			out[n-1].Last = max(out[n-1].Last, r.Last)
		} else {
			out = append(out, r)
		}
	}
	return out
}

// cutAtCommits ends each span at the connector's commit, since the connector will deliver the later records anyway.
// If an instance is running, it first gives the commits commitLag to pass the spans.
func (o *Operator) cutAtCommits(ctx context.Context, plan *Plan, spans []dlq.Span) error {
	running, err := o.isRunning(ctx)
	if err != nil {
		return err
	}
	var commits map[dlq.Partition]dlq.Commit
	committedEnd := func(span dlq.Span) int64 {
		return max(span.From.Offset, min(span.End, committedIn(commits[span.From.Partition], span.From.TopicID)))
	}
	deadline := time.Now().Add(commitLag)
	err = poll.Until(ctx, pollInterval, func() (done bool, err error) {
		commits, err = o.commits(ctx, o.settings.Group)
		trailing := slices.ContainsFunc(spans, func(span dlq.Span) bool { return committedEnd(span) < span.End })
		return !trailing || !running || time.Now().After(deadline), err
	})
	if err != nil {
		return err
	}
	for i, span := range spans {
		spans[i].End = committedEnd(span)
		plan.Skipped.add("at or above the commit, so the connector has yet to finish with it",
			span.From.Partition.At(spans[i].End), span.End-spans[i].End)
	}
	return nil
}

func (o *Operator) scanSources(ctx context.Context, spans []dlq.Span, visit func(*dlq.Record) error) (visitErr error) {
	for _, span := range spans {
		if err := o.cluster.ScanRecords(ctx, span, func(r *dlq.Record) bool {
			visitErr = visit(r)
			return visitErr == nil
		}); err != nil {
			return fmt.Errorf("read the records to replay: %w", err)
		}
		if visitErr != nil {
			return visitErr
		}
	}
	return nil
}
