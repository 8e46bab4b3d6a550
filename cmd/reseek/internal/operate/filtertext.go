package operate

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"reseek/dlq"
)

// What a filter can ask for by name.
var (
	States  = []dlq.State{dlq.Retrying, dlq.Waiting, dlq.Held, dlq.Unreadable}
	Reasons = []dlq.Reason{dlq.Rejected, dlq.Exhausted, dlq.Expired, dlq.Invalid, dlq.Lost}
)

// FilterText is a filter as a person writes it, in flags or in a request.
type FilterText struct {
	IDs, States, Reasons, Statuses         []string
	Topic, Key, Error, Cause, Since, Until string
	Destination                            string
	BinaryKey                              []byte
	Partitions                             []int32
}

var causeID = regexp.MustCompile(`^[0-9a-f]{16}$`)

// Parse returns the filter. In its errors, prefix comes before each of the filter's names, as in --status.
func (t *FilterText) Parse(prefix string) (Filter, error) {
	f := Filter{
		Topic: t.Topic, Partitions: t.Partitions, Destination: t.Destination, Key: t.BinaryKey,
		Error: t.Error, Cause: t.Cause, IDs: map[dlq.ID]bool{},
	}
	if t.Key != "" {
		f.Key = []byte(t.Key)
	}
	for _, text := range t.IDs {
		id, err := dlq.ParseID(text)
		if err != nil {
			return f, err
		}
		f.IDs[id] = true
	}
	var stateErr, reasonErr, statusErr, sinceErr, untilErr, causeErr, destinationErr error
	f.States, stateErr = parseNames(prefix+"state", t.States, States)
	f.Reasons, reasonErr = parseNames(prefix+"reason", t.Reasons, Reasons)
	f.Statuses, statusErr = parseStatuses(prefix+"status", t.Statuses)
	if t.Since != "" {
		f.Since, sinceErr = ParseTime(t.Since, time.Now())
	}
	if t.Until != "" {
		f.Until, untilErr = ParseTime(t.Until, time.Now())
	}
	if t.Cause != "" && !causeID.MatchString(t.Cause) {
		causeErr = fmt.Errorf("%scause %q is not the ID of a cause; take one from a list that is grouped by cause", prefix, t.Cause)
	}
	if t.Destination != "" {
		destinationErr = CheckName(prefix+"destination", t.Destination)
	}
	if err := errors.Join(stateErr, reasonErr, statusErr, sinceErr, untilErr, causeErr, destinationErr); err != nil {
		return f, err
	}
	if !f.Until.IsZero() && !f.Since.Before(f.Until) {
		return f, fmt.Errorf("%[1]ssince must be earlier than %[1]suntil", prefix)
	}
	return f, nil
}

// Names returns the names of values.
func Names[T fmt.Stringer](values []T) (names []string) {
	for _, value := range values {
		names = append(names, value.String())
	}
	return names
}

func parseNames[T fmt.Stringer](name string, texts []string, known []T) (values []T, err error) {
	for _, text := range texts {
		i := slices.Index(Names(known), text)
		if i < 0 {
			return nil, fmt.Errorf("%s %q is not one of %s", name, text, strings.Join(Names(known), ", "))
		}
		values = append(values, known[i])
	}
	return values, nil
}

func parseStatuses(name string, texts []string) (ranges []StatusRange, err error) {
	for _, text := range texts {
		if text == "none" {
			ranges = append(ranges, StatusRange{})
			continue
		}
		digits, width := text, int16(0)
		if class, ok := strings.CutSuffix(text, "xx"); ok {
			digits, width = class+"00", 99
		}
		low, err := strconv.ParseInt(digits, 10, 16)
		if err != nil || low < 100 || low > 999 {
			return nil, fmt.Errorf("%s %q is not an HTTP status; give one such as 422, a class such as 5xx, or none", name, text)
		}
		ranges = append(ranges, StatusRange{Low: int16(low), High: int16(low) + width})
	}
	return ranges, nil
}

// ParseTime reads a time with its zone, a date in UTC, or how long before now.
func ParseTime(text string, now time.Time) (time.Time, error) {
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
