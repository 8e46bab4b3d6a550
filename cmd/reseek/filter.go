package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/operate"
	"reseek/dlq"
)

// filterFlags pick records.
type filterFlags struct {
	names                          []string // of the flags that the command has
	all                            bool
	topic, key, text, since, until string
	binaryKey                      []byte
	partitions                     []int32
	states, reasons, statuses      []string
}

var (
	referenceStates = []dlq.State{dlq.Retrying, dlq.Waiting, dlq.Held, dlq.Unreadable}
	failureReasons  = []dlq.Reason{dlq.Rejected, dlq.Exhausted, dlq.Expired, dlq.Invalid, dlq.Lost}
)

func (f *filterFlags) addPartitionFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.topic, "topic", "", "only this source `TOPIC`; * stands for any text")
	cmd.Flags().Int32SliceVar(&f.partitions, "partition", nil, "only these source partition `NUMBERS`")
	cmd.Flags().Lookup("partition").DefValue = "" // or the help would say "(default [])"
	f.offer(cmd, nil, "topic", "partition")
}

// addRecordFlags takes what happened at the time that --since and --until go by.
func (f *filterFlags) addRecordFlags(cmd *cobra.Command, happened string) {
	f.addPartitionFlags(cmd)
	cmd.Flags().StringVar(&f.key, "key", "", "only records with this `KEY`")
	cmd.Flags().BytesHexVar(&f.binaryKey, "key-hex", nil, "only records with this binary key, in `HEX`")
	cmd.Flags().StringVar(&f.since, "since", "", happened+" since `TIME`: 2h, 2026-03-01T10:00Z")
	cmd.Flags().StringVar(&f.until, "until", "", happened+" before `TIME`")
	cmd.MarkFlagsMutuallyExclusive("key", "key-hex")
	f.offer(cmd, nil, "key", "key-hex", "since", "until")
}

func (f *filterFlags) addFailureFlags(cmd *cobra.Command, happened string) {
	f.addRecordFlags(cmd, happened)
	cmd.Flags().StringSliceVar(&f.reasons, "reason", nil, "only these `REASONS`, such as rejected or exhausted")
	cmd.Flags().StringSliceVar(&f.statuses, "status", nil, "only these HTTP `STATUSES`, such as 422, 5xx or none")
	cmd.Flags().StringVar(&f.text, "error", "", "only errors that contain this `TEXT`, in any case")
	f.offer(cmd, spelled(failureReasons), "reason")
	f.offer(cmd, []string{"3xx", "4xx", "5xx", "none"}, "status")
	f.offer(cmd, nil, "error")
}

func (f *filterFlags) addReferenceFlags(cmd *cobra.Command) {
	f.addFailureFlags(cmd, "first failed")
	cmd.Flags().StringSliceVar(&f.states, "state", nil, "only these `STATES`, such as held or retrying")
	f.offer(cmd, spelled(referenceStates), "state")
}

func (f *filterFlags) addAllFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.all, "all", false, "all of them, where no ID or filter is given")
}

func (f *filterFlags) offer(cmd *cobra.Command, choices []string, names ...string) {
	f.names = append(f.names, names...)
	for _, name := range names {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
	}
}

func spelled[T fmt.Stringer](values []T) (names []string) {
	for _, value := range values {
		names = append(names, value.String())
	}
	return names
}

// requireChoice refuses a command that would act on everything without being told to.
func (f *filterFlags) requireChoice(cmd *cobra.Command, args []string) error {
	if len(args) == 0 && !f.all && !slices.ContainsFunc(f.names, cmd.Flags().Changed) {
		return errors.New("say which records: give IDs, a filter such as --key, or --all")
	}
	return nil
}

// choice is filter for a command that changes something.
func (f *filterFlags) choice(cmd *cobra.Command, ids []string) (operate.Filter, error) {
	if err := f.requireChoice(cmd, ids); err != nil {
		return operate.Filter{}, err
	}
	return f.filter(cmd, ids)
}

func (f *filterFlags) filter(cmd *cobra.Command, ids []string) (operate.Filter, error) {
	filter := operate.Filter{Topic: f.topic, Partitions: f.partitions, Key: f.binaryKey, Error: f.text, IDs: map[dlq.ID]bool{}}
	for _, name := range f.names {
		// An unset shell variable must not widen a filter to everything.
		if flag := cmd.Flags().Lookup(name); flag.Changed && (flag.Value.String() == "" || flag.Value.Type() != "string" && flag.Value.String() == "[]") {
			return filter, fmt.Errorf("--%s is empty; give a value, or leave it out", name)
		}
	}
	if f.key != "" {
		filter.Key = []byte(f.key)
	}
	for _, text := range ids {
		id, err := dlq.ParseID(text)
		if err != nil {
			return filter, err
		}
		filter.IDs[id] = true
	}
	var errs [5]error
	filter.States, errs[0] = parseNames("--state", f.states, referenceStates)
	filter.Reasons, errs[1] = parseNames("--reason", f.reasons, failureReasons)
	filter.Statuses, errs[2] = parseStatuses(f.statuses)
	if f.since != "" {
		filter.Since, errs[3] = parseMoment(f.since, time.Now())
	}
	if f.until != "" {
		filter.Until, errs[4] = parseMoment(f.until, time.Now())
	}
	if err := errors.Join(errs[:]...); err != nil {
		return filter, err
	}
	if !filter.Until.IsZero() && !filter.Since.Before(filter.Until) {
		return filter, errors.New("--since must be earlier than --until")
	}
	return filter, nil
}

func parseNames[T fmt.Stringer](flag string, texts []string, known []T) (values []T, err error) {
	for _, text := range texts {
		i := slices.Index(spelled(known), text)
		if i < 0 {
			return nil, fmt.Errorf("%s %q is not one of %s", flag, text, strings.Join(spelled(known), ", "))
		}
		values = append(values, known[i])
	}
	return values, nil
}

func parseStatuses(texts []string) (ranges []operate.StatusRange, err error) {
	for _, text := range texts {
		if text == "none" {
			ranges = append(ranges, operate.StatusRange{})
			continue
		}
		digits, width := text, int16(0)
		if class, ok := strings.CutSuffix(text, "xx"); ok {
			digits, width = class+"00", 99
		}
		low, err := strconv.ParseInt(digits, 10, 16)
		if err != nil || low < 100 || low > 999 {
			return nil, fmt.Errorf("--status %q is not an HTTP status; give one such as 422, a class such as 5xx, or none", text)
		}
		ranges = append(ranges, operate.StatusRange{Low: int16(low), High: int16(low) + width})
	}
	return ranges, nil
}

// parseMoment reads a time with its zone, a date in UTC, or how long before now.
func parseMoment(text string, now time.Time) (time.Time, error) {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", time.DateOnly} {
		if t, err := time.Parse(layout, text); err == nil && t.Unix() >= 0 {
			return t, nil
		}
	}
	days, rest := uint64(0), text
	if before, after, ok := strings.Cut(text, "d"); ok {
		if n, err := strconv.ParseUint(before, 10, 16); err == nil {
			days, rest = n, "0s"+after
		}
	}
	if ago, err := time.ParseDuration(rest); err == nil && ago >= 0 && text != "0" {
		return now.Add(-ago).Add(-time.Duration(days) * 24 * time.Hour), nil
	}
	return time.Time{}, fmt.Errorf("%q is not a time; give one with its zone such as 2026-03-01T10:00:00Z, "+
		"a date such as 2026-03-01, or how long ago, such as 90m or 2d", text)
}
