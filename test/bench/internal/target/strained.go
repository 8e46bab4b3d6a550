package target

import (
	"encoding/json"
	"errors"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/valyala/fasthttp"
)

// Second is what happened in one second of a run.
type Second struct {
	Accepted  int // records, each counted once, whose caller was there for the answer
	Refused   int // requests
	Abandoned int // requests whose caller left before the answer
}

// strainedTarget answers as a Strain says, from the first request on, and keeps count by the second.
type strainedTarget struct {
	strain Strain

	mu      sync.Mutex
	tally   *tally
	quota   *quota
	queue   *queue
	began   time.Time
	seconds []Second
}

func newStrainedTarget(script Script) *strainedTarget {
	strain := *script.Strain
	return &strainedTarget{strain: strain, tally: newTally(script), quota: newQuota(strain), queue: newQueue(strain)}
}

func (t *strainedTarget) handle(ctx *fasthttp.RequestCtx) {
	switch string(ctx.RequestURI()) {
	case RecordsPath:
		status := t.receive(ctx)
		ctx.SetStatusCode(status)
		if status == fasthttp.StatusTooManyRequests && t.strain.RetryAfter {
			ctx.Response.Header.Set("Retry-After", "1") // the wait, rounded up to the header's whole seconds
		}
	case ReportPath:
		_ = json.NewEncoder(ctx).Encode(t.report()) // into memory
	default:
		ctx.SetStatusCode(fasthttp.StatusBadRequest)
	}
}

func (t *strainedTarget) receive(ctx *fasthttp.RequestCtx) (status int) {
	status, done := t.admit()
	if status != fasthttp.StatusNoContent {
		return status
	}
	if !done.IsZero() {
		if stayed := waitWithCaller(ctx.Conn(), done); !stayed {
			t.countAbandoned()
			ctx.SetConnectionClose()
			return fasthttp.StatusRequestTimeout
		}
	}
	t.accept(&ctx.Request)
	return status
}

// admit decides a request's status and, if it is queued, when its work is done.
func (t *strainedTarget) admit() (status int, done time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.began.IsZero() {
		t.began = time.Now()
	}
	elapsed := time.Since(t.began)
	withinQuota := t.quota.take(elapsed)
	switch {
	case !withinQuota:
		t.thisSecond().Refused++
		return fasthttp.StatusTooManyRequests, done
	case t.strain.drawFailure():
		t.thisSecond().Refused++
		return fasthttp.StatusServiceUnavailable, done
	case t.strain.Workers > 0:
		done = t.began.Add(t.queue.book(elapsed))
	}
	return fasthttp.StatusNoContent, done
}

// waitWithCaller waits until done, and reports whether the caller did too.
// A caller sends nothing while it waits, so a read ends early only if it hangs up.
func waitWithCaller(conn net.Conn, done time.Time) bool {
	_ = conn.SetReadDeadline(done) // if the connection is closed, the read says so
	_, err := conn.Read(make([]byte, 1))
	_ = conn.SetReadDeadline(time.Time{})
	return errors.Is(err, os.ErrDeadlineExceeded)
}

func (t *strainedTarget) countAbandoned() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.thisSecond().Abandoned++
}

func (t *strainedTarget) accept(request *fasthttp.Request) {
	var key []byte
	if hasRecordHeaders(&request.Header) {
		key = request.Header.Peek("Kafka-Key")
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	before := t.tally.Accepted
	t.tally.request(key, request.Body(), time.Now())
	t.thisSecond().Accepted += t.tally.Accepted - before
}

// thisSecond extends the counts up to now, and returns the last. The caller holds mu.
func (t *strainedTarget) thisSecond() *Second {
	now := int(time.Since(t.began) / time.Second)
	for len(t.seconds) <= now {
		t.seconds = append(t.seconds, Second{})
	}
	return &t.seconds[now]
}

func (t *strainedTarget) report() Report {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.began.IsZero() {
		t.thisSecond() // so that a silence at the end is reported too
	}
	return Report{Counts: t.tally.Counts, Began: t.began, Seconds: slices.Clone(t.seconds)}
}
