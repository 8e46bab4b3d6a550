package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/display"
	"reseek/cmd/reseek/internal/operate"
	"reseek/dlq"
)

func newOutcomesCommand() *cobra.Command {
	var (
		common operatorFlags
		flags  filterFlags
		limit  uint16
	)
	cmd := &cobra.Command{
		Use:   "outcomes --key KEY",
		Short: "Say what became of a key's records, the latest first",
		Long: `Say what became of a key's records, the latest first. It needs outcomes.enabled.

One search reads at most a million outcomes. If there are earlier ones, it says
how to go on. For a record that is not finished, see refs list.`,
		Example: `  reseek outcomes -c reseek.yaml --key order-123
  reseek outcomes -c reseek.yaml --key order-123 --until 2026-03-01T10:00Z --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			filter, err := flags.filter(cmd, nil)
			switch {
			case err != nil:
				return err
			case filter.Key == nil:
				return errors.New("say whose outcomes: give --key or --key-hex")
			case limit == 0:
				return errors.New("--limit must be at least 1")
			}
			return common.withOperator(cmd, func(ctx context.Context, in *invocation, o *operate.Operator) error {
				page, err := o.OutcomesOfKey(ctx, filter.Key, filter.Until, int(limit))
				if err != nil {
					return err
				}
				return printOutcomes(in, page)
			})
		},
	}
	common.addTo(cmd)
	cmd.Flags().StringVar(&flags.Key, "key", "", "the records with this `KEY`")
	cmd.Flags().BytesHexVar(&flags.BinaryKey, "key-hex", nil, "the records with this binary key, in `HEX`")
	cmd.Flags().StringVar(&flags.Until, "until", "", "search back from `TIME`: 2h, 2026-03-01T10:00Z")
	cmd.Flags().Uint16Var(&limit, "limit", 50, "stop after about `N` outcomes")
	cmd.MarkFlagsMutuallyExclusive("key", "key-hex")
	flags.registerFilters(cmd, nil, "key", "key-hex", "until")
	return cmd
}

func printOutcomes(in *invocation, page operate.OutcomePage) error {
	if in.json {
		return display.JSON(in.OutOrStdout(), page)
	}
	table := display.NewTable(in.OutOrStdout(), in.columns(), "ID", "OUTCOME", "RESPONSE")
	for _, o := range page.Items {
		if err := table.Row(o.ID, describeOutcome(o), o.Response); err != nil {
			return err
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if len(page.Items) == 0 {
		in.PrintErrln("No outcome with this key was found.")
	}
	if page.Since != 0 {
		in.PrintErrln("Earlier outcomes were not searched; go on with --until " + page.Since.Std().Format(time.RFC3339Nano))
	}
	return nil
}

func describeOutcome(o *operate.RecordOutcome) string {
	how := string(o.Kind)
	switch o.Kind {
	case dlq.OutcomeDeadLetter:
		how = "dead-lettered"
	case dlq.OutcomeFiltered:
		how = "filtered out"
	case dlq.OutcomeSuperseded:
		how = "superseded by a newer value"
	default:
	}
	if o.Reason != 0 {
		how += " (" + o.Reason.String() + ")"
	}
	text := how + " at " + describeTime(o.At)
	if o.Attempts > 0 {
		text += ", after " + display.Count(o.Attempts, "attempt")
	}
	if o.Status != 0 {
		text += fmt.Sprintf(", answered %d", o.Status)
	}
	if o.LastOffset != 0 {
		text += fmt.Sprintf(", with others in %s-%d", o.ID, o.LastOffset)
	}
	return text
}

// describeEnding gives the standing of a record whose outcome is known.
func describeEnding(f *display.Fields, l *operate.Location) {
	o := l.Outcome
	f.Add("Standing", "%s: %s", operate.Finished, describeOutcome(o))
	if l.Standing == operate.Unread {
		f.Add("", "the commit is not past it, so it may be sent again")
	}
	if o.Response != "" {
		f.Add("Response", "%s", o.Response)
	}
	switch {
	case o.Edited:
		f.Add("Edited", "yes: an operator's value took the place of the payload below")
	case o.Reopened:
		f.Add("Sent again", "by a redrive or a replay, perhaps with another value than the payload below")
	}
}
