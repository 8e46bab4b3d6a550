package outages

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/test/internal/expect"
	"reseek/test/internal/registry"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestAnOutageOf500sSpendsNoAttemptAcrossARestart(t *testing.T) {
	s := scenario.New(t, scenario.Set("retry.max_attempts", "2"), scenario.Set("retry.backoff", "400ms"), scenario.Set("retry.max_backoff", "400ms"))
	names := scenario.Names("order-%d", 200)
	awaitTwoMoreTries := func() {
		sent := map[string]int{}
		for _, name := range names {
			sent[name] = len(s.Requests(name))
		}
		s.Await("each record to be tried twice more, or a dead letter", func() bool {
			for _, name := range names {
				if len(s.Requests(name)) < sent[name]+2 {
					return len(s.DeadLetters()) > 0
				}
			}
			return true
		})
	}
	s.Target.AnswerAll(http.StatusInternalServerError)
	s.Produce(names...)
	s.Sidecar.Start()
	awaitTwoMoreTries()

	s.Sidecar.Stop()
	s.Sidecar.Start()
	awaitTwoMoreTries()
	s.Sidecar.Stop()
	spent := 0
	for _, ref := range s.References().Open() {
		spent += ref.Attempts
	}
	if letters := len(s.DeadLetters()); spent > 0 || letters > 0 {
		t.Fatalf("the outage cost %d attempts and %d dead letters", spent, letters)
	}

	s.Target.AnswerAll(http.StatusOK)
	s.Sidecar.Start()
	s.AwaitAccepted(names...)
}

func TestOneRefusedSchemaHoldsBackOnlyItsRecordsAndIsReported(t *testing.T) {
	schemas := registry.New(t)
	open, closed := schemas.Add("open", registry.PaymentSchema), schemas.Add("closed", registry.PaymentSchema)
	schemas.Gate(func(r *http.Request) int {
		if strings.HasSuffix(r.URL.Path, fmt.Sprint("/ids/", closed)) {
			return http.StatusForbidden
		}
		return 0
	})
	s := scenario.NewWithAdmin(t, scenario.Set("schema_registry.url", schemas.URL), scenario.Set("retry.max_attempts", "1"))
	var refused, others []string
	for i, key := range scenario.Names("key-%d", 100) {
		if i%25 == 5 {
			refused = append(refused, s.ProducePayload([]byte(key), registry.Avro(closed, i, []byte{1}, 0)))
		} else {
			others = append(others, s.ProducePayload([]byte(key), registry.Avro(open, i, []byte{1}, 0)))
		}
	}
	s.Sidecar.Start()

	s.AwaitAccepted(others...)
	expect.Contains(t, s.Sidecar.AwaitLog("scope down", "level", "ERROR", "kind", "schema").Attrs["cause"], "403 Forbidden")
	server := s.Sidecar.AdminServer()
	server.AwaitMetrics(s.Connector, map[string]float64{
		`reseek_scopes_down{kind="schema"}`: 1, `reseek_scopes_down{kind="topic"}`: 0, `reseek_partitions{condition="running"}`: 1,
	})
	s.AwaitReason("some records wait for a schema")

	schemas.Gate(nil)
	s.AwaitAccepted(refused...)
	s.Sidecar.AwaitLog("scope cleared", "level", "INFO", "kind", "schema")
	server.AwaitMetrics(s.Connector, map[string]float64{`reseek_scopes_down{kind="schema"}`: 0})
	s.AwaitReason("")
	expect.Equal(t, "outages of the whole target", len(s.Sidecar.Log().With("msg", "target down")), 0)
	s.RequireNoDeadLetters()
}

func TestOneForbiddenTargetTopicHoldsBackOnlyItsRecords(t *testing.T) {
	s, _ := scenario.NewWithKafkaTarget(t, scenario.Set("retry.max_attempts", "1"), scenario.Set("retry.backoff", "1h"), scenario.Set("retry.max_backoff", "1h"))
	far, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "open", "closed"))
	s.Must(err)
	t.Cleanup(far.Close)
	forbidden := far.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: "closed", Err: kerr.TopicAuthorizationFailed, Count: -1})
	s.Settings["kafka.brokers"], s.Settings["kafka.topic"] = "["+far.ListenAddrs()[0]+"]", `"{header.to}"`
	var records []*kgo.Record
	for i, name := range scenario.Names("order-%d", 500) {
		record := s.Named(name)
		record.Headers = []kgo.RecordHeader{scenario.Header("to", "open")}
		if i%100 == 5 {
			record.Headers = []kgo.RecordHeader{scenario.Header("to", "closed")}
		}
		records = append(records, record)
	}
	s.ProduceRecords(records...)
	s.Sidecar.Start()

	s.Await("the other topic's records", func() bool { return far.PartitionInfo("open", 0).HighWatermark == 495 })
	s.Sidecar.AwaitLog("scope down", "kind", "topic")

	forbidden.Remove() // A probe finds that out, long before the backoff is over.
	s.AwaitFinished()
	client := s.NewClient(kgo.SeedBrokers(far.ListenAddrs()...))
	for topic, want := range map[string]int{"open": 495, "closed": 5} {
		written, err := stored.NewTail(client, topic).Read(s.Context())
		s.Must(err)
		expect.Equal(t, "records in "+topic, len(slices.Compact(slices.Sorted(slices.Values(s.MarkDelivered(written))))), want)
	}
	expect.Equal(t, "outages of the whole target", len(s.Sidecar.Log().With("msg", "target down")), 0)
	s.RequireNoDeadLetters()
}
