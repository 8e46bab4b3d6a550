package main

import (
	"context"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/operate"
)

// recordCommand is the set-up of a command that picks references or dead letters.
type recordCommand struct {
	operatorFlags
	filters   filterFlags
	change    changeFlags
	list      listFlags
	valueFile string
	value     []byte // nil unless --value-file is given
}

// recordKind is what a recordCommand picks.
type recordKind struct {
	noun       string
	addFilters func(*filterFlags, *cobra.Command)
	complete   func(*operatorFlags) cobra.CompletionFunc
}

var (
	references  = recordKind{"reference", (*filterFlags).addReferenceFlags, completeReferenceIDs}
	deadLetters = recordKind{"dead letter", (*filterFlags).addDeadLetterFlags, completeDeadLetterIDs}
)

type recordFunc func(context.Context, *invocation, *operate.Operator, operate.Filter) error

// setUpList gives cmd the flags of a list, and has it call do with a filter, which may be empty.
func (c *recordCommand) setUpList(cmd *cobra.Command, kind recordKind, do recordFunc) {
	c.addTo(cmd)
	c.filters.addDestinationFlag(cmd, &c.operatorFlags)
	kind.addFilters(&c.filters, cmd)
	c.list.addTo(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return c.run(cmd, args, do) }
}

// setUpChange gives cmd the flags of a change, and has it call do only if the user has said which records.
func (c *recordCommand) setUpChange(cmd *cobra.Command, kind recordKind, do recordFunc) {
	cmd.ValidArgsFunction = kind.complete(&c.operatorFlags)
	c.addTo(cmd)
	c.filters.addDestinationFlag(cmd, &c.operatorFlags)
	kind.addFilters(&c.filters, cmd)
	c.filters.addAllFlag(cmd)
	c.change.addTo(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := c.filters.requireChoice(cmd, args); err != nil {
			return err
		}
		return c.run(cmd, args, do)
	}
}

// setUpPlan is setUpChange for a command that makes one plan and applies it.
func (c *recordCommand) setUpPlan(cmd *cobra.Command, kind recordKind, makePlan func(*operate.Operator, context.Context, operate.Filter) (*operate.Plan, error)) {
	c.setUpChange(cmd, kind, func(ctx context.Context, in *invocation, o *operate.Operator, filter operate.Filter) error {
		plan, err := makePlan(o, ctx, filter)
		if err != nil {
			return err
		}
		return c.change.confirmAndApply(ctx, in, plan, kind.noun)
	})
}

func (c *recordCommand) run(cmd *cobra.Command, args []string, do recordFunc) error {
	filter, err := c.filters.filter(cmd, args)
	if err != nil {
		return err
	}
	c.value, err = readValueFlag(cmd, c.valueFile)
	if err != nil {
		return err
	}
	return c.withOperator(cmd, func(ctx context.Context, in *invocation, o *operate.Operator) error {
		if err := checkDestination(o, filter.Destination); err != nil {
			return err
		}
		// An empty result must not be read as good news.
		if filter.Key != nil && cmd.Parent().Name() == "dlq" && o.Settings().Storage.NoDeadLetterPayloads {
			in.remark("Warning: --key cannot find dead letters that are stored without their payloads, as this connector's are.")
		}
		return do(ctx, in, o, filter)
	})
}
