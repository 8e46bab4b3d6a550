package dispatch

import (
	"iter"
	"slices"

	"reseek/connector/internal/core"
)

// amount is how many records there are, and the size of their values.
type amount struct {
	records int
	bytes   int64
}

func (d *Dispatcher) fills(a amount) bool {
	return a.records >= d.batch.MaxRecords || a.bytes >= d.batch.MaxBytes
}

// batchReady reports whether the batch that would begin with first has nothing more to wait for.
func (d *Dispatcher) batchReady(s *stream, first core.Handle) bool {
	switch {
	case s.linger.ends == 0, first.HasReference(), first.BatchLimit() > 0:
		return true
	case first.Offset() < s.linger.below && (s.inFlight < 2 || !s.linger.used):
		return true
	case s.inFlight == 0 && s.Partition().WindowFull():
		return true
	case !d.batch.MixPartitions:
		return d.haveFullBatch([]*stream{s})
	}
	// Every stream of the topic would count the same records, so the answer is cached until prepareAmongStreams runs again.
	topic := s.Partition().Topic()
	full, known := d.fullTopics[topic]
	if !known {
		full = d.haveFullBatch(slices.Collect(s.andSiblings()))
		d.fullTopics[topic] = full
	}
	return full
}

// haveFullBatch reports whether the streams' first tries would fill a batch.
func (d *Dispatcher) haveFullBatch(streams []*stream) bool {
	var most, found amount
	for _, s := range streams {
		found.records += s.FirstTries().Len()
		most.records += s.FirstTries().Len()
		most.bytes += s.WindowBytes()
		if d.batch.InOrder {
			most.records += s.Pending()
		}
	}
	if d.fills(found) || !d.fills(most) {
		return d.fills(found)
	}
	found = amount{}
	for _, s := range streams {
		for h := range d.sendable(s.FirstTries()) {
			found.records++
			found.bytes += h.ValueBytes()
			if d.fills(found) {
				return true
			}
		}
	}
	return false
}

func (d *Dispatcher) sendable(ready core.Ready) iter.Seq[core.Handle] {
	if d.batch.InOrder {
		return ready.WithFollowers()
	}
	return ready.All()
}

// andSiblings visits s, and then in turn the other streams of its destination and topic that may send.
func (s *stream) andSiblings() iter.Seq[*stream] {
	return func(yield func(*stream) bool) {
		streams := s.to.streams
		start := slices.Index(streams, s)
		for i := range streams {
			other := streams[(start+i)%len(streams)]
			if _, stopped := other.stopped(); stopped || other.Partition().Topic() != s.Partition().Topic() {
				continue
			}
			if !yield(other) {
				return
			}
		}
	}
}

// batch is a request that is being filled.
type batch struct {
	*Request
	limit     int   // the most records that it may have
	room      int64 // bytes left for their values
	orderKeys int   // how many order keys it has given out
}

// fillBatch puts the next ready record of req's stream in flight, and as many others as fit.
func (d *Dispatcher) fillBatch(req *Request) {
	b := batch{Request: req, limit: d.batch.MaxRecords, room: d.batch.MaxBytes}
	req.Items = make([]core.Item, 0, min(b.limit, req.from.ready(req.retry).Len()))
	if d.batch.MixPartitions {
		d.fillFromSiblings(&b)
	} else {
		d.fillFrom(req.from, &b)
	}
	unfilled := !req.retry && len(req.Items) < b.limit
	req.from.noteBatch(unfilled)
	for _, s := range req.mixed {
		s.inFlight++
		s.noteBatch(unfilled)
	}
}

func (d *Dispatcher) fillFromSiblings(b *batch) {
	for s := range b.from.andSiblings() {
		before := len(b.Items)
		if s != b.from {
			s.Prefetch()
			s.ready(b.retry).ExpireAndPostpone()
		}
		d.fillFrom(s, b)
		if s != b.from && len(b.Items) > before {
			b.mixed = append(b.mixed, s)
		}
		if len(b.Items) >= b.limit {
			return
		}
	}
}

func (s *stream) ready(retry bool) core.Ready {
	if retry {
		return s.Retries()
	}
	return s.FirstTries()
}

// fillFrom adds a stream's records. Each time it takes the next ready record or the next follower, whichever has the lower
// offset.
func (d *Dispatcher) fillFrom(s *stream, b *batch) {
	var waiting minHeap[follower]
	for ready := s.ready(b.retry); ; ready.ExpireAndPostpone() {
		next := follower{Handle: ready.First()}
		follows := len(waiting) > 0 && (next.IsZero() || waiting[0].Offset() < next.Offset())
		if follows {
			next = waiting[0]
		}
		if next.IsZero() || !b.fits(next.Handle) {
			return
		}
		b.reserve(next.Handle)
		if follows {
			waiting.removeFirst()
		}
		item := next.Send(false)
		if behind := d.followerOf(next.Handle); !behind.IsZero() {
			if !follows {
				b.orderKeys++
				next.orderKey = b.orderKeys
			}
			waiting.add(follower{behind, next.orderKey})
		}
		item.OrderKey = next.orderKey
		b.Items = append(b.Items, item)
	}
}

func (d *Dispatcher) followerOf(h core.Handle) core.Handle {
	if !d.batch.InOrder {
		return core.Handle{}
	}
	return h.Follower()
}

// limitWith returns the most records that the batch may have if h is one of them.
func (b *batch) limitWith(h core.Handle) int {
	if h.BatchLimit() > 0 {
		return min(b.limit, h.BatchLimit())
	}
	return b.limit
}

// fits reports whether a record may join the batch. The first always may.
func (b *batch) fits(h core.Handle) bool {
	if len(b.Items) == 0 {
		return true
	}
	mustWait := !b.retry && (h.BlockedByCap() || h.TooFarAhead())
	return len(b.Items) < b.limitWith(h) && h.ValueBytes() <= b.room && !mustWait
}

// reserve makes room for a record that fits.
func (b *batch) reserve(h core.Handle) {
	b.limit = b.limitWith(h)
	b.room -= h.ValueBytes()
}

// follower is a record whose key's earlier records are all in the batch.
type follower struct {
	core.Handle
	orderKey int
}

func (f follower) Before(other follower) bool { return f.Offset() < other.Offset() }
