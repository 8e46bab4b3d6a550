package main

import (
	"context"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/display"
	"reseek/cmd/reseek/internal/operate"
	"reseek/dlq"
)

func newRefsCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:   "refs",
		Short: "See and act on the records that are being retried, waiting or held",
		Long: `A record that is not finished has a reference, in one of three states:

  retrying  it failed, and has a next attempt
  waiting   it is behind an earlier record with its key, or not yet tried
  held      it needs an operator

Where very many records wait for one key or destination, the later ones have no
references yet, and wait in a backlog. An ID is the source record's
topic/partition/offset.`,
		Example: `  reseek refs list -c reseek.yaml --key customer-17
  reseek refs edit -c reseek.yaml orders/1/51
  reseek refs retry -c reseek.yaml orders/1/51`,
	}, newRefsListCommand(), newShowCommand("refs"),
		newRefsActionCommand(dlq.Retry, &cobra.Command{
			Short: "Try records now, and give held ones a fresh set of attempts",
			Long: `Try records now, and give held ones a fresh set of attempts. A record still
waits for the earlier ones with its key, and for a paused connector.`,
			Example: `  reseek refs retry -c reseek.yaml orders/1/51
  reseek refs retry -c reseek.yaml --state held --status 5xx --yes`,
		}),
		newRefsActionCommand(dlq.Hold, &cobra.Command{
			Short: "Stop trying records until they are retried",
			Long: `Stop trying records until they are retried. The later records with their keys
wait too.`,
			Example: `  reseek refs hold -c reseek.yaml orders/1/51
  reseek refs hold -c reseek.yaml --error "unknown currency"`,
		}),
		newEditCommand(),
		newRefsActionCommand(dlq.Discard, &cobra.Command{
			Short: "Give up on records, without a dead letter",
			Long: `Give up on records, without a dead letter. The records that wait behind them go
on. While the source topic has a discarded record, replay can still send it.

By destination, key, topic, partition or --all, with no other filter, it also
discards the backlogs, as far as the connector has read.`,
			Example: `  reseek refs discard -c reseek.yaml orders/1/51
  reseek refs discard -c reseek.yaml --key test-customer --dry-run
  reseek refs discard -c reseek.yaml --destination acme`,
		}))
}

func newRefsListCommand() *cobra.Command {
	var (
		c        recordCommand
		backlogs bool
	)
	cmd := &cobra.Command{
		Use:   "list [ID...]",
		Short: "List open references",
		Example: `  reseek refs list -c reseek.yaml --group
  reseek refs list -c reseek.yaml --key customer-17
  reseek refs list -c reseek.yaml --state held --since 2h --json
  reseek refs list -c reseek.yaml --destination acme --backlogs`,
	}
	c.setUpList(cmd, references, func(ctx context.Context, in *invocation, o *operate.Operator, filter operate.Filter) error {
		if backlogs {
			return listBacklogs(ctx, in, o, filter, c.list.limit)
		}
		if err := listReferences(ctx, in, o, filter, c.list); err != nil {
			return err
		}
		return mentionBacklogs(ctx, in, o, filter)
	})
	cmd.Flags().BoolVar(&backlogs, "backlogs", false, "list the backlogs that may hold such records instead")
	cmd.MarkFlagsMutuallyExclusive("backlogs", "group")
	return cmd
}

func listReferences(ctx context.Context, in *invocation, o *operate.Operator, filter operate.Filter, flags listFlags) error {
	const none = "No open references match."
	if flags.group {
		var causes operate.Causes
		err := o.EachReference(ctx, filter, causes.AddReference)
		return newCauseListing(in, flags.limit, "STATE").printAll(causes.Sorted(), err, none)
	}
	refs, err := o.References(ctx, filter)
	cells := func(r operate.Reference) []string { return withDestination(o, r.Destination, referenceCells(r)...) }
	headings := withDestination(o, "DESTINATION", "ID", "STATE", "TRIES", "AGE", "NEXT", "STATUS", "ERROR")
	return newListing(in, flags.limit, cells, headings...).printAll(refs, err, none)
}

func referenceCells(r operate.Reference) []string {
	next, text := "-", r.Error
	if r.State == dlq.Retrying {
		next = display.Span(time.Until(r.Next.Std()))
	}
	head, behind := r.Behind()
	if r.Problem != nil {
		text = r.Problem.Error()
	} else if behind && text == "" {
		text = "(behind " + head.String() + ")"
	}
	return []string{r.ID.String(), r.State.String(), strconv.Itoa(int(r.Attempts)), ageCell(r.Since()), next, statusCell(r.Status), text}
}

func newRefsActionCommand(action dlq.Action, cmd *cobra.Command) *cobra.Command {
	var c recordCommand
	cmd.Use = string(action) + " [ID...]"
	c.setUpPlan(cmd, references, func(o *operate.Operator, ctx context.Context, filter operate.Filter) (*operate.Plan, error) {
		return o.PlanReferences(ctx, action, filter)
	})
	c.change.addWaitFlag(cmd)
	return cmd
}
