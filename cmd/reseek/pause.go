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
referenced records are still copied before retention can remove them.`,
		Example: "  reseek pause -c reseek.yaml --connector orders",
	})
}

func newResumeCommand() *cobra.Command {
	return pauseCommand(false, &cobra.Command{
		Use:     "resume",
		Short:   "Go on sending after a pause",
		Example: "  reseek resume -c reseek.yaml --connector orders",
	})
}

func pauseCommand(paused bool, cmd *cobra.Command) *cobra.Command {
	var (
		common operatorFlags
		change changeFlags
	)
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return common.withOperator(cmd, func(ctx context.Context, in *invocation, o *operate.Operator) error {
			p, err := o.PlanPause(ctx, paused)
			if err == nil && !change.dryRun {
				p, err = o.SetPaused(ctx, paused, change.wait)
			}
			if err != nil {
				return err
			}
			if in.json {
				return display.JSON(in.OutOrStdout(), struct {
					operate.Pause
					DryRun bool `json:"dry_run,omitzero"`
				}{p, change.dryRun})
			}
			partitions := display.Count(p.Partitions, "partition")
			text := fmt.Sprintf("Connector %s is %sd: applied by the owners of %d of %s.", p.Connector, cmd.Name(), p.Applied, partitions)
			if change.dryRun {
				text = fmt.Sprintf("Would %s %s of connector %s.", cmd.Name(), partitions, p.Connector)
			} else if !p.Running {
				text = fmt.Sprintf("Connector %s is %sd. No instance is running, so that is waiting for an owner.", p.Connector, cmd.Name())
			}
			_, err = fmt.Fprintln(in.OutOrStdout(), text)
			return err
		})
	}
	common.addTo(cmd)
	change.addTo(cmd)
	change.addWaitFlag(cmd)
	cobra.CheckErr(cmd.Flags().MarkHidden("yes")) // there is no question, but a script may pass it to every command
	return cmd
}
