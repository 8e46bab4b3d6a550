package dispatch

import (
	"time"

	"reseek/dlq"
)

// This file shares out concurrency among destinations. A slot is the room for one request in flight. A slot cannot be taken
// back from a request that hangs, so three rules keep a destination from getting too many in the first place:
//
//   - a destination starts with a few, and earns more with its answers;
//   - it holds at most three times as many as are left free, so one alone gets three quarters;
//   - the slow ones together leave the quick ones what those have lately used, and more.

const (
	slowLatency  = time.Second
	quickLatency = 100 * time.Millisecond
)

// slotShare is a destination's use of slots.
type slotShare struct {
	earned int
	peak   int // the most in flight during this second
	slow   bool

	usualMillis float64  // the latency of its last answers
	startedSum  dlq.Time // the sum of the start times of its requests in flight
	usedMillis  int64    // how long its requests have taken in all; see turns.go
}

// slotPool is the whole instance's use of slots.
type slotPool struct {
	slowInFlight int
	slowLimit    int
	active       int // destinations with unfinished records

	quickMillis int64   // how long the quick requests since the last tick took, in all
	quickLoad   float64 // the slots that this amounts to, at its highest of late
}

// latency returns the destination's usual latency, or the mean age of its requests in flight if that is higher. So a
// destination that hangs shows as slow before the first time-out.
func (to *destination) latency() time.Duration {
	millis := to.slots.usualMillis
	if to.inFlight > 0 {
		millis = max(millis, float64(to.dispatcher.now-to.slots.startedSum/dlq.Time(to.inFlight)))
	}
	return time.Duration(millis * float64(time.Millisecond))
}

// allowance returns how many slots the destination may use: those it has earned, and at least an equal part.
func (to *destination) allowance() int {
	d := to.dispatcher
	equalPart := d.settings.Concurrency / max(d.pool.active, len(d.turns.quick), 4)
	return max(to.slots.earned, equalPart, 2)
}

// mayTakeSlot applies the first two rules. A destination with nothing in flight may take the last slot.
func (to *destination) mayTakeSlot() bool {
	d := to.dispatcher
	if d.soleDestination != nil || to.inFlight == 0 {
		return true
	}
	if to.host != nil && to.host.Probing() { // one request is enough to find out whether it has failed too
		return to.waitsForHost()
	}
	leftFree := d.settings.Concurrency - d.inFlight - 1
	return to.inFlight < to.allowance() && to.inFlight+1 <= 3*leftFree
}

// takeSlot charges the destination for the time that the request will probably take.
func (to *destination) takeSlot(req *Request) {
	req.at, req.chargedMillis = to.dispatcher.now, max(to.latency().Milliseconds(), 1)
	s := &to.slots
	s.usedMillis += req.chargedMillis
	s.startedSum += req.at
	s.peak = max(s.peak, to.inFlight+1)
}

// returnSlot corrects the charge. A request that was served earns another slot, if the allowance was in use.
func (to *destination) returnSlot(req *Request, served bool) {
	const weight = 0.2
	d, s := to.dispatcher, &to.slots
	took := int64(max(d.now-req.at, 0))
	s.usedMillis += max(took, 1) - req.chargedMillis
	s.startedSum -= req.at
	if s.usualMillis == 0 {
		s.usualMillis = float64(took)
	}
	s.usualMillis += weight * (float64(took) - s.usualMillis)
	if allowance := to.allowance(); served && to.inFlight >= allowance {
		s.earned = allowance + 1
	}
	if took < slowLatency.Milliseconds() {
		d.pool.quickMillis += took
	}
}

// classify moves the destination between the quick and the slow.
func (to *destination) classify() {
	slow := to.latency() >= slowLatency
	switch pool := &to.dispatcher.pool; {
	case slow && !to.slots.slow:
		pool.slowInFlight += to.inFlight
	case !slow && to.slots.slow:
		pool.slowInFlight -= to.inFlight
	}
	to.slots.slow = slow
}

// expireUnusedSlots runs each second, so that a destination which begins to hang cannot take all the slots that it once
// earned.
func (to *destination) expireUnusedSlots() {
	to.slots.earned = min(to.slots.earned, 2*to.slots.peak)
	to.slots.peak = to.inFlight
}

// review sets the limit of the third rule, at each tick.
func (p *slotPool) review(concurrency, active, slow int, elapsed time.Duration) {
	const keptEachTick, headroom = 0.99, 3
	p.active = active
	p.quickLoad = max(p.quickLoad*keptEachTick, float64(p.quickMillis)/float64(max(elapsed.Milliseconds(), 1)))
	p.quickMillis = 0
	fairPart := max(concurrency*slow/max(active, 1), concurrency/16)
	spare := concurrency - int(headroom*p.quickLoad)
	p.slowLimit = max(min(max(spare, fairPart), concurrency-max(concurrency/4, 1)), 1)
}

// HasSpareCapacity implements core.Sender.
func (d *Dispatcher) HasSpareCapacity() bool {
	concurrency := d.settings.Concurrency
	return d.inFlight < concurrency-concurrency/8 && d.rate.delay(d.now) == 0
}
