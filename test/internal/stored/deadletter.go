package stored

import (
	"fmt"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/record"
)

// Reason says why a record was dead-lettered.
type Reason string

// The reasons for a dead letter.
const (
	Rejected  Reason = "rejected"
	Exhausted Reason = "exhausted"
	Expired   Reason = "expired"
	Invalid   Reason = "invalid"
	Lost      Reason = "lost"
)

// DeadLetter is one record of the dead-letter topic.
type DeadLetter struct {
	ID         record.ID
	LastOffset int64 // above ID.Offset only for a lost range
	Reason     Reason
	Attempts   int
	Status     int      // 0 if the target gave none
	Selector   Selector // of a lost range: which of the records in it are meant
	Raw        *kgo.Record
}

// AccountsFor reports whether the dead letter is about r, which has this destination.
func (d DeadLetter) AccountsFor(r record.Record, destination string) bool {
	if d.ID == r.ID && d.LastOffset == r.ID.Offset && d.Selector.Destination == "" {
		return d.Selector.KeyHash == "" || d.Selector.KeyHash == KeyHash(r.Key) // Its reference may date from before destinations.by was set.
	}
	return d.Covers(r.ID) && d.Selector.Picks(destination, r.Key)
}

// Covers reports whether a record's place is in the dead letter's range.
func (d DeadLetter) Covers(id record.ID) bool {
	return id.Partition == d.ID.Partition && d.ID.Offset <= id.Offset && id.Offset <= d.LastOffset
}

// Header returns the last header with this name, or "".
func (d DeadLetter) Header(name string) string {
	value, _ := header(d.Raw, name)
	return value
}

func (d DeadLetter) String() string {
	return fmt.Sprintf("%s..%d %s after %d attempts, status %d", d.ID, d.LastOffset, d.Reason, d.Attempts, d.Status)
}

// ParseDeadLetters reads a dead-letter topic. A crash can repeat a dead letter, and repeats are kept.
func ParseDeadLetters(records []*kgo.Record) ([]DeadLetter, error) {
	var letters []DeadLetter
	for _, r := range records {
		d := DeadLetter{Raw: r}
		var err error
		d.ID, err = record.ParseID(d.Header("reseek.id"))
		if err != nil {
			return nil, fmt.Errorf("dead letter at %s: reseek.id: %w", record.From(r).ID, err)
		}
		d.LastOffset, d.Reason = d.ID.Offset, Reason(d.Header("reseek.reason"))
		if last, ok := header(r, "reseek.last_offset"); ok && d.Reason == Lost {
			d.LastOffset, err = strconv.ParseInt(last, 10, 64)
			if err != nil {
				return nil, fmt.Errorf("dead letter for %s: reseek.last_offset: %w", d.ID, err)
			}
		}
		if d.Reason == Lost {
			d.Selector = Selector{Destination: d.Header("reseek.destination"), KeyHash: d.Header("reseek.key_hash")}
		}
		d.Attempts, _ = strconv.Atoi(d.Header("reseek.attempts"))
		d.Status, _ = strconv.Atoi(d.Header("reseek.status"))
		letters = append(letters, d)
	}
	return letters, nil
}
