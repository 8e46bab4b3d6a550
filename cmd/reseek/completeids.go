package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/display"
	"reseek/cmd/reseek/internal/operate"
	"reseek/dlq"
)

// completeIDs offers what list finds before a person at a prompt would lose patience.
func completeIDs(common *operatorFlags, list func(context.Context, *operate.Operator, func(dlq.ID) error) error) cobra.CompletionFunc {
	const most, patience = 200, 2 * time.Second
	return func(cmd *cobra.Command, _ []string, typed string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
		_ = common.withOperator(cmd, func(ctx context.Context, _ *invocation, o *operate.Operator) error { // a shell cannot show an error
			ctx, cancel := context.WithTimeout(ctx, patience)
			defer cancel()
			return list(ctx, o, func(id dlq.ID) error {
				if text := id.String(); strings.HasPrefix(text, typed) && text == display.Line(text) {
					ids = append(ids, text)
				}
				if len(ids) == most {
					return errLimitReached
				}
				return nil
			})
		})
		return ids, cobra.ShellCompDirectiveNoFileComp
	}
}

func completeReferenceIDs(common *operatorFlags) cobra.CompletionFunc {
	return completeIDs(common, func(ctx context.Context, o *operate.Operator, offer func(dlq.ID) error) error {
		refs, err := o.References(ctx, operate.Filter{})
		for i := 0; i < len(refs) && err == nil; i++ {
			err = offer(refs[i].ID)
		}
		return err
	})
}

func completeDeadLetterIDs(common *operatorFlags) cobra.CompletionFunc {
	return completeIDs(common, func(ctx context.Context, o *operate.Operator, offer func(dlq.ID) error) error {
		_, err := o.DeadLetters(ctx, operate.Filter{}, false, func(l operate.DeadLetter) error { return offer(l.ID) })
		return err
	})
}
