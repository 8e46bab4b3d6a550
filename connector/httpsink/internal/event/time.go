package event

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"reseek/connector/internal/jsonbytes"
)

// normalizeTime rewrites the event's time as RFC 3339, if its producer wrote it in another common format.
func (e *Event) normalizeTime() {
	written := attribute{"time", e.get("time")}
	if written.value == "" || written.wellFormed() {
		return
	}
	at, ok := parseLooseTime(written.value)
	if !ok {
		return
	}
	text := at.Format(time.RFC3339Nano)
	e.set("time", text)
	if old := gjson.GetBytes(e.structured, "time"); old.Exists() {
		e.structured = slices.Concat(e.structured[:old.Index], jsonbytes.AppendString(nil, text), e.structured[old.Index+len(old.Raw):])
	}
}

// parseLooseTime reads what Java, Python, Go and SQL print by default, and time since 1970. With no zone, it is UTC.
func parseLooseTime(text string) (time.Time, bool) {
	const secondsDigits, millisDigits = 10, 13
	text, _, _ = strings.Cut(strings.Trim(text, `" `), "[") // Java adds the zone's name
	if number, err := strconv.ParseInt(text, 10, 64); err == nil && number > 0 {
		if len(text) == secondsDigits {
			return time.Unix(number, 0).UTC(), true
		}
		return time.UnixMilli(number).UTC(), len(text) == millisDigits
	}
	for _, clock := range []string{"T15:04:05", " 15:04:05", "T15:04", " 15:04"} {
		for _, zone := range []string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700", " -0700 MST", " UTC", ""} {
			if at, err := time.Parse("2006-01-02"+clock+zone, text); err == nil {
				return at, true
			}
		}
	}
	return time.Time{}, false
}
