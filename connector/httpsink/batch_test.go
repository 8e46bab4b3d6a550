package httpsink

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"reseek/config"
	"reseek/connector/sink"
	"reseek/dlq"
)

func TestBatchHoldsWhatItCanFrame(t *testing.T) {
	values := []string{"1],[2", "{\r\n \"a b\": 12345678901234567890\n}\n", "", "<null>", "\"\xff\"", "\uFEFF[1, 2]", "1\n2"}
	for format, want := range map[string][2]string{
		"json_array": {"application/json", "[{\r\n \"a b\": 12345678901234567890\n}\n,null,[1, 2]]"},
		"ndjson":     {"application/x-ndjson", "{\"a b\":12345678901234567890}\nnull\n[1, 2]\n"},
	} {
		target := newRecorder(t)
		s := newSink(t, configured(t, target.URL, "batch: {max_records: 9, format: "+format+"}"))
		if got := spellOutcomes(s.Deliver(t.Context(), deliveriesOf(values...))); got != "invalid delivered/3 invalid delivered/3 invalid delivered/3 invalid" {
			t.Errorf("%s: got %s", format, got)
		}
		if got := spellOutcomes(s.Deliver(t.Context(), deliveriesOf("x"))); got != "invalid" {
			t.Errorf("%s: got %s", format, got)
		}
		got := target.take()
		if len(got) != 1 || got[0].Header.Get("Content-Type") != want[0] || got[0].Body != want[1] || got[0].Header.Get(headerBatchSize) != "3" {
			t.Errorf("%s: got %+v", format, got)
		}
	}
}

