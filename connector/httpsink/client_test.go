package httpsink

import (
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"reseek/connector/sink"
)

// waves makes the target hold a whole wave of requests at once, so that each needs its own connection.
type waves struct{ arrived sync.WaitGroup }

func (w *waves) hold() {
	w.arrived.Done()
	w.arrived.Wait()
}

// send delivers one wave, in which only the first record has the key "first".
func (w *waves) send(t *testing.T, s *Sink) []sink.Outcome {
	t.Helper()
	w.arrived.Add(concurrency)
	outcomes := make([]sink.Outcome, concurrency)
	var senders sync.WaitGroup
	for i := range outcomes {
		record := order()
		if i == 0 {
			record.Key = []byte("first")
		}
		senders.Go(func() { outcomes[i] = deliver(t, s, record) })
	}
	senders.Wait()
	return outcomes
}

func TestOne500InEveryWaveReusesConnections(t *testing.T) {
	var waves waves
	target := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
		waves.hold()
		if r.Header.Get("Kafka-Key") == "first" {
			w.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = io.WriteString(w, strings.Repeat("a long page ", 2000))
	})
	s := newSink(t, settingsFor(target.URL))
	for range 20 {
		if got := waves.send(t, s); got[0].Status != 500 || got[1] != delivered {
			t.Fatalf("got statuses %d and %d, want 500 and 200", got[0].Status, got[1].Status)
		}
	}
	if got := target.connections.Load(); got != concurrency {
		t.Errorf("opened %d connections, want %d", got, concurrency)
	}
}

func TestRecordThatBreaksConnectionsIsSentTwiceAndSparesThePool(t *testing.T) {
	for name, value := range map[string][]byte{"with a body": []byte("{}"), "without": nil} {
		t.Run(name, func(t *testing.T) {
			var waves waves
			target := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Kafka-Key") == "poison" {
					hangUp(w, r)
				}
				waves.hold()
			})
			s := newSink(t, settingsFor(target.URL))
			waves.send(t, s)

			poison := order()
			poison.Key, poison.Value = []byte("poison"), value
			wantOutcome(t, deliver(t, s, poison), sink.Outcome{Result: sink.Failed, Cause: "connection broken"})
			if got := target.requests.Load() - concurrency; got != 2 {
				t.Errorf("sent %d times, want 2", got)
			}

			waves.send(t, s)
			if got := target.connections.Load() - concurrency; got != 2 {
				t.Errorf("opened %d more connections, want 2: the retry's and one replacement", got)
			}
		})
	}
}

func TestStalePoolCostsNoAttempt(t *testing.T) {
	var (
		waves waves
		stale atomic.Bool
		used  sync.Map
	)
	target := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
		_, reused := used.LoadOrStore(r.RemoteAddr, true)
		body, _ := io.ReadAll(r.Body)
		switch {
		case !stale.Load():
			waves.hold()
		case reused:
			hangUp(w, r)
		case string(body) != string(order().Value) || r.Header.Get("Reseek-Attempt") != "3":
			t.Errorf("the retry differs from the first try: %q, %v", body, r.Header)
		}
	})
	s := newSink(t, settingsFor(target.URL))
	waves.send(t, s)
	stale.Store(true)
	wantOutcome(t, deliver(t, s, order()), delivered)
	if got := target.requests.Load() - concurrency; got != 2 {
		t.Errorf("sent %d times, want 2: on one stale connection, and on a new one", got)
	}
}

func TestTargetThatDiesMidRequestIsUnavailable(t *testing.T) {
	s := newSink(t, settingsFor(newTarget(t, hangUp).URL))
	s.client.transports.current().fresh.DialContext = func(context.Context, string, string) (net.Conn, error) {
		return nil, &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
	}
	wantOutcome(t, deliver(t, s, order()),
		sink.Outcome{Result: sink.Unavailable, Cause: "connection broken, then connection refused"})
}

func TestHTTP2(t *testing.T) {
	target := unstartedTarget(t, func(w http.ResponseWriter, r *http.Request) {
		if r.ProtoMajor != 2 {
			t.Errorf("got %s, want HTTP/2", r.Proto)
		}
		if r.Header.Get("Kafka-Key") == "poison" {
			hangUp(w, r)
		}
	})
	target.EnableHTTP2 = true
	target.StartTLS()
	s := newSink(t, settingsFor(target.URL))
	trust(s, target)
	poison := order()
	poison.Key = []byte("poison")

	wantOutcome(t, deliver(t, s, order()), delivered)
	wantOutcome(t, deliver(t, s, poison), sink.Outcome{Result: sink.Failed, Cause: "connection broken"})
	wantOutcome(t, deliver(t, s, order()), delivered)
	if requests, connections := target.requests.Load(), target.connections.Load(); requests != 4 || connections != 2 {
		t.Errorf("%d requests on %d connections, want 4 on 2", requests, connections)
	}
}

// The figures include the target, which runs in the same process.
func BenchmarkDeliver(b *testing.B) {
	s := newSink(b, settingsFor(newTarget(b, accept).URL))
	batch := batchOf(order())
	b.ReportAllocs()
	for b.Loop() {
		if got := s.Deliver(b.Context(), batch)[0]; got != delivered {
			b.Fatalf("got %+v", got)
		}
	}
}

func BenchmarkRequest(b *testing.B) {
	s := newSink(b, settingsFor("http://127.0.0.1"))
	delivery := batchOf(order())[0]
	b.ReportAllocs()
	for b.Loop() {
		if _, err := s.template.singleRequest(b.Context(), delivery); err != nil {
			b.Fatal(err)
		}
	}
}
