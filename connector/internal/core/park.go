package core

import (
	"cmp"
	"math"

	"reseek/config"
	"reseek/dlq"
)

// park gives e a reference. Parking is safe at any time, since a reference only promises to finish a record.
func (p *Partition) park(e *entry) {
	if e.parked {
		return
	}
	e.parked, e.Opened = true, cmp.Or(e.Opened, p.in.now)
	p.references[e.offset] = e
	p.in.references++
	p.highestParked = max(p.highestParked, e.offset)
	p.watch(e)
	p.rewrite(e)
	if q := p.queueOf(e); q != nil {
		q.parked++
		p.promote(q)
	}
}

// parkUnsent parks an entry that is not the one failing, and frees its memory.
func (p *Partition) parkUnsent(e *entry) {
	p.park(e)
	p.unloadPayload(e)
}

// AtCap reports whether the partition waits because too many references are open.
func (p *Partition) AtCap() bool {
	limit := p.in.settings.Retry.MaxReferences
	return p.in.references >= limit && len(p.references) >= max(limit/len(p.in.partitions), 1)
}

// capped reports whether the cap keeps e from being sent or parked. It never holds
// back what lies below a reference, for that reference may be waiting behind it.
func (p *Partition) capped(e *entry) bool {
	return !e.parked && e.offset > p.highestParked && p.AtCap()
}

// parkFollowers parks and unloads the records behind e, which will not be going soon.
func (p *Partition) parkFollowers(e *entry) {
	q := p.queueOf(e)
	if q == nil || q.head != e {
		return
	}
	p.parkBlocked(q)
	for behind, n := e.behind, 0; behind != nil && (n < maxAhead || behind.parked && behind.record != nil); behind, n = behind.behind, n+1 {
		p.unloadPayload(behind)
	}
}

// parkBlocked parks the records behind a blocked key, so that the partition can read past them.
// With ordering: partition there is nothing to find beyond them, and they stay in the window.
func (p *Partition) parkBlocked(q *queue) {
	if p.in.settings.Ordering != config.OrderKey || !p.blocked(q) || p.draining {
		return
	}
	for e := q.unparked; e != nil; e = q.unparked {
		if !e.parked && e != q.head && e.phase != finished {
			if p.capped(e) || !p.in.target.MayPark() || p.maySoonSucceed(q.head) {
				p.putOffParking(q)
				return
			}
			p.in.target.CountParked()
			p.parkUnsent(e)
		}
		q.unparked = e.behind
	}
}

func (p *Partition) putOffParking(q *queue) {
	if !q.parkLater {
		q.parkLater, p.parkLater = true, append(p.parkLater, q)
	}
}

// maySoonSucceed reports whether the backlog behind head would probably be parked for nothing.
// A first failure may be the edge of an outage or of congestion, which takes a moment to show.
func (p *Partition) maySoonSucceed(head *entry) bool {
	failingFor := p.in.now.Sub(head.FirstFailed)
	switch {
	case head.State == dlq.Held, head.State == dlq.Unreadable:
		return false
	case p.in.target.Congested():
		return head.phase != backingOff || failingFor < p.in.thresholds.CongestionWait
	}
	return failingFor >= 0 && failingFor < TickInterval
}

// parkPending parks what the cap, an outage or congestion held back, and in an outage slides a full
// window on a little: the target may be refusing only the records that the window holds.
func (p *Partition) parkPending() {
	target := p.in.target
	if p.in.settings.Ordering == config.OrderPartition {
		return
	}
	pending := p.parkLater
	p.parkLater = nil
	for _, q := range pending {
		q.parkLater = false
		p.parkBlocked(q)
	}
	if target.MayBeRefusingRecords() && p.pausedSince == 0 && p.WindowFull() {
		for _, e := range p.window.unparked(math.MaxInt64) {
			if p.capped(e) || !target.MayPark() {
				return
			}
			target.CountParked()
			p.parkUnsent(e)
		}
	}
}

// parkForHandover parks the unsent records below finished ones, so that the commit can pass
// them all. If their log is gone it parks them all, as the next owner could not read them.
func (p *Partition) parkForHandover() {
	through := p.highestFinished
	if p.successor != nil {
		through = math.MaxInt64
	}
	for _, e := range p.window.unparked(through) {
		if e.phase != sending && e.phase != deadLettering {
			p.parkUnsent(e)
		}
	}
}
