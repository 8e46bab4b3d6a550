package operate

import (
	"slices"
	"strings"
	"time"

	"reseek/config"
	"reseek/dlq"
)

// Filter picks references or dead letters. Each field that is set must match; the zero value picks all.
type Filter struct {
	IDs         map[dlq.ID]bool
	Seen        map[dlq.ID][]Version // the versions that the operator saw; a change to a record that has another is refused
	Topic       string               // a name, or a pattern in which * stands for any text
	Partitions  []int32
	Destination string
	Key         []byte // the record's key, unless nil
	States      []dlq.State
	Reasons     []dlq.Reason
	Statuses    []StatusRange
	Error       string // part of the error text, in any case
	Cause       string // the ID of a Cause
	// Since and Until go by when a reference first failed or else was opened, or when a dead letter was written. Until is exclusive.
	Since, Until time.Time
}

// StatusRange is a range of HTTP statuses with both ends included. Status 0 is no answer.
type StatusRange struct{ Low, High int16 }

func (f *Filter) picksPartition(p dlq.Partition) bool {
	return (f.Topic == "" || config.Match(f.Topic, p.Topic)) && allows(f.Partitions, p.Number)
}

func (f *Filter) picksReference(r Reference) bool {
	return f.picks(r.ID, r.Reference, r.Since(), r.State.String())
}

// picks reports whether a record matches. at is its time for Since and Until, and kind is as in [Cause].
func (f *Filter) picks(id dlq.ID, ref *dlq.Reference, at dlq.Time, kind string) bool {
	hasStatus := func(r StatusRange) bool { return r.Low <= ref.Status && ref.Status <= r.High }
	return (len(f.IDs) == 0 || f.IDs[id]) && f.picksPartition(id.Partition) &&
		(f.Destination == "" || f.Destination == ref.Destination) &&
		(f.Key == nil || dlq.HashKey(f.Key) == ref.KeyHash) &&
		allows(f.States, ref.State) && allows(f.Reasons, ref.Reason) &&
		(len(f.Statuses) == 0 || slices.ContainsFunc(f.Statuses, hasStatus)) &&
		(f.Error == "" || mentions(ref.Error, f.Error)) &&
		(f.Since.IsZero() || at >= dlq.TimeOf(f.Since)) && (f.Until.IsZero() || at < dlq.TimeOf(f.Until)) &&
		(f.Cause == "" || f.Cause == causeOf(kind, ref).id())
}

// mentions finds part in an error as it is stored, or as the console shows it.
func mentions(text, part string) bool {
	part = strings.ToLower(part)
	return strings.Contains(strings.ToLower(text), part) || strings.Contains(strings.ToLower(unescape(text)), part)
}

// allows reports whether a filter's list has value. An empty list allows every value.
func allows[T comparable](wanted []T, value T) bool {
	return len(wanted) == 0 || slices.Contains(wanted, value)
}

// missingIDs returns the IDs that the filter names and that were not found, in order.
func (f *Filter) missingIDs(found map[dlq.ID]bool) []dlq.ID {
	var ids []dlq.ID
	for id := range f.IDs {
		if !found[id] {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, compareIDs)
	return ids
}
