package core

import (
	"cmp"
	"math"

	"reseek/config"
	"reseek/dlq"
)

// openReference gives e a reference, unless it has one. That is safe at any time, since a reference only promises that the
// record will be finished.
//
// A record gets a reference when it fails. The rest of this file gives references to records that have not failed, so that
// the commit and the reader can move past them.
func (p *Partition) openReference(e *entry) {
	if e.hasReference {
		return
	}
	e.hasReference, e.Opened = true, cmp.Or(e.Opened, p.instance.now)
	p.references[e.offset] = e
	e.stream.unreferenced--
	e.stream.countReferences(1, e.failingCount())
	e.stream.highestStarted = max(e.stream.highestStarted, e.offset)
	p.highestReferenced = max(p.highestReferenced, e.offset)
	p.watchRetention(e)
	p.rewriteReference(e)
	if q := p.queueOf(e); q != nil {
		q.references++
		p.scheduleHead(q)
	}
}

// openReferenceAndUnload gives a reference to a record that is waiting for something else, and removes its payload from
// memory.
func (p *Partition) openReferenceAndUnload(e *entry) {
	p.openReference(e)
	p.unloadPayload(e)
}

// tryMoveOutOfWindow gives an unsent record a reference, and reports whether it did. It does not if the cap forbids it, or if
// it has requested a backlog for the record instead.
func (p *Partition) tryMoveOutOfWindow(e *entry) bool {
	if p.requestBacklog(e) || p.blockedByCap(e) {
		return false
	}
	p.openReferenceAndUnload(e)
	return true
}

// unloadRecordsBehind is for a head of a queue that will not be sent soon. It gives the records behind e references, and
// removes their payloads from memory.
func (p *Partition) unloadRecordsBehind(e *entry) {
	q := p.queueOf(e)
	if q == nil || q.head != e {
		return
	}
	p.referenceBehindStuckHead(q)
	// A long queue is not walked to its end. Past the first few records, those with payloads are all next to each other.
	const firstFew = 256
	for behind, n := e.behind, 0; behind != nil && (n < firstFew || behind.hasReference && behind.record != nil); behind, n = behind.behind, n+1 {
		p.unloadPayload(behind)
	}
}

// referenceBehindStuckHead gives references to the records behind a stuck head, so that the partition can read past them. If
// the whole partition is one queue, nothing beyond them could be sent, so they stay in the window.
func (p *Partition) referenceBehindStuckHead(q *queue) {
	if p.isOneQueue() || !p.queueIsStuck(q) || p.draining {
		return
	}
	s := q.head.stream
	for e := q.firstUnreferenced; e != nil; e = q.firstUnreferenced {
		if !e.hasReference && e != q.head && e.phase != finished {
			opened := p.tryReferenceBehindHead(s, q, e)
			if !opened {
				p.referenceLater(q)
				return
			}
		}
		q.firstUnreferenced = e.behind
	}
}

// tryReferenceBehindHead gives a reference to e, which is behind q's stuck head, and reports whether it did.
func (p *Partition) tryReferenceBehindHead(s *Stream, q *queue, e *entry) bool {
	if s.mustLeaveWindow() {
		if s.delay() > Slow {
			// moveDelayedOutOfWindow takes these in offset order, so that a backlog can begin wherever the cap is reached.
			return false
		}
		return p.tryMoveOutOfWindow(e) // the other destinations need the room, so this one's outage sets no limit
	}
	if !s.destination.MayOpenReference() || p.maySoonSucceed(q.head) {
		return false
	}
	moved := p.tryMoveOutOfWindow(e)
	if moved {
		s.destination.CountOutageReference()
	}
	return moved
}

func (p *Partition) isOneQueue() bool {
	return p.instance.settings.Ordering == config.OrderPartition && !p.instance.hasDestinations
}

// referenceLater has openPendingReferences look at q again at the next tick.
func (p *Partition) referenceLater(q *queue) {
	if !q.awaitsReferences {
		q.awaitsReferences = true
		p.queuesToReference = append(p.queuesToReference, q)
	}
}

// maySoonSucceed reports whether references for the records behind head would probably be wasted. A first failure may be the
// start of an outage or of congestion, which takes a moment to show.
func (p *Partition) maySoonSucceed(head *entry) bool {
	failingFor := p.instance.now.Sub(head.FirstFailed)
	switch {
	case head.State == dlq.Held, head.State == dlq.Unreadable:
		return false
	case head.stream.destination.Congested():
		return head.phase != backingOff || failingFor < p.instance.thresholds.CongestionWait
	}
	return failingFor >= 0 && failingFor < TickInterval
}

// openPendingReferences runs at each tick. It opens the references that the cap, an outage or congestion prevented earlier,
// and makes room in a full window.
func (p *Partition) openPendingReferences() {
	if p.isOneQueue() {
		return
	}
	pending := p.queuesToReference
	p.queuesToReference = nil
	for _, q := range pending {
		q.awaitsReferences = false
		p.referenceBehindStuckHead(q)
	}
	switch {
	case p.pausedSince != 0 || !p.WindowFull():
	case p.instance.hasDestinations:
		p.moveDelayedOutOfWindow()
	default:
		p.slideWindow(p.streams[0].destination)
	}
}

// slideWindow gives a few records of a full window references during an outage, so that newer records are read and can be
// probes. The target may be refusing only the records that are in the window.
func (p *Partition) slideWindow(destination Destination) {
	if !destination.MayBeRefusingRecords() {
		return
	}
	for _, e := range p.window.unreferenced(math.MaxInt64) {
		if p.blockedByCap(e) || p.lacksRoomFor(e) || !destination.MayOpenReference() {
			return
		}
		destination.CountOutageReference()
		p.openReferenceAndUnload(e)
	}
}

// moveDelayedOutOfWindow gives references to the records of destinations that are down or await an operator, so that an
// operator can list those records and act on them. If the window is full, it does the same for destinations at their share of
// the cap and, if the instance could be sending more, for slow destinations.
func (p *Partition) moveDelayedOutOfWindow() {
	full, spare := p.WindowFull(), p.instance.sender.HasSpareCapacity()
	for _, e := range p.window.unreferenced(math.MaxInt64) {
		delay := e.stream.delay()
		stopped := delay > Slow && (full || e.stream.mustLeaveWindow())
		if e.isUnsent() && (stopped || full && (delay == Slow && spare || p.blockedByCap(e))) {
			p.tryMoveOutOfWindow(e)
		}
	}
}

// isUnsent reports whether e is in the window, and nothing is being done with it.
func (e *entry) isUnsent() bool {
	return !e.hasReference && e.phase != sending && e.phase != deadLettering && e.phase != finished
}

// openReferencesForDrain gives references to the unsent records below the highest finished one, so that the commit can pass
// all that is finished. If their log is gone every unsent record gets one, since the next owner could not read them.
func (p *Partition) openReferencesForDrain() {
	through := p.highestFinished
	if p.newLog != nil {
		through = math.MaxInt64
	}
	for _, e := range p.window.unreferenced(through) {
		if e.phase != sending && e.phase != deadLettering {
			p.openReferenceAndUnload(e)
		}
	}
}
