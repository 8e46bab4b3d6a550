package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/operate"
	"reseek/dlq"
)

func newReplayCommand() *cobra.Command {
	var (
		common  operatorFlags
		filters filterFlags
		change  changeFlags
	)
	cmd := &cobra.Command{
		Use:   "replay [ID[-OFFSET]...]",
		Short: "Deliver stored source records again",
		Long: `Deliver records that are still in the source topic again, each under a new
idempotency key and behind the open records with its key. A range includes both
its ends. The connector goes on running, and its offsets do not move.

It skips the records that the connector has not finished, including those that
wait in a backlog.`,
		Example: `  reseek replay -c reseek.yaml orders/1/51
  reseek replay -c reseek.yaml orders/1/51-90 --rate 20
  reseek replay -c reseek.yaml --since 2026-03-01T10:00:00Z --until 2h`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := filters.requireChoice(cmd, args); err != nil {
				return err
			}
			filter, err := filters.filter(cmd, nil)
			if err != nil {
				return err
			}
			ranges := make([]operate.Range, len(args))
			for i, arg := range args {
				ranges[i], err = parseRange(arg)
				if err != nil {
					return err
				}
			}
			return common.withOperator(cmd, func(ctx context.Context, in *invocation, o *operate.Operator) error {
				if err := checkDestination(o, filter.Destination); err != nil {
					return err
				}
				plan, err := o.PlanReplay(ctx, ranges, filter)
				if err != nil {
					return err
				}
				return change.confirmAndApply(ctx, in, plan, "record")
			})
		},
	}
	common.addTo(cmd)
	filters.addDestinationFlag(cmd, &common)
	filters.addRecordFlags(cmd, "stamped")
	filters.addAllFlag(cmd)
	change.addTo(cmd)
	change.addWaitFlag(cmd)
	change.addRateFlag(cmd)
	return cmd
}

// parseRange looks for the dash after the last slash, since a topic's name can have one too.
func parseRange(text string) (operate.Range, error) {
	dash := strings.LastIndexByte(text, '-')
	if dash <= strings.LastIndexByte(text, '/') {
		id, err := dlq.ParseID(text)
		return operate.Range{ID: id, Last: id.Offset}, err
	}
	id, idErr := dlq.ParseID(text[:dash])
	last, lastErr := strconv.ParseInt(text[dash+1:], 10, 64)
	if idErr != nil || lastErr != nil || last < id.Offset {
		return operate.Range{}, fmt.Errorf("%q is not a range of records; write topic/partition/first-last, as in orders/1/51-90", text)
	}
	return operate.Range{ID: id, Last: last}, nil
}
