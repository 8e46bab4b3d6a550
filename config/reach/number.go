package reach

import (
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// decimal leaves out what ParseFloat takes and no server means as a number, such as NaN or 0x10.
var decimal = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)

// Number reads a number as loosely as servers write one: 5, 5.0, +5, 5e0 or "5", with or without blanks around it. A
// number that is too large is returned as infinity.
func Number(text string) (number float64, ok bool) {
	text = strings.Trim(text, " \t\r\n\"")
	if !decimal.MatchString(text) {
		return 0, false
	}
	number, _ = strconv.ParseFloat(text, 64) // only its range can be wrong
	return number, true
}

// Integer is Number for a status, an index or a version, which is whole and fits 32 bits.
func Integer(text string) (int, bool) {
	number, ok := Number(text)
	if !ok || number != math.Trunc(number) || math.Abs(number) > math.MaxInt32 {
		return 0, false
	}
	return int(number), true
}

// dateLayouts are those that servers write in place of HTTP's own.
var dateLayouts = []string{time.RFC1123Z, "Mon, 2 Jan 2006 15:04:05 GMT", "Mon, 2 Jan 2006 15:04:05 UTC", time.RFC3339}

// RetryAfter reads that header: seconds, a length of time such as 1m30s, or a date. A past
// date or anything else is 0, and a wait too long for a Duration is the longest one.
func RetryAfter(value string, now time.Time) time.Duration {
	value = strings.TrimSpace(value)
	first, _, _ := strings.Cut(value, ",") // a proxy that adds the header again may join the two
	if seconds, ok := Number(first); ok {
		return fromSeconds(seconds)
	}
	if wait, err := time.ParseDuration(first); err == nil {
		return max(wait, 0)
	}
	if date, err := http.ParseTime(value); err == nil {
		return max(date.Sub(now), 0)
	}
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, value); err == nil {
			return max(date.Sub(now), 0)
		}
	}
	return 0
}

func fromSeconds(seconds float64) time.Duration {
	if seconds > float64(math.MaxInt64/time.Second) {
		return math.MaxInt64
	}
	// Whole seconds and the fraction are converted separately, since a float64 cannot hold every count of nanoseconds.
	whole, fraction := math.Modf(max(seconds, 0))
	return time.Duration(whole)*time.Second + time.Duration(math.Round(fraction*float64(time.Second)))
}
