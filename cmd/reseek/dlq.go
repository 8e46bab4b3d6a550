package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/display"
	"reseek/cmd/reseek/internal/operate"
	"reseek/dlq"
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
		common   operatorFlags
		filters  filterFlags
		list     listFlags
		resolved bool
	)
	cmd := &cobra.Command{
		Use:   "list [ID...]",
		Short: "List dead letters, oldest first",
		Example: `  reseek dlq list -c reseek.yaml --group
  reseek dlq list -c reseek.yaml --key customer-17 --resolved
  reseek dlq list -c reseek.yaml --reason rejected --json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			filter, err := filters.filter(cmd, args)
			if err != nil {
				return err
			}
			return common.withOperator(cmd, func(ctx context.Context, in *invocation, o *operate.Operator) error {
				const none = "No dead letters match."
				remarkOnKeys(in, o, filter)
				scan := func(visit func(operate.Letter) error) error {
					foreign, err := o.DeadLetters(ctx, filter, resolved, visit)
					if foreign > 0 {
						in.remark("Left out %s that reseek did not write.", display.Count(foreign, "record"))
					}
					return err
				}
				if !list.group {
					letters := newListing(in, list.limit, letterCells, "ID", "REASON", "TRIES", "AGE", "STATUS", "ERROR")
					return letters.end(scan(letters.add), none)
				}
				var causes operate.Causes
				err := scan(func(l operate.Letter) error { causes.AddLetter(l); return nil })
				return newCauseListing(in, list.limit, "REASON").all(causes.Sorted(), err, none)
			})
		},
	}
	common.addTo(cmd)
	filters.addFailureFlags(cmd, "dead-lettered")
	cmd.Flags().BoolVar(&resolved, "resolved", false, "include those that were redriven or discarded")
	list.addTo(cmd)
	return cmd
}

func letterCells(l operate.Letter) []string {
	ref := &l.Reference
	text := ref.Error
	if l.LastOffset > l.ID.Offset {
		text = "(up to offset " + strconv.FormatInt(l.LastOffset, 10) + ") " + text
	}
	if l.State != operate.Unresolved {
		text = "(" + string(l.State) + ") " + text
	}
	return []string{l.ID.String(), ref.Reason.String(), strconv.Itoa(int(ref.Attempts)), ageCell(l.Written), statusCell(ref.Status), text}
}

// remarkOnKeys keeps an empty result from being read as good news.
func remarkOnKeys(in *invocation, o *operate.Operator, filter operate.Filter) {
	if filter.Key != nil && o.Settings().Storage.NoDeadLetterPayloads {
		in.remark("Warning: --key cannot find dead letters that are stored without their payloads, as this connector's are.")
	}
}

func newRedriveCommand() *cobra.Command {
	var (
		common    operatorFlags
		filters   filterFlags
		change    changeFlags
		valueFile string
	)
	cmd := &cobra.Command{
		Use:   "redrive [ID...]",
		Short: "Deliver dead letters to this connector's target",
		Long: `Deliver dead letters to this connector's target, each under a new idempotency
key and behind the open records with its key. Nothing is written to the source
topic, which need no longer have the records.

A redriven dead letter leaves the list; if it fails again, a new one is written.
After an interruption, run the same command again: it repeats nothing.`,
		Example: `  reseek dlq redrive -c reseek.yaml --status 422 --since 2h --rate 50
  reseek dlq redrive -c reseek.yaml --all --dry-run

  # With a corrected value
  reseek dlq show -c reseek.yaml orders/1/51 --raw > value.json
  reseek dlq redrive -c reseek.yaml orders/1/51 --value-file value.json`,
		ValidArgsFunction: completeLetterIDs(&common),
		RunE: func(cmd *cobra.Command, args []string) error {
			filter, err := filters.choice(cmd, args)
			if err != nil {
				return err
			}
			value, err := readValueFlag(cmd, valueFile)
			if err != nil {
				return err
			}
			return common.withOperator(cmd, func(ctx context.Context, in *invocation, o *operate.Operator) error {
				remarkOnKeys(in, o, filter)
				plan, err := o.PlanRedrive(ctx, filter, value)
				if err != nil {
					return err
				}
				return change.carryOut(ctx, in, plan, "dead letter")
			})
		},
	}
	common.addTo(cmd)
	addValueFlag(cmd, &valueFile)
	filters.addFailureFlags(cmd, "dead-lettered")
	filters.addAllFlag(cmd)
	change.addTo(cmd)
	change.addWaitFlag(cmd)
	change.addRateFlag(cmd)
	return cmd
}

func newDLQDiscardCommand() *cobra.Command {
	var (
		common  operatorFlags
		filters filterFlags
		change  changeFlags
	)
	cmd := &cobra.Command{
		Use:   "discard [ID...]",
		Short: "Take dead letters off the list without sending them",
		Long: `Take dead letters off the list without sending them. This needs no running
instance. It erases nothing: they stay in the topic, and list --resolved shows
them.`,
		Example: `  reseek dlq discard -c reseek.yaml orders/1/51
  reseek dlq discard -c reseek.yaml --reason expired --until 30d`,
		ValidArgsFunction: completeLetterIDs(&common),
		RunE: func(cmd *cobra.Command, args []string) error {
			filter, err := filters.choice(cmd, args)
			if err != nil {
				return err
			}
			return common.withOperator(cmd, func(ctx context.Context, in *invocation, o *operate.Operator) error {
				remarkOnKeys(in, o, filter)
				plan, err := o.PlanDiscard(ctx, filter)
				if err != nil {
					return err
				}
				return change.carryOut(ctx, in, plan, "dead letter")
			})
		},
	}
	common.addTo(cmd)
	filters.addFailureFlags(cmd, "dead-lettered")
	filters.addAllFlag(cmd)
	change.addTo(cmd)
	return cmd
}

func completeLetterIDs(common *operatorFlags) cobra.CompletionFunc {
	return completeIDs(common, func(ctx context.Context, o *operate.Operator, offer func(dlq.ID) error) error {
		_, err := o.DeadLetters(ctx, operate.Filter{}, false, func(l operate.Letter) error { return offer(l.ID) })
		return err
	})
}
