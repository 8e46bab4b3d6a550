package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/display"
	"reseek/cmd/reseek/internal/operate"
	"reseek/dlq"
)

func newOffsetsCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:   "offsets",
		Short: "See or move where a connector reads from",
		Long: `See or move where a connector reads from. To move, every instance must be
stopped, and the partitions must have no open references or backlogs. To send
some records again while the connector runs, use replay.`,
		Example: `  reseek offsets show -c reseek.yaml
  reseek offsets copy -c reseek.yaml connect-orders-sink`,
	}, newOffsetsShowCommand(), newOffsetsSetCommand(), newOffsetsCopyCommand())
}

func newOffsetsShowCommand() *cobra.Command {
	var common operatorFlags
	cmd := &cobra.Command{
		Use:     "show",
		Short:   "Show each partition's commit and lag",
		Example: "  reseek offsets show -c reseek.yaml",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return common.withOperator(cmd, func(ctx context.Context, in *invocation, o *operate.Operator) error {
				offsets, err := o.Offsets(ctx)
				return newListing(in, 0, func(p operate.Offset) []string {
					return []string{p.Partition.String(), offsetCell(&p.Start), offsetCell(p.Committed), offsetCell(&p.End), offsetCell(&p.Lag)}
				}, "PARTITION", "START", "COMMITTED", "END", "LAG").printAll(offsets, err, "No source topic exists.")
			})
		},
	}
	common.addTo(cmd)
	return cmd
}

func offsetCell(offset *int64) string {
	if offset == nil {
		return "-"
	}
	return strconv.FormatInt(*offset, 10)
}

func newOffsetsSetCommand() *cobra.Command {
	var (
		common  operatorFlags
		filters filterFlags
		change  changeFlags
	)
	cmd := &cobra.Command{
		Use:   "set earliest|latest|TIME|ID...",
		Short: "Say where a stopped connector reads from",
		Long: `Say where a stopped connector reads from: the earliest or the latest record, a
time, or for each partition the ID of the next record. This also works before
the first run, and then overrides the start setting.

Records that are read again keep their idempotency keys.`,
		Example: `  reseek offsets set -c reseek.yaml 2026-03-01T10:00:00Z
  reseek offsets set -c reseek.yaml latest --topic orders --partition 3
  reseek offsets set -c reseek.yaml orders/0/1200 orders/1/1187`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions([]string{"earliest", "latest"}, cobra.ShellCompDirectiveNoFileComp),
		RunE: func(cmd *cobra.Command, args []string) error {
			to, err := parseReadFrom(args)
			if err != nil {
				return err
			}
			filter, err := filters.filter(cmd, nil)
			if err != nil {
				return err
			}
			if len(to.IDs) > 0 && (filter.Topic != "" || len(filter.Partitions) > 0) {
				return errors.New("an ID names its partition, so leave out --topic and --partition")
			}
			return common.withOperator(cmd, func(ctx context.Context, in *invocation, o *operate.Operator) error {
				plan, err := o.PlanSetOffsets(ctx, to, filter)
				if err != nil {
					return err
				}
				return moveOffsets(ctx, in, &change, plan)
			})
		},
	}
	common.addTo(cmd)
	filters.addPartitionFlags(cmd)
	change.addTo(cmd)
	return cmd
}

func parseReadFrom(args []string) (to operate.ReadFrom, err error) {
	if first := args[0]; len(args) == 1 && !strings.Contains(first, "/") {
		switch first {
		case "earliest":
		case "latest":
			to.Latest = true
		default:
			to.Time, err = operate.ParseTime(first, time.Now())
		}
		if err != nil {
			return to, fmt.Errorf("%w; or give earliest, latest, or IDs such as orders/1/51", err)
		}
		return to, nil
	}
	named := map[dlq.Partition]bool{}
	for _, arg := range args {
		id, err := dlq.ParseID(arg)
		if err != nil {
			return to, err
		}
		if named[id.Partition] {
			return to, fmt.Errorf("%s is named twice; give one ID for each partition", id.Partition)
		}
		named[id.Partition] = true
		to.IDs = append(to.IDs, id)
	}
	return to, nil
}

func newOffsetsCopyCommand() *cobra.Command {
	var (
		common  operatorFlags
		filters filterFlags
		change  changeFlags
	)
	cmd := &cobra.Command{
		Use:   "copy GROUP",
		Short: "Take over another consumer group's place",
		Long: `Read on from where another consumer group has got to. That group is not changed.
Stop it first, or what it reads afterwards is delivered by both.`,
		Example: `  # From the Kafka Connect sink named orders-sink
  reseek offsets copy -c reseek.yaml connect-orders-sink`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			filter, err := filters.filter(cmd, nil)
			if err != nil {
				return err
			}
			return common.withOperator(cmd, func(ctx context.Context, in *invocation, o *operate.Operator) error {
				plan, err := o.PlanCopyOffsets(ctx, args[0], filter)
				if err != nil {
					return err
				}
				return moveOffsets(ctx, in, &change, plan)
			})
		},
	}
	common.addTo(cmd)
	filters.addPartitionFlags(cmd)
	change.addTo(cmd)
	return cmd
}

func moveOffsets(ctx context.Context, in *invocation, change *changeFlags, plan *operate.MovePlan) error {
	// The table is for the person who is asked. With --json it goes to stderr, and stdout gets its lines only after the change.
	table := display.NewTable(in.OutOrStdout(), in.columns(), "PARTITION", "FROM", "TO", "EFFECT")
	if in.json {
		table = display.NewTable(in.ErrOrStderr(), 0, "PARTITION", "FROM", "TO", "EFFECT")
	}
	var err error
	for _, m := range plan.Moves {
		effect := "-"
		if skips := m.Skips(); skips > 0 {
			effect = "passes over " + display.Count(skips, "offset")
		} else if skips < 0 {
			effect = "reads " + display.Count(-skips, "offset") + " again"
		}
		err = cmp.Or(err, table.Row(m.Partition.String(), offsetCell(m.Committed), offsetCell(&m.To), effect))
	}
	err = cmp.Or(err, table.Flush())
	if err != nil {
		return err
	}
	for _, warning := range plan.Warnings {
		in.remark("Warning: %s.", warning)
	}
	summary := "Would set"
	if !change.dryRun {
		if err := change.confirm(ctx, in); err != nil {
			return err
		}
		if err := plan.Apply(ctx); err != nil {
			return err
		}
		summary = "Set"
	}
	if in.json {
		return newListing[operate.Move](in, 0, nil).printAll(plan.Moves, nil, "")
	}
	_, err = fmt.Fprintf(in.OutOrStdout(), "%s the offsets of %s.\n", summary, display.Count(len(plan.Moves), "partition"))
	return err
}
