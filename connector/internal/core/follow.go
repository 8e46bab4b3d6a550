package core

import (
	"iter"

	"reseek/config"
	"reseek/dlq"
)

// With in_order, the records behind a key's head may follow it in its request.
//
// Invariant: such a follower is in flight only in the request that holds all the earlier records of its key. It finishes only
// if they do. Otherwise it goes back to its place in the queue, whatever the target answered for it.

// Follower returns the next record of h's key, if nothing but h keeps that from being sent.
func (h Handle) Follower() Handle {
	p, next := h.partition, h.entry.nextInKey()
	if next == nil || !p.mayFollow(next) {
		return Handle{}
	}
	return Handle{p, next}
}

// mayFollow reports whether schedule would make e ready for a first try, and nothing would then keep it back.
func (p *Partition) mayFollow(e *entry) bool {
	waits := e.phase == queued && e.State == dlq.Waiting && e.Reason == 0 && e.record != nil && e.missing == 0
	skipped := e.Null && p.instance.settings.OnNull == config.NullSkip
	needsItsOwnTurn := e.Pace != nil || e.hasOneAttemptOnly() || p.exhausted(e) || p.awaitsCommand(e) || skipped
	return waits && !needsItsOwnTurn && p.instance.now < p.deadline(e) && !p.blockedByCap(e) && !p.tooFarAhead(e)
}

// WithFollowers visits the ready records and all that could follow them, in no particular order.
func (r Ready) WithFollowers() iter.Seq[Handle] {
	return func(yield func(Handle) bool) {
		for first := range r.All() {
			for h := first; !h.IsZero(); h = h.Follower() {
				if !yield(h) {
					return
				}
			}
		}
	}
}

// Requeue puts a follower back in its key's queue. Call it before ending the tries of the records ahead of the follower.
func (item *Item) Requeue() {
	p, e := item.leaveRequest()
	p.move(e, queued)
}

// followedTombstones reports whether e may have been sent behind records whose tombstones are not yet acknowledged.
// The commit must not pass it before they are, or a crash would send an older record last.
func (p *Partition) followedTombstones(e *entry) bool {
	if !p.instance.inOrder {
		return false
	}
	q := p.queueOf(e)
	return q != nil && q.tombstones > 0
}
