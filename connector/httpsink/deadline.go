package httpsink

import (
	"context"
	"sync"
	"time"
)

// deadlines does for each request what context.WithTimeout would, but uses a context again if it has
// not ended. Making one, and net/http's hanging its own from it, were a tenth of a request's cost.
type deadlines struct {
	timeout time.Duration

	mu      sync.Mutex
	all     map[*deadline]struct{} // no more than were ever in use at once
	idle    []*deadline
	watched map[<-chan struct{}]struct{} // the callers' contexts, until they end
}

// deadline ends with the cause context.DeadlineExceeded when its time is up.
type deadline struct {
	context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer

	caller <-chan struct{} // nil while it is idle
	uses   uint64          // that are over
}

// timedContext is one request's use of a deadline. It is never used again, since a dial
// that outlives its request still reads the values, and must not see another caller's.
type timedContext struct {
	*deadline
	values context.Context // the caller's
	due    time.Time
}

func (c *timedContext) Deadline() (time.Time, bool) { return c.due, true }

// Value asks the deadline first, whose one value is how package context finds its cause and hangs others from it.
func (c *timedContext) Value(key any) any {
	if own := c.deadline.Value(key); own != nil {
		return own
	}
	return c.values.Value(key)
}

func newDeadlines(timeout time.Duration) *deadlines {
	return &deadlines{timeout: timeout, all: map[*deadline]struct{}{}, watched: map[<-chan struct{}]struct{}{}}
}

// begin returns a context that has the values of ctx, and ends with ctx, after
// the timeout, or on abort. The caller gives it back with end.
func (ds *deadlines) begin(ctx context.Context) (timed *timedContext, abort context.CancelFunc) {
	due := time.Now().Add(ds.timeout)
	if callers, has := ctx.Deadline(); has && callers.Before(due) {
		due = callers
	}
	ds.mu.Lock()
	defer ds.mu.Unlock()
	var d *deadline
	if last := len(ds.idle) - 1; last >= 0 {
		d, ds.idle = ds.idle[last], ds.idle[:last]
		d.timer.Reset(ds.timeout)
	} else {
		own, cancel := context.WithCancelCause(context.Background())
		d = &deadline{Context: own, cancel: cancel, timer: time.AfterFunc(ds.timeout, func() { cancel(context.DeadlineExceeded) })}
		ds.all[d] = struct{}{}
	}
	d.caller = ctx.Done()
	if _, watched := ds.watched[d.caller]; ctx.Err() != nil {
		d.cancel(context.Canceled)
	} else if !watched && d.caller != nil {
		ds.watch(ctx)
	}
	use, mine := d.uses, d
	return &timedContext{deadline: d, values: ctx, due: due}, func() {
		ds.mu.Lock()
		defer ds.mu.Unlock()
		if mine.uses == use {
			mine.cancel(context.Canceled)
		}
	}
}

func (ds *deadlines) watch(ctx context.Context) {
	ds.watched[ctx.Done()] = struct{}{}
	context.AfterFunc(ctx, func() {
		ds.mu.Lock()
		defer ds.mu.Unlock()
		delete(ds.watched, ctx.Done())
		for d := range ds.all {
			if d.caller == ctx.Done() {
				d.cancel(context.Canceled)
			}
		}
	})
}

func (ds *deadlines) end(timed *timedContext) {
	d := timed.deadline
	inTime := d.timer.Stop()
	ds.mu.Lock()
	defer ds.mu.Unlock()
	d.caller = nil
	d.uses++
	if inTime && d.Err() == nil {
		ds.idle = append(ds.idle, d)
	} else {
		delete(ds.all, d)
	}
}
