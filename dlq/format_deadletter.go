package dlq

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kgo"
)

// encode keeps the original's bytes and headers, then appends Kafka Connect's headers and reseek's.
func (d *DeadLetter) encode(connector string) *kgo.Record {
	record := &kgo.Record{}
	ref := &d.Reference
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

// decode reads what encode writes, and reports false for anything else.
func (d *DeadLetter) decode(r *kgo.Record) bool {
	original, own, ok := splitLetterHeaders(r.Headers)
	number := func(text []byte, bits int) int64 {
		n, err := strconv.ParseInt(string(text), 10, bits)
		ok = ok && err == nil
		return n
	}
	ref := &d.Reference
	omitted := false
	for _, h := range own {
		var err error
		switch h.Key {
		case "reseek.id":
			d.ID, err = ParseID(string(h.Value))
		case "reseek.reason":
			err = ref.Reason.UnmarshalText(h.Value)
		case "reseek.topic_id":
			err = ref.TopicID.UnmarshalText(h.Value)
		case "reseek.attempts":
			ref.Attempts = int32(number(h.Value, 32))
		case "reseek.status":
			ref.Status = int16(number(h.Value, 16))
		case "reseek.timestamp":
			ref.Timestamp = Time(number(h.Value, 64))
		case "reseek.last_offset":
			d.LastOffset = number(h.Value, 64)
		case "reseek.generation":
			ref.Generation = number(h.Value, 64)
		case "reseek.leader_epoch":
			ref.LeaderEpoch = int32(number(h.Value, 32))
		case "reseek.destination":
			ref.Destination = string(h.Value)
		case "reseek.key_hash":
			err = (*keyHash)(&ref.KeyHash).UnmarshalText(h.Value)
		case "reseek.reused":
			d.Reused = true
		case "reseek.payload":
			omitted = true
		case "__connect.errors.exception.message":
			ref.Error = string(h.Value)
		}
		ok = ok && err == nil
	}
	if !ok || d.ID == (ID{}) || ref.Reason == 0 {
		return false
	}
	if ref.Error == ref.Reason.String() { // encode writes the reason where there is no error text
		ref.Error = ""
	}
	d.LastOffset = max(d.LastOffset, d.ID.Offset)
	if !omitted && ref.Reason != Lost {
		d.Record = &Record{
			ID: d.ID, TopicID: ref.TopicID, LeaderEpoch: ref.LeaderEpoch, Timestamp: ref.Timestamp,
			Key: r.Key, Value: r.Value, Headers: original,
		}
		ref.KeyHash = HashKey(r.Key)
		ref.Null = r.Value == nil
	}
	return true
}

// splitLetterHeaders parts the original's headers from reseek's own. It uses the last count, since the original may have one
// too.
func splitLetterHeaders(headers []Header) (original, own []Header, ok bool) {
	for i, h := range slices.Backward(headers) {
		if h.Key != "reseek.original_headers" {
			continue
		}
		n, err := strconv.Atoi(string(h.Value))
		if err != nil || n < 0 || n > i {
			break
		}
		if n > 0 {
			original = headers[:n:n]
		}
		return original, headers[n:], true
	}
	return nil, nil, false
}
