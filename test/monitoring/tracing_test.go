package monitoring

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/collector"
	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

// startTraced leaves the spans to the flush at a stop, unless the variables say otherwise.
func startTraced(in *scenario.Instance, endpoint string, variables ...string) {
	env := []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + endpoint, "OTEL_BSP_SCHEDULE_DELAY=3600000"}
	in.StartWith(append(env, variables...), "run", "-c", in.Config())
}

// exportPromptly is for tests that await their spans, and so do not depend on how long a stop waits.
const exportPromptly = "OTEL_BSP_SCHEDULE_DELAY=20"

// produceTraced writes each record from a span of its own, and returns those.
func produceTraced(s *scenario.Scenario, names ...string) (producers []collector.Span) {
	var records []*kgo.Record
	for i, name := range names {
		producer, r := collector.Span{Trace: fmt.Sprintf("a%031x", i), ID: fmt.Sprintf("b%015x", i)}, s.Named(name)
		r.Headers = append(r.Headers, kgo.RecordHeader{Key: "traceparent", Value: []byte(producer.Traceparent() + "-01")})
		producers, records = append(producers, producer), append(records, r)
	}
	s.ProduceRecords(records...)
	return producers
}

func awaitChildren(s *scenario.Scenario, c *collector.Collector, parent collector.Span, n int) []collector.Span {
	s.Await(fmt.Sprintf("%d spans below %q", n, parent.ID), func() bool { return len(c.Children(parent.ID)) >= n })
	return c.Children(parent.ID)
}

func TestEachAttemptIsASpanInItsProducersTrace(t *testing.T) {
	s := scenario.New(t)
	spans := collector.New(t)
	s.Settings["http.url"] = `"http://hush-user:hush-password@` + s.Target.Addr() + `/hush-path/{key}?token=hush-query"`
	s.Target.Script("hush-key:retried", target.InTurn(target.Reply{Status: http.StatusInternalServerError, Body: "hush-answer"}))
	s.Target.Answer("rejected", http.StatusUnprocessableEntity)
	producers := produceTraced(s, "hush-key:retried", "rejected")
	startTraced(s.Sidecar, spans.URL)
	s.AwaitReference("hush-key:retried", stored.Retrying)
	failedLine, deadLine := s.Sidecar.AwaitLog("delivery failed", "status", "500"), s.Sidecar.AwaitLog("record dead-lettered")
	s.Sidecar.Stop() // Only this sends its spans.

	s.Target.Answer("hush-key:retried", http.StatusCreated)
	second := s.AddInstance()
	startTraced(second, spans.URL, exportPromptly, "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", "OTEL_SERVICE_NAME=second")
	recoveredLine := second.AwaitLog("record recovered")
	requests := s.Requests("hush-key:retried")
	attempts := awaitChildren(s, spans, producers[0], len(requests))

	for i, attempt := range attempts {
		request := awaitChildren(s, spans, attempt, 1)[0]
		expect.Equal(t, "trace", attempt.Trace, producers[0].Trace)
		expect.Equal(t, "spans", []string{attempt.Kind, attempt.Name, request.Kind, request.Name}, []string{"CONSUMER", "process " + s.Topic, "CLIENT", "POST"})
		expect.Equal(t, "the target's traceparent", requests[i].Header.Values("Traceparent"), []string{request.Traceparent() + "-01"})
	}
	first, last := attempts[0], attempts[len(attempts)-1]
	expect.Equal(t, "the first attempt", first.Attributes, map[string]string{
		"messaging.system": "kafka", "messaging.operation.name": "process", "messaging.operation.type": "process",
		"messaging.destination.name": s.Topic, "messaging.destination.partition.id": "0", "messaging.kafka.offset": "0",
		"messaging.consumer.group.name": s.Group(), "error.type": "500",
		"reseek.connector": s.Name, "reseek.attempt": "1", "reseek.outcome": "failed",
	})
	host, port, _ := strings.Cut(s.Target.Addr(), ":")
	expect.Equal(t, "the last request", spans.Children(last.ID)[0].Attributes, map[string]string{
		"http.request.method": "POST", "http.response.status_code": "201",
		"url.full": "http://" + s.Target.Addr() + "/REDACTED", "server.address": host, "server.port": port,
	})
	expect.Equal(t, "errors", []string{first.Error, last.Error}, []string{"500 Internal Server Error", ""})
	expect.Equal(t, "services", []string{first.Resource["service.name"], last.Resource["service.name"]}, []string{"reseek", "second"})
	for span, line := range map[*collector.Span]scenario.Line{&first: failedLine, &last: recoveredLine, &spans.Children(producers[1].ID)[0]: deadLine} {
		expect.Equal(t, line.Attrs["msg"], []string{line.Attrs["trace_id"], line.Attrs["span_id"]}, []string{span.Trace, span.ID})
	}
	expect.Lacks(t, spans.Raw(), "hush")
}

