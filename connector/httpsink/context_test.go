package httpsink

import (
	"context"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"testing"
	"time"

	"reseek/connector/sink"
)

type callerKey struct{}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestTheCallersContextReachesTheRequest(t *testing.T) {
	for name, batching := range map[string]string{"single": "", "batched": ", batch: {max_records: 10}"} {
		t.Run(name, func(t *testing.T) {
			s := newSinkWithFiles(t, "timeout: 1h, url: '"+newTarget(t, accept).URL+"'"+batching).Sink
			var seen context.Context
			s.client.retrying.HTTPClient.Transport = roundTripper(func(r *http.Request) (*http.Response, error) {
				seen = r.Context()
				return s.client.RoundTrip(r)
			})
			var dials, answers atomic.Int64
			due := time.Now().Add(time.Minute)
			ctx, cancel := context.WithDeadline(context.WithValue(t.Context(), callerKey{}, "mine"), due)
			defer cancel()
			ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
				ConnectStart:         func(_, _ string) { dials.Add(1) },
				GotFirstResponseByte: func() { answers.Add(1) },
			})
			if got := s.Deliver(ctx, batchOf(order()))[0]; got.Result != sink.Delivered {
				t.Fatalf("got %+v", got)
			}
			first := seen
			if deadline, _ := first.Deadline(); !deadline.Equal(due) {
				t.Errorf("the request's deadline is %v, want %v", deadline, due)
			}
			if !tryTraceOf(first).answering.Load() {
				t.Error("the sink's own trace did not fire")
			}

			s.Deliver(httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{}), batchOf(order()))
			if mine, next := first.Value(callerKey{}), seen.Value(callerKey{}); mine != "mine" || next != nil {
				t.Errorf("the value is %v in its own request, and %v in the next caller's", mine, next)
			}
			if dials.Load() != 1 || answers.Load() != 1 {
				t.Errorf("the trace saw %d dials and %d answers, want 1 of each", dials.Load(), answers.Load())
			}
		})
	}
}

func TestTheCallersDeadlineEndsTheRequest(t *testing.T) {
	settings := settingsFor("http://127.0.0.1")
	settings.HTTP.Timeout = time.Hour
	s := newSink(t, settings)
	s.client.transports.current().pooled.DialContext = func(context.Context, string, string) (net.Conn, error) {
		unread, _ := net.Pipe()
		return unread, nil
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	wantOutcome(t, s.Deliver(ctx, batchOf(order()))[0], cancelled)
}
