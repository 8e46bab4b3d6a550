package main

import (
	"bufio"
	"cmp"
	"errors"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"reseek/cmd/reseek/internal/display"
	"reseek/cmd/reseek/internal/operate"
	"reseek/dlq"
)

// listFlags are those of refs list and dlq list.
type listFlags struct {
	group bool
	limit uint
}

func (f *listFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.group, "group", false, "count them by cause")
	cmd.Flags().UintVar(&f.limit, "limit", 0, "print at most `N` lines")
}

var errLimitReached = errors.New("the limit is reached")

// listing streams items as a table or as JSON.
type listing[T any] struct {
	in    *invocation
	out   *bufio.Writer
	table *display.Table
	cells func(T) []string
	limit uint
	count uint
}

func newListing[T any](in *invocation, limit uint, cells func(T) []string, headings ...string) *listing[T] {
	out := bufio.NewWriterSize(in.OutOrStdout(), 64<<10)
	return &listing[T]{in: in, out: out, table: display.NewTable(out, in.columns(), headings...), cells: cells, limit: limit}
}

func (l *listing[T]) add(item T) error {
	if l.limit > 0 && l.count == l.limit {
		return errLimitReached
	}
	l.count++
	if l.in.json {
		return display.JSON(l.out, item)
	}
	return l.table.Row(l.cells(item)...)
}

// printAll adds each item and finishes the listing. err is the error, if any, with which the items were read.
func (l *listing[T]) printAll(items []T, err error, ifEmpty string) error {
	for i := 0; i < len(items) && err == nil; i++ {
		err = l.add(items[i])
	}
	return l.finish(err, ifEmpty)
}

// finish finishes a listing that stopped with err. A connector that never ran has nothing to list, which is no failure.
func (l *listing[T]) finish(err error, ifEmpty string) error {
	switch flushErr := cmp.Or(l.table.Flush(), l.out.Flush()); {
	case flushErr != nil:
		return flushErr
	case errors.Is(err, errLimitReached):
		l.in.remark("There are more; raise --limit to see them.")
	case errors.Is(err, operate.ErrNeverRan):
		l.in.remark("%s", err)
	case err != nil:
		return err
	case l.count == 0 && !l.in.json:
		l.in.remark("%s", ifEmpty)
	}
	return nil
}

func newCauseListing(in *invocation, limit uint, kind string) *listing[operate.Cause] {
	return newListing(in, limit, func(c operate.Cause) []string {
		return []string{strconv.Itoa(c.Count), c.Kind, statusCell(c.Status), c.Example, c.Error}
	}, "COUNT", kind, "STATUS", "EXAMPLE", "ERROR")
}

func statusCell(status int16) string {
	if status == 0 {
		return "-"
	}
	return strconv.Itoa(int(status))
}

func ageCell(t dlq.Time) string {
	if t == 0 {
		return "-"
	}
	return display.Span(time.Since(t.Std()))
}

// describeTime writes a time in UTC, as the logs do, and how far it is from now.
func describeTime(t dlq.Time) string {
	stamp := t.Std().Format(time.RFC3339)
	if ahead := time.Until(t.Std()); ahead > 0 {
		return stamp + " (in " + display.Span(ahead) + ")"
	}
	return stamp + " (" + ageCell(t) + " ago)"
}
