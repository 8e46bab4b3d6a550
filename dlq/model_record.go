package dlq

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Record is a source record. A nil Key or Value is null; an empty one is not.
type Record struct {
	ID          ID
	TopicID     TopicID
	LeaderEpoch int32
	Timestamp   Time
	Key, Value  []byte
	Headers     []Header
}

// Header is a record header. Names can repeat, and a nil value is null.
type Header = kgo.RecordHeader

// Size estimates the memory that r occupies.
func (r *Record) Size() int64 {
	const recordOverhead, headerOverhead = 144, 40
	size := recordOverhead + len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		size += headerOverhead + len(h.Key) + len(h.Value)
	}
	return int64(size)
}

// AppendContent appends r's timestamp and the hashes of its key and value. They tell r from another record that has had the
// same offset, as after a restore. It is for reseek's own use.
func (r *Record) AppendContent(b []byte) []byte {
	b = binary.BigEndian.AppendUint64(b, uint64(r.Timestamp))
	b = binary.BigEndian.AppendUint64(b, HashKey(r.Key))
	return binary.BigEndian.AppendUint64(b, xxhash.Sum64(r.Value))
}

// Partition names one partition of a topic.
type Partition struct {
	Topic  string
	Number int32
}

// String writes topic/partition.
func (p Partition) String() string { return p.Topic + "/" + strconv.Itoa(int(p.Number)) }

// At returns the ID of the record at offset.
func (p Partition) At(offset int64) ID { return ID{Partition: p, Offset: offset} }

// ID names a source record, written topic/partition/offset.
type ID struct {
	Partition Partition
	Offset    int64
}

// String writes what [ParseID] reads.
func (id ID) String() string { return string(id.appendTo(make([]byte, 0, 128))) }

func (id ID) appendTo(b []byte) []byte {
	b = append(b, id.Partition.Topic...)
	b = strconv.AppendInt(append(b, '/'), int64(id.Partition.Number), 10)
	return strconv.AppendInt(append(b, '/'), id.Offset, 10)
}

// ParseID reads what ID.String writes, and no other spelling: an ID is a key
// in a compacted topic, where two spellings would be two references.
func ParseID(text string) (ID, error) {
	topic, rest, _ := strings.Cut(text, "/")
	number, offset, _ := strings.Cut(rest, "/")
	n, numberErr := strconv.ParseUint(number, 10, 31)
	o, offsetErr := strconv.ParseUint(offset, 10, 63)
	id := Partition{Topic: topic, Number: int32(n)}.At(int64(o))
	if topic == "" || numberErr != nil || offsetErr != nil || string(id.appendTo(make([]byte, 0, 128))) != text {
		return ID{}, fmt.Errorf("%q is not a record ID; write topic/partition/offset, as in orders/1/51", text)
	}
	return id, nil
}

// TopicID tells a topic from an earlier one of the same name.
type TopicID [16]byte

// String spells the ID as Kafka's own tools do.
func (t TopicID) String() string { return base64.RawURLEncoding.EncodeToString(t[:]) }

// MarshalText writes the ID as String does.
func (t TopicID) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads what MarshalText writes.
func (t *TopicID) UnmarshalText(text []byte) error {
	raw, err := base64.RawURLEncoding.AppendDecode(make([]byte, 0, len(t)), text)
	if err != nil || len(raw) != len(t) {
		return fmt.Errorf("a topic ID is %d bytes in URL-safe base64", len(t))
	}
	copy(t[:], raw)
	return nil
}

// Position is an offset in one partition. The topic ID keeps it from applying to a later topic of the same name.
type Position struct {
	Partition Partition
	TopicID   TopicID
	Offset    int64
}
