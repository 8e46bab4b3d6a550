// Package target is a scriptable HTTP endpoint on loopback that remembers every request.
package target

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"reseek/test/internal/port"
	"reseek/test/internal/record"
)

// Target accepts everything until it is scripted otherwise. It is safe for concurrent use.
type Target struct {
	tb   testing.TB
	port *port.Port

	unhung context.Context // ends when nothing may hang any more
	unhang context.CancelFunc

	mu       sync.Mutex
	server   *http.Server // nil while down
	scripts  scripts
	log      []Request // in order of arrival
	byID     map[record.ID][]int
	accepted map[record.ID]bool
	counts   Counts
}

// Counts sums up what the target has seen.
type Counts struct {
	Requests     int
	Accepted     int // distinct records
	InFlight     int
	PeakInFlight int
	Connections  int // ever opened
	CutShort     int // long answers that the sender hung up on
}

// New starts a target that lasts as long as the test.
func New(tb testing.TB) *Target {
	tb.Helper()
	t := &Target{
		tb: tb, port: port.Unused(tb),
		scripts:  scripts{byBody: map[string]Script{}, byKey: map[string]Script{}, byTenant: map[string]Script{}, all: InTurn(Reply{})},
		byID:     map[record.ID][]int{},
		accepted: map[record.ID]bool{},
	}
	t.unhung, t.unhang = context.WithCancel(context.Background())
	tb.Cleanup(t.Down)
	t.Up()
	return t
}

// Addr returns the target's host and port.
func (t *Target) Addr() string { return t.port.Addr }

// URL returns where to send records.
func (t *Target) URL() string { return "http://" + t.Addr() + "/records" }

// Down breaks every connection and refuses new ones.
func (t *Target) Down() {
	t.mu.Lock()
	server := t.server
	t.server = nil
	t.mu.Unlock()
	if server != nil {
		server.Close()
	}
}

// Up listens again, on the same port.
func (t *Target) Up() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.server != nil {
		return
	}
	listener, err := t.port.Listen()
	if err != nil {
		t.tb.Errorf("start the target: %v", err)
		return
	}
	server := &http.Server{Handler: http.HandlerFunc(t.serve), ConnState: t.countConnection}
	t.server = server
	go func() { _ = server.Serve(listener) }() // It ends with an error when Down closes it.
}

// Unhang answers every request that hangs, now and from now on.
func (t *Target) Unhang() { t.unhang() }

// Requests returns every request so far, in order of arrival.
func (t *Target) Requests() []Request {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.log)
}

// RequestsFor returns the requests for one record, in order of arrival.
func (t *Target) RequestsFor(id record.ID) []Request {
	t.mu.Lock()
	defer t.mu.Unlock()
	var requests []Request
	for _, i := range t.byID[id] {
		requests = append(requests, t.log[i])
	}
	return requests
}

// Accepted reports whether a request for the record was answered with a 2xx.
func (t *Target) Accepted(id record.ID) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.accepted[id]
}

// Counts returns the totals so far.
func (t *Target) Counts() Counts {
	t.mu.Lock()
	defer t.mu.Unlock()
	counts := t.counts
	counts.Requests, counts.Accepted = len(t.log), len(t.accepted)
	return counts
}

func (t *Target) countConnection(_ net.Conn, state http.ConnState) {
	if state == http.StateNew {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.counts.Connections++
	}
}

func (t *Target) serve(w http.ResponseWriter, req *http.Request) {
	body, err := io.ReadAll(req.Body)
	if err != nil {
		panic(http.ErrAbortHandler) // The sender went away before it had sent a record.
	}
	requests := newRequests(req, body)
	index, reply := t.logArrival(requests)
	t.delay(req.Context(), reply)
	if req.Context().Err() != nil || reply.Break {
		t.logAnswer(index, len(requests), 0)
		panic(http.ErrAbortHandler)
	}
	// Logged before it goes out, so that nothing the answer causes can be logged earlier.
	status := cmp.Or(reply.Status, http.StatusOK)
	t.logAnswer(index, len(requests), status)
	maps.Copy(w.Header(), reply.Header)
	w.WriteHeader(status)
	if _, err := io.WriteString(w, reply.Body); err != nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.counts.CutShort++
	}
}

// delay returns when the reply is due, or when the sender has gone.
func (t *Target) delay(ctx context.Context, reply Reply) {
	if reply.Until != nil {
		select {
		case <-reply.Until:
		case <-t.unhung.Done():
		case <-ctx.Done():
		}
	}
	if reply.Delay > 0 {
		select {
		case <-time.After(reply.Delay):
		case <-ctx.Done():
		}
	}
}

// logArrival logs the records of one request, and chooses the reply. The first record that is not to be accepted decides it.
func (t *Target) logArrival(requests []Request) (index int, reply Reply) {
	t.mu.Lock()
	defer t.mu.Unlock()
	index = len(t.log)
	for _, r := range requests {
		t.byID[r.ID] = append(t.byID[r.ID], len(t.log))
		r.Arrived, r.Try = time.Now(), len(t.byID[r.ID])
		t.log = append(t.log, r)
		if reply.Status < 300 && reply.Until == nil && !reply.Break {
			reply = t.scripts.reply(r)
		}
	}
	t.counts.InFlight++
	t.counts.PeakInFlight = max(t.counts.PeakInFlight, t.counts.InFlight)
	return index, reply
}

// logAnswer ends a request in flight. A status of 0 means that it got no answer.
func (t *Target) logAnswer(index, records, status int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts.InFlight--
	for i := index; i < index+records && status != 0; i++ {
		r := &t.log[i]
		r.Status, r.Answered = status, time.Now()
		if r.Accepted() {
			t.accepted[r.ID] = true
		}
	}
}

// AcceptedBodies returns the body of each accepted request, in order of arrival.
func (t *Target) AcceptedBodies() (bodies []string) {
	for _, r := range t.Requests() {
		if r.Accepted() {
			bodies = append(bodies, string(r.Body))
		}
	}
	return bodies
}
