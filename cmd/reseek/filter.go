package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/operate"
)

// filterFlags pick records.
type filterFlags struct {
	operate.FilterText
	names []string // of the flags that the command has
	all   bool
}

func (f *filterFlags) addPartitionFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.Topic, "topic", "", "only this source `TOPIC`; * stands for any text")
	cmd.Flags().Int32SliceVar(&f.Partitions, "partition", nil, "only these source partition `NUMBERS`")
	cmd.Flags().Lookup("partition").DefValue = "" // or the help would say "(default [])"
	f.registerFilters(cmd, nil, "topic", "partition")
}

// addRecordFlags adds the filters by key and time. happened is the event that --since and --until go by, for their help.
func (f *filterFlags) addRecordFlags(cmd *cobra.Command, happened string) {
	f.addPartitionFlags(cmd)
	cmd.Flags().StringVar(&f.Key, "key", "", "only records with this `KEY`")
	cmd.Flags().BytesHexVar(&f.BinaryKey, "key-hex", nil, "only records with this binary key, in `HEX`")
	cmd.Flags().StringVar(&f.Since, "since", "", happened+" since `TIME`: 2h, 2026-03-01T10:00Z")
	cmd.Flags().StringVar(&f.Until, "until", "", happened+" before `TIME`")
	cmd.MarkFlagsMutuallyExclusive("key", "key-hex")
	f.registerFilters(cmd, nil, "key", "key-hex", "since", "until")
}

func (f *filterFlags) addFailureFlags(cmd *cobra.Command, happened string) {
	f.addRecordFlags(cmd, happened)
	cmd.Flags().StringSliceVar(&f.Reasons, "reason", nil, "only these `REASONS`, such as rejected or exhausted")
	cmd.Flags().StringSliceVar(&f.Statuses, "status", nil, "only these HTTP `STATUSES`, such as 422, 5xx or none")
	cmd.Flags().StringVar(&f.Error, "error", "", "only errors that contain this `TEXT`, in any case")
	cmd.Flags().StringVar(&f.Cause, "cause", "", "only the cause with this `ID`, from list --group --json")
	f.registerFilters(cmd, operate.Names(operate.Reasons), "reason")
	f.registerFilters(cmd, []string{"3xx", "4xx", "5xx", "none"}, "status")
	f.registerFilters(cmd, nil, "error", "cause")
}

func (f *filterFlags) addReferenceFlags(cmd *cobra.Command) {
	f.addFailureFlags(cmd, "first failed")
	cmd.Flags().StringSliceVar(&f.States, "state", nil, "only these `STATES`, such as held or retrying")
	f.registerFilters(cmd, operate.Names(operate.States), "state")
}

func (f *filterFlags) addDeadLetterFlags(cmd *cobra.Command) { f.addFailureFlags(cmd, "dead-lettered") }

func (f *filterFlags) addDestinationFlag(cmd *cobra.Command, common *operatorFlags) {
	cmd.Flags().StringVar(&f.Destination, "destination", "", "only records for the destination with this `NAME`")
	f.names = append(f.names, "destination")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("destination", completeDestinations(common)))
}

// checkDestination refuses --destination for a connector that has no destinations, where it would quietly match nothing.
func checkDestination(o *operate.Operator, name string) error {
	err := operate.RequireDestinations(o.Settings())
	if name == "" || err == nil {
		return nil
	}
	return usageError{fmt.Errorf("%w; leave out --destination", err)}
}

func (f *filterFlags) addAllFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.all, "all", false, "act on every record, if no ID or filter is given")
}

// registerFilters notes that the named flags are filters, and has the shell complete them with choices.
func (f *filterFlags) registerFilters(cmd *cobra.Command, choices []string, names ...string) {
	f.names = append(f.names, names...)
	for _, name := range names {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
	}
}

// requireChoice refuses a command that would act on everything without being told to.
func (f *filterFlags) requireChoice(cmd *cobra.Command, args []string) error {
	if len(args) == 0 && !f.all && !slices.ContainsFunc(f.names, cmd.Flags().Changed) {
		return errors.New("say which records: give IDs, a filter such as --key, or --all")
	}
	return nil
}

func (f *filterFlags) filter(cmd *cobra.Command, ids []string) (operate.Filter, error) {
	for _, name := range f.names {
		// An unset shell variable must not widen a filter to everything.
		if flag := cmd.Flags().Lookup(name); flag.Changed && (flag.Value.String() == "" || flag.Value.Type() != "string" && flag.Value.String() == "[]") {
			return operate.Filter{}, fmt.Errorf("--%s is empty; give a value, or leave it out", name)
		}
	}
	f.IDs = ids
	return f.Parse("--")
}
