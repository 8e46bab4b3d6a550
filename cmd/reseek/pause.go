package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/display"
	"reseek/cmd/reseek/internal/operate"
)

func newPauseCommand() *cobra.Command {
	return pauseCommand(true, &cobra.Command{
		Use:   "pause",
		Short: "Stop sending, on every instance",
		Long: `Stop sending, on every instance and across restarts, until resume. It returns
once the requests in flight have been answered. Commands are still applied, and
referenced records are still copied before retention can remove them.

With --destination the others go on. It then returns once no further request to
that destination will begin, and does not wait for those in flight.`,
		Example: `  reseek pause -c reseek.yaml --connector orders
  reseek pause -c reseek.yaml --destination acme`,
	})
}

func newResumeCommand() *cobra.Command {
	return pauseCommand(false, &cobra.Command{
		Use:   "resume",
		Short: "Go on sending after a pause",
		Long: `Go on sending after a pause. A destination that was paused by name is resumed
only by name.`,
		Example: `  reseek resume -c reseek.yaml --connector orders
  reseek resume -c reseek.yaml --destination acme`,
	})
}

func pauseCommand(paused bool, cmd *cobra.Command) *cobra.Command {
	var (
		common      operatorFlags
		change      changeFlags
		destination string
	)
	apply := func(ctx context.Context, o *operate.Operator) (operate.Pause, error) {
		switch {
		case destination != "" && change.dryRun:
			return o.PlanDestinationPause(ctx, destination, paused)
		case destination != "":
			return o.SetDestinationPaused(ctx, destination, paused, change.wait)
		case change.dryRun:
			return o.PlanPause(ctx, paused)
		}
		return o.SetPaused(ctx, paused, change.wait)
	}
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// An unset shell variable must not pause the whole connector.
		if err := operate.CheckName("--destination", destination); err != nil && cmd.Flags().Changed("destination") {
			return err
		}
		return common.withOperator(cmd, func(ctx context.Context, in *invocation, o *operate.Operator) error {
			if err := checkDestination(o, destination); err != nil {
				return err
			}
			p, err := apply(ctx, o)
			if err != nil {
				return err
			}
			return printPause(in, &p, change.dryRun)
		})
	}
	common.addTo(cmd)
	cmd.Flags().StringVar(&destination, "destination", "", "only the destination with this `NAME`")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("destination", completeDestinations(&common)))
	change.addTo(cmd)
	change.addWaitFlag(cmd)
	cobra.CheckErr(cmd.Flags().MarkHidden("yes")) // there is no question, but a script may pass it to every command
	return cmd
}

func printPause(in *invocation, p *operate.Pause, dryRun bool) error {
	if in.json {
		return display.JSON(in.OutOrStdout(), struct {
			*operate.Pause
			DryRun bool `json:"dry_run,omitzero"`
		}{p, dryRun})
	}
	_, err := fmt.Fprintln(in.OutOrStdout(), describePause(in.Name(), p, dryRun))
	if p.Warning != "" {
		in.remark("Warning: %s.", p.Warning)
	}
	return err
}

func describePause(verb string, p *operate.Pause, dryRun bool) string {
	subject, partitions := "Connector "+p.Connector, display.Count(p.Partitions, "partition")
	if p.Destination != "" {
		subject = fmt.Sprintf("Destination %q of connector %s", p.Destination, p.Connector)
	}
	switch {
	case dryRun && p.Destination != "":
		return fmt.Sprintf("Would %s destination %q in %s of connector %s.", verb, p.Destination, partitions, p.Connector)
	case dryRun:
		return fmt.Sprintf("Would %s %s of connector %s.", verb, partitions, p.Connector)
	case !p.Running:
		return fmt.Sprintf("%s is %sd. No instance is running, so the change is waiting for an owner.", subject, verb)
	}
	text := fmt.Sprintf("%s is %sd: applied by the owners of %d of %s.", subject, verb, p.Applied, partitions)
	if p.Destination != "" && p.Paused {
		text += " Requests that had begun may still be in flight."
	}
	return text
}
