// Package target is the endpoint that the benchmark delivers to. It verifies what arrives, and
// reads the sink's CPU clock after the warm-up and at the last record. It shares the cores with the
// sink, so it is served by fasthttp, which costs less for each request than net/http.
package target

import (
	"encoding/json"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"reseek/test/bench/internal/usage"
)

// The target's routes.
const (
	RecordsPath = "/records"
	ReleasePath = "/release" // with ?pid= of the sink; until then, records get no answer
	ReportPath  = "/report"
	RecoverPath = "/recover" // from then on, the pile is accepted
)

// Report is what the target has seen.
type Report struct {
	Counts
	Requests int // that have arrived, whether or not they have been answered
	// From the end of the warm-up to the last record, or until now if some are yet to come.
	// For a sink that has not got past the warm-up, from the first record.
	Elapsed, CPU time.Duration
	Measured     int           // the records accepted in that time
	P50, P99     time.Duration // once all have come
	Error        string        // why the CPU is unknown

	// With a Strain, there are only these and the Counts.
	Began   time.Time // at the first request
	Seconds []Second  // since then; the last is not over
}

var recordHeaders = []string{"Kafka-Topic", "Kafka-Partition", "Kafka-Offset", "Kafka-Timestamp", "Reseek-Attempt", "Idempotency-Key"}

type target struct {
	script   Script
	requests atomic.Int64
	released chan struct{}

	mu                sync.Mutex
	tally             *tally
	pid               int
	first, warm, last moment
}

type moment struct {
	at       time.Time
	cpu      time.Duration
	accepted int
	err      error
}

// Serve follows script on all the listeners, until one is closed.
func Serve(script Script, listeners ...net.Listener) error {
	server := fasthttp.Server{ReadBufferSize: 8 << 10, NoDefaultServerHeader: true, NoDefaultDate: true, NoDefaultContentType: true}
	server.MaxRequestBodySize = max(fasthttp.DefaultMaxRequestBodySize, script.Workload.Size)
	if script.Strain != nil {
		server.Handler = newStrainedTarget(script).handle
	} else {
		t := &target{script: script, tally: newTally(script), released: make(chan struct{})}
		server.Handler = t.handle
	}
	ended := make(chan error, len(listeners))
	for _, listener := range listeners {
		go func() { ended <- server.Serve(listener) }()
	}
	return <-ended
}

func (t *target) handle(ctx *fasthttp.RequestCtx) {
	switch string(ctx.RequestURI()) {
	case RecordsPath:
		answered := t.script.answerIfSick(ctx)
		if !answered {
			ctx.SetStatusCode(t.receive(&ctx.Request))
		}
	case RecoverPath:
		t.acceptPile()
	case ReportPath:
		_ = json.NewEncoder(ctx).Encode(t.report()) // into memory
	default:
		if pid := ctx.QueryArgs().GetUintOrZero("pid"); string(ctx.Path()) == ReleasePath && pid != 0 {
			t.release(pid)
		} else {
			ctx.SetStatusCode(fasthttp.StatusBadRequest)
		}
	}
}

func (t *target) release(pid int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pid == 0 {
		t.pid = pid
		close(t.released)
	}
}

func (t *target) acceptPile() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tally.recovered = true
}

func (t *target) receive(request *fasthttp.Request) (status int) {
	t.requests.Add(1)
	<-t.released
	time.Sleep(t.script.Delay)
	var key []byte
	if !t.script.Batches && hasRecordHeaders(&request.Header) {
		key = request.Header.Peek("Kafka-Key")
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.first.at.IsZero() {
		t.first = t.now()
	}
	accept := t.tally.request(key, request.Body(), time.Now())
	if t.warm.at.IsZero() && t.script.WarmUp > 0 && t.tally.Accepted >= t.script.WarmUp {
		t.warm = t.now()
	}
	if t.last.at.IsZero() && t.tally.Complete() {
		t.last = t.now()
	}
	switch {
	case !accept && t.script.Workload.Tenants > 0:
		return fasthttp.StatusServiceUnavailable // as a tenant that is down would
	case !accept:
		return fasthttp.StatusInternalServerError
	}
	return fasthttp.StatusNoContent
}

func hasRecordHeaders(header *fasthttp.RequestHeader) bool {
	for _, name := range recordHeaders {
		if len(header.Peek(name)) == 0 {
			return false
		}
	}
	return true
}

func (t *target) now() moment {
	cpu, err := usage.CPU(t.pid)
	return moment{at: time.Now(), cpu: cpu, accepted: t.tally.Accepted, err: err}
}

func (t *target) report() Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := Report{Counts: t.tally.Counts, Requests: int(t.requests.Load())}
	if t.first.at.IsZero() {
		return r
	}
	end := t.last
	if end.at.IsZero() {
		end = t.now()
	} else {
		r.P50, r.P99 = t.tally.latency(50), t.tally.latency(99)
	}
	start := t.first
	if !t.warm.at.IsZero() && end.accepted > t.warm.accepted {
		start = t.warm
	}
	r.Elapsed = end.at.Sub(start.at)
	r.CPU = end.cpu - start.cpu
	r.Measured = end.accepted - start.accepted
	for _, err := range []error{start.err, end.err} {
		if err != nil {
			r.Error = err.Error()
		}
	}
	return r
}
