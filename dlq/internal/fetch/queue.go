package fetch

import (
	"context"
	"slices"
	"time"
)

// pendingFetch is one caller's fetch. It belongs to its route's goroutine until done is closed.
type pendingFetch struct {
	ctx         context.Context
	at          Position
	maxBytes    int32
	leaderEpoch int32

	reader         reader    // set when it is queued
	throttledSince time.Time // zero unless its last answer was throttled
	finished       bool
	answer         Answer
	took           time.Duration // by the request that brought the answer
	err            error
	done           chan struct{}
}

func newPendingFetch(ctx context.Context, at Position, maxBytes int32, from leader) *pendingFetch {
	return &pendingFetch{ctx: ctx, at: at, maxBytes: maxBytes, leaderEpoch: from.epoch, done: make(chan struct{})}
}

func (p *pendingFetch) finish(err error) {
	p.err = err
	p.finished = true
	close(p.done)
}

func failAll(fetches []*pendingFetch, err error) {
	for _, p := range fetches {
		p.finish(err)
	}
}

// enqueueAndWait puts a fetch in its route's queue, and waits for its answer.
func (f *Fetcher) enqueueAndWait(route Route, pending *pendingFetch) (Answer, error) {
	route.byName = pending.at.ByName
	pending.reader = reader{f, pending.at.Partition}
	server := f
	if route.Mode.isPoll() {
		server = f.poller
	}
	server.mu.Lock()
	queue, running := server.queues[route]
	server.queues[route] = append(queue, pending)
	if route.Mode.isPoll() {
		delete(server.expected, pending.reader)
	}
	server.mu.Unlock()
	if !running {
		go server.serveQueue(route)
	}

	select {
	case <-pending.ctx.Done():
		return Answer{}, pending.ctx.Err()
	case <-pending.done:
		return pending.answer, pending.err
	}
}

// serveQueue makes one request after another, until no fetch waits on the route.
func (f *Fetcher) serveQueue(route Route) {
	var waiting []*pendingFetch // those that the last request left unanswered come first
	for {
		pause := f.quotas.nextPause(route, time.Now())
		if pause <= maxThrottledWait {
			f.sleep(pause) // the client would wait out a throttle too, but that would count against the request's deadline
		}
		f.mu.Lock()
		waiting = append(waiting, f.queues[route]...)
		waiting = slices.DeleteFunc(waiting, func(p *pendingFetch) bool { return p.ctx.Err() != nil })
		if len(waiting) == 0 {
			delete(f.queues, route)
			f.mu.Unlock()
			return
		}
		f.queues[route] = nil
		wait := f.chooseWait(route)
		session := f.ensureSession(route)
		f.mu.Unlock()

		if pause > maxThrottledWait {
			failAll(waiting, ErrThrottled)
			waiting = nil
			continue
		}
		waiting = f.requestAndAnswer(route, session, waiting, wait)
		if f.policies[route.Mode].minBytes > 1 {
			f.sleep(rejoinWait)
		}
	}
}

// ensureSession returns the route's session. Only polls have one, since other
// requests name new partitions or offsets every time. The caller holds f.mu.
func (f *Fetcher) ensureSession(route Route) *session {
	if route.Mode.isPoll() && f.sessions[route] == nil {
		f.sessions[route] = &session{}
	}
	return f.sessions[route]
}

// sleep ends early if f is closed.
func (f *Fetcher) sleep(d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-time.After(d):
	case <-f.ctx.Done():
	}
}

// reader is whoever reads a partition through one Fetcher. Connectors that share a poller may read the same partition.
type reader struct {
	fetcher   *Fetcher
	partition Partition
}

// lastAnswer says where and when a reader last got records.
type lastAnswer struct {
	broker int32
	at     time.Time
}

// expectPoll notes that a fetch has been answered, so that its reader is likely to poll soon.
func (f *Fetcher) expectPoll(route Route, answered *pendingFetch) {
	if route.Mode == Seek { // no poll follows a seek
		return
	}
	f.poller.mu.Lock()
	defer f.poller.mu.Unlock()
	f.poller.expected[answered.reader] = lastAnswer{broker: route.Broker, at: time.Now()}
}

// chooseWait returns how long the broker may hold the route's next request. It
// also stops expecting the readers that have been away too long. The caller holds f.mu.
func (f *Fetcher) chooseWait(route Route) time.Duration {
	policy := f.policies[route.Mode]
	if !route.Mode.isPoll() || policy.minBytes > 1 {
		return policy.maxWait
	}
	wait := policy.maxWait
	now := time.Now()
	for who, last := range f.expected {
		switch away := now.Sub(last.at); {
		case away > MaxPollWait:
			delete(f.expected, who)
		case last.broker == route.Broker:
			wait = min(wait, away)
		}
	}
	return max(wait, minPollWait)
}
