package requests

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

func TestRequestDescribesItsRecord(t *testing.T) {
	s := scenario.Start(t, scenario.Partitions(2))
	stamp := time.Now().Add(-time.Minute)
	s.ProduceRecords(
		&kgo.Record{Partition: 1, Value: []byte("keyless")},
		&kgo.Record{
			Partition: 1, Key: []byte("a b%é"), Value: []byte(`{ "id": 1 }`), Timestamp: stamp,
			Headers: []kgo.RecordHeader{scenario.Header("traceparent", "00-ab-cd-01"), scenario.Header("tracestate", "a=1"), scenario.Header("internal", "x")},
		},
	)

	got := s.AwaitRequests(`{ "id": 1 }`, 1)[0]
	expect.Equal(t, "request line", got.Method+" "+got.URL, "POST /records")
	for name, want := range map[string][]string{
		"Content-Type":    {"application/json"},
		"Kafka-Topic":     {s.Topic},
		"Kafka-Partition": {"1"},
		"Kafka-Offset":    {"1"},
		"Kafka-Timestamp": {strconv.FormatInt(stamp.UnixMilli(), 10)},
		"Kafka-Key":       {"a%20b%25%C3%A9"},
		"Kafka-Tombstone": nil,
		"Reseek-Attempt":  {"1"},
		"Traceparent":     {"00-ab-cd-01"},
		"Tracestate":      {"a=1"},
		"Internal":        nil,
	} {
		expect.Equal(t, name, got.Header.Values(name), want)
	}
	expect.Equal(t, "Kafka-Key of a null key", s.AwaitRequests("keyless", 1)[0].Header.Values("Kafka-Key"), nil)
}

func TestRequestFollowsTheSettings(t *testing.T) {
	s := scenario.Start(t,
		scenario.Set("http.method", "PUT"),
		scenario.Set("http.content_type", "text/plain"),
		scenario.Set("http.headers.Authorization", "Bearer token"),
		scenario.Set("http.forward_headers", `["*"]`))
	r := s.Named("order")
	r.Headers = []kgo.RecordHeader{
		scenario.Header("x-tenant", "acme"), scenario.Header("kafka-offset", "99"), scenario.Header("Kafka-Tombstone", "true"), scenario.Header("Reseek-Attempt", "9"),
		scenario.Header("Idempotency-Key", "mine"), scenario.Header("Authorization", "mine"), scenario.Header("Content-Type", "mine"),
	}
	s.ProduceRecords(r)

	got := s.AwaitRequests("order", 1)[0]
	expect.Equal(t, "method", got.Method, http.MethodPut)
	for name, want := range map[string][]string{
		"Content-Type": {"text/plain"}, "Authorization": {"Bearer token"}, "X-Tenant": {"acme"},
		"Kafka-Offset": {"0"}, "Kafka-Tombstone": nil, "Reseek-Attempt": {"1"},
	} {
		expect.Equal(t, name, got.Header.Values(name), want)
	}
	if keys := got.Header.Values("Idempotency-Key"); len(keys) != 1 || keys[0] == "mine" {
		t.Errorf("Idempotency-Key is %q", keys)
	}
}

// The closing audit compares each request's key and body with its record's.
func TestAnyBytesAreDeliverable(t *testing.T) {
	s := scenario.Start(t, scenario.Set("http.forward_headers", `["*"]`))
	s.Target.ScriptAll(func(r target.Request) target.Reply {
		if r.Try == 1 {
			return target.Reply{Status: http.StatusInternalServerError}
		}
		return target.Reply{}
	})
	s.ProduceRecords(
		&kgo.Record{Key: scenario.EveryByte(), Value: scenario.EveryByte()},
		&kgo.Record{Key: []byte(" a+b "), Value: []byte(strings.Repeat("large ", 150_000))},
		&kgo.Record{Key: []byte("headers"), Value: []byte("odd headers"), Headers: []kgo.RecordHeader{
			{Key: "binary", Value: scenario.EveryByte()}, {Key: "null"}, scenario.Header("", "nameless"), scenario.Header("not a token\r\n", "x"),
			scenario.Header("split", "a\r\nInjected: yes"), scenario.Header("Content-Length", "1"), scenario.Header("Transfer-Encoding", "gzip"),
		}},
	)

	s.AwaitFinished()
	expect.Equal(t, "records accepted", s.Target.Counts().Accepted, 3)
	expect.Equal(t, "injected header", s.Requests("odd headers")[0].Header.Values("Injected"), nil)
}

func TestIdempotencyKeyDiffersBetweenConnectors(t *testing.T) {
	s := scenario.New(t)
	other := s.AddConnector("other", scenario.NoTopic(), scenario.Set("topics", "["+s.Topic+"]"))
	s.Produce("order")
	other.Expect(s.Read(s.Topic)...)
	s.Sidecar.Start()

	if key := s.AwaitRequests("order", 1)[0].IdempotencyKey(); key == other.AwaitRequests("order", 1)[0].IdempotencyKey() {
		t.Errorf("both connectors sent %q", key)
	}
}

func TestLongAnswerIsNotReadToItsEnd(t *testing.T) {
	s := scenario.Start(t, scenario.NoRetries())
	long := strings.Repeat("\"\x01é", 16<<20) // More than sockets buffer, and longer still as JSON.
	s.Target.Script("good", target.InTurn(target.Reply{Body: long}))
	s.Target.Script("bad", target.InTurn(target.Reply{Status: http.StatusInternalServerError, Body: "sorry " + long}))
	s.Produce("good", "bad")

	ref := s.AwaitReference("bad", stored.Retrying)
	if !strings.HasPrefix(ref.Error, "sorry") || len(ref.Raw.Value) >= 1024 {
		t.Errorf("want under 1 KiB, with the start of the answer; got %s", ref)
	}
	s.AwaitCommitPast("bad")
	s.Await("both answers to be cut short", func() bool { return s.Target.Counts().CutShort == 2 })
	expect.Equal(t, "requests for the accepted record", len(s.Requests("good")), 1)
}

func TestConnectionsAreReusedDespiteFailures(t *testing.T) {
	const width, waves = 16, 20
	s := scenario.Start(t, scenario.NoRetries(), scenario.Set("concurrency", strconv.Itoa(width)))
	for wave, format := range scenario.Names("wave-%d-%%d", waves) {
		names := scenario.Names(format, width)
		release := s.Target.HangAll()
		s.Target.Script(names[0], target.InTurn(target.Reply{Status: http.StatusInternalServerError, Body: "sorry", Delay: 20 * time.Millisecond}))
		s.Produce(names...)
		s.Await("the whole wave to arrive", func() bool { return s.Target.Counts().Requests == (wave+1)*width })
		release()
		s.AwaitReference(names[0], stored.Retrying)
	}
	// A request may dial just as another connection falls idle, so there can be a few to spare.
	if opened := s.Target.Counts().Connections; opened > 2*width {
		t.Errorf("%d waves of %d requests opened %d connections", waves, width, opened)
	}
}
