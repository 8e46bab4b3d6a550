package core

import (
	"reseek/config"
	"reseek/dlq"
)

// queue holds the unfinished records of one key, oldest first. Only its
// head is sent, or with in_order its first few records in one request; see follow.go.
//
// Invariant: a head without a reference is not sent while tombstones are outstanding.
// Otherwise the commit could pass it, and a crash would send an older record last.
type queue struct {
	head, tail        *entry
	firstUnreferenced *entry // every entry before this one has a reference, except perhaps the head
	references        int32
	tombstones        int32 // of its finished records, not yet acknowledged
	awaitsReferences  bool  // it is in the partition's queuesToReference
	wantsBacklog      bool
}

// orderKey returns which queue e belongs in, or 0 for none.
func (p *Partition) orderKey(e *entry) uint64 {
	switch {
	case p.isGap(e), p.instance.settings.Ordering == config.OrderNone, p.instance.hasDestinations && e.stream.name == "":
		return 0
	case p.instance.settings.Ordering == config.OrderPartition:
		return 1
	}
	return e.KeyHash
}

func (p *Partition) isGap(e *entry) bool {
	if len(p.gaps) == 0 {
		return false
	}
	_, is := p.gaps[e]
	return is
}

// queueOf returns nil for an entry that is in no queue.
func (p *Partition) queueOf(e *entry) *queue { return e.stream.queues[p.orderKey(e)] }

// headOf returns the entry that e is waiting behind, or e itself.
func (p *Partition) headOf(e *entry) *entry {
	if q := p.queueOf(e); q != nil && q.head != nil {
		return q.head
	}
	return e
}

// enqueue puts e at the end of its key's queue. A record with no order to keep is scheduled at once.
func (p *Partition) enqueue(e *entry) {
	key := p.orderKey(e)
	if key == 0 {
		p.schedule(e)
		return
	}
	s := e.stream
	if s.queues == nil {
		s.queues = map[uint64]*queue{}
	}
	q := s.queues[key]
	if q == nil {
		q = &queue{}
		s.queues[key] = q
	}
	p.move(e, queued)
	if e.hasReference {
		q.references++
	} else if q.firstUnreferenced == nil {
		q.firstUnreferenced = e
	}
	if q.head == nil {
		q.head, q.tail = e, e
		p.scheduleHead(q)
		return
	}
	q.tail.behind, q.tail = e, e
	p.referenceBehindStuckHead(q)
}

// scheduleHead schedules q's head, if the invariant on [queue] allows.
func (p *Partition) scheduleHead(q *queue) {
	// A head that finishes at once calls this again for the next. Looping here instead keeps a long run of them off the
	// stack.
	if p.schedulingHeadOf == q {
		return
	}
	outer := p.schedulingHeadOf
	p.schedulingHeadOf = q
	for q.head != nil && q.head.phase == queued && (q.head.hasReference || q.tombstones == 0) {
		p.schedule(q.head)
	}
	p.schedulingHeadOf = outer
}

// nextInKey returns the unfinished entry behind e, or nil.
func (e *entry) nextInKey() *entry {
	next := e.behind
	for next != nil && next.phase == finished {
		next = next.behind
	}
	return next
}

// dequeue takes e, which is finished, out of its queue. A record that an operator discarded from the middle stays linked
// until the records before it are finished.
func (p *Partition) dequeue(e *entry) {
	q := p.queueOf(e)
	if q == nil {
		return
	}
	for q.head != nil && q.head.phase == finished {
		head := q.head
		if q.firstUnreferenced == head {
			q.firstUnreferenced = head.behind
		}
		q.head, head.behind = head.behind, nil
		if q.head == nil {
			q.tail = nil
		}
	}
	if e.hasReference {
		q.references--
		q.tombstones++
	}
	p.advanceQueue(e, q)
}

// advanceQueue schedules the record after e, and deletes q once it is empty.
func (p *Partition) advanceQueue(e *entry, q *queue) {
	p.scheduleHead(q)
	if q.head == nil && q.tombstones == 0 {
		delete(e.stream.queues, p.orderKey(e))
	}
}

// queueIsStuck reports whether q's records will wait long: its head has failed or is held, or it has many references.
func (p *Partition) queueIsStuck(q *queue) bool {
	return q.head != nil && (q.head.State != dlq.Waiting || q.references > p.instance.thresholds.LongQueue)
}
