package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"reseek/cmd/reseek/internal/display"
	"reseek/cmd/reseek/internal/operate"
)

// maxBacklogLines is how many backlogs are described beside a list or a plan.
const maxBacklogLines = 10

func listBacklogs(ctx context.Context, in *invocation, o *operate.Operator, filter operate.Filter, limit uint) error {
	backlogs, err := o.Backlogs(ctx, filter)
	return newListing(in, limit, func(b operate.Backlog) []string {
		if b.Kind == operate.UnreadableBacklog {
			return []string{b.Partition, "-", "unreadable: " + b.Problem}
		}
		return []string{b.From, ageCell(b.Opened), b.DescribeRecords()}
	}, "FROM", "AGE", "RECORDS OF").printAll(backlogs, err, "No open backlogs match.")
}

// mentionBacklogs is printed after a list of references, which would otherwise seem to be all that waits.
func mentionBacklogs(ctx context.Context, in *invocation, o *operate.Operator, filter operate.Filter) error {
	backlogs, err := o.Backlogs(ctx, filter)
	if errors.Is(err, operate.ErrNeverRan) {
		return nil
	}
	// In a search by key, the key's own backlog matters most, so it comes before those that may be left out.
	var certain, possible []string
	for _, b := range backlogs {
		switch {
		case b.Kind == operate.UnreadableBacklog:
			certain = append(certain, "Records may wait in "+describeBacklog(&b))
		case filter.Key != nil && b.Kind == operate.KeyBacklog:
			certain = append(certain, "This key has a backlog: more of its records wait in "+describeBacklog(&b))
		case filter.Key != nil || len(filter.IDs) > 0:
			possible = append(possible, "Records that match may also wait in "+describeBacklog(&b))
		default:
			certain = append(certain, "More records wait in "+describeBacklog(&b))
		}
	}
	for i, line := range append(certain, possible...) {
		if i == maxBacklogLines {
			in.remark("Records may also wait in %s; --backlogs lists them all.", display.Count(len(backlogs)-i, "more backlog"))
			break
		}
		in.remark("%s.", line)
	}
	return err
}

func describeBacklog(b *operate.Backlog) string {
	if b.Kind == operate.UnreadableBacklog {
		return fmt.Sprintf("a backlog of %s that cannot be read: %s", b.Partition, b.Problem)
	}
	return fmt.Sprintf("the backlog of %s, from %s on, open for %s", b.DescribeRecords(), b.From, ageCell(b.Opened))
}

var backlogResults = map[operate.BacklogResult]string{
	operate.BacklogDiscarded: "Discarded",
	operate.BacklogWaiting:   "Waiting for an owner to discard",
	operate.BacklogEnded:     "Already ended:",
	operate.BacklogRefused:   "Not discarded:",
}

// describeBacklogDiscards has a line for each of the first few discards. The line of a discard that has no result yet begins with opening.
func describeBacklogDiscards(opening string, discards []operate.BacklogDiscard) string {
	var lines strings.Builder
	for i, d := range discards {
		if i == maxBacklogLines {
			fmt.Fprintf(&lines, "And %s%s; --json names them all.\n", display.Count(len(discards)-i, "more backlog"), countResults(discards[i:]))
			break
		}
		line := fmt.Sprintf("%s the backlog of %s, from %s up to offset %d.", cmp.Or(backlogResults[d.Result], opening), d.DescribeRecords(), d.From, d.LastOffset)
		lines.WriteString(display.Line(line) + "\n")
	}
	return lines.String()
}

func countResults(discards []operate.BacklogDiscard) (text string) {
	counts := map[operate.BacklogResult]int{}
	for _, d := range discards {
		counts[d.Result]++
	}
	for _, result := range []operate.BacklogResult{operate.BacklogDiscarded, operate.BacklogWaiting, operate.BacklogEnded, operate.BacklogRefused} {
		if counts[result] > 0 {
			text += fmt.Sprintf(", %d %s", counts[result], result)
		}
	}
	return text
}
