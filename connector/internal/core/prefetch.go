package core

import (
	"slices"
	"time"

	"reseek/dlq"
)

// With destinations, the payload of a record with a reference is sought only when its destination can take it. Until then the
// record is deferred. The payloads for a destination that is down or slow would otherwise fill the memory that seeks need.

const maxPrefetch = 2048

// prefetch is how many payloads a stream seeks at a time. It converges on about a second's worth.
type prefetch struct {
	size  int
	ahead int // how many more records may be sought before their turn in their key
	at    dlq.Time
}

// awaitPayload is for a record that could be sent if it had its payload.
func (p *Partition) awaitPayload(e *entry) {
	switch {
	case !p.instance.hasDestinations, e.ofOldLog, e.phase == seeking: // a record of an old log stops the reader until a seek shows that it is gone
		p.move(e, due)
	case e.State == dlq.Retrying:
		p.move(e, deferredRetry)
	default:
		p.move(e, deferredFirst)
	}
}

// Prefetch says that the destination can take a request, so that payloads are sought before it runs out of them.
func (s *Stream) Prefetch() {
	firsts, retries := s.needsPrefetch(s.prefetch.size / 2)
	if !firsts && !retries {
		return
	}
	now, size := s.partition.instance.now, s.prefetch.size
	if now.Sub(s.prefetch.at) < time.Second {
		size *= 2
	} else {
		size /= 2
	}
	size = min(max(size, 2*s.partition.instance.settings.Batch().MaxRecords, 2), maxPrefetch)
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
	firsts, retries := s.needsPrefetch(0)
	s.prefetch = prefetch{}
	if firsts {
		s.partition.undefer(s.deferredFirst.items[s.deferredFirst.Len()-1].entry)
		s.seekDeferred(&s.deferredFirst, 1)
	}
	if retries {
		s.seekDeferred(&s.deferredRetry, 1)
	}
}

// needsPrefetch reports, for first tries and for retries, whether some records are deferred while at most few are ready.
func (s *Stream) needsPrefetch(few int) (firsts, retries bool) {
	if s.loading > 0 {
		return false, false
	}
	firsts = s.deferredFirst.Len() > 0 && (s.readyFirst.Len() <= few || !s.readyFirst.first().hasReference)
	retries = s.deferredRetry.Len() > 0 && s.readyRetry.Len() <= few
	return firsts, retries
}

func (s *Stream) seekDeferred(from *entryHeap, n int) {
	for ; n > 0 && from.Len() > 0; n-- {
		s.partition.undefer(from.first())
	}
	s.partition.instance.WakeAt(s.partition.instance.now)
}

func (p *Partition) undefer(e *entry) {
	if e.record == nil {
		p.move(e, due)
	} else { // it is being copied
		p.schedule(e)
	}
}

// mayReadAhead reports whether one more of the stream's records may be sought before its turn.
func (s *Stream) mayReadAhead() bool {
	return !s.partition.instance.hasDestinations || s.prefetch.ahead > 0
}

// unloadDelayed removes the payloads that were sought for destinations which have since fallen behind, if memory is short.
func (p *Partition) unloadDelayed() {
	memoryShort := !p.hasRoom(sendPool) || !p.hasRoom(aheadPool)
	p.prefetched = slices.DeleteFunc(p.prefetched, func(e *entry) bool {
		if memoryShort && e.record != nil && !e.ofOldLog && e.stream.delay() != NotDelayed {
			p.unloadUnlessNext(e)
		}
		return e.record == nil
	})
}

func (p *Partition) unloadUnlessNext(e *entry) {
	s := e.stream
	s.prefetch = prefetch{}
	isNext := (e == s.readyFirst.first() || e == s.readyRetry.first()) && s.delay() != AwaitsOperator
	switch {
	case isNext && e.pool == nextPool:
	case isNext && p.buffered[nextPool] <= p.memory.total()/8:
		p.keepPayload(e, e.record, nextPool)
	default:
		p.unloadPayload(e)
	}
}
