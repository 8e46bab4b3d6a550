package core

import (
	"math"
	"time"

	"reseek/config"
	"reseek/dlq"
)

// park gives e a reference. Parking is safe at any time, since a reference only promises to finish a record.
func (p *Partition) park(e *entry) {
	if e.parked {
		return
	}
	e.parked, e.Opened = true, p.in.now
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
	p.release(e)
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

// parkBlocked parks the records behind a blocked key, so that the partition can read past them.
// With ordering: partition there is nothing to find beyond them, and they stay in the window.
func (p *Partition) parkBlocked(q *queue) {
	if p.in.settings.Ordering != config.OrderKey || !q.blocked() || p.draining {
		return
	}
	for e := q.unparked; e != nil; e = q.unparked {
		if !e.parked && e != q.head && e.phase != finished {
			if p.capped(e) || !p.in.target.allowsParking(p.in.now) || p.recovering(q.head) {
				p.parkLater = true
				return
			}
			p.in.target.spend(p.in.now)
			p.parkUnsent(e)
		}
		q.unparked = e.behind
	}
}

// recovering reports whether head is about to be retried just after an outage. It will
// probably succeed, and the backlog behind it would have been parked for nothing.
func (p *Partition) recovering(head *entry) bool {
	const grace = 2 * time.Second
	since := p.in.now.Sub(p.in.target.recoveredAt)
	return since >= 0 && since < grace && head.State == dlq.Retrying && head.phase != backingOff && !p.in.target.down()
}

// parkPending parks what the cap or an outage held back, and in an outage slides a full
// window on a little: the target may be refusing only the records that the window holds.
func (p *Partition) parkPending() {
	target := &p.in.target
	if !target.allowsParking(p.in.now) || p.in.settings.Ordering == config.OrderPartition {
		return
	}
	if p.parkLater {
		p.parkLater = false
		for _, e := range p.window.unparked(math.MaxInt64) {
			if q := p.queueOf(e); q != nil {
				p.parkBlocked(q)
			}
		}
	}
	if target.down() && !target.unreachable && p.pausedSince == 0 && p.windowFull() {
		for _, e := range p.window.unparked(math.MaxInt64) {
			if p.capped(e) || !target.allowsParking(p.in.now) {
				return
			}
			target.spend(p.in.now)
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
