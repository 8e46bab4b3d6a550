package kafkasink

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
	"reseek/connector/internal/fill"
	"reseek/connector/sink"
	"reseek/dlq"
)

const (
	// anyPartition leaves the choice until the topic's size is known.
	anyPartition = -1
	// keylessRun is how many offsets in a row share a partition if they have no key, so that they share batches.
	keylessRun = 64
	// recordOverhead is the most that a record's framing takes, and also covers a header's.
	recordOverhead = 24
)

// The provenance headers. Consumers rely on their names.
var provenanceHeaders = [...]string{
	"reseek.source.topic", "reseek.source.partition", "reseek.source.offset", "reseek.source.timestamp", "reseek.idempotency_key",
}

// lastTime is the latest that the client can write, since it counts in nanoseconds.
var lastTime = time.Unix(0, math.MaxInt64)

// recordBuilder turns a source record into the record for the target topic.
type recordBuilder struct {
	*config.KafkaTarget
	fixedTopic   string               // empty for a template
	setHeaders   []string             // the names in Headers, sorted
	keepsHeaders bool                 // all of them, unchanged, and adds none
	sequential   bool                 // the connector keeps each source partition in order
	murmur2      kgo.TopicPartitioner // has no state for records with a key
}

func newRecordBuilder(settings *config.Connector) *recordBuilder {
	target := &settings.Kafka
	fixed, _ := target.Topic.Fixed()
	return &recordBuilder{
		KafkaTarget: target, fixedTopic: fixed, setHeaders: slices.Sorted(maps.Keys(target.Headers)),
		keepsHeaders: slices.Contains(target.KeepHeaders, "*") && len(target.Headers) == 0 && !target.Provenance,
		sequential:   settings.Ordering == config.OrderPartition,
		murmur2:      kgo.StickyKeyPartitioner(nil).ForTopic(""),
	}
}

// build fills in w's record and size, or says why d cannot be sent. The record shares d's bytes.
func (s *recordBuilder) build(d sink.Delivery, w *write) *sink.Outcome {
	r := &w.record
	from := fill.From(d)
	r.Value = d.Record.Value
	invalid := func(setting string, err error) *sink.Outcome { return new(fill.Invalid("kafka."+setting, err)) }
	var err error
	r.Topic, err = s.topic(&from)
	if err != nil {
		return invalid("topic", err)
	}
	r.Key, err = s.key(d, &from)
	if err != nil {
		return invalid("key", err)
	}
	r.Partition, err = s.chosenPartition(d, &from)
	if err != nil {
		return invalid("partition", err)
	}
	r.Timestamp, err = s.timestamp(d, &from)
	if err != nil {
		return invalid("timestamp", err)
	}
	r.Headers, err = s.headers(d, &from)
	if err != nil {
		return invalid("headers", err)
	}
	size := int64(len(r.Key) + len(r.Value))
	for _, h := range r.Headers {
		size += int64(len(h.Key) + len(h.Value))
	}
	if s.MaxRecordBytes > 0 && size > s.MaxRecordBytes {
		return &sink.Outcome{Result: sink.Rejected, Cause: fmt.Sprintf("the record has %d bytes, and kafka.max_record_bytes is %d", size, s.MaxRecordBytes)}
	}
	w.size = size + recordOverhead*int64(1+len(r.Headers))
	return nil
}

func (s *recordBuilder) topic(from *fill.Record) (string, error) {
	if s.fixedTopic != "" {
		return s.fixedTopic, nil
	}
	name, err := from.Render(s.Topic, nil)
	if err == nil && !config.IsTopicName(name) {
		return "", errors.New("the result is not a valid topic name")
	}
	return name, err
}

func (s *recordBuilder) key(d sink.Delivery, from *fill.Record) ([]byte, error) {
	switch s.Key.Rule {
	case config.FieldKeep:
		return d.Record.Key, nil
	case config.FieldNone:
		return nil, nil
	default:
		text, err := from.Render(s.Key.Template, nil)
		return []byte(text), err
	}
}

