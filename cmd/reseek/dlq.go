package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/display"
	"reseek/cmd/reseek/internal/operate"
)

func newDLQCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:   "dlq",
		Short: "See, redrive and discard dead letters",
		Long: `A dead letter is a record that reseek has given up on, for one of these reasons:

  rejected   the target refused it for good
  exhausted  its attempts ran out
  expired    it was too old to deliver
  invalid    decoding or mapping failed
  lost       Kafka removed the payload

An ID is the source record's topic/partition/offset.`,
		Example: `  reseek dlq list -c reseek.yaml --group
  reseek dlq redrive -c reseek.yaml --status 422 --since 2h`,
	}, newDLQListCommand(), newShowCommand("dlq"), newRedriveCommand(), newDLQDiscardCommand())
}

func newDLQListCommand() *cobra.Command {
	var (
		c        recordCommand
		resolved bool
	)
	cmd := &cobra.Command{
		Use:   "list [ID...]",
		Short: "List dead letters, oldest first",
		Example: `  reseek dlq list -c reseek.yaml --group
  reseek dlq list -c reseek.yaml --key customer-17 --resolved
  reseek dlq list -c reseek.yaml --reason rejected --json`,
	}
	c.setUpList(cmd, deadLetters, func(ctx context.Context, in *invocation, o *operate.Operator, filter operate.Filter) error {
		const none = "No dead letters match."
		scan := func(visit func(operate.DeadLetter) error) error {
			foreign, err := o.DeadLetters(ctx, filter, resolved, visit)
			if foreign > 0 {
				in.remark("Left out %s that reseek did not write.", display.Count(foreign, "record"))
			}
			return err
		}
		if !c.list.group {
			cells := func(l operate.DeadLetter) []string {
				return withDestination(o, l.Reference.Destination, deadLetterCells(l)...)
			}
			letters := newListing(in, c.list.limit, cells, withDestination(o, "DESTINATION", "ID", "REASON", "TRIES", "AGE", "STATUS", "ERROR")...)
			return letters.finish(scan(letters.add), none)
		}
		var causes operate.Causes
		err := scan(func(l operate.DeadLetter) error {
			causes.AddDeadLetter(l)
			return nil
		})
		return newCauseListing(in, c.list.limit, "REASON").printAll(causes.Sorted(), err, none)
	})
	cmd.Flags().BoolVar(&resolved, "resolved", false, "include those that were redriven or discarded")
	return cmd
}

func deadLetterCells(l operate.DeadLetter) []string {
	ref := &l.Reference
	text := ref.Error
	if whose := l.DescribeRecords(); whose != "" {
		text = "(only the records of " + whose + ") " + text
	}
	if l.LastOffset > l.ID.Offset {
		text = "(up to offset " + strconv.FormatInt(l.LastOffset, 10) + ") " + text
	}
	if l.State != operate.Unresolved {
		text = "(" + string(l.State) + ") " + text
	}
	return []string{l.ID.String(), ref.Reason.String(), strconv.Itoa(int(ref.Attempts)), ageCell(l.Written), statusCell(ref.Status), text}
}

func newRedriveCommand() *cobra.Command {
	var (
		c             recordCommand
		skipOvertaken bool
	)
	cmd := &cobra.Command{
		Use:   "redrive [ID...]",
		Short: "Deliver dead letters to this connector's target",
		Long: `Deliver dead letters to this connector's target, each under a new idempotency
key and behind the open records with its key. Nothing is written to the source
topic, which need no longer have the records.

A dead letter is overtaken if the source has a newer record with its key. The
command warns of those, since the target would get the older value last.

A redriven dead letter leaves the list; if it fails again, a new one is written.
After an interruption, run the same command again: it repeats nothing.`,
		Example: `  reseek dlq redrive -c reseek.yaml --status 422 --since 2h --rate 50
  reseek dlq redrive -c reseek.yaml --all --dry-run
  reseek dlq redrive -c reseek.yaml --all --skip-overtaken

  # With a corrected value
  reseek dlq show -c reseek.yaml orders/1/51 --raw > value.json
  reseek dlq redrive -c reseek.yaml orders/1/51 --value-file value.json`,
	}
	c.setUpPlan(cmd, deadLetters, func(o *operate.Operator, ctx context.Context, filter operate.Filter) (*operate.Plan, error) {
		return o.PlanRedrive(ctx, filter, c.value, skipOvertaken)
	})
	cmd.Flags().BoolVar(&skipOvertaken, "skip-overtaken", false, "leave out those whose key has a newer record")
	addValueFlag(cmd, &c.valueFile)
	c.change.addWaitFlag(cmd)
	c.change.addRateFlag(cmd)
	return cmd
}

func newDLQDiscardCommand() *cobra.Command {
	var c recordCommand
	cmd := &cobra.Command{
		Use:   "discard [ID...]",
		Short: "Take dead letters off the list without sending them",
		Long: `Take dead letters off the list without sending them. This needs no running
instance. It erases nothing: they stay in the topic, and list --resolved shows
them.`,
		Example: `  reseek dlq discard -c reseek.yaml orders/1/51
  reseek dlq discard -c reseek.yaml --reason expired --until 30d`,
	}
	c.setUpPlan(cmd, deadLetters, (*operate.Operator).PlanDiscard)
	return cmd
}
