package httpsink

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"reseek/connector/sink"
)

func TestAnswerTable(t *testing.T) {
	target := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.Header.Get("Kafka-Offset"))
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	})
	var batch []sink.Delivery
	for status := int64(200); status < 610; status++ {
		record := order()
		record.ID.Offset = status
		batch = append(batch, batchOf(record)...)
	}
	for i, got := range newSink(t, settingsFor(target.URL)).Deliver(t.Context(), batch) {
		status, want := 200+i, sink.Rejected
		switch {
		case status < 300:
			want = sink.Delivered
		case slices.Contains([]int{401, 429, 502, 503, 504}, status):
			want = sink.Unavailable
		case status < 400, status >= 500, slices.Contains([]int{403, 404, 405, 408, 409, 415, 425}, status):
			want = sink.Failed
		}
		if got.Result != want || got.Status != status {
			t.Errorf("status %d: got %+v, want result %d", status, got, want)
		}
	}
	if got := target.requests.Load(); got != int64(len(batch)) {
		t.Errorf("%d requests for %d records; no status is retried in place or followed", got, len(batch))
	}
}

func TestOddAnswers(t *testing.T) {
	malformed := sink.Outcome{Result: sink.Failed, Cause: "response headers malformed, cut short or too large"}
	for _, tc := range []struct {
		name, answer string
		want         sink.Outcome
	}{
		{
			"the target's reason phrase is not the cause",
			"HTTP/1.1 503 card 4111\r\nRetry-After: 7200\r\n\r\nbusy",
			sink.Outcome{Result: sink.Unavailable, Status: 503, Cause: "503 Service Unavailable", Answer: "busy", RetryAfter: 2 * time.Hour},
		},
		{"an unknown status", "HTTP/1.1 599 card 4111\r\n\r\n", sink.Outcome{Status: 599, Cause: "599"}},
		{"a redirect to nonsense", "HTTP/1.1 302 Found\r\nLocation: %zz\r\n\r\n", sink.Outcome{Status: 302, Cause: "302 Found"}},
		{"an interim answer", "HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\n\r\n", delivered},
		{"a 200 with a broken body", "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nshort", delivered},
		{"not HTTP", "card 4111\r\n\r\n", malformed},
		{"headers cut short", "HTTP/1.1 200 OK\r\nCard: 41", malformed},
		{"huge headers", "HTTP/1.1 200 OK\r\nA: " + strings.Repeat("a", 2*maxResponseHeaderBytes) + "\r\n\r\n", malformed},
	} {
		t.Run(tc.name, func(t *testing.T) {
			target := newTarget(t, rawAnswer(tc.answer))
			wantOutcome(t, deliver(t, newSink(t, settingsFor(target.URL)), order()), tc.want)
			if got := target.requests.Load(); got != 1 {
				t.Errorf("%d requests, want 1", got)
			}
		})
	}
}

func TestNoConnectionIsUnreachable(t *testing.T) {
	for cause, failure := range map[string]error{
		"connection refused":   os.NewSyscallError("connect", syscall.ECONNREFUSED),
		"DNS: no such host":    &net.DNSError{Name: "secret", IsNotFound: true},
		"DNS: lookup failed":   &net.DNSError{Name: "secret", IsTimeout: true},
		"timed out connecting": os.ErrDeadlineExceeded,
		"cannot connect":       errors.New("secret"),
	} {
		s := newSink(t, settingsFor("http://ada:secret@127.0.0.1/secret?token=secret"))
		dial := func(context.Context, string, string) (net.Conn, error) {
			return nil, &net.OpError{Op: "dial", Err: failure}
		}
		s.client.transports.current().pooled.DialContext, s.client.transports.current().fresh.DialContext = dial, dial
		wantOutcome(t, deliver(t, s, order()), sink.Outcome{Result: sink.Unreachable, Scope: sink.Scope{Kind: sink.TargetScope}, Cause: cause})
	}
}

func TestTLSFailureIsUnreachable(t *testing.T) {
	for cause, change := range map[string]func(client *tls.Config){
		"signed by an unknown authority": func(c *tls.Config) { c.RootCAs = nil },
		"for another host":               func(c *tls.Config) { c.ServerName = "other.invalid" },
		"has expired":                    func(c *tls.Config) { c.Time = func() time.Time { return time.Now().AddDate(500, 0, 0) } },
		"protocol version not supported": func(c *tls.Config) { c.MaxVersion = tls.VersionTLS12 },
	} {
		target := unstartedTarget(t, accept)
		target.Config.ErrorLog = log.New(io.Discard, "", 0)
		target.TLS = &tls.Config{MinVersion: tls.VersionTLS13}
		target.StartTLS()
		s := newSink(t, settingsFor(target.URL))
		trust(s, target)
		change(s.client.transports.current().pooled.TLSClientConfig)
		if got := deliver(t, s, order()); got.Result != sink.Unreachable || !strings.Contains(got.Cause, cause) {
			t.Errorf("got %+v, want unreachable with %q", got, cause)
		}
	}

	plain := newTarget(t, accept)
	got := deliver(t, newSink(t, settingsFor("https://"+plain.Listener.Addr().String())), order())
	if got.Result != sink.Unreachable || !strings.Contains(got.Cause, "should start with http://") {
		t.Errorf("TLS to a plain port: got %+v", got)
	}
}

func TestAlertAfterTheHandshakeIsUnreachable(t *testing.T) {
	var p tryTrace
	p.connected.Store(true)
	wantOutcome(t, unansweredOutcome(&net.OpError{Op: "remote error", Err: tls.AlertError(116)}, &p),
		sink.Outcome{Result: sink.Unreachable, Scope: sink.Scope{Kind: sink.TargetScope}, Cause: "TLS: the target refused the handshake: certificate required"})
}

func TestTimeOutIsUnavailableAndNotRetried(t *testing.T) {
	// On a slow machine the time can be up before the request arrives. Then the test starts again with more.
	for timeout := 50 * time.Millisecond; ; timeout *= 2 {
		target := newTarget(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		settings := settingsFor(target.URL)
		settings.HTTP.Timeout = timeout
		got := deliver(t, newSink(t, settings), order())
		target.Close()
		if target.requests.Load() == 0 && strings.HasPrefix(got.Cause, "timed out") {
			continue
		}
		wantOutcome(t, got, timedOut)
		if requests, connections := target.requests.Load(), target.connections.Load(); requests != 1 || connections != 1 {
			t.Errorf("%d requests on %d connections, want 1 on 1", requests, connections)
		}
		return
	}
}

func TestCancellationIsUnavailable(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	target := newTarget(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	// The first is cancelled in flight, the second before it starts.
	for _, got := range newSink(t, settingsFor(target.URL)).Deliver(ctx, append(batchOf(order()), batchOf(order())...)) {
		wantOutcome(t, got, sink.Outcome{Result: sink.Unavailable, Cause: "request cancelled"})
	}
	if got := target.requests.Load(); got != 1 {
		t.Errorf("%d requests, want 1", got)
	}
}
