package parse

import (
	"errors"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// RecordHeaderName accepts the name of a Kafka record's header, which keeps its case.
func RecordHeaderName(text string) (string, error) {
	if text == "" || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return "", errors.New("is not a valid header name; use printable characters")
	}
	return text, nil
}

// DurationOrZero accepts a duration up to most, and zero with or without a unit.
func DurationOrZero(most time.Duration) Func[time.Duration] {
	return func(text string) (time.Duration, error) {
		if d, err := time.ParseDuration(text); err == nil && d == 0 {
			return 0, nil
		}
		return Duration(time.Millisecond, most)(text)
	}
}

// PositiveSize accepts a size of at least one byte.
func PositiveSize(text string) (int64, error) {
	size, err := Size(0)(text)
	if err == nil && size == 0 {
		return 0, errors.New("is too small; use at least 1")
	}
	return size, err
}
