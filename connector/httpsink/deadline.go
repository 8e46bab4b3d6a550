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

// deadline ends with the cause context.DeadlineExceeded when its time is up. It has none of its caller's values.
type deadline struct {
	context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer

	caller <-chan struct{} // nil while it is idle
	uses   uint64          // that are over
}

func newDeadlines(timeout time.Duration) *deadlines {
	return &deadlines{timeout: timeout, all: map[*deadline]struct{}{}, watched: map[<-chan struct{}]struct{}{}}
}

// begin returns a context that ends with ctx, after the timeout, or on abort. The caller gives it back with end.
func (ds *deadlines) begin(ctx context.Context) (d *deadline, abort context.CancelFunc) {
	ds.mu.Lock()
	defer ds.mu.Unlock()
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
	return d, func() {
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

func (ds *deadlines) end(d *deadline) {
	inTime := d.timer.Stop()
	ds.mu.Lock()
	defer ds.mu.Unlock()
	if d.caller, d.uses = nil, d.uses+1; inTime && d.Err() == nil {
		ds.idle = append(ds.idle, d)
	} else {
		delete(ds.all, d)
	}
}
