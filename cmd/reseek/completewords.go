package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/display"
	"reseek/cmd/reseek/internal/operate"
)

const (
	maxCompletions    = 200
	completionTimeout = 2 * time.Second // as long as a person at a prompt will wait
)

// completeFrom completes a word from what list passes to offer. list should stop once offer returns an error.
func completeFrom(common *operatorFlags, list func(ctx context.Context, o *operate.Operator, offer func(string) error) error) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) (words []cobra.Completion, _ cobra.ShellCompDirective) {
		_ = common.withOperator(cmd, func(ctx context.Context, _ *invocation, o *operate.Operator) error { // a shell cannot show an error
			ctx, cancel := context.WithTimeout(ctx, completionTimeout)
			defer cancel()
			return list(ctx, o, func(word string) error {
				if strings.HasPrefix(word, typed) && isPlainWord(word) {
					words = append(words, word)
				}
				if len(words) == maxCompletions {
					return errLimitReached
				}
				return nil
			})
		})
		return words, cobra.ShellCompDirectiveNoFileComp
	}
}

// isPlainWord reports whether a word is safe to hand to a shell's completion script, which may expand what it is given.
func isPlainWord(word string) bool {
	return word == display.Line(word) && !strings.ContainsAny(word, " \"'`$\\!#&()*;<>?[]{}|~")
}

func completeReferenceIDs(common *operatorFlags) cobra.CompletionFunc {
	return completeFrom(common, func(ctx context.Context, o *operate.Operator, offer func(string) error) error {
		refs, err := o.References(ctx, operate.Filter{})
		for i := 0; i < len(refs) && err == nil; i++ {
			err = offer(refs[i].ID.String())
		}
		return err
	})
}

func completeDeadLetterIDs(common *operatorFlags) cobra.CompletionFunc {
	return completeFrom(common, func(ctx context.Context, o *operate.Operator, offer func(string) error) error {
		_, err := o.DeadLetters(ctx, operate.Filter{}, false, func(l operate.DeadLetter) error { return offer(l.ID.String()) })
		return err
	})
}

// completeDestinations leaves out the destinations that only dead letters name, which would take too long to find.
func completeDestinations(common *operatorFlags) cobra.CompletionFunc {
	return completeFrom(common, func(ctx context.Context, o *operate.Operator, offer func(string) error) error {
		list, err := o.Destinations(ctx, nil)
		for i := 0; i < len(list.Items) && err == nil; i++ {
			err = offer(list.Items[i].Name)
		}
		return err
	})
}
