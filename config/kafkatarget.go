package config

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"reseek/config/internal/parse"
	"reseek/config/internal/suggest"
)

// KafkaTarget describes the record that a source record becomes in another topic.
type KafkaTarget struct {
	Topic                     Template
	Key, Partition, Timestamp Field
	KeepHeaders               []string // names, or patterns in which * stands for any text
	Headers                   map[string]Template
	Provenance                bool

	Compression    Compression
	Batch          Batch // its Wait is the linger, and it has no Format
	MaxRecordBytes int64 // 0 leaves it to the target topic
	Timeout        time.Duration

	// Connection has no brokers if the target is on the source's cluster.
	Connection Connection
}

// Field says where a target record's key, partition or timestamp comes from: a rule, or else a template.
type Field struct {
	Rule     FieldRule
	Template Template
}

// FieldRule is a word that takes the place of a template.
type FieldRule string

// The rules of kafka.key, kafka.partition and kafka.timestamp.
const (
	FieldKeep FieldRule = "keep"
	FieldNone FieldRule = "none"
	FieldHash FieldRule = "hash"
	FieldNow  FieldRule = "now"
)

// The values of kafka.compression, besides those of http.compression.
const (
	Snappy Compression = "snappy"
	LZ4    Compression = "lz4"
	Zstd   Compression = "zstd"
)

// IsSet reports whether the connector's target is Kafka.
func (k *KafkaTarget) IsSet() bool { return k.Topic.IsSet() }

// HasBrokers reports whether the target has a connection of its own.
func (k *KafkaTarget) HasBrokers() bool { return len(k.Connection.Brokers) > 0 }

// TargetConnection returns the connection to the cluster of a connector's Kafka target. It is for reseek's own use.
func (c *Config) TargetConnection(connector *Connector) Connection {
	if connector.Kafka.HasBrokers() {
		return connector.Kafka.Connection
	}
	return c.Kafka.Connection
}

// Batch returns how many records the connector's sink takes at once.
func (c *Connector) Batch() Batch {
	if c.Kafka.IsSet() {
		return c.Kafka.Batch
	}
	return c.HTTP.Batch
}

var recordHeaderNames = naming{parse.RecordHeaderName, strings.ToLower}

func (k *KafkaTarget) settings() []setting {
	headers := setting{key: "headers", shape: mapShape, names: &recordHeaderNames, store: func(name, text string) error {
		t, err := ParseTemplate(text)
		put(&k.Headers, name, t)
		return err
	}}
	return under("kafka", slices.Concat([]setting{
		scalar("topic", "", &k.Topic, parseTargetTopic).
			means("Name or template of the [target topic](kafka-target.md). Setting it makes Kafka the connector's target, in place of `http`."),
		scalar("key", "keep", &k.Key, parseField(checkFixedKey, FieldKeep, FieldNone)).
			means("Key of the written record: `keep` the source's, `none`, or a template."),
		scalar("partition", "hash", &k.Partition, parseField(checkFixedPartition, FieldHash, FieldKeep)).
			means("Partition to write to. `hash` chooses it from the key, as Java's producer does, and `keep` uses the source's partition. A number or a template also works."),
		scalar("timestamp", "keep", &k.Timestamp, parseField(checkFixedTimestamp, FieldKeep, FieldNow)).
			means("Timestamp of the written record: `keep` the source's, `now`, or a template that gives epoch milliseconds or an RFC 3339 time."),
		list("keep_headers", "*", &k.KeepHeaders, parse.RecordHeaderName).
			means("Names or patterns of the record headers that are kept; `[]` for none."),
		headers.
			means("Map of headers to set, each text or a template."),
		scalar("provenance", "false", &k.Provenance, parse.On).
			means("Adds headers with the source record's topic, partition, offset, timestamp and idempotency key."),
		scalar("compression", "snappy", &k.Compression, parse.OneOf(Uncompressed, Gzip, Snappy, LZ4, Zstd)).
			means("`none`, `gzip`, `snappy`, `lz4` or `zstd`."),
		scalar("linger", "0s", &k.Batch.Wait, parse.DurationOrZero(time.Minute)).
			means("How long a record waits for its batch to fill; at most `1m`."),
		scalar("batch.max_records", "500", &k.Batch.MaxRecords, parse.Int(1, 100_000)).
			means("Most records in one batch."),
		scalar("batch.max_bytes", "512KiB", &k.Batch.MaxBytes, parse.Size(1)).
			means("Largest size of a batch before compression. A larger record is written alone."),
	}, under("batch", k.Batch.sharedSettings()...), []setting{
		scalar("max_record_bytes", "unlimited", &k.MaxRecordBytes, parse.Unlimited(parse.PositiveSize)).
			means("A record is rejected if its key, value and headers together are larger than this, before compression. The topic's own limit applies too."),
		scalar("timeout", "30s", &k.Timeout, parse.Duration(time.Millisecond, parse.Forever)).
			means("Time limit for a write."),
	}, k.connectionSettings())...)
}