func (s *recordBuilder) chosenPartition(d sink.Delivery, from *fill.Record) (int32, error) {
	switch s.Partition.Rule {
	case config.FieldHash:
		return anyPartition, nil
	case config.FieldKeep:
		return d.Record.ID.Partition.Number, nil
	default:
		text, err := from.Render(s.Partition.Template, nil)
		if err != nil {
			return 0, err
		}
		number, err := strconv.ParseUint(text, 10, 31)
		if err != nil {
			return 0, errors.New("the result is not a partition's number")
		}
		return int32(number), nil
	}
}

func (s *recordBuilder) timestamp(d sink.Delivery, from *fill.Record) (time.Time, error) {
	at := d.Record.Timestamp.Std()
	switch rule := s.Timestamp.Rule; {
	case rule == config.FieldNow, rule == config.FieldKeep && d.Record.Timestamp < 0: // it has none
		return time.Now(), nil
	case rule == "":
		text, err := from.Render(s.Timestamp.Template, nil)
		if err != nil {
			return at, err
		}
		at, err = parseTime(text)
		if err != nil {
			return at, errors.New("the result is neither epoch milliseconds nor an RFC 3339 time")
		}
	}
	if at.Unix() < 0 || at.After(lastTime) {
		return at, errors.New("the time is not between 1970 and 2262")
	}
	return at, nil
}

func parseTime(text string) (time.Time, error) {
	if millis, err := strconv.ParseInt(text, 10, 64); err == nil {
		return time.UnixMilli(millis), nil
	}
	return time.Parse(time.RFC3339, text)
}

// headers puts the source's kept headers first. A header from the settings replaces every source header of its name.
func (s *recordBuilder) headers(d sink.Delivery, from *fill.Record) ([]kgo.RecordHeader, error) {
	source := d.Record
	if s.keepsHeaders {
		return source.Headers, nil
	}
	isProvenance := func(name string) bool { return s.Provenance && slices.Contains(provenanceHeaders[:], name) }
	headers := make([]kgo.RecordHeader, 0, len(source.Headers)+len(s.Headers)+len(provenanceHeaders))
	for _, h := range source.Headers {
		_, set := s.Headers[h.Key]
		if !set && !isProvenance(h.Key) && slices.ContainsFunc(s.KeepHeaders, func(pattern string) bool { return config.Match(pattern, h.Key) }) {
			headers = append(headers, h)
		}
	}
	for _, name := range s.setHeaders {
		text, err := from.Render(s.Headers[name], nil)
		if err != nil {
			return nil, err
		}
		headers = append(headers, kgo.RecordHeader{Key: name, Value: []byte(text)})
	}
	if s.Provenance {
		for i, text := range [len(provenanceHeaders)]string{
			source.ID.Partition.Topic, strconv.Itoa(int(source.ID.Partition.Number)), strconv.FormatInt(source.ID.Offset, 10),
			strconv.FormatInt(int64(source.Timestamp), 10), d.IdempotencyKey,
		} {
			headers = append(headers, kgo.RecordHeader{Key: provenanceHeaders[i], Value: []byte(text)})
		}
	}
	return headers, nil
}

// setPartition chooses r's partition in a topic of n partitions. The choice is the same on every try. It is also the same
// for records that must stay in order, even if they have no key.
func (s *recordBuilder) setPartition(source *dlq.Record, r *kgo.Record, n int32) error {
	switch {
	case r.Partition >= n:
		return errNoPartition
	case r.Partition != anyPartition:
	case r.Key != nil:
		r.Partition = int32(s.murmur2.Partition(r, int(n)))
	case source.Key != nil && !s.sequential:
		r.Partition = int32(s.murmur2.Partition(&kgo.Record{Key: source.Key}, int(n)))
	default:
		turn := xxhash.Sum64String(source.ID.Partition.Topic)>>1 + uint64(source.ID.Partition.Number)
		if !s.sequential {
			turn += uint64(source.ID.Offset / keylessRun)
		}
		r.Partition = int32(turn % uint64(n))
	}
	return nil
}
