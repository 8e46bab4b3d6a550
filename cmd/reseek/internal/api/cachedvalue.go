package api

import (
	"context"
	"sync"
	"time"

	"reseek/dlq"
)

const (
	// intervalFactor keeps the work on a value under a tenth of the time, however many ask and however large the topics.
	intervalFactor = 10
	minInterval    = time.Second
	computeTimeout = 10 * time.Minute
	// A refresh may take twice as long as the last one, within these bounds, before it is overdue.
	minGrace, maxGrace = 5 * time.Second, 20 * time.Second
)

// cachedValue is a value that is costly to compute. It is refreshed only while somebody asks for it.
type cachedValue[T any] struct {
	maxInterval time.Duration // between refreshes, unless 0; for a value that misleads once it is old

	mu        sync.Mutex
	latest    cachedResult[T]
	began     time.Time
	refreshAt time.Time
	overdueAt time.Time     // when latest can no longer pass for current
	expired   bool          // expire was called after the running refresh began
	pending   chan struct{} // closed when the running refresh ends; nil if there is none
}

// cachedResult is the last value that was computed, with its age. After a failed refresh it also has the error.
type cachedResult[T any] struct {
	value *T
	asOf  dlq.Time
	err   string
	// overdue says that a fresher value should have come by now. This shows that Kafka is away long before its client gives up.
	overdue bool
}

// get starts a refresh if one is due, and waits a moment for it. It returns the latest value, fresh or not.
func (f *cachedValue[T]) get(ctx context.Context, a *API, compute func(context.Context) (T, error)) cachedResult[T] {
	f.mu.Lock()
	if f.pending == nil && time.Now().After(f.refreshAt) {
		f.pending = make(chan struct{})
		f.began = time.Now()
		f.expired = false
		if f.overdueAt.IsZero() {
			f.overdueAt = f.began.Add(minGrace)
		}
		a.working.Go(func() { f.refresh(a.ctx, compute) })
	}
	pending := f.pending
	wait := maxReadTime - time.Since(f.began)
	f.mu.Unlock()
	if pending != nil {
		select {
		case <-pending:
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	latest := f.latest
	latest.overdue = time.Now().After(f.overdueAt)
	return latest
}

func (f *cachedValue[T]) refresh(ctx context.Context, compute func(context.Context) (T, error)) {
	ctx, cancel := context.WithTimeout(ctx, computeTimeout)
	defer cancel()
	value, err := compute(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	took := time.Since(f.began)
	interval := minInterval
	if err != nil {
		f.latest.err = describeError(err)
	} else {
		f.latest = cachedResult[T]{value: &value, asOf: dlq.TimeOf(f.began)}
		interval = max(interval, intervalFactor*took)
	}
	if f.maxInterval > 0 {
		interval = min(interval, f.maxInterval)
	}
	if f.expired {
		interval = 0
	}
	grace := min(max(2*took, minGrace), maxGrace)
	f.refreshAt = time.Now().Add(interval)
	f.overdueAt = f.refreshAt.Add(grace)
	close(f.pending)
	f.pending = nil
}

// expire makes the next get refresh the value, so that an operator sees the effect of a change at once.
func (f *cachedValue[T]) expire() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refreshAt, f.expired = time.Time{}, true
}
