// Package record names source records. Like every package of test/internal, it imports
// nothing from the product, so that a test cannot share a mistake with the code that it checks.
package record

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Record is a source record. A nil Key or Value is null.
type Record struct {
	ID         ID
	Key, Value []byte
	Headers    []kgo.RecordHeader
	Timestamp  time.Time
}

// From converts a record that was produced or fetched.
func From(r *kgo.Record) Record {
	return Record{ID: ID{Partition{r.Topic, r.Partition}, r.Offset}, Key: r.Key, Value: r.Value, Headers: r.Headers, Timestamp: r.Timestamp}
}

// Partition names one partition of a topic.
type Partition struct {
	Topic  string
	Number int32
}

func (p Partition) String() string { return fmt.Sprintf("%s/%d", p.Topic, p.Number) }

// ID is a record's place, written topic/partition/offset.
type ID struct {
	Partition Partition
	Offset    int64
}

func (id ID) String() string { return fmt.Sprintf("%s/%d", id.Partition, id.Offset) }

// ParseID reads what String writes.
func ParseID(text string) (ID, error) {
	if parts := strings.Split(text, "/"); len(parts) == 3 && parts[0] != "" {
		number, numberErr := strconv.ParseInt(parts[1], 10, 32)
		offset, offsetErr := strconv.ParseInt(parts[2], 10, 64)
		if numberErr == nil && offsetErr == nil {
			return ID{Partition{parts[0], int32(number)}, offset}, nil
		}
	}
	return ID{}, fmt.Errorf("%q is not topic/partition/offset", text)
}
