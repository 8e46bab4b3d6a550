package parse

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Forever is the longest duration, about a century. It leaves room to double one or add it to the time.
const Forever = 36500 * day

const day = 24 * time.Hour

const durationPattern = `^\+?([\d.]+(ns|us|µs|μs|ms|s|m|h|d))+$`

var leadingDays = regexp.MustCompile(`^(\d*\.?\d+)d(\d.*)?$`)

// Duration accepts Go's durations, and days before them as in 1d12h, from least to most.
func Duration(least, most time.Duration) Func[time.Duration] {
	return func(text string) (time.Duration, error) {
		if decimalSyntax.MatchString(text) {
			return 0, errors.New("has no unit; add ms, s, m, h or d, as in 30s")
		}
		d, ok := parseDuration(text)
		switch {
		case !ok:
			return 0, Form{Pattern: durationPattern}.refuse(errors.New("is not a duration; give a number and ms, s, m, h or d, as in 30s or 1d12h"))
		case d < least:
			return 0, fmt.Errorf("is too short; use at least %s", least)
		case d > most:
			return 0, fmt.Errorf("is too long; use at most %s", formatDuration(most))
		}
		return d, nil
	}
}

func formatDuration(d time.Duration) string {
	if d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	return d.String()
}

func parseDuration(text string) (time.Duration, bool) {
	match := leadingDays.FindStringSubmatch(text)
	if match == nil {
		d, err := time.ParseDuration(text)
		return d, err == nil
	}
	hours, errDays := time.ParseDuration(match[1] + "h")
	rest, errRest := time.ParseDuration("0s" + match[2])
	// Capping each part just past Forever keeps the sum from overflowing into range.
	return 24*min(hours, Forever/24+1) + min(rest, Forever+1), errDays == nil && errRest == nil
}

// ErrNotTime is the error that Time returns for text that does not look like a time at all.
var ErrNotTime = errors.New("is not a time; give a date such as 2026-03-01 or a time such as 2026-03-01T10:00:00Z")

var timeLayouts = []string{
	time.DateTime + "Z07:00", time.DateTime + " Z07:00", time.DateTime + "Z0700", "2006-01-02 15:04Z07:00", time.DateOnly,
}

// Time accepts an RFC 3339 time, also as YAML and TOML spell it, or a date, which is midnight in UTC.
func Time(text string) (time.Time, error) {
	text = strings.Replace(strings.ToUpper(text), "T", " ", 1)
	for _, layout := range timeLayouts {
		t, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		// Kafka gives negative timestamps other meanings, such as "latest".
		if t.Unix() < 0 {
			return time.Time{}, errors.New("is before 1970, where Kafka's time begins; use a later time")
		}
		return t.UTC(), nil
	}
	if _, err := time.Parse(time.DateTime, text); err == nil {
		return time.Time{}, errors.New("has no time zone; add Z for UTC, or an offset such as +01:00")
	}
	return time.Time{}, ErrNotTime
}

// DurationOrZero accepts a duration up to most, and zero with or without a unit.
func DurationOrZero(most time.Duration) Func[time.Duration] {
	return func(text string) (time.Duration, error) {
		if d, err := time.ParseDuration(text); err == nil && d == 0 {
			return 0, nil
		}
		d, err := Duration(time.Millisecond, most)(text)
		if form, known := FormOf(err); known {
			form.Words = []string{"0"}
			err = form.refuse(err)
		}
		return d, err
	}
}
