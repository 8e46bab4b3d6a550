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
	e.stream.unparked--
	e.stream.count(1, e.failingCount())
	e.stream.touched = max(e.stream.touched, e.offset)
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

// setAside takes an unsent record out of the window by parking it, and reports whether it did.
// If not, the cap forbids that, or the record is about to go to a backlog.
func (p *Partition) setAside(e *entry) bool {
	if p.requestBacklog(e) || p.capped(e) {
		return false
	}
	p.parkUnsent(e)
	return true
}

// parkFollowers parks and unloads the records behind e, which will not be going soon.
func (p *Partition) parkFollowers(e *entry) {
	q := p.queueOf(e)
	if q == nil || q.head != e {
		return
	}
	p.parkBlocked(q)
	// A long queue is not walked to its end: past the first few, payloads lie in one unbroken run.
	const firstFew = 256
	for behind, n := e.behind, 0; behind != nil && (n < firstFew || behind.parked && behind.record != nil); behind, n = behind.behind, n+1 {
		p.unloadPayload(behind)
	}
}

// parkBlocked parks the records behind a blocked key, so that the partition can read past them.
// If the whole partition is in one queue there is nothing to find beyond them, and they stay in the window.
func (p *Partition) parkBlocked(q *queue) {
	if p.isOneQueue() || !p.blocked(q) || p.draining {
		return
	}
	s := q.head.stream
	for e := q.unparked; e != nil; e = q.unparked {
		if !e.parked && e != q.head && e.phase != finished && !p.parkFollower(s, q, e) {
			p.putOffParking(q)
			return
		}
		q.unparked = e.behind
	}
}

// parkFollower reports whether e could be parked.
func (p *Partition) parkFollower(s *Stream, q *queue, e *entry) bool {
	makesWay := s.makesWay() // so that its own outage sets no bound
	if makesWay && s.delay() > Slow {
		return false // parkDelayed takes them in offset order, so that a backlog can begin wherever the cap is reached
	}
	if !makesWay && (!s.target.MayPark() || p.maySoonSucceed(q.head)) || !p.setAside(e) {
		return false
	}
	if !makesWay {
		s.target.CountParked()
	}
	return true
}

func (p *Partition) isOneQueue() bool {
	return p.in.settings.Ordering == config.OrderPartition && !p.in.hasDestinations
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
	case head.stream.target.Congested():
		return head.phase != backingOff || failingFor < p.in.thresholds.CongestionWait
	}
	return failingFor >= 0 && failingFor < TickInterval
}

// parkPending parks what the cap, an outage or congestion held back.
func (p *Partition) parkPending() {
	if p.isOneQueue() {
		return
	}
	pending := p.parkLater
	p.parkLater = nil
	for _, q := range pending {
		q.parkLater = false
		p.parkBlocked(q)
	}
	switch {
	case p.pausedSince != 0 || !p.WindowFull():
	case p.in.hasDestinations:
		p.parkDelayed()
	default:
		p.slideWindow(p.streams[0].target)
	}
}

// slideWindow moves a full window on a little in an outage: the target may be refusing only the records that it holds.
func (p *Partition) slideWindow(target Target) {
	if !target.MayBeRefusingRecords() {
		return
	}
	for _, e := range p.window.unparked(math.MaxInt64) {
		if p.capped(e) || p.lacksRoomFor(e) || !target.MayPark() {
			return
		}
		target.CountParked()
		p.parkUnsent(e)
	}
}

// parkDelayed clears the window of the destinations that are down or withheld, so that an operator can see their
// records and act on them. If it is full, a slow one's go too, unless the instance could send no more anyway,
// and so do those of one that is at its cap.
func (p *Partition) parkDelayed() {
	full, spare := p.WindowFull(), p.in.sender.HasSpareCapacity()
	for _, e := range p.window.unparked(math.MaxInt64) {
		delay := e.stream.delay()
		stopped := delay > Slow && (full || e.stream.makesWay())
		if e.isUnsent() && (stopped || full && (delay == Slow && spare || p.capped(e))) {
			p.setAside(e)
		}
	}
}

// isUnsent reports whether e is in the window, and nothing is being done with it.
func (e *entry) isUnsent() bool {
	return !e.parked && e.phase != sending && e.phase != deadLettering && e.phase != finished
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
