package target

import (
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/time/rate"
)

// Strain says what keeps a target from taking all that it is sent. The zero value is a healthy target.
// Its times count from the first request.
type Strain struct {
	Quota      []Step // over it, a request gets 429
	Window     bool   // the quota is for each whole second, and not a token bucket
	Burst      int    // the size of the bucket
	RetryAfter bool   // a 429 has that header

	Workers int // serve an endless queue, in the order of arrival
	Work    time.Duration

	FailingShare float64 // of requests get 503, at random
}

// Step is a quota that holds until the next step.
type Step struct {
	From, PerSecond int // From is in seconds
}

// QuotaAt returns how many requests a quota allows in the given second.
func QuotaAt(steps []Step, second int) int {
	allowed := 0
	for _, step := range steps {
		if step.From <= second {
			allowed = step.PerSecond
		}
	}
	return allowed
}

// quota decides which requests are within the Strain's Quota.
type quota struct {
	Strain
	bucket         *rate.Limiter
	second, passed int // the present window, and the requests that it has let through
}

func newQuota(strain Strain) *quota {
	return &quota{Strain: strain, bucket: rate.NewLimiter(rate.Limit(QuotaAt(strain.Quota, 0)), strain.Burst)}
}

// take spends one request of the quota, and reports whether there was one. A refusal costs nothing.
func (q *quota) take(elapsed time.Duration) bool {
	if len(q.Quota) == 0 {
		return true
	}
	second := int(elapsed / time.Second)
	allowed := QuotaAt(q.Quota, second)
	if !q.Window {
		now := time.Unix(0, 0).Add(elapsed)
		q.bucket.SetLimitAt(now, rate.Limit(allowed))
		return q.bucket.AllowN(now, 1)
	}
	if second != q.second {
		q.second = second
		q.passed = 0
	}
	if q.passed >= allowed {
		return false
	}
	q.passed++
	return true
}

// queue simulates workers by booking their time in advance. Their capacity is thus exact even on a busy machine, and a
// request whose caller has left still takes a worker's time without keeping a connection open.
type queue struct {
	work   time.Duration
	freeAt []time.Duration // for each worker
}

func newQueue(strain Strain) *queue {
	return &queue{work: strain.Work, freeAt: make([]time.Duration, strain.Workers)}
}

// book adds a request, and returns when its work is done.
func (q *queue) book(arrival time.Duration) time.Duration {
	worker := slices.Index(q.freeAt, slices.Min(q.freeAt))
	q.freeAt[worker] = max(q.freeAt[worker], arrival) + q.work
	return q.freeAt[worker]
}

func (s Strain) drawFailure() bool { return rand.Float64() < s.FailingShare }
