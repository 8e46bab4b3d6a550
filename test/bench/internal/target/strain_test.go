package target

import (
	"bufio"
	"bytes"
	"net"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/valyala/fasthttp"
)

func TestQuotaLetsThroughWhatItNames(t *testing.T) {
	steady := []Step{{PerSecond: 200}}
	changing := []Step{{PerSecond: 200}, {From: 1, PerSecond: 100}, {From: 2, PerSecond: 200}}
	for _, tc := range []struct {
		name   string
		strain Strain
		every  time.Duration
		want   []int // in each second, give or take a token that is not yet whole
	}{
		{"no quota", Strain{}, time.Millisecond, []int{1000, 1000}},
		{"a bucket starts full", Strain{Quota: steady, Burst: 20}, time.Millisecond, []int{220, 200}},
		{"a steady caller is never refused", Strain{Quota: steady, Burst: 20}, 5 * time.Millisecond, []int{200, 200}},
		{"a window", Strain{Quota: steady, Window: true}, time.Millisecond, []int{200, 200}},
		{"a bucket that changes", Strain{Quota: changing, Burst: 20}, time.Millisecond, []int{220, 100, 200}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			q := newQuota(tc.strain)
			got := make([]int, len(tc.want))
			for at := time.Duration(0); at < time.Duration(len(got))*time.Second; at += tc.every {
				passed := q.take(at)
				if passed {
					got[at/time.Second]++
				}
			}
			if !slices.EqualFunc(got, tc.want, func(a, b int) bool { return max(a-b, b-a) <= 1 }) {
				t.Errorf("got %v, want %v", got, tc.want)
			}
		})
	}
}

func TestWindowRefusesUntilItsEnd(t *testing.T) {
	q := newQuota(Strain{Quota: []Step{{PerSecond: 2}}, Window: true})
	got := []bool{q.take(0), q.take(0), q.take(999 * time.Millisecond), q.take(time.Second)}
	if want := []bool{true, true, false, true}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestQueueServesInOrderAndSavesNoIdleTime(t *testing.T) {
	q := newQueue(Strain{Workers: 2, Work: 50})
	got := []time.Duration{q.book(0), q.book(10), q.book(10), q.book(10), q.book(10), q.book(1000)}
	if want := []time.Duration{50, 60, 100, 110, 150, 1050}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// caller has one connection to a strained target.
type caller struct {
	*testing.T
	target *strainedTarget
	conn   net.Conn
}

func newCaller(t *testing.T, strain Strain) caller {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	target := newStrainedTarget(Script{Workload: three, Strain: &strain})
	go func() { _ = fasthttp.Serve(listener, target.handle) }()
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return caller{T: t, target: target, conn: conn}
}

func (c caller) send(id int) {
	request, _ := http.NewRequest(http.MethodPost, "http://"+c.conn.RemoteAddr().String()+RecordsPath, bytes.NewReader(value(id)))
	for _, name := range append([]string{"Kafka-Key"}, recordHeaders...) {
		request.Header.Set(name, "key-0")
	}
	if err := request.Write(c.conn); err != nil {
		c.Fatal(err)
	}
}

func (c caller) post(id int) (status int, retryAfter string) {
	c.send(id)
	response, err := http.ReadResponse(bufio.NewReader(c.conn), nil)
	if err != nil {
		c.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, response.Header.Get("Retry-After")
}

func (c caller) total() (total Second) {
	for _, second := range c.target.report().Seconds {
		total.Accepted += second.Accepted
		total.Refused += second.Refused
		total.Abandoned += second.Abandoned
	}
	return total
}

func TestStrainedAnswers(t *testing.T) {
	spent := []Step{{PerSecond: 0}}
	for _, tc := range []struct {
		name       string
		strain     Strain
		status     int
		retryAfter string
		want       Second // after the same record was sent twice
	}{
		{"healthy", Strain{}, 204, "", Second{Accepted: 1}},
		{"over the quota", Strain{Quota: spent, Window: true}, 429, "", Second{Refused: 2}},
		{"with Retry-After", Strain{Quota: spent, Window: true, RetryAfter: true}, 429, "1", Second{Refused: 2}},
		{"failing", Strain{FailingShare: 1}, 503, "", Second{Refused: 2}},
		{"queued", Strain{Workers: 1, Work: time.Millisecond}, 204, "", Second{Accepted: 1}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			c := newCaller(t, tc.strain)
			for range 2 {
				status, retryAfter := c.post(0)
				if status != tc.status || retryAfter != tc.retryAfter {
					t.Errorf("got %d and Retry-After %q, want %d and %q", status, retryAfter, tc.status, tc.retryAfter)
				}
			}
			if got := c.total(); got != tc.want {
				t.Errorf("got %+v, want %+v", got, tc.want)
			}
		})
	}
}

func TestWorkWhoseCallerLeftTakesAWorkerAndDoesNotCount(t *testing.T) {
	c := newCaller(t, Strain{Workers: 1, Work: time.Hour})
	c.send(0)
	c.conn.Close()
	for c.total() == (Second{}) {
		time.Sleep(time.Millisecond)
	}
	if got := c.total(); got != (Second{Abandoned: 1}) {
		t.Errorf("got %+v, want only an abandoned request", got)
	}
	_, done := c.target.admit()
	if wait := done.Sub(c.target.report().Began); wait < 2*time.Hour {
		t.Errorf("the next request is done after %s, want it behind the abandoned one", wait)
	}
}
