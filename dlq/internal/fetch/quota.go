package fetch

import (
	"math"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

// A broker measures a quota over its last ten seconds or so, and returns nothing for a fetch that would exceed it. Bulk
// reads would use up those ten seconds at once, and seeks would have to wait for them to pass. So while a broker throttles
// and seeks are being made, bulk reads are spread out. They start at half of the rate that the broker allowed.

const (
	quotaWindow = 10 * time.Second // Kafka's default
	// maxThrottledWait is how long a fetch is throttled before it fails. By then the broker has forgotten all earlier traffic,
	// so either the batch is larger than the quota, or other clients use it all.
	maxThrottledWait = quotaWindow * 3 / 2
	// quotaMemory is how long bulk reads stay paced after the last throttle or the last seek.
	quotaMemory = time.Minute
	// regainTime is when bulk reads are back at the rate that was throttled. They speed up ever faster, in case the quota is gone.
	regainTime        = 20 * time.Second
	minBytesPerSecond = 8 << 10
	pacedPerSecond    = 4 // requests
)

// ErrThrottled says that a fetch was throttled for so long that waiting will not help.
var ErrThrottled error = codedError{kerr.ThrottlingQuotaExceeded, "a quota lets nothing through; raise reseek's consumer_byte_rate or request_percentage"}

// noteThrottle notes that a quota left p's answer empty, and fails p if that has gone on too long.
func (p *pendingFetch) noteThrottle(throttle time.Duration) {
	if p.throttledSince.IsZero() {
		p.throttledSince = time.Now()
	}
	if time.Since(p.throttledSince)+throttle > maxThrottledWait {
		p.finish(ErrThrottled)
	}
}

// quotas paces the bulk reads from each broker. The zero value is ready.
type quotas struct {
	mu      sync.Mutex
	brokers map[int32]*quota
}

type quota struct {
	windowStart       time.Time
	current, previous int64 // bytes received in the window that began then, and in the one before

	throttledUntil map[Route]time.Time

	lastSeek  time.Time
	slowedAt  time.Time
	allowed   float64   // bytes a second, as of slowedAt
	notBefore time.Time // of the next bulk read
}

// noteResponse counts a response's bytes and its throttle.
func (qs *quotas) noteResponse(route Route, bytes int64, throttle time.Duration, now time.Time) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := qs.ensure(route.Broker)
	switch age := now.Sub(q.windowStart); {
	case age >= 2*quotaWindow:
		q.windowStart, q.previous, q.current = now, 0, 0
	case age >= quotaWindow:
		q.windowStart, q.previous, q.current = q.windowStart.Add(quotaWindow), q.current, 0
	}
	q.current += bytes
	q.throttledUntil[route] = now.Add(throttle)
	if route.Mode == Seek {
		q.lastSeek = now
	}
	// Until the broker has forgotten what came before the last slowing, a throttle says nothing new.
	if throttle > 0 && now.Sub(q.slowedAt) > maxThrottledWait {
		q.slowedAt = now
		q.allowed = float64(max(q.current, q.previous)) / quotaWindow.Seconds()
	}
	if rate, paced := q.rate(route.Mode, now); paced {
		q.notBefore = later(q.notBefore, now).Add(time.Duration(float64(bytes) / rate * float64(time.Second)))
	}
}

// nextPause returns how long a route must wait before its next request. It also shortens a pause that has grown too long.
func (qs *quotas) nextPause(route Route, now time.Time) time.Duration {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := qs.ensure(route.Broker)
	throttle := max(q.throttledUntil[route].Sub(now), 0)
	if _, paced := q.rate(route.Mode, now); !paced {
		return throttle
	}
	// One large batch at a rate that was guessed too low must not stop the reading for long.
	if latest := now.Add(maxThrottledWait); q.notBefore.After(latest) {
		q.notBefore = latest
	}
	return max(q.notBefore.Sub(now), throttle)
}

// limitBytes returns how much a route's next request may ask for.
func (qs *quotas) limitBytes(route Route, most int64, now time.Time) int64 {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if rate, paced := qs.ensure(route.Broker).rate(route.Mode, now); paced {
		return min(most, int64(rate/pacedPerSecond))
	}
	return most
}

func (qs *quotas) ensure(broker int32) *quota {
	if qs.brokers == nil {
		qs.brokers = map[int32]*quota{}
	}
	if qs.brokers[broker] == nil {
		qs.brokers[broker] = &quota{throttledUntil: map[Route]time.Time{}}
	}
	return qs.brokers[broker]
}

// rate returns the bytes a second that fetches of a mode may take, if they are paced.
func (q *quota) rate(mode Mode, now time.Time) (rate float64, paced bool) {
	if !mode.isBulk() || now.Sub(q.slowedAt) > quotaMemory || now.Sub(q.lastSeek) > quotaMemory {
		return 0, false
	}
	regained := float64(now.Sub(q.slowedAt)) / float64(regainTime)
	return max(q.allowed/2, minBytesPerSecond) * math.Exp2(regained*regained), true
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
