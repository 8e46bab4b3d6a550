package dispatch

import (
	"math"
	"time"

	"golang.org/x/time/rate"

	"reseek/dlq"
)

// rateLimiter spaces requests.
type rateLimiter struct {
	limiter *rate.Limiter // nil while there is no bound
}

// SetSourcePartitions says how many partitions the connector reads, on all its instances together.
func (d *Dispatcher) SetSourcePartitions(n int) { d.sourcePartitions = n }

// ownPartOf returns this instance's part of a rate_limit.
func (d *Dispatcher) ownPartOf(limit float64) float64 {
	owned := len(d.partitions)
	switch {
	case limit == 0:
		return math.Inf(1)
	case d.settings.SharedRateLimit && d.sourcePartitions > owned:
		return limit * float64(owned) / float64(d.sourcePartitions)
	}
	return limit
}

// rateCeiling returns the rate_limit that is the destination's alone.
func (to *destination) rateCeiling() float64 {
	d := to.dispatcher
	if to == d.soleDestination {
		return d.ownPartOf(d.settings.RateLimit)
	}
	return d.ownPartOf(to.route.RateLimit)
}

func (r *rateLimiter) set(now dlq.Time, perSecond float64) {
	// The burst covers the milliseconds between wakes, so that a high rate is reached.
	burst := func() int { return int(min(max(perSecond/50, 1), math.MaxInt32)) }
	switch {
	case math.IsInf(perSecond, 1):
		r.limiter = nil
	case r.limiter == nil:
		r.limiter = rate.NewLimiter(rate.Limit(perSecond), burst())
	case r.limiter.Limit() != rate.Limit(perSecond):
		r.limiter.SetLimitAt(now.Std(), rate.Limit(perSecond))
		r.limiter.SetBurstAt(now.Std(), burst())
	}
}

// delay returns how long to wait before asking again, or 0 if a request may go now.
func (r *rateLimiter) delay(now dlq.Time) time.Duration {
	if r.limiter == nil {
		return 0
	}
	short := 1 - r.limiter.TokensAt(now.Std())
	if short <= 0 {
		return 0
	}
	return time.Duration(min(math.Ceil(1000*short/float64(r.limiter.Limit())), 1000)) * time.Millisecond
}

// charge takes n requests off the allowance, or gives back -n.
func (r *rateLimiter) charge(now dlq.Time, n int) {
	if r.limiter == nil {
		return
	}
	if n < 0 {
		r.limiter.AllowN(now.Std(), n)
	}
	for range n { // one by one, since no more than the burst can be reserved at once
		r.limiter.ReserveN(now.Std(), 1)
	}
}
