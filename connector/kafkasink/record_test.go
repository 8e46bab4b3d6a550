package kafkasink

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"reseek/connector/sink"
	"reseek/dlq"
)

func TestHowARecordIsBuilt(t *testing.T) {
	cluster := newCluster(t)
	must(t, cluster.CreateTopic("wide", 100, nil))
	d := sink.Delivery{IdempotencyKey: "abc", Record: &dlq.Record{
		ID: dlq.Partition{Topic: "in", Number: 7}.At(51), Timestamp: 1000, Key: []byte("foobar"), Value: []byte("mapped"),
		Headers: []dlq.Header{{Key: "a", Value: []byte("1")}, {Key: "reseek.source.offset", Value: []byte("2")}},
	}}
	d.Unmapped = new(*d.Record)
	d.Unmapped.Value = []byte(`{"id": 21, "at": "2026-03-01T10:00:00Z", "far": 99999999999999, "name": "private"}`)

	// Java's murmur2 gives -790332482 for foobar and -973932308 for 21; the low 31 bits choose.
	const kept = " a=1 reseek.source.offset=2"
	for settings, want := range map[string]string{
		``:                                  `66 "foobar" 1000` + kept,
		`key: "{value.id}"`:                 `40 "21" 1000` + kept,
		`key: none`:                         `66 null 1000` + kept,
		`partition: keep, keep_headers: []`: `7 "foobar" 1000`,
		`partition: 3, keep_headers: [a*]`:  `3 "foobar" 1000 a=1`,
		`partition: "{value.id}", timestamp: "{value.at}"`: `21 "foobar" 1772359200000` + kept,
		`timestamp: "{value.id}", headers: {a: "{topic}"}`: `66 "foobar" 21 reseek.source.offset=2 a=in`,
		`provenance: true`: `66 "foobar" 1000 a=1 reseek.source.topic=in reseek.source.partition=7 ` +
			`reseek.source.offset=51 reseek.source.timestamp=1000 reseek.idempotency_key=abc`,
		`max_record_bytes: 35`: `66 "foobar" 1000` + kept,

		`max_record_bytes: 34`:         "rejected",
		`key: "{value.none}"`:          "invalid",
		`headers: {a: "{value.none}"}`: "invalid",
		`partition: "{value.name}"`:    "invalid",
		`timestamp: "{value.name}"`:    "invalid",
		`timestamp: "{value.far}"`:     "invalid",
		`partition: 100`:               "outage",
		`partition: "{value.id}0"`:     "failed",
	} {
		r, outcome := newSink(t, cluster.ListenAddrs()[0], "topic: wide, "+settings).Preview(t.Context(), d)
		got := map[sink.Result]string{sink.Rejected: "rejected", sink.Invalid: "invalid", sink.Unreachable: "outage", sink.Failed: "failed"}[outcome.Result]
		if r != nil {
			key := fmt.Sprintf("%q", r.Key)
			if r.Key == nil {
				key = "null"
			}
			got = fmt.Sprint(r.Partition, " ", key, " ", r.Timestamp.UnixMilli())
			for _, h := range r.Headers {
				got += fmt.Sprintf(" %s=%s", h.Key, h.Value)
			}
		}
		if got != want || strings.Contains(outcome.Cause, "private") {
			t.Errorf("%s: got %s (%s), want %s", settings, got, outcome.Cause, want)
		}
	}

	before := time.Now()
	if r, _ := newSink(t, cluster.ListenAddrs()[0], "topic: out, timestamp: now").Preview(t.Context(), d); r.Timestamp.Before(before) {
		t.Errorf("now is %s", r.Timestamp)
	}
}

func TestKeylessRecordsSpreadUnlessTheyAreInOrder(t *testing.T) {
	cluster := newCluster(t)
	must(t, cluster.CreateTopic("wide", 4, nil))
	s := newSink(t, cluster.ListenAddrs()[0], "topic: wide")
	for sequential, want := range map[bool]int{false: 4, true: 1} {
		s.recordBuilder.sequential = sequential
		used := map[int32]bool{}
		for offset := range int64(4 * keylessRun) {
			r, _ := s.Preview(t.Context(), sink.Delivery{Record: &dlq.Record{ID: dlq.Partition{Topic: "in"}.At(offset)}})
			used[r.Partition] = true
		}
		if len(used) != want {
			t.Errorf("sequential %t: %d partitions, want %d", sequential, len(used), want)
		}
	}
}
