package httpsink

import (
	"bytes"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"reseek/config"
	"reseek/connector/sink"
	"reseek/dlq"
)

// standardOnly is set for the second of the two runs of every test.
var standardOnly bool

type onBothPaths struct{ *testing.M }

func (m onBothPaths) Run() int {
	if code := m.M.Run(); code != 0 || flag.Lookup("test.fuzz").Value.String() != "" {
		return code
	}
	fmt.Println("with http.client: standard")
	standardOnly = true
	return m.M.Run()
}

func TestMain(m *testing.M) { goleak.VerifyTestMain(onBothPaths{m}) }

const concurrency = 16

// target is an HTTP server that counts what reaches it.
type target struct {
	*httptest.Server
	connections, requests atomic.Int64
}

func unstartedTarget(tb testing.TB, handle http.HandlerFunc) *target {
	tb.Helper()
	t := new(target)
	t.Server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.requests.Add(1)
		body, err := io.ReadAll(r.Body) // until then, the server does not notice a client leaving
		if err != nil {
			tb.Errorf("reading the request: %v", err)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		handle(w, r)
	}))
	t.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			t.connections.Add(1)
		}
	}
	tb.Cleanup(t.Close)
	return t
}

func newTarget(tb testing.TB, handle http.HandlerFunc) *target {
	tb.Helper()
	t := unstartedTarget(tb, handle)
	t.Start()
	return t
}

func accept(http.ResponseWriter, *http.Request) {}

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// rawAnswer writes text to the connection and closes it.
func rawAnswer(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			_, _ = io.WriteString(conn, text)
			_ = conn.Close()
		}
	}
}

func settingsFor(url string) *config.Connector {
	return &config.Connector{
		Name: "orders", Concurrency: concurrency, OnNull: config.NullSend,
		HTTP: config.HTTP{URL: config.NewSecret(url), Method: "POST", ContentType: "application/json", Timeout: time.Minute},
	}
}

func newSink(tb testing.TB, settings *config.Connector) *Sink {
	tb.Helper()
	settings.HTTP.StandardClient = settings.HTTP.StandardClient || standardOnly
	s, err := New(settings)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(s.Close)
	return s
}

func trust(s *Sink, t *target) {
	trusting := t.Client().Transport.(*http.Transport).TLSClientConfig
	s.client.transports.current().pooled.TLSClientConfig, s.client.transports.current().fresh.TLSClientConfig = trusting.Clone(), trusting.Clone()
}

func order() *dlq.Record {
	return &dlq.Record{
		ID:        dlq.Partition{Topic: "orders", Number: 1}.At(51),
		Timestamp: 1772359200000,
		Key:       []byte("ada"),
		Value:     []byte(`{"order":1}`),
	}
}

func batchOf(record *dlq.Record) []sink.Delivery {
	return []sink.Delivery{{Record: record, Attempt: 3, IdempotencyKey: "idem"}}
}

func deliver(tb testing.TB, s *Sink, record *dlq.Record) sink.Outcome {
	tb.Helper()
	return s.Deliver(tb.Context(), batchOf(record))[0]
}

func wantOutcome(t *testing.T, got, want sink.Outcome) {
	t.Helper()
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

var delivered = sink.Outcome{Result: sink.Delivered, Status: http.StatusOK}
