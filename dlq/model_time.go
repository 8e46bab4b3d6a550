package dlq

import (
	"errors"
	"time"
)

// Time is milliseconds since the Unix epoch, as in Kafka. It is a third of the
// size of a time.Time, and every open reference keeps three in memory.
type Time int64

// TimeOf converts t, dropping what is finer than a millisecond.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// Std converts t to a time.Time in UTC.
func (t Time) Std() time.Time { return time.UnixMilli(int64(t)).UTC() }

// Add returns t+d.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Sub returns t-u.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t-u) * time.Millisecond }

// MarshalText writes t in RFC 3339.
func (t Time) MarshalText() ([]byte, error) { return t.Std().MarshalText() }

// UnmarshalText reads RFC 3339.
func (t *Time) UnmarshalText(text []byte) error {
	var std time.Time
	if err := std.UnmarshalText(text); err != nil {
		return err
	}
	// A zone offset can carry a time out of the years that RFC 3339 can write in UTC.
	if year := std.UTC().Year(); year < 0 || year > 9999 {
		return errors.New("the year is not from 0 to 9999")
	}
	*t = TimeOf(std)
	return nil
}
