package api

import (
	"cmp"
	"context"
	"sync"
	"time"

	"reseek/dlq"
)

const (
	// intervalFactor keeps the work on a figure under a tenth of the time, however many ask and however large the topics.
	intervalFactor    = 10
	minInterval       = time.Second
	computeTimeout = 10 * time.Minute
	// A fresh value may be twice as late as the last one took to get, within these bounds, before it is overdue.
	minGrace, maxGrace = 5 * time.Second, 20 * time.Second
)

// cachedValue is a value that is costly to get, and is got again only while somebody asks for it.
type cachedValue[T any] struct {
	maxInterval time.Duration // unless 0, for a figure that misleads once it is old

	mu      sync.Mutex
	latest  cachedResult[T]
	began   time.Time
	refreshAt     time.Time
	overdueAt time.Time     // until when latest may pass for the present
	expired bool          // since the work under way began
	pending chan struct{} // closed when the work under way ends; nil if there is none
}

// cachedResult keeps the last value through a failure, with its age.
type cachedResult[T any] struct {
	value *T
	asOf  dlq.Time
	err   string
	// overdue says that a fresher value should have come by now. A client of a Kafka that is away waits long before it fails.
	overdue bool
}

// get waits a moment for a fresh value, and otherwise returns the last.
func (f *cachedValue[T]) get(ctx context.Context, a *API, compute func(context.Context) (T, error)) cachedResult[T] {
	f.mu.Lock()
	if f.pending == nil && time.Now().After(f.refreshAt) {
		f.pending, f.began, f.expired = make(chan struct{}), time.Now(), false
		if f.overdueAt.IsZero() {
			f.overdueAt = f.began.Add(minGrace)
		}
		a.working.Go(func() { f.refresh(a.ctx, compute) })
	}
	pending, wait := f.pending, maxReadTime-time.Since(f.began)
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
	rest := minInterval
	if err != nil {
		f.latest.err = describeError(err)
	} else {
		f.latest, rest = cachedResult[T]{value: &value, asOf: dlq.TimeOf(f.began)}, max(rest, intervalFactor*time.Since(f.began))
	}
	rest = min(rest, cmp.Or(f.maxInterval, rest))
	if f.expired {
		rest = 0
	}
	grace := min(max(2*time.Since(f.began), minGrace), maxGrace)
	f.overdueAt = time.Now().Add(rest + grace)
	close(f.pending)
	f.pending, f.refreshAt = nil, time.Now().Add(rest)
}

// expire has the next caller get a fresh value, as after a change that they will look for.
func (f *cachedValue[T]) expire() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.refreshAt, f.expired = time.Time{}, true
}