func (k *KafkaTarget) connectionSettings() []setting {
	settings := k.Connection.settings("")
	for i, s := range settings {
		if s.key == "brokers" {
			settings[i].meaning = "Brokers of the target's cluster. Without them, the target uses the source's connection. With them, it inherits no setting or credential from the source."
		}
	}
	return settings
}

func parseTargetTopic(text string) (Template, error) {
	t, err := ParseTemplate(text)
	if err == nil {
		_, err = parse.Topic(t.With("x"))
	}
	for _, part := range t.Parts {
		if err == nil && part.HasDefault {
			_, err = parse.Topic("x" + part.Text)
		}
	}
	if err != nil {
		return Template{}, err
	}
	return t, nil
}

// IsTopicName reports whether Kafka allows a topic to have this name. It is for reseek's own use.
func IsTopicName(text string) bool {
	_, err := parse.Topic(text)
	return err == nil
}

// parseField returns a parser that accepts one of rules, a template with a placeholder, or constant text that checkFixed allows.
func parseField(checkFixed func(string) error, rules ...FieldRule) parse.Func[Field] {
	return func(text string) (Field, error) {
		if rule, err := parse.OneOf(rules...)(text); err == nil {
			return Field{Rule: rule}, nil
		}
		t, err := ParseTemplate(text)
		if text, isFixed := t.Fixed(); err == nil && isFixed {
			// A misspelled rule must not become the key of every record.
			if rule, near := suggest.Closest(text, rules); near {
				return Field{}, fmt.Errorf("is not understood; did you mean %q?", rule)
			}
			err = checkFixed(text)
		}
		if err != nil {
			return Field{}, err
		}
		return Field{Template: t}, nil
	}
}

func checkFixedKey(text string) error {
	if strings.EqualFold(text, "null") {
		return errors.New(`would be the key of every record; write "none" for no key`)
	}
	return nil
}

func checkFixedPartition(text string) error {
	if _, err := parse.Int(0, math.MaxInt32)(text); err != nil || strings.Contains(text, "_") {
		return errors.New("is not hash, keep, a partition's number or a template such as {header.shard}")
	}
	return nil
}

func checkFixedTimestamp(string) error {
	return errors.New("is not keep, now or a template such as {value.created_at}")
}

// checkKafkaTarget refuses settings that have no effect with the connector's kind of target, and a Kafka target that would loop.
func (l *loader) checkKafkaTarget(config *Config, c *Connector) {
	path := connectorPath(c.Name, "kafka")
	refuse := func(section []string, problem string) {
		for _, at := range l.values.leaves(section) {
			if l.isGiven(at) {
				l.problems.add(l.origin(at), "%s", problem)
			}
		}
	}
	topic := extend(path, "topic")
	if !l.isGiven(topic) {
		if !l.isRefused(topic) {
			refuse(path, "has no effect without kafka.topic in this connector; set that, or remove this")
		}
		return
	}
	refuse(connectorPath(c.Name, "http"), "has no effect, since kafka.topic makes Kafka the target; remove it, or add a second connector")
	l.checkNeedsBatches(&c.Kafka.Batch, extend(path, "batch"), "kafka.batch")
	if c.Kafka.Batch.MaxRecords == 1 && c.Kafka.Batch.Wait > 0 {
		refuse(extend(path, "linger"), "has no effect, since batch.max_records is 1; raise that, or remove this")
	}
	if key := c.Kafka.Key; key.Rule == FieldNone || key.Template.IsSet() {
		refuse(connectorPath(c.Name, "mapping.key"), "has no effect, since kafka.key takes its place; remove one of them")
	}
	if brokers := extend(path, "brokers"); l.isGiven(brokers) {
		l.checkConnection(&c.Kafka.Connection, path)
	} else if !l.isRefused(brokers) {
		for _, key := range []string{"client_id", "proxy", "proxy_file", "tls", "sasl"} {
			refuse(extend(path, key), "has no effect without kafka.brokers in this connector, as the source's connection is used; set them, or remove this")
		}
	}
	if err := config.CertainLoop(c, config.sharesBrokers); err != nil {
		l.problems.add(l.origin(topic), "%v", err)
	}
}
