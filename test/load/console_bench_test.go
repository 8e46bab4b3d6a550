package load

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/adminapi"
	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

// BenchmarkConsolePages times the API's answers over 1,000,000 dead letters, and then as many references.
// What is read first is remembered, so it makes one pass: run it with -benchtime 1x.
func BenchmarkConsolePages(b *testing.B) {
	const records = 1_000_000
	s := scenario.New(b, scenario.WaitLimit(10*time.Minute))
	s.Global["admin.listen"] = "127.0.0.1:0"
	s.Sidecar.Start()
	s.RejectOnce(http.StatusUnprocessableEntity, "model")
	s.Sidecar.Stop()
	fill := func(record func(i int) *kgo.Record) {
		for first := 0; first < records; first += 10_000 {
			batch := make([]*kgo.Record, 10_000)
			for i := range batch {
				batch[i] = record(first + i)
			}
			s.Must(s.Client.ProduceSync(s.Context(), batch...).FirstErr())
		}
	}
	model := s.AwaitDeadLetter("model").Raw
	idHeader := slices.IndexFunc(model.Headers, func(h kgo.RecordHeader) bool { return h.Key == "reseek.id" })
	fill(func(i int) *kgo.Record {
		r := &kgo.Record{Topic: model.Topic, Key: fmt.Appendf(nil, "customer-%d", i), Value: fmt.Appendf(nil, "%0200d", i), Headers: slices.Clone(model.Headers)}
		r.Headers[idHeader].Value = fmt.Appendf(nil, "%s/0/%d", s.Topic, i+1)
		return r
	})
	// The references are to a topic that the instance does not read, so that its memory is the console's.
	elsewhere := s.Unique("elsewhere")
	s.CreateTopic(elsewhere, 1, nil)
	topic, _ := s.Describe(elsewhere)
	fill(func(i int) *kgo.Record {
		return &kgo.Record{Topic: elsewhere, Key: fmt.Appendf(nil, "customer-%d", i%10_000)}
	})
	defer func() { // They stand for no source records, which the audit would object to.
		s.Sidecar.Stop()
		_, err := s.Admin.DeleteTopics(s.Context(), model.Topic, s.ReferenceTopic())
		s.Must(err)
	}()
	s.Sidecar.Start()
	s.AwaitOwned()
	api := adminapi.New(b, s)

	cpu := func() (seconds float64) {
		_, rest, _ := strings.Cut(s.Sidecar.AdminServer().Expect(http.StatusOK, http.MethodGet, "/metrics"), "\nprocess_cpu_seconds_total ")
		_, err := fmt.Sscan(rest, &seconds)
		s.Must(err)
		return seconds
	}
	measure := func(unit string, times int, ask func(i int)) {
		used, began := cpu(), time.Now()
		for i := range times {
			ask(i)
		}
		b.ReportMetric(float64(time.Since(began).Milliseconds())/float64(times), unit+"-ms")
		b.ReportMetric(1000*(cpu()-used)/float64(times), unit+"-cpu-ms")
	}
	// It asks again at once, as the console does.
	get := func(format string, args ...any) {
		for {
			status, text := api.Send("GET ~/"+fmt.Sprintf(format, args...), nil)
			if status == http.StatusOK && bytes.Contains(text, []byte(`"status":422`)) {
				return
			} else if status != http.StatusAccepted {
				b.Fatalf("got %d %.300s", status, text)
			}
		}
	}
	measure("letter-page", 9, func(i int) { get("dead-letters?cursor=%d", (i+1)*records/9) })
	measure("first-record", 1, func(int) { get("records/%s/0/7", s.Topic) })
	measure("record", 9, func(i int) { get("records/%s/0/%d", s.Topic, (i+1)*records/9) })
	measure("key-search", 1, func(int) { expect.Equal(b, "found", len(api.All("dead-letters?key=customer-7")), 1) })
	measure("grouping", 1, func(int) {
		expect.Equal(b, "grouped", api.RunJob("POST ~/scans", adminapi.Object{"list": "dead_letters"}).Groups.Count, records+1)
	})

	fill(func(i int) *kgo.Record {
		return &kgo.Record{Topic: s.ReferenceTopic(), Key: fmt.Appendf(nil, "%s/0/%d", elsewhere, i), Value: fmt.Appendf(nil,
			`{"v":1,"state":"held","attempts":1,"status":422,"error":"order is invalid","generation":0,"topic_id":%q,"leader_epoch":0,"timestamp":1,"key_hash":"%016x"}`,
			base64.RawURLEncoding.EncodeToString(topic.TopicID[:]), 1+i%10_000)}
	})
	measure("first-reference-page", 1, func(int) { get("references") })
	measure("reference-page", 9, func(i int) { get("references?cursor=%s/0/%d", elsewhere, i*records/9) })
	peak, _ := s.Sidecar.PeakMemory()
	b.ReportMetric(float64(peak)/(1<<20), "peak-MiB")
}
