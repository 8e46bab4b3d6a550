package monitoring

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/test/internal/port"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestMetricsTellWhatBecameOfEachRecord(t *testing.T) {
	s := scenario.NewWithAdmin(t, scenario.NoRetries(), scenario.TopicConfig("retention.ms", "7200000"))
	s.Target.Answer("bad", http.StatusBadRequest)
	s.Target.Answer("ann:1", http.StatusInternalServerError)
	began := time.Now().Add(-time.Millisecond) // Kafka's times are whole milliseconds.
	s.Produce("good", "bad", "ann:1", "ann:2", "ann:3")
	s.Sidecar.Start()
	s.AwaitDeadLetter("bad") // before the first scrape, whose count stands for a while

	got := s.Sidecar.AdminServer().AwaitMetrics(s.Connector, map[string]float64{
		`reseek_attempts_total{outcome="delivered"}`:   1,
		`reseek_attempts_total{outcome="rejected"}`:    1,
		`reseek_attempts_total{outcome="failed"}`:      1,
		`reseek_attempts_total{outcome="unavailable"}`: 0,
		`reseek_request_duration_seconds_count`:        3,
		`reseek_answers_total{class="2xx"}`:            1,
		`reseek_answers_total{class="4xx"}`:            1,
		`reseek_answers_total{class="5xx"}`:            1,
		`reseek_batch_records_sum`:                     3,
		`reseek_delivery_latency_seconds_count`:        1,
		`reseek_unfinished_records`:                    3,
		`reseek_unresolved_dead_letters`:               1,
		`reseek_requests_in_flight`:                    0,
		`reseek_dead_letters_total{reason="rejected"}`: 1,
		`reseek_dead_letters_total{reason="lost"}`:     0,
		`reseek_references{state="retrying"}`:          1,
		`reseek_references{state="waiting"}`:           2,
		`reseek_references{state="held"}`:              0,
		`reseek_lag_records`:                           0,
		`reseek_partitions{condition="running"}`:       1,
		`reseek_connector_state{state="running"}`:      1,
		`reseek_target_down`:                           0,
	})
	elapsed := time.Since(began).Seconds()
	if age := got["reseek_oldest_reference_age_seconds"]; age <= 0 || age > elapsed {
		t.Errorf("the oldest reference is %v seconds old, after %v", age, elapsed)
	}
	if left := got["reseek_retention_headroom_seconds"]; left > 7200 || left < 7200-elapsed {
		t.Errorf("%v seconds are left of 7200, after %v", left, elapsed)
	}
	for _, name := range []string{
		"reseek_kafka_connections", `reseek_kafka_bytes_total{direction="sent"}`, `reseek_kafka_bytes_total{direction="received"}`,
		`reseek_kafka_request_duration_seconds_count{api="Produce"}`, `reseek_kafka_request_duration_seconds_count{api="Fetch"}`,
	} {
		if got[name] <= 0 {
			t.Errorf("%s is %v", name, got[name])
		}
	}
	for name := range got {
		if strings.Contains(name, s.Topic) {
			t.Errorf("%s has a topic as a label", name)
		}
	}
}

func TestUnresolvedDeadLettersAreCountedFromKafka(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	s.Target.AnswerAll(http.StatusBadRequest)
	s.Produce("ann", "bob", "cat")
	s.Sidecar.Start()
	s.AwaitFinished()
	s.Sidecar.Stop()
	s.Operate(0, "dlq", "discard", s.ID("bob").String(), "--yes")
	s.Sidecar.Start()
	s.Sidecar.AdminServer().AwaitMetrics(s.Connector, map[string]float64{"reseek_unresolved_dead_letters": 2})
}

func TestOutageShowsInMetricsAndFailsNoProbe(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	s.Sidecar.Start()
	s.AwaitOwned()
	server := s.Sidecar.AdminServer()
	s.Target.Down()
	s.Produce(scenario.Names("order-%d", 500)...)

	got := server.AwaitMetrics(s.Connector, map[string]float64{"reseek_target_down": 1, `reseek_partitions{condition="target_down"}`: 1})
	for _, name := range []string{"reseek_lag_records", `reseek_attempts_total{outcome="unreachable"}`, "reseek_retention_headroom_seconds"} {
		if got[name] <= 0 {
			t.Errorf("%s is %v", name, got[name])
		}
	}
	server.Expect(http.StatusOK, http.MethodGet, "/healthz")
	server.Expect(http.StatusOK, http.MethodGet, "/readyz")
	server.AwaitConnectState(s.Connector, "RUNNING")

	s.Target.Up()
	server.AwaitMetrics(s.Connector, map[string]float64{
		"reseek_target_down": 0, "reseek_lag_records": 0, `reseek_attempts_total{outcome="delivered"}`: 500, "reseek_oldest_reference_age_seconds": 0,
	})
}

func TestMetricsAreServedAndAStopIsCleanWhileKafkaIsAway(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	s.Global["kafka.brokers"] = "[" + port.Unused(t).Addr + "]"
	s.Sidecar.Start()
	server := s.Sidecar.AdminServer()

	s.Await("a failed connection to be counted", func() bool {
		return server.Metrics(s.Connector)[`reseek_kafka_errors_total{stage="connect"}`] > 0
	})
	server.AwaitMetrics(s.Connector, map[string]float64{`reseek_connector_state{state="starting"}`: 1, "reseek_kafka_connections": 0})
	server.Expect(http.StatusOK, http.MethodGet, "/healthz")
	server.Expect(http.StatusServiceUnavailable, http.MethodGet, "/readyz")
	server.AwaitConnectState(s.Connector, "UNASSIGNED")
	s.Sidecar.Stop() // A stop must be clean without Kafka too.
}

func TestMetricsAreServedWhileKafkaHangs(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	if s.Fake == nil {
		t.Skip("needs the in-process broker")
	}
	s.Sidecar.Start()
	s.LetOthersPass("order")
	server := s.Sidecar.AdminServer()
	hanging, answer := context.WithCancel(t.Context())
	defer answer()
	var asked atomic.Bool
	s.Fake.ControlKey(kmsg.ListOffsets.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		asked.Store(true)
		s.Fake.SleepControl(func() { <-hanging.Done() })
		return nil, nil, false
	})

	// The server would cut off a scrape that waited for Kafka, which fails the test.
	s.Await("a scrape to ask for the end of the log", func() bool {
		_, served := server.Metrics(s.Connector)["reseek_lag_records"]
		return served && asked.Load()
	})
}

// everyMetric returns the metrics page of an instance that has something to say in each of its metrics.
func everyMetric(t *testing.T) string {
	table := scenario.WriteFile(t, "tenants.yaml", "acme: {concurrency: 4}\n")
	s := scenario.NewWithAdmin(t, scenario.Set("retry.on_rejected", "hold"), scenario.Tenants(), scenario.Set("destinations.file", table))
	s.Target.Answer("acme/bad", http.StatusBadRequest)
	s.Produce("acme/good", "acme/bad", "stranger/waits")
	s.Sidecar.Start()
	s.AwaitReference("acme/bad", stored.Held)
	s.Sidecar.AwaitLog("destination unknown", "destination", "stranger")
	server := s.Sidecar.AdminServer()
	server.AwaitMetrics(s.Connector, map[string]float64{
		`reseek_references{state="held"}`: 1, `reseek_destinations{state="unknown"}`: 1, `reseek_attempts_total{outcome="delivered"}`: 1,
		"reseek_unresolved_dead_letters": 0,
	})
	return server.Expect(http.StatusOK, http.MethodGet, "/metrics")
}