func TestEnvelope(t *testing.T) {
	target := newRecorder(t)
	batch := deliveriesOf("{\n\"a\":1}", "plain\n", "\xff", "<null>")
	batch[0].Record.Headers = []dlq.Header{
		{Key: "X-A", Value: []byte(`"é"`)}, {Key: "private", Value: []byte("no")}, {Key: "x-a", Value: []byte("2")}, {Key: "x-b", Value: []byte{0xff}},
	}
	batch[1].Record.Key, batch[2].Record.Key, batch[3].Attempt = nil, []byte{0xff}, 2
	newSink(t, configured(t, target.URL, "forward_headers: [x-*]", "batch: {max_records: 9, format: ndjson, envelope: true}")).Deliver(t.Context(), batch)
	var want string
	for i, rest := range []string{
		`"key":"ada","headers":{"x-a":"\"é\", 2","x-b":"%FF"},"attempt":1,"idempotency_key":"idem0","value":{"a":1}`,
		`"key":null,"headers":{},"attempt":1,"idempotency_key":"idem1","value":"plain\n","value_encoding":"text"`,
		`"key":"/w==","key_encoding":"base64","headers":{},"attempt":1,"idempotency_key":"idem2","value":"/w==","value_encoding":"base64"`,
		`"key":"ada","headers":{},"attempt":2,"idempotency_key":"idem3","value":null,"tombstone":true`,
	} {
		want += fmt.Sprintf(`{"id":"orders/1/%d","topic":"orders","partition":1,"offset":%[1]d,"timestamp":1772359200000,%s}`+"\n", i, rest)
	}
	if diff := cmp.Diff(want, target.take()[0].Body); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestBatchKeyFollowsItsItems(t *testing.T) {
	target := newRecorder(t)
	s := newSink(t, configured(t, target.URL, "batch: {max_records: 9}"))
	key := func(batch ...sink.Delivery) string {
		s.Deliver(t.Context(), batch)
		return target.take()[0].Header.Get(headerIdempotencyKey)
	}
	d := deliveriesOf("1", "2", "not JSON")
	first := key(d[0], d[1])
	d[0].Attempt++
	if first == "" || key(d...) != first {
		t.Error("the same items got another key")
	}
	if key(d[0]) == first || key(d[1], d[0]) == first {
		t.Error("another body got the same key")
	}
}

func TestOnlyEqualRequestsAreShared(t *testing.T) {
	target := newRecorder(t)
	settings := configured(t, target.URL+"/{value.t|gone}", "method: '{value.m|post}'", "headers: {X-H: '{value.h|}'}", "batch: {max_records: 9}")
	settings.OnNull = config.NullDelete
	outcomes := newSink(t, settings).Deliver(t.Context(), deliveriesOf(
		`{"t":"a"}`, `{"t":"b"}`, "<null>", `{"t":".."}`, `{"t":"a","m":"put"}`, `{"t":"a","h":1}`, "<null>", `{"t":"a","n":2}`))
	if got := spellOutcomes(outcomes); got != "delivered/2 delivered/1 delivered invalid delivered/1 delivered/1 delivered delivered/2" {
		t.Errorf("got %s", got)
	}
	want := []string{
		"DELETE /gone ", "DELETE /gone ", `POST /a [{"t":"a","h":1}]`, `POST /a [{"t":"a"},{"t":"a","n":2}]`, `POST /b [{"t":"b"}]`, `PUT /a [{"t":"a","m":"put"}]`,
	}
	if diff := cmp.Diff(want, lines(target.take())); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestGroupsGoSideBySideWithinConcurrency(t *testing.T) {
	var inFlight atomic.Int64
	full := make(chan struct{})
	release := sync.OnceFunc(func() { close(full) })
	target := newTarget(t, func(http.ResponseWriter, *http.Request) {
		defer inFlight.Add(-1)
		if n := inFlight.Add(1); n > 3 {
			t.Errorf("%d requests in flight", n)
		} else if n == 3 {
			release()
		}
		<-full
	})
	settings := configured(t, target.URL+"/{offset}", "batch: {max_records: 99}")
	settings.Concurrency = 3
	got := spellOutcomes(newSink(t, settings).Deliver(t.Context(), deliveriesOf(slices.Repeat([]string{"1"}, 20)...)))
	if strings.Count(got, "delivered/1") != 20 {
		t.Errorf("got %s", got)
	}
}

func TestManyGroupsDoNotEachGetATimeout(t *testing.T) {
	target := newTarget(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	settings := configured(t, target.URL+"/{offset}", "timeout: 50ms", "batch: {max_records: 99}")
	settings.Concurrency = 1
	got := spellOutcomes(newSink(t, settings).Deliver(t.Context(), deliveriesOf(slices.Repeat([]string{"1"}, 50)...)))
	if unsent := strings.Count(got, "unavailable/50"); unsent < 48 || target.requests.Load() > int64(50-unsent) {
		t.Errorf("got %s after %d requests", got, target.requests.Load())
	}
}

func TestGzip(t *testing.T) {
	for batch, want := range map[string]string{"1": `{"a":1}`, "2": `[{"a":1}]`} {
		target := newRecorder(t)
		s := newSink(t, configured(t, target.URL, "compression: gzip", "batch: {max_records: "+batch+"}"))
		s.Deliver(t.Context(), deliveriesOf(`{"a":1}`))
		got := target.take()[0]
		reader, err := gzip.NewReader(strings.NewReader(got.Body))
		if err != nil {
			t.Fatal(err)
		}
		if body, err := io.ReadAll(reader); err != nil || string(body) != want || got.Header.Get("Content-Encoding") != "gzip" {
			t.Errorf("got %q, %v and %v", body, err, got.Header)
		}
	}
	got := send(t, &dlq.Record{}, func(s *config.Connector) { s.HTTP.Compression = config.Gzip })
	if got.Body != "" || got.Header["Content-Encoding"] != nil {
		t.Errorf("a null value became %+v", got)
	}
}

func FuzzNeighboursSurvive(f *testing.F) {
	for _, seed := range []string{"", "1", "1,2", "1]", `"`, `"\`, "{\n}", "1\r2", "\"a\nb\"", "\xff", "\uFEFF1", `{"a":"\" \\", "b" : [ ]}` + "\n", "\"\u2028\""} {
		f.Add([]byte(seed))
	}
	var templates []*requestTemplate
	for _, batch := range []string{"", "format: ndjson", "envelope: true", "format: ndjson, envelope: true"} {
		templates = append(templates, newSink(f, configured(f, "http://127.0.0.1", "forward_headers: ['*']", "batch: {max_records: 3, "+batch+"}")).template)
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		var compact bytes.Buffer
		isJSON := json.Compact(&compact, bytes.TrimPrefix(raw, []byte("\uFEFF"))) == nil && utf8.Valid(raw)
		if bytes.Count(raw, []byte("["))+bytes.Count(raw, []byte("{")) > 9000 {
			t.Skip("too deep for the reader below, once it is framed")
		}
		for _, template := range templates {
			batch, outcomes := deliveriesOf(`"before"`, "", `"after"`), make([]sink.Outcome, 3)
			middle := batch[1].Record
			middle.Key, middle.Value, middle.Headers = raw, append([]byte{}, raw...), []dlq.Header{{Key: "h", Value: raw}, {Key: string(raw)}}
			m, included := template.batchRequest(t.Context(), template.groupByRequest(batch, outcomes)[0], batch, outcomes)
			want := []string{`"before"`, compact.String(), `"after"`}
			switch {
			case isJSON:
			case template.batch.Envelope:
				want[1] = string(raw)
			default:
				want = slices.Delete(want, 1, 2)
			}
			if got := unframe(t, template.batch, m.body); !slices.Equal(got, want) || len(included) != len(want) || (outcomes[1].Result == sink.Invalid) != (len(want) == 2) {
				t.Fatalf("%+v: got %q of %v from %q, want %q", template.batch, got, included, m.body, want)
			}
		}
	})
}

// unframe reads a batch as a receiver would, and returns each value compacted, or decoded if it is not JSON.
func unframe(t *testing.T, batch config.Batch, body []byte) (values []string) {
	t.Helper()
	must := func(err error) {
		if err != nil || !utf8.Valid(body) {
			t.Fatalf("%q: %v", body, err)
		}
	}
	var items []json.RawMessage
	if batch.Format == config.NDJSON {
		for line := range bytes.FieldsFuncSeq(body, func(r rune) bool { return r == '\n' || r == '\r' }) {
			items = append(items, line)
		}
	} else {
		must(json.Unmarshal(body, &items))
	}
	for _, item := range items {
		var envelope struct {
			Value    json.RawMessage
			Encoding string `json:"value_encoding"`
		}
		if batch.Envelope {
			must(json.Unmarshal(item, &envelope))
			item = envelope.Value
		}
		var compact bytes.Buffer
		must(json.Compact(&compact, item))
		value := compact.String()
		if envelope.Encoding != "" {
			must(json.Unmarshal(item, &value))
		}
		if envelope.Encoding == "base64" {
			decoded, err := base64.StdEncoding.DecodeString(value)
			must(err)
			value = string(decoded)
		}
		values = append(values, value)
	}
	return values
}

// BenchmarkFrame turns 100 records of 1 KiB, each with some 60 fields, into a request.
func BenchmarkFrame(b *testing.B) {
	value := "{"
	for i := 0; len(value) < 1000; i++ {
		value += fmt.Sprintf(`"field_%d":"some value %[1]d","n%[1]d":%d,`, i, i*7919)
	}
	batch := deliveriesOf(slices.Repeat([]string{value + `"z":[true,null]}`}, 100)...)
	for name, settings := range map[string]string{"array": "", "ndjson": "format: ndjson", "envelope": "envelope: true"} {
		b.Run(name, func(b *testing.B) {
			template := newSink(b, configured(b, "http://127.0.0.1", "batch: {max_records: 100, "+settings+"}")).template
			outcomes := make([]sink.Outcome, len(batch))
			b.ReportAllocs()
			for b.Loop() {
				template.batchRequest(b.Context(), template.groupByRequest(batch, outcomes)[0], batch, outcomes)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(batch)), "ns/record")
		})
	}
}
