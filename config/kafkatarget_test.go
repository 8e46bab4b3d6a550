package config

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func defaultKafkaTarget() KafkaTarget {
	return KafkaTarget{
		Key: Field{Rule: FieldKeep}, Partition: Field{Rule: FieldHash}, Timestamp: Field{Rule: FieldKeep},
		KeepHeaders: []string{"*"}, Compression: Snappy, Batch: Batch{MaxRecords: 500, MaxBytes: 512 << 10},
		Timeout: 30 * time.Second, Connection: defaultConnection(),
	}
}

// copiers returns a config of connectors called a, b and so on, each with the settings given in YAML's flow style.
func copiers(connectors ...string) string {
	text := "kafka: {brokers: [source:9092], sasl: {mechanism: PLAIN, username: u, password: p}}\nconnectors:\n"
	for i, settings := range connectors {
		text += fmt.Sprintf("  %c: {%s}\n", 'a'+i, settings)
	}
	return text
}

func TestKafkaTargetInheritsAllOfTheConnectionOrNothing(t *testing.T) {
	cfg, err := load(t, "c.yaml", copiers(`topics: [in], kafka: {topic: out, linger: 5ms}`, `topics: [in], kafka: {topic: in, brokers: [far]}`))
	if err != nil {
		t.Fatal(err)
	}
	if same := cfg.TargetConnection(&cfg.Connectors[0]); same.Brokers[0] != "source:9092" || same.SASL.Password.Reveal() != "p" {
		t.Errorf("without brokers: %+v", same)
	}
	if own := cfg.TargetConnection(&cfg.Connectors[1]); own.Brokers[0] != "far:9092" || own.SASL.Mechanism != "" || own.SASL.Password.IsSet() {
		t.Errorf("with brokers: %+v", own)
	}
	if got, want := cfg.Connectors[0].Batch(), (Batch{MaxRecords: 500, MaxBytes: 512 << 10, Wait: 5 * time.Millisecond}); got != want {
		t.Errorf("batch %+v, want %+v", got, want)
	}
}

func TestKafkaTargetProblems(t *testing.T) {
	for _, tc := range []struct {
		want       string // empty if the config is sound
		connectors []string
	}{
		{"a.http.timeout: has no effect, since kafka.topic", []string{`topics: [in], kafka: {topic: out}, http: {timeout: 1s}`}},
		{"a.kafka.key: has no effect without kafka.topic", []string{`topics: [in], kafka: {key: none}, http: {url: "http://h"}`}},
		{"a.kafka.tls.server_name: has no effect without kafka.brokers", []string{`topics: [in], kafka: {topic: out, tls: {server_name: h}}`}},
		{"a.kafka.linger: has no effect", []string{`topics: [in], kafka: {topic: out, linger: 1s, batch: {max_records: 1}}`}},
		{"a.mapping.key: has no effect", []string{`topics: [in], kafka: {topic: out, key: none}, mapping: {key: .id}`}},
		{"needs a login", []string{`topics: [in], kafka: {topic: out, brokers: ["SASL_SSL://far:1"]}`}},
		{"not a valid topic name", []string{`topics: [in], kafka: {topic: "out/{topic}"}`}},
		{"not a valid topic name", []string{`topics: [in], kafka: {topic: "out.{key|a b}"}`}},
		{`did you mean "keep"`, []string{`topics: [in], kafka: {topic: out, key: kep}`}},
		{"a partition's number", []string{`topics: [in], kafka: {topic: out, partition: -1}`}},
		{"is not keep, now", []string{`topics: [in], kafka: {topic: out, timestamp: 12}`}},
		{"", []string{`topics: [in], kafka: {topic: out, key: all, partition: 0, timestamp: "{value.at}", linger: 0, keep_headers: []}`}},

		{"which this connector reads", []string{`topics: [in], kafka: {topic: in}`}},
		{"which this connector reads", []string{`topics: [in], kafka: {topic: "{topic}"}`}},
		{"which this connector reads", []string{`topics: [in], kafka: {topic: in, brokers: [other, SOURCE]}`}},
		{"which this connector reads", []string{`topics: ["in*"], kafka: {topic: in-copy}`}},
		{"which this connector reads", []string{`topics: ["in*"], kafka: {topic: "{topic}.copy"}`}},
		{"which this connector reads", []string{`topics: ["in*"], kafka: {topic: "in.{header.to}"}`}},
		{"reseek's own", []string{`topics: [in], kafka: {topic: reseek.elsewhere.refs}`}},
		{"reseek's own", []string{`topics: [in], kafka: {topic: dead}`, `topics: [x], kafka: {topic: y}, storage: {dead_letter_topic: dead}`}},
		{"Kafka's internal", []string{`topics: [in], kafka: {topic: __consumer_offsets, brokers: [far]}`}},
		{"through connector b and then c", []string{
			`topics: [x], kafka: {topic: y}`, `topics: ["y*"], kafka: {topic: "z.{topic}"}`, `topics: [z.y], kafka: {topic: x}`,
		}},
		{"", []string{`topics: ["in*"], kafka: {topic: "copy.{topic}"}`}},
		{"", []string{`topics: [in], kafka: {topic: "{header.to}"}`}},
		{"", []string{`topics: [in], kafka: {topic: "{topic}", brokers: [far]}`}},
		{"", []string{`topics: [in], kafka: {topic: in, brokers: [source], proxy: "socks5://far:1080"}`}},
		{"", []string{`topics: [x], kafka: {topic: y}`, `topics: [y], kafka: {topic: x, brokers: [far]}`}},
		{"", []string{`topics: [x], kafka: {topic: y}`, `topics: [y], kafka: {topic: z}`}},
	} {
		switch _, err := load(t, "c.yaml", copiers(tc.connectors...)); {
		case tc.want == "" && err != nil, tc.want != "" && (err == nil || !strings.Contains(err.Error(), tc.want)):
			t.Errorf("%q: got %v, want %q", tc.connectors, err, tc.want)
		}
	}
}

func TestLoopsThatRecordsChoose(t *testing.T) {
	cfg, err := load(t, "c.yaml", copiers(
		`topics: [in], kafka: {topic: "{header.to}"}`,
		`topics: [back], kafka: {topic: in}`,
		`topics: [anywhere], kafka: {topic: "{header.next}"}`,
		`topics: [onward], kafka: {topic: "out.{header.next}"}`,
	))
	if err != nil {
		t.Fatal(err)
	}
	for topic, want := range map[string]bool{
		"in": true, "back": true, "anywhere": true, "reseek.b.dlq": true, "__transaction_state": true, "onward": false, "out": false,
	} {
		if err := cfg.Loop(&cfg.Connectors[0], topic, cfg.sharesBrokers); (err != nil) != want {
			t.Errorf("writing to %s: got %v, want a loop: %t", topic, err, want)
		}
	}
	if err := cfg.Loop(&cfg.Connectors[1], "in", cfg.sharesBrokers); err != nil {
		t.Errorf("a fixed topic is refused, though the template before it is checked for each record: %v", err)
	}
}
