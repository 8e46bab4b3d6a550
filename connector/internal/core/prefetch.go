package core

import (
	"slices"
	"time"

	"reseek/dlq"
)

// With destinations, a parked record's payload is sought only when its destination can take it.
// Those of one that is down or slow would otherwise fill the memory that every seek needs.

const maxPrefetch = 2048

// prefetch is how many payloads a stream seeks at a time. It settles at about a second's worth.
type prefetch struct {
	size  int
	ahead int // how many more records may be sought before their turn in their key
	at    dlq.Time
}

// awaitPayload is for a record that could be sent if it had its payload.
func (p *Partition) awaitPayload(e *entry) {
	switch {
	case !p.in.hasDestinations, e.orphan, e.phase == seeking: // an orphan stops the reader until a seek has shown that it is gone
		p.move(e, due)
	case e.State == dlq.Retrying:
		p.move(e, deferredRetry)
	default:
		p.move(e, deferredFirst)
	}
}

// Prefetch says that the destination can take a request, so that payloads are sought before it runs out of them.
func (s *Stream) Prefetch() {
	firsts, retries := s.runsOut(s.prefetch.size / 2)
	if !firsts && !retries {
		return
	}
	now, size := s.partition.in.now, s.prefetch.size
	if now.Sub(s.prefetch.at) < time.Second {
		size *= 2
	} else {
		size /= 2
	}
	size = min(max(size, 2*s.partition.in.settings.Batch().MaxRecords, 2), maxPrefetch)
	s.prefetch = prefetch{size: size, ahead: size, at: now}
	if firsts {
		s.seekDeferred(&s.deferredFirst, size)
	}
	if retries {
		s.seekDeferred(&s.deferredRetry, size)
	}
}

// PrefetchProbe is Prefetch for a destination that gets only probes. One of the newest
// records comes too, in case the destination is refusing only a run of them.
func (s *Stream) PrefetchProbe() {
	firsts, retries := s.runsOut(0)
	s.prefetch = prefetch{}
	if firsts {
		s.partition.undefer(s.deferredFirst.slots[s.deferredFirst.Len()-1].entry)
		s.seekDeferred(&s.deferredFirst, 1)
	}
	if retries {
		s.seekDeferred(&s.deferredRetry, 1)
	}
}

// runsOut reports for each kind of record whether some are deferred, and no more than few are ready.
func (s *Stream) runsOut(few int) (firsts, retries bool) {
	if s.loading > 0 {
		return false, false
	}
	firsts = s.deferredFirst.Len() > 0 && (s.readyFirst.Len() <= few || !s.readyFirst.first().parked)
	retries = s.deferredRetry.Len() > 0 && s.readyRetry.Len() <= few
	return firsts, retries
}

func (s *Stream) seekDeferred(from *entryHeap, n int) {
	for ; n > 0 && from.Len() > 0; n-- {
		s.partition.undefer(from.first())
	}
	s.partition.in.WakeAt(s.partition.in.now)
}

func (p *Partition) undefer(e *entry) {
	if e.record == nil {
		p.move(e, due)
	} else { // it is being copied
		p.schedule(e)
	}
}

// mayReadAhead reports whether one more of the stream's records may be sought before its turn.
func (s *Stream) mayReadAhead() bool { return !s.partition.in.hasDestinations || s.prefetch.ahead > 0 }

// unloadDelayed frees what was sought for destinations that have since fallen behind, once others need the room.
func (p *Partition) unloadDelayed() {
	crowded := !p.hasRoom(sendPool) || !p.hasRoom(aheadPool)
	p.prefetched = slices.DeleteFunc(p.prefetched, func(e *entry) bool {
		if crowded && e.record != nil && !e.orphan && e.stream.delay() != NotDelayed {
			p.unloadUnlessNext(e)
		}
		return e.record == nil
	})
}

func (p *Partition) unloadUnlessNext(e *entry) {
	s := e.stream
	s.prefetch = prefetch{}
	isNext := (e == s.readyFirst.first() || e == s.readyRetry.first()) && s.delay() != Withheld
	switch {
	case isNext && e.pool == nextPool:
	case isNext && p.buffered[nextPool] <= p.share.total()/8:
		p.keepPayload(e, e.record, nextPool)
	default:
		p.unloadPayload(e)
	}
}
