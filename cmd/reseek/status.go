package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/display"
	"reseek/cmd/reseek/internal/operate"
	"reseek/cmd/reseek/internal/poll"
	"reseek/dlq"
)

func newStatusCommand() *cobra.Command {
	var (
		common   operatorFlags
		watch    bool
		interval time.Duration
	)
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Say how each connector is faring, across all instances",
		Long: `Say how each connector is faring, across all instances. Its state is one of:

  running      it delivers what comes; a reason, if there is one, says what slows
               it, and which destinations and backlogs wait while the rest goes on
  failing      records are failing, and none is being delivered
  target_down  it has stopped reading, and probes the target
  at_cap       open references have reached retry.max_references
  blocked      it waits for something else, which the reason names, or an owner
               has stopped reporting
  paused       an operator paused it
  stopped      no instance is running
  not_started  it has never run
  failed       it cannot go on without an operator

The exit status is 0 whatever the state, unless Kafka could not be asked.`,
		Example: `  reseek status -c reseek.yaml
  reseek status -c reseek.yaml --connector orders --watch
  reseek status -c reseek.yaml --json | jq -r .state`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if interval < 100*time.Millisecond {
				return errors.New("--interval must be 100ms or more")
			}
			err := common.withOperators(cmd, func(ctx context.Context, in *invocation) error {
				if watch {
					return watchStatus(ctx, in, interval)
				}
				return printStatus(ctx, in, in.OutOrStdout())
			})
			if exit, ok := errors.AsType[exitError](err); ok && exit.status == exitUsage {
				exit.message += "\nreseek: this config is invalid. An instance that is running refuses to reload it, and goes on with its last good one; name a good copy to see its status"
				return exit
			}
			return err
		},
	}
	common.addTo(cmd)
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "refresh until interrupted")
	cmd.Flags().DurationVar(&interval, "interval", 2*time.Second, "the pause between refreshes")
	return cmd
}

// printStatus goes on to the other connectors when one cannot be read.
func printStatus(ctx context.Context, in *invocation, w io.Writer) error {
	var errs []error
	for i, o := range in.operators {
		status, err := o.Status(ctx)
		switch {
		case err != nil:
			err = fmt.Errorf("connector %s: %w", o.Settings().Name, err)
		case in.json:
			err = display.JSON(w, status)
		default:
			_, err = io.WriteString(w, strings.Repeat("\n", min(i, 1))+describeStatus(&status, in.columns()))
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// watchStatus goes on when Kafka fails, since that is when people watch.
func watchStatus(ctx context.Context, in *invocation, interval time.Duration) error {
	for {
		var frame bytes.Buffer
		began := time.Now()
		problem := printStatus(ctx, in, &frame)
		if ctx.Err() != nil {
			return nil
		}
		text := frame.String()
		if !in.json {
			text = time.Now().UTC().Format(time.RFC3339) + "\n\n" + text + "\n"
			if _, rows := display.Size(in.OutOrStdout()); rows > 0 {
				text = "\x1b[H\x1b[2J" + text
			}
		}
		if _, err := io.WriteString(in.OutOrStdout(), text); err != nil {
			return err
		}
		if problem != nil {
			in.remark("reseek: %s", problem)
		}
		// The pause is at least as long as the read, so that large topics are not read without a break.
		if err := poll.Sleep(ctx, max(interval, time.Since(began))); err != nil {
			return nil
		}
	}
}

func describeStatus(s *operate.Status, columns int) string {
	f := &display.Fields{Columns: columns}
	f.Add("Connector", "%s", s.Connector)
	state := strings.ReplaceAll(string(s.State), "_", " ")
	if s.Since != 0 {
		state += " for " + ageCell(s.Since)
	}
	if reason := s.BriefReason(); reason != "" {
		state += ": " + reason
	}
	f.Add("State", "%s", state)
	if s.Warning != "" {
		f.Add("Warning", "%s", s.Warning)
	}
	describeStaleConfigs(f, s.StaleConfigs)
	if s.LastDelivery != 0 {
		f.Add("Delivered", "last at %s, %s ago", s.LastDelivery.Std().Format(time.RFC3339), ageCell(s.LastDelivery))
	} else if s.State == operate.Failing {
		f.Add("Delivered", "no delivery is on record")
	}
	f.Add("Instances", "%d", len(s.Instances))
	for _, in := range s.Instances {
		f.Add("", "%s with %s", strings.TrimSpace(in.Host+" "+in.InstanceID), display.Count(in.Partitions, "partition"))
	}
	f.Add("Lag", "%d in %s", s.Lag, display.Count(s.Partitions, "partition"))
	if left := time.Until(s.Expires.Std()); s.Expires != 0 && left > 0 {
		f.Add("Retention", "%s left for the oldest unfinished record without a copy", display.Span(left))
	} else if s.Expires != 0 {
		f.Add("Retention", "none left: Kafka may remove an unfinished record at any time")
	}
	if s.Failures == nil {
		return f.String()
	}
	references := fmt.Sprintf("%d retrying, %d waiting, %d held", s.References[dlq.Retrying], s.References[dlq.Waiting], s.References[dlq.Held])
	if n := s.References[dlq.Unreadable]; n > 0 {
		references += fmt.Sprintf(", %d unreadable", n)
	}
	if s.Oldest != 0 {
		references += "; the oldest for " + ageCell(s.Oldest)
	}
	f.Add("References", "%s", references)
	if s.Backlogs > 0 {
		f.Add("Backlogs", "%d, whose records are not counted here; the oldest for %s", s.Backlogs, ageCell(s.OldestBacklog))
	}
	if s.Destinations != nil {
		describeDestinations(f, s.Destinations, len(s.Instances) > 0)
	}
	f.Add("Dead letters", "%d", s.DeadLetters)
	if s.Commands > 0 {
		f.Add("Commands", "%d waiting for an owner", s.Commands)
	}
	for _, other := range s.Underway {
		f.Add("Under way", "%s", describeUnderway(other))
	}
	label := "Errors"
	for _, c := range s.Errors {
		f.Add(label, "%d %s, %s", c.Count, c.Kind, cmp.Or(describeAnswer(c.Status, c.Error), "with no answer"))
		label = ""
	}
	return f.String()
}

func describeStaleConfigs(f *display.Fields, stale []operate.StaleConfig) {
	for _, s := range stale {
		if s.Error != "" {
			f.Add("Config", "%s refused to reload its config %s ago, and runs the last good one:", s.Instance, ageCell(s.Since))
			for line := range strings.SplitSeq(s.Error, "\n") {
				f.Add("", "%s", line)
			}
		}
		if s.NeedsRestart != "" {
			f.Add("Config", "%s needs a restart to apply %s", s.Instance, s.NeedsRestart)
		}
	}
}

func describeDestinations(f *display.Fields, d *operate.DestinationSummary, running bool) {
	switch {
	case !running:
		f.Add("Destinations", "%d paused; no instance is running to report on the others", d.Paused)
	case d.Incomplete:
		f.Add("Destinations", "at least %d in trouble, %d paused; reseek destinations lists them", d.InTrouble, d.Paused)
	default:
		f.Add("Destinations", "%d in trouble, %d paused; reseek destinations lists them", d.InTrouble, d.Paused)
	}
	for _, c := range d.Worst {
		line := fmt.Sprintf("%q: %s for %s", c.Name, strings.ReplaceAll(string(c.State), "_", " "), ageCell(c.Since))
		if c.Cause != "" {
			line += ": " + c.Cause
		}
		f.Add("", "%s", line)
	}
	for _, name := range d.PausedNames {
		f.Add("", "%q: paused", name)
	}
}
