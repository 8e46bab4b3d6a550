package dlq

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"
)

// DeadLetter is a record that reseek has given up on.
type DeadLetter struct {
	ID         ID
	LastOffset int64     // the end of a lost range; otherwise the ID's offset
	Reference  Reference // as it stood at the end, with its Reason
	Record     *Record   // nil when the reason is Lost, or payloads are left out
	// Reused says that another record may have had the same offset and leader epoch, and a dead letter too.
	Reused bool
}

// WriteDeadLetters stores letters and returns an error for each: nil once Kafka has
// acknowledged it, ErrRefused if Kafka never will, and otherwise one worth retrying.
func (s *Store) WriteDeadLetters(ctx context.Context, letters []DeadLetter) []error {
	records := make([]kgo.Record, len(letters))
	for i := range letters {
		records[i] = *letters[i].encode(s.settings.Name)
		records[i].Topic = s.deadLetters.Name
		records[i].Partition = s.deadLetters.partitionFor(letters[i].ID.Partition)
	}
	return s.payloadWriter.WriteEach(ctx, records)
}

// encode keeps the original's bytes and headers, then appends Kafka Connect's headers and reseek's.
func (d *DeadLetter) encode(connector string) *kgo.Record {
	record, ref := &kgo.Record{}, &d.Reference
	if d.Record != nil {
		record.Key, record.Value, record.Headers = d.Record.Key, d.Record.Value, slices.Clip(d.Record.Headers)
	}
	originalHeaders := len(record.Headers)
	text := func(name, value string) {
		record.Headers = append(record.Headers, Header{Key: name, Value: []byte(value)})
	}
	number := func(name string, value int64) { text(name, strconv.FormatInt(value, 10)) }

	stage := "TASK_PUT"
	if ref.Reason == Lost {
		stage = "KAFKA_CONSUME"
	}
	message := cmp.Or(ref.Error, ref.Reason.String())
	text("__connect.errors.topic", d.ID.Partition.Topic)
	number("__connect.errors.partition", int64(d.ID.Partition.Number))
	number("__connect.errors.offset", d.ID.Offset)
	text("__connect.errors.connector.name", connector)
	number("__connect.errors.task.id", 0)
	text("__connect.errors.stage", stage)
	text("__connect.errors.class.name", "org.apache.kafka.connect.sink.SinkTask")
	text("__connect.errors.exception.class.name", "reseek."+ref.Reason.String())
	text("__connect.errors.exception.message", message)
	text("__connect.errors.exception.stacktrace", fmt.Sprintf("reseek.%s: %s", ref.Reason, message))

	text("reseek.id", d.ID.String())
	text("reseek.reason", ref.Reason.String())
	number("reseek.attempts", int64(ref.Attempts))
	number("reseek.status", int64(ref.Status))
	number("reseek.timestamp", int64(ref.Timestamp))
	if ref.Reason == Lost {
		number("reseek.last_offset", d.LastOffset)
	}
	if ref.Destination != "" {
		text("reseek.destination", ref.Destination)
	}
	if ref.Reason == Lost && ref.KeyHash != 0 {
		text("reseek.key_hash", fmt.Sprintf("%016x", ref.KeyHash))
	}
	if d.Record == nil && ref.Reason != Lost {
		text("reseek.payload", "omitted")
	}
	number("reseek.generation", ref.Generation)
	text("reseek.topic_id", ref.TopicID.String())
	number("reseek.leader_epoch", int64(ref.LeaderEpoch))
	if d.Reused {
		text("reseek.reused", "true")
	}
	// The original may itself be a dead letter, so only a count can tell its headers from these.
	number("reseek.original_headers", int64(originalHeaders))
	return record
}