func TestABatchsSpanLinksItsRecords(t *testing.T) {
	const size = 150 // more than the SDK's default limit on links
	s := scenario.New(t, scenario.Batches(size), scenario.Set("http.batch.wait", "1h"))
	spans := collector.New(t)
	producers := produceTraced(s, scenario.Names("order-%d", size)...)
	startTraced(s.Sidecar, spans.URL, exportPromptly)

	batch := awaitChildren(s, spans, collector.Span{}, 1)[0]
	request := awaitChildren(s, spans, batch, 1)[0]
	expect.Equal(t, "count", batch.Attributes["messaging.batch.message_count"], fmt.Sprint(size))
	expect.Equal(t, "the target's traceparent", s.Requests("order-0")[0].Header.Get("Traceparent"), request.Traceparent()+"-01")
	for _, producer := range producers {
		expect.Equal(t, "the batch links the producer", slices.Contains(batch.Links, producer.ID), true)
		expect.Equal(t, "the attempt's links", awaitChildren(s, spans, producer, 1)[0].Links, []string{producer.ID, batch.ID})
	}
}

func TestAKafkaTargetsRecordsStayInTheirOwnTraces(t *testing.T) {
	s, out := scenario.NewWithKafkaTarget(t, scenario.Set("mapping.input", "text"), scenario.Set("mapping.filter", `'$key != "left-out"'`))
	spans := collector.New(t)
	s.CreateTopic(out, 1, nil)
	producers := produceTraced(s, "left-out", "ann", "bob")
	s.ExpectDropped("left-out")
	startTraced(s.Sidecar, spans.URL, exportPromptly)
	s.AwaitCommitPast("bob")

	written := s.Read(out)
	expect.Equal(t, "records", s.MarkDelivered(written), []string{"ann", "bob"})
	expect.Equal(t, "outcome", awaitChildren(s, spans, producers[0], 1)[0].Attributes["reseek.outcome"], "filtered")
	for i, r := range written {
		send := awaitChildren(s, spans, awaitChildren(s, spans, producers[i+1], 1)[0], 1)[0]
		expect.Equal(t, "span", []string{send.Kind, send.Name, send.Trace}, []string{"PRODUCER", "send " + out, producers[i+1].Trace})
		expect.Equal(t, "headers", r.Headers, []kgo.RecordHeader{{Key: "traceparent", Value: []byte(send.Traceparent() + "-01")}})
	}
}

func TestACollectorThatHangsHoldsUpNeitherRecordsNorAStop(t *testing.T) {
	s := scenario.New(t, scenario.Set("http.forward_headers", "[]"))
	var exports atomic.Int32
	broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if exports.Add(1) <= 3 {
			http.Error(w, "no such key: "+r.Header.Get("Api-Key"), http.StatusUnauthorized)
			return
		}
		<-r.Context().Done()
	}))
	defer broken.Close()
	defer broken.CloseClientConnections()
	startTraced(s.Sidecar, broken.URL, exportPromptly, "OTEL_EXPORTER_OTLP_HEADERS=api-key=hush-hush",
		"OTEL_BSP_MAX_QUEUE_SIZE=8", "OTEL_BSP_MAX_EXPORT_BATCH_SIZE=1", "OTEL_BSP_EXPORT_TIMEOUT=3600000", "OTEL_EXPORTER_OTLP_TIMEOUT=3600000")
	s.Produce(scenario.Names("early-%d", 4)...)
	s.Await("an export to hang", func() bool { return exports.Load() > 3 })

	s.Produce(scenario.Names("late-%d", 100)...)
	s.AwaitFinished()
	s.Sidecar.Stop()

	log := s.Sidecar.Log()
	expect.Equal(t, "lines about three refusals", len(log.With("msg", "spans not exported").Containing("401")), 1)
	expect.Equal(t, "lines about the stop", len(log.With("msg", "last spans not exported")), 1)
	expect.Lacks(t, log.String(), "hush")
	expect.Equal(t, "a traceparent that forward_headers leaves out", s.Requests("late-0")[0].Header.Get("Traceparent"), "")
}
