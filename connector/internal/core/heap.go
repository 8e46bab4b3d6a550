package core

import (
	"container/heap"
	"iter"
)

// newHeaps orders retries by due time, so that none starves, and the rest by offset, so that the
// commit can follow and one fetch serves many seeks. Each stream has its own for the other phases.
func newHeaps() [phases]*entryHeap {
	return [phases]*entryHeap{backingOff: {byTime: true}, due: {}, sweeping: {}, awaitingDeadLetter: {}}
}

// heapOf returns the heap that holds e while it is in a phase, or nil.
func (p *Partition) heapOf(e *entry, in phase) *entryHeap {
	switch in {
	case readyFirst:
		return &e.stream.readyFirst
	case readyRetry:
		return &e.stream.readyRetry
	case deferredFirst:
		return &e.stream.deferredFirst
	case deferredRetry:
		return &e.stream.deferredRetry
	default:
		return p.heaps[in]
	}
}

type entryHeap struct {
	slots  []slot
	byTime bool
	// unindexed is for the heap that every record passes through, and nearly always leaves
	// by the top. Keeping each entry's index would cost more than searching for the others.
	unindexed bool
}

// slot repeats what its entry is ordered by, since reaching into entries is a cache miss for each comparison.
type slot struct {
	rank  int64
	entry *entry
}

// first returns nil if the heap is empty.
func (h *entryHeap) first() *entry {
	if len(h.slots) == 0 {
		return nil
	}
	return h.slots[0].entry
}

func (h *entryHeap) add(e *entry) { heap.Push(h, e) }

// takeFirst is for a heap that is not empty.
func (h *entryHeap) takeFirst() *entry {
	e := h.first()
	heap.Pop(h)
	return e
}

func (h *entryHeap) remove(e *entry) {
	if h.unindexed {
		e.index = int32(h.find(e, 0))
	}
	heap.Remove(h, int(e.index))
	if n := len(h.slots); cap(h.slots) > 4*n+4096 { // a crowd that has passed through does not keep its room
		h.slots = append(make([]slot, 0, 2*n), h.slots...)
	}
}

// find returns the index of e, if that is at or below from, or else -1.
func (h *entryHeap) find(e *entry, from int) int {
	switch {
	case from >= len(h.slots) || h.slots[from].rank > e.offset:
		return -1
	case h.slots[from].entry == e:
		return from
	}
	if i := h.find(e, 2*from+1); i >= 0 {
		return i
	}
	return h.find(e, 2*from+2)
}

// all visits the entries in no particular order. The heap must not change meanwhile.
func (h *entryHeap) all() iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for _, s := range h.slots {
			if !yield(s.entry) {
				return
			}
		}
	}
}

func (h *entryHeap) Len() int { return len(h.slots) }

func (h *entryHeap) Less(i, j int) bool {
	a, b := h.slots[i], h.slots[j]
	return a.rank < b.rank || a.rank == b.rank && a.entry.offset < b.entry.offset
}

func (h *entryHeap) Swap(i, j int) {
	h.slots[i], h.slots[j] = h.slots[j], h.slots[i]
	if !h.unindexed {
		h.slots[i].entry.index, h.slots[j].entry.index = int32(i), int32(j)
	}
}

func (h *entryHeap) Push(x any) {
	e, _ := x.(*entry)
	s := slot{e.offset, e}
	if h.byTime {
		s.rank = int64(e.Next)
	}
	if !h.unindexed {
		e.index = int32(len(h.slots))
	}
	h.slots = append(h.slots, s)
}

func (h *entryHeap) Pop() any {
	last := len(h.slots) - 1
	e := h.slots[last].entry
	h.slots[last], h.slots = slot{}, h.slots[:last]
	return e
}
