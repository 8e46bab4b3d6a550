package registry

import (
	"context"
	"time"
)

const (
	retryEvery       = time.Second // for one schema
	retriesPerSecond = 20          // for all of them
	// The caller that starts a retry waits this long for it. That is enough for a nearby registry that has recovered,
	// and is little delay for the other records of the caller's batch.
	retryWait = 200 * time.Millisecond
	// One retry at a time gets the whole of schema_registry.timeout, in case the registry is slow. While that retry
	// hangs, the others get only this long, so that they notice a recovery and do not pile up.
	shortRetry = 3 * time.Second
)

// outage is a schema for which the registry gave no usable answer. It lasts until the registry
// gives one. Meanwhile callers get err at once, and now and then one of them starts a retry.
type outage struct {
	err          error
	nextRetry    time.Time
	queued       bool // a retry is waiting for its turn
	longRetrying bool // the retry with the whole timeout is under way
}

// noteOutage begins or continues a schema's outage. The caller holds c.mu.
func (c *cache) noteOutage(at address, err error) {
	if down, ok := c.outages[at]; ok {
		down.err = err
		return
	}
	makeRoom(c.outages, maxCached)
	c.outages[at] = &outage{err: err, nextRetry: time.Now().Add(retryEvery)}
}

// awaitRetry starts a retry if one is due, and then waits a little for it.
func (c *cache) awaitRetry(ctx context.Context, at address) {
	done := c.startRetry(at)
	if done == nil {
		return
	}
	select {
	case <-done:
	case <-time.After(retryWait):
	case <-ctx.Done():
	}
}

// startRetry returns nil if no retry is due.
func (c *cache) startRetry(at address) (done chan struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	down := c.outages[at]
	if down == nil || down.queued || time.Now().Before(down.nextRetry) {
		return nil
	}
	down.queued = true
	done = make(chan struct{})
	go func() {
		defer close(done)
		c.retry(at, down)
	}()
	return done
}

func (c *cache) retry(at address, down *outage) {
	if err := c.retryRate.Wait(c.lifetime); err != nil {
		return
	}
	c.mu.Lock()
	short := down.longRetrying
	down.queued = false
	down.longRetrying = true
	down.nextRetry = time.Now().Add(retryEvery)
	c.mu.Unlock()

	ctx := c.lifetime
	if short {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, shortRetry)
		defer cancel()
	}
	schema, err := c.load(ctx, at)
	c.remember(at, schema, err)
	if !short {
		c.mu.Lock()
		down.longRetrying = false
		c.mu.Unlock()
	}
}
