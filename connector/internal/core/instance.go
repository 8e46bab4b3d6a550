// Package core decides what a connector does next: send, park, retry, dead-letter,
// tombstone or commit. It does no I/O and reads no clock. Its caller tells it the time
// and what happened, asks it for work, and uses it from one goroutine.
package core

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"reseek/config"
	"reseek/dlq"
)

// tickInterval paces the checks that no single event triggers.
const tickInterval = 100 * time.Millisecond

// Instance is one process's share of a connector: its partitions, and what they have in common.
type Instance struct {
	settings   *config.Connector
	batch      config.Batch
	random     *rand.Rand
	limiter    *rate.Limiter // nil without a rate limit
	target     target
	partitions []*Partition
	turn       int // the partition that is asked first for the next request

	now      dlq.Time
	wake     dlq.Time // nothing is due before it
	nextTick dlq.Time
	lease    dlq.Time // until when the group is sure to count this instance as a member

	inFlight        int
	retriesInFlight int
	references      int   // open, in all partitions
	copyBytes       int64 // of their copies
}

// NewInstance returns an instance with no partitions. It draws its jitter from random.
func NewInstance(settings *config.Connector, random *rand.Rand, now dlq.Time) *Instance {
	in := &Instance{settings: settings, random: random, now: now, target: newTarget(settings.Concurrency), batch: settings.Batch()}
	in.batch.MaxRecords = max(in.batch.MaxRecords, 1)
	if settings.RateLimit > 0 {
		// The burst covers the milliseconds between wakes, so that a high limit is reached.
		in.limiter = rate.NewLimiter(rate.Limit(settings.RateLimit), int(min(max(settings.RateLimit/50, 1), math.MaxInt32)))
	}
	return in
}

// Advance sets the time, and does what has come due.
func (in *Instance) Advance(now dlq.Time) {
	if now < in.now { // the clock was set back; keep ticking
		in.nextTick, in.wake = now, now
	}
	if in.now = now; now < in.wake {
		return
	}
	tick := now >= in.nextTick
	if tick {
		in.nextTick = now.Add(tickInterval)
	}
	in.wake = in.nextTick
	for _, p := range in.partitions {
		p.wakeDue()
		if tick {
			p.tick()
		}
	}
}

// Wake returns when to call Advance if nothing happens sooner.
func (in *Instance) Wake() dlq.Time { return in.wake }

func (in *Instance) wakeAt(t dlq.Time) { in.wake = min(in.wake, max(t, in.now+1)) }

// Renew says until when the group cannot have given this instance's partitions away.
// Nothing is sent after that.
func (in *Instance) Renew(until dlq.Time) { in.lease = until }

// Remove forgets p. Its requests in flight must still be answered.
func (in *Instance) Remove(p *Partition) {
	in.partitions = slices.DeleteFunc(in.partitions, func(other *Partition) bool { return other == p })
	in.references -= len(p.references)
	in.copyBytes -= p.copyBytes
	p.removed = true
}

// Draining reports whether any partition is.
func (in *Instance) Draining() bool {
	return slices.ContainsFunc(in.partitions, func(p *Partition) bool { return p.draining })
}

// Outage describes the outage that keeps the instance from sending, or returns false.
func (in *Instance) Outage() (Outage, bool) {
	return Outage{Since: in.target.downSince, Cause: in.target.cause}, in.target.down()
}

// Outage is a time in which the target takes no records.
type Outage struct {
	Since dlq.Time
	Cause string
}
