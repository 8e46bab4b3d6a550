package main

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/operate"
	"reseek/dlq"
)

func newDestinationsCommand() *cobra.Command {
	var (
		common operatorFlags
		states []string
		limit  uint
	)
	cmd := &cobra.Command{
		Use:   "destinations [NAME...]",
		Short: "Say how each destination is faring, the worst first",
		Long: `Say how each destination is faring, the worst first. Its state is one of:

  host_down  nothing on its host takes records
  down       it takes no records, and gets only probes
  unknown    the table lacks it, so its records wait for a row
  failing    some of its records are being retried, or are held
  throttled  it refuses requests beyond a quota
  slow       its records come faster than they are sent
  paused     an operator paused it
  waiting    it has references or backlogs, and none has failed
  idle       nothing waits for it; whether it works is not known

An idle one is listed only if it has a row in the table, or dead letters.`,
		Example: `  reseek destinations -c reseek.yaml --limit 20
  reseek destinations -c reseek.yaml --state down,host_down --json
  reseek destinations -c reseek.yaml acme`,
		ValidArgsFunction: completeDestinations(&common),
		RunE: func(cmd *cobra.Command, names []string) error {
			wanted, err := operate.ParseDestinationStates("--state", states)
			if err != nil {
				return err
			}
			return common.withOperator(cmd, func(ctx context.Context, in *invocation, o *operate.Operator) error {
				return listDestinations(ctx, in, o, operate.DestinationFilter{Names: names, States: wanted}, limit)
			})
		},
	}
	common.addTo(cmd)
	cmd.Flags().StringSliceVar(&states, "state", nil, "only these `STATES`, such as down or paused")
	cmd.Flags().UintVar(&limit, "limit", 0, "print at most `N` lines")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("state",
		cobra.FixedCompletions(operate.Names(operate.DestinationStates), cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func listDestinations(ctx context.Context, in *invocation, o *operate.Operator, filter operate.DestinationFilter, limit uint) error {
	if err := operate.RequireDestinations(o.Settings()); err != nil {
		return usageError{err}
	}
	var list operate.DestinationList
	letters, err := o.CountDeadLettersByDestination(ctx)
	if err == nil {
		list, err = o.Destinations(ctx, letters)
	}
	picked := slices.DeleteFunc(list.Items, func(d operate.Destination) bool { return !filter.Picks(&d) })
	table := newListing(in, limit, destinationCells, "NAME", "STATE", "FOR", "RETRYING", "WAITING", "HELD", "BACKLOGS", "DEAD", "OLDEST", "ERROR")
	err = table.printAll(picked, err, "No destinations match. One that has nothing waiting is known only by its row in the table, or its dead letters.")
	for _, warning := range list.Warnings {
		in.remark("Warning: %s.", warning)
	}
	return err
}

func destinationCells(d operate.Destination) []string {
	text := cmp.Or(d.Cause, describeAnswer(d.Status, d.Error))
	if d.Warning != "" {
		text = "(" + d.Warning + ")"
	}
	return []string{
		d.Name, string(d.State), ageCell(d.Since),
		strconv.Itoa(d.References[dlq.Retrying]), strconv.Itoa(d.References[dlq.Waiting]), strconv.Itoa(d.References[dlq.Held]),
		strconv.Itoa(d.Backlogs), strconv.Itoa(d.DeadLetters), ageCell(d.Oldest), text,
	}
}

// withDestination adds the destination as the second cell, for a connector that has destinations.
func withDestination(o *operate.Operator, destination string, cells ...string) []string {
	if !o.HasDestinations() {
		return cells
	}
	return slices.Insert(cells, 1, cmp.Or(destination, "-"))
}
