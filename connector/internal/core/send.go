package core

import (
	"iter"

	"reseek/dlq"
)

// Handle stands for an unfinished record. The zero value stands for none.
type Handle struct {
	partition *Partition
	entry     *entry
}

// IsZero reports whether h stands for no record.
func (h Handle) IsZero() bool { return h.entry == nil }

// Partition returns the record's partition.
func (h Handle) Partition() *Partition { return h.partition }

// Offset returns the record's offset.
func (h Handle) Offset() int64 { return h.entry.offset }

// HasReference reports whether the record has a reference.
func (h Handle) HasReference() bool { return h.entry.hasReference }

// Probed reports whether the record has been sent as a probe.
func (h Handle) Probed() bool { return h.entry.probed }

// Finished reports whether the record is no longer this instance's concern.
func (h Handle) Finished() bool { return h.entry.phase == finished || h.partition.removed }

// BatchLimit returns the largest batch that the record may go in, or 0 for any.
func (h Handle) BatchLimit() int { return int(h.entry.batchLimit) }

// ValueBytes returns the size of a ready record's value.
func (h Handle) ValueBytes() int64 { return int64(len(h.entry.record.Value)) }

// BlockedByCap reports whether retry.max_references keeps the record from a first try.
func (h Handle) BlockedByCap() bool { return h.partition.blockedByCap(h.entry) }

// TooFarAhead reports whether the record's first try must wait for the commit to catch up.
func (h Handle) TooFarAhead() bool { return h.partition.tooFarAhead(h.entry) }

// Ready holds records that can be sent now: each has its payload, and is the first of its key.
type Ready struct {
	partition *Partition
	heap      *entryHeap
}

// FirstTries returns the ready records that go in the order of the log, lowest offset first.
func (s *Stream) FirstTries() Ready { return Ready{s.partition, &s.readyFirst} }

// Retries returns the ready records that have failed, longest due first.
func (s *Stream) Retries() Ready { return Ready{s.partition, &s.readyRetry} }

// Len returns how many records are ready.
func (r Ready) Len() int { return r.heap.Len() }

// First returns the one that should go next, if there is any.
func (r Ready) First() Handle { return Handle{r.partition, r.heap.first()} }

// At returns the ready record at index i. Index 0 is First, and the rest are in no particular order.
func (r Ready) At(i int) Handle {
	return Handle{r.partition, r.heap.items[i].entry}
}

// All visits the ready records in no particular order.
func (r Ready) All() iter.Seq[Handle] {
	return func(yield func(Handle) bool) {
		for i := range r.Len() {
			if !yield(r.At(i)) {
				return
			}
		}
	}
}

// expireFirst gives up on the first record for as long as that is one which has grown too old.
func (r Ready) expireFirst() {
	p := r.partition
	for e := r.heap.first(); e != nil && p.instance.now >= p.deadline(e); e = r.heap.first() {
		p.schedule(e)
	}
}

// Expired reports whether the record has grown too old to be sent.
func (h Handle) Expired() bool { return h.partition.instance.now >= h.partition.deadline(h.entry) }

// Item is one record of a request. The dispatcher must end it with one of the methods in tries.go.
type Item struct {
	Record     *dlq.Record
	Attempt    int
	Generation int64
	ContentKey bool // its idempotency key covers its content
	OrderKey   int  // set by the dispatcher; see sink.Delivery
	Handle     Handle

	pool pool // where the payload goes back to
}

// Send puts a ready record or a follower in the phase sending, and returns it as an item of a request. A probe may be any
// ready record, and not only the first.
func (h Handle) Send(probe bool) Item {
	p, e := h.partition, h.entry
	item := Item{Record: e.record, Attempt: int(e.Attempts) + 1, Generation: e.Generation, Handle: h, pool: e.pool}
	item.ContentKey = p.contentKeys.Covers(e.record)
	e.probed = e.probed || probe
	e.failureSerial++
	p.sending++
	p.move(e, sending)
	p.keepPayload(e, e.record, flightPool)
	return item
}

// IsRemoved reports whether the partition has been removed from the instance.
func (p *Partition) IsRemoved() bool { return p.removed }

// HasUncommittable reports whether some record that was read is neither finished nor has a stored reference.
func (p *Partition) HasUncommittable() bool { return p.window.uncommittable > 0 }

// AwaitsOnlyKafka reports whether the records that hold the commit back are waiting for writes, and for no request.
func (s *Stream) AwaitsOnlyKafka() bool {
	return s.partition.HasUncommittable() && s.partition.sending == 0 && !s.partition.writes.idle()
}

// Draining reports whether the partition is being given up.
func (p *Partition) Draining() bool { return p.draining }

// Pausing reports whether an operator has paused the partition, though requests may still be in flight.
func (p *Partition) Pausing() bool { return p.pausedSince != 0 }

// TombstonesBehind reports whether so many finished records await their tombstones or outcomes that no more may be sent.
func (p *Partition) TombstonesBehind() bool {
	return len(p.writes.finalWrites) >= p.instance.thresholds.MaxFinalWrites || p.outcomesBehind()
}

// AwaitsPayloads reports whether some record could be sent if a seek had brought it back.
func (s *Stream) AwaitsPayloads() bool { return s.loading > 0 }

// HasDeferred reports whether some record waits for Prefetch.
func (s *Stream) HasDeferred() bool { return s.deferredFirst.Len()+s.deferredRetry.Len() > 0 }

// BacksOff reports whether some record is waiting for the time of its next try.
func (p *Partition) BacksOff() bool { return p.firstInPhase(backingOff) != nil }
