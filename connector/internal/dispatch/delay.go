package dispatch

import (
	"time"

	"reseek/connector/internal/core"
	"reseek/dlq"
)

// This file decides which destinations are delayed. The core moves a delayed destination's records out of the window, so that
// it can read on to those of the others.

// progress is how a destination is keeping up with its records.
type progress struct {
	answered    int      // records, since the last tick
	perSecond   float64  // a moving average of the records answered
	behindSince dlq.Time // 0 while it keeps up
	slow        bool
}

func (to *destination) delay() core.Delay {
	d := to.dispatcher
	switch {
	case d.soleDestination != nil, to.name == "":
		return core.NotDelayed
	case to.awaitsRow():
		return core.AwaitsOperator
	case to.waitsForHost() && to.host.Unreachable() && d.routes.Hosts() == 1: // no other destination could be sent anything either
		return core.NotDelayed
	case to.downSince() != 0:
		return core.Down
	case to.progress.slow, to.probing():
		return core.Slow
	}
	return core.NotDelayed
}

// reviewDestinations runs at each tick. It updates which destinations are slow, and queues those that may be able to send
// again.
func (d *Dispatcher) reviewDestinations() {
	elapsed := d.now.Sub(d.reviewedAt)
	newSecond := d.now/1000 != d.reviewedAt/1000
	d.reviewedAt = d.now
	for _, h := range d.hosts {
		h.Advance(d.now)
	}
	active, slow := 0, 0
	d.idleReason = Idle
	for _, to := range d.destinations {
		if newSecond {
			to.expireUnusedSlots()
		}
		if len(to.streams) == 0 {
			continue
		}
		to.review(elapsed)
		active++
		if to.slots.slow {
			slow++
		}
		d.idleReason = max(d.idleReason, to.waitOfConnector())
		if to.mayHaveChanged() {
			d.enqueue(to)
		}
	}
	d.pool.review(d.settings.Concurrency, active, slow, elapsed)
	if _, down := d.Outage(); down {
		d.idleReason = TargetDown
	}
	if newSecond {
		d.removeIdleDestinations()
	}
}

func (to *destination) review(elapsed time.Duration) {
	const weight = 0.2
	d, p := to.dispatcher, &to.progress
	if to.health != nil {
		to.advance()
	}
	to.classify()
	p.perSecond += weight * (float64(p.answered)/max(elapsed.Seconds(), 0.001) - p.perSecond)
	p.answered = 0

	pending := 0
	for _, s := range to.streams {
		pending += s.Pending()
	}
	switch {
	case float64(pending) <= p.perSecond*d.thresholds.BehindBy.Seconds() || to.waitsForInstance():
		p.behindSince = 0
	case p.behindSince == 0 || p.behindSince > d.now:
		p.behindSince = d.now
	}
	p.slow = p.behindSince != 0 && d.now.Sub(p.behindSince) >= d.thresholds.BehindBy
}

// waitsForInstance reports whether the destination is waiting for something that is the instance's, and no fault of its own.
func (to *destination) waitsForInstance() bool {
	d := to.dispatcher
	switch {
	case d.now >= d.lease:
		return true
	case to.queued, to.wait == Concurrency, to.wait == Seek:
		return to.latency() < quickLatency
	}
	return to.wait == Commit || to.wait == Paused || to.wait == Draining || to.wait == OldLog
}

// waitOfConnector returns the destination's reason for waiting as the connector reports it. One destination's trouble is not
// reported as the whole target's.
func (to *destination) waitOfConnector() Wait {
	switch {
	case to.wait == Concurrency && to.delay() == core.NotDelayed:
		return Concurrency
	case to.wait >= Concurrency, to.wait == AtCap && to.delay() != core.NotDelayed:
		return Destinations
	}
	return to.wait
}

// mayHaveChanged reports whether a tick should look at the destination again. An outage can leave thousands waiting, and
// looking at them all would be slow.
func (to *destination) mayHaveChanged() bool {
	nextTick := to.dispatcher.now.Add(core.TickInterval)
	switch {
	case to.awaitsRow():
		return false
	case to.waitsForHost():
		return to.host.ProbeDue() <= nextTick
	case to.probing() && to.wait == to.probingWait():
		return to.wakeAt <= nextTick
	}
	return true
}
