package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/display"
	"reseek/cmd/reseek/internal/operate"
	"reseek/cmd/reseek/internal/terminal"
	"reseek/dlq"
)

// changeFlags are those of the commands that change something.
type changeFlags struct {
	yes, dryRun bool
	wait        time.Duration
	rate        float64
}

func (f *changeFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "say what would be done, and change nothing")
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if f.wait < 0 || f.rate < 0 || math.IsNaN(f.rate) {
			return errors.New("--wait and --rate must be 0 or more")
		}
		return nil
	}
}

func (f *changeFlags) addWaitFlag(cmd *cobra.Command) {
	// Longer than the default session timeout, after which a killed instance's partitions have a new owner.
	cmd.Flags().DurationVar(&f.wait, "wait", time.Minute, "wait this `DURATION` for an answer")
}

func (f *changeFlags) addRateFlag(cmd *cobra.Command) {
	cmd.Flags().Float64Var(&f.rate, "rate", 200, "`N` records a second; 0 is unlimited")
}

// confirm returns an error unless the person agrees. It never reads a pipe, whose lines are meant for something else.
func (f *changeFlags) confirm(ctx context.Context, in *invocation) error {
	switch {
	case f.yes:
		return nil
	case !terminal.Is(os.Stdin):
		return usageError{errors.New("there is no terminal to ask on, so nothing was changed; add --yes to go ahead")}
	case !display.Confirm(ctx, os.Stdin, in.ErrOrStderr(), "Go ahead?"):
		return failed(errors.New("nothing was changed"))
	}
	return nil
}

// confirmAndApply shows a plan, asks, applies it and prints the result. noun is what the plan acts on, such as "dead letter".
func (f *changeFlags) confirmAndApply(ctx context.Context, in *invocation, plan *operate.Plan, noun string) (err error) {
	result := plan.ActionResult
	for _, other := range plan.Underway {
		in.remark("Under way: %s.", describeUnderway(other))
	}
	in.PrintErr(describeWarnings(&result))
	if !plan.IsEmpty() && !f.dryRun {
		if plan.Count > 0 {
			in.remark("%s", describePlan("About to", &result, noun))
		}
		in.PrintErr(describeBacklogDiscards("About to discard", result.Backlogs))
		if !f.yes {
			in.PrintErr(describeNotes("skipped", result.Skipped), describeNotes("refused", result.Refused), describeBacklogsLeft(&result))
		}
		if err := f.confirm(ctx, in); err != nil {
			return err
		}
		result, err = plan.Apply(ctx, operate.ApplyOptions{Rate: f.rate, Wait: f.wait, Progress: in.progress.Set})
		in.progress.Clear()
	}
	printErr := f.printResult(in, &result, noun)
	err = cmp.Or(err, printErr)
	in.PrintErr(describeNotes("refused", result.Refused))
	switch {
	case err != nil && ctx.Err() != nil && result.Action == dlq.Replay:
		return failed(errors.New("interrupted; running it again would repeat the records that were applied"))
	case err != nil && ctx.Err() != nil:
		return failed(errors.New("interrupted; run the same command again for the rest"))
	case err == nil && len(result.Refused) > 0:
		return errLogged
	}
	return err
}

func (f *changeFlags) printResult(in *invocation, o *operate.ActionResult, noun string) error {
	if in.json {
		return display.JSON(in.OutOrStdout(), struct {
			*operate.ActionResult
			DryRun bool `json:"dry_run,omitzero"`
		}{o, f.dryRun})
	}
	var text strings.Builder
	switch {
	case o.Count == 0:
		fmt.Fprintf(&text, "No %ss to %s.\n", noun, o.Action)
	case f.dryRun:
		fmt.Fprintln(&text, display.Line(describePlan("Would", o, noun)))
	case o.Applied > 0 || o.Waiting == 0:
		fmt.Fprintf(&text, "%d applied.\n", o.Applied)
	}
	if o.Waiting > 0 && o.Running {
		fmt.Fprintf(&text, "%d still waiting for the owner, and stored in Kafka until it applies them.\n", o.Waiting)
	} else if o.Waiting > 0 {
		fmt.Fprintf(&text, "%d waiting for an owner: no instance is running, and the next to start applies them.\n", o.Waiting)
	}
	if o.Unsent > 0 {
		fmt.Fprintf(&text, "%d not reached.\n", o.Unsent)
	}
	opening := "Did not reach"
	if f.dryRun {
		opening = "Would discard"
	}
	text.WriteString(describeBacklogDiscards(opening, o.Backlogs))
	text.WriteString(describeNotes("skipped", o.Skipped))
	text.WriteString(describeBacklogsLeft(o))
	_, err := io.WriteString(in.OutOrStdout(), text.String())
	return err
}

func describePlan(opening string, o *operate.ActionResult, noun string) string {
	sample := o.Sample[:min(len(o.Sample), 5)]
	text := fmt.Sprintf("%s %s %s of connector %s: %s", opening, o.Action, display.Count(o.Count, noun), o.Connector, strings.Join(sample, ", "))
	if more := o.Count - len(sample); more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}

func describeWarnings(o *operate.ActionResult) (lines string) {
	for _, note := range o.Warnings {
		lines += "Warning for " + describeNotes(fmt.Sprint("of ", o.Count), operate.Notes{note})
	}
	if o.Overtaken > 0 {
		lines += "Add --skip-overtaken to leave out those with a newer record.\n"
	}
	return lines
}

func describeUnderway(u operate.Underway) string {
	return fmt.Sprintf("a %s by %s, at %d of %d", u.Action, u.By, u.Done, u.Total)
}

func describeBacklogsLeft(o *operate.ActionResult) (lines string) {
	for _, note := range o.BacklogsLeft {
		verb := "backlogs left"
		if note.Count == 1 {
			verb = "backlog left"
		}
		lines += describeNotes(verb, operate.Notes{note})
	}
	return lines
}

// describeNotes has a line for each reason why records were left out.
func describeNotes(verb string, notes operate.Notes) (lines string) {
	for _, note := range notes {
		which := ""
		if note.First != "" && note.Count > 1 {
			which = " (" + note.First + " and others)"
		} else if note.First != "" {
			which = " (" + note.First + ")"
		}
		lines += display.Line(fmt.Sprintf("%d %s%s: %s", note.Count, verb, which, note.Why)) + "\n"
	}
	return lines
}
