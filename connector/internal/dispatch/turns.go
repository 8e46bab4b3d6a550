package dispatch

import (
	"math"
	"slices"

	"reseek/connector/internal/core"
	"reseek/dlq"
)

// turns holds the destinations that may have something to send. The next slot goes to the destination whose requests have
// taken the least time, as in start-time fair queuing. Being idle earns a destination no credit.
//
// A destination leaves when it turns out to have nothing. A ready record, an answer, its timer or a tick brings it back.
type turns struct {
	quick, slow turnHeap
	clock       int64 // the usedMillis of the last destination that had a turn
	arrivals    uint64

	timed    []*destination // those that wait for a time before the next tick
	nextTime dlq.Time
}

type turn struct {
	usedMillis int64
	arrival    uint64
	to         *destination
}

func (a turn) Before(b turn) bool {
	return a.usedMillis < b.usedMillis || a.usedMillis == b.usedMillis && a.arrival < b.arrival
}

func (d *Dispatcher) enqueue(to *destination) {
	if to.queued || d.soleDestination != nil {
		return
	}
	t := &d.turns
	t.arrivals++
	to.queued = true
	to.slots.usedMillis = max(to.slots.usedMillis, t.clock)
	into := &t.quick
	if to.slots.slow {
		into = &t.slow
	}
	into.add(turn{usedMillis: to.slots.usedMillis, arrival: t.arrivals, to: to})
}

// prepareNextTurn returns the heap that has the next destination at its top, or nil.
func (d *Dispatcher) prepareNextTurn() *turnHeap {
	t := &d.turns
	for len(t.quick) > 0 && t.quick[0].to.slots.slow {
		d.enqueue(takeTurn(&t.quick))
	}
	slowMayGo := len(t.slow) > 0 && d.pool.slowInFlight < d.pool.slowLimit
	switch {
	case slowMayGo && (len(t.quick) == 0 || t.slow[0].Before(t.quick[0])):
		return &t.slow
	case len(t.quick) > 0:
		return &t.quick
	}
	return nil
}

// wakeAt has the destination queued again at a time.
func (d *Dispatcher) wakeAt(to *destination, at dlq.Time) {
	d.core.WakeAt(at)
	if d.soleDestination != nil {
		return
	}
	if to.wakeAt == 0 || at < to.wakeAt {
		to.wakeAt = at
	}
	if at.Sub(d.now) > core.TickInterval { // a later tick will ask again
		return
	}
	t := &d.turns
	t.nextTime = min(t.nextTime, at)
	if !to.timed {
		to.timed = true
		t.timed = append(t.timed, to)
	}
}

func (d *Dispatcher) enqueueDue() {
	t := &d.turns
	if d.now >= t.nextTime {
		t.nextTime = math.MaxInt64
		t.timed = slices.DeleteFunc(t.timed, func(to *destination) bool {
			to.timed = to.wakeAt > d.now
			if to.timed {
				t.nextTime = min(t.nextTime, to.wakeAt)
			} else {
				d.enqueue(to)
			}
			return !to.timed
		})
	}
	d.core.WakeAt(t.nextTime)
}

type turnHeap = minHeap[turn]

// takeTurn removes and returns the destination at the top of a heap.
func takeTurn(from *turnHeap) *destination {
	to := from.removeFirst().to
	to.queued = false
	return to
}
