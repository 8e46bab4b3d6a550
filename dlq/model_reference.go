package dlq

import (
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
	"unique"

	"github.com/cespare/xxhash/v2"
)

// Reference points to a source record that is not finished. Its key in the
// reference topic is the record's ID. The fields are ordered for size.
type Reference struct {
	TopicID    TopicID
	KeyHash    uint64 // 0 for a null key
	Generation int64  // 0 for the record as it was first read
	Place      int64  // a redrive or replay is sent after its key's records below this offset; otherwise 0
	// LastTryBelow is set when an earlier record of the key was exhausted. This record then gets a single attempt, and so does
	// every later record of the key below this offset: those that were already waiting.
	LastTryBelow int64
	Timestamp    Time // the record's own
	Opened       Time
	FirstFailed  Time
	Next         Time   // when a retrying reference is due
	Error        string // the start of the target's last answer, or else the cause
	Copy         *Copy  // where the payload was saved, if the source may lose it
	Pace         *Pace  // of a redrive that has a rate

	// Destination is empty if the connector has none, or if the record names none.
	Destination string

	// Foreign holds what this release does not understand, so that a rewrite keeps it:
	// the unknown members of the object, or the whole value if State is Unreadable.
	Foreign *string

	// DestinationBy is the [HashDestinationBy] of the setting that gave Destination. An owner with a different setting works out
	// the record's destination again.
	DestinationBy uint32

	LeaderEpoch int32
	Attempts    int32 // the tries that count towards max_attempts
	Failures    int32 // the tries that lengthen the backoff, whether or not they count
	Status      int16
	State       State
	Reason      Reason // set once the record will not be tried again
	Null        bool   // the value is null
}

// Refer returns a waiting reference to r.
func Refer(r *Record) Reference {
	return Reference{
		TopicID: r.TopicID, KeyHash: HashKey(r.Key), Timestamp: r.Timestamp,
		LeaderEpoch: r.LeaderEpoch, Null: r.Value == nil,
	}
}

// HashKey identifies a record's key without revealing it. Only a null key gives 0.
// Two keys with one hash wait for each other, which is slower but never wrong.
func HashKey(key []byte) uint64 {
	if key == nil {
		return 0
	}
	return max(xxhash.Sum64(key), 1)
}

// maxError keeps a reference, without its destination and pace, under 1 KiB even if JSON doubles every byte of its error.
const maxError = 200

// ErrorLine returns as much of text as a reference's Error holds: its start, as one printable line.
func ErrorLine(text string) string {
	var line strings.Builder
	for _, c := range strings.TrimSpace(text) {
		if !unicode.IsPrint(c) {
			c = ' '
		}
		if line.Len()+utf8.RuneLen(c) > maxError {
			break
		}
		line.WriteRune(c)
	}
	return intern(line.String())
}

// intern lets the many references that fail alike share one string.
func intern(text string) string { return unique.Make(text).Value() }

// Cause describes the last failure without the target's words, so it is safe to log.
func (r *Reference) Cause() string {
	if r.Status != 0 {
		return "status " + strconv.Itoa(int(r.Status))
	}
	return r.Error
}

// Pace keeps a redrive to its rate when its records are late, so that they are not all sent at once after a delay.
type Pace struct {
	// Interval is the least time between two late records of the source partition, in microseconds.
	// It gives each partition a share of the rate, so that their owners need not agree on anything.
	Interval int64 `json:"interval_us"`
	From     Time  `json:"from,omitzero"` // when the record becomes late; 0 if it is from the start
}

// OnTime is how long after its command a redriven record still counts as on time. The operator sends commands at the
// redrive's rate, so a record that is on time needs no further pacing. It is for reseek's own use.
const OnTime = 500 * time.Millisecond
