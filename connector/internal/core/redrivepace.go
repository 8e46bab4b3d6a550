package core

import (
	"maps"
	"time"

	"reseek/dlq"
)

// This file keeps a redrive to the rate that its operator asked for. The operator submits the records at that rate, so those
// sent at once need no pacing here. Records that a pause, an outage or a restart has made late would all go together, so the
// owner spaces them out.

// paceSlack is how much unused time a pace may make up for, since seeks bring records back in clumps.
const paceSlack = TickInterval

// redrivePacer spaces out the late records of one partition that have the same interval. Its times are in microseconds.
type redrivePacer struct {
	nextSend int64
	lastWake int64 // of the last record that was postponed
}

func micros(t dlq.Time) int64 { return int64(t) * 1000 }

// ensurePacer returns the pacer for e's interval, and makes one if need be. It returns nil unless e is a late record of a
// redrive.
func (p *Partition) ensurePacer(e *entry) *redrivePacer {
	// The operator's clock may be ahead of this one.
	if e.Pace == nil || p.instance.now < min(e.Pace.From, e.Opened.Add(dlq.OnTime)) {
		return nil
	}
	c, now := &p.commands, micros(p.instance.now)
	own := c.pacers[e.Pace.Interval]
	if own != nil && own.nextSend-now < 2*e.Pace.Interval+time.Minute.Microseconds() { // or the clock was set back
		return own
	}
	if c.pacers == nil {
		c.pacers = map[int64]*redrivePacer{}
	}
	maps.DeleteFunc(c.pacers, func(_ int64, other *redrivePacer) bool { return max(other.nextSend, other.lastWake) < now })
	own = &redrivePacer{}
	c.pacers[e.Pace.Interval] = own
	return own
}

// countPaced notes that e is being sent.
func (p *Partition) countPaced(e *entry) {
	if own := p.ensurePacer(e); own != nil {
		own.nextSend = max(own.nextSend, micros(p.instance.now)-paceSlack.Microseconds()) + e.Pace.Interval
	}
}

// ExpireAndPostpone makes sure that First returns a record which may be sent. Until it does, the first record is given up on
// if it is too old, or made to back off if its redrive's pace does not allow it yet.
func (r Ready) ExpireAndPostpone() {
	r.expireFirst()
	for r.postponeFirst() {
		r.expireFirst()
	}
}

// postponeFirst makes the first record wait for the next free time of its redrive's pace. It reports false if the record may
// go now.
func (r Ready) postponeFirst() bool {
	p, e := r.partition, r.heap.first()
	if e == nil {
		return false
	}
	own := p.ensurePacer(e)
	if own == nil || own.nextSend <= micros(p.instance.now) {
		return false
	}
	own.lastWake = max(own.lastWake+e.Pace.Interval, own.nextSend)
	e.Next = dlq.Time((own.lastWake + 999) / 1000)
	p.backOff(e)
	return true
}
