package core

import (
	"container/heap"
	"iter"
)

// newHeaps returns the heaps of the phases that are shared by a whole partition. Records that back off are ordered by due
// time, so that none starves. The others are ordered by offset, so that one fetch serves many of them.
func newHeaps() [phases]*entryHeap {
	return [phases]*entryHeap{backingOff: {byTime: true}, due: {}, dueInPass: {}, awaitingDeadLetter: {}}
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

// entryHeap orders entries by offset or, with byTime, by when they are due. An entry can be removed from the middle.
type entryHeap struct {
	items  []heapItem
	byTime bool
	// unindexed is for the heap that every record passes through, and nearly always leaves
	// by the top. Keeping each entry's index would cost more than searching for the others.
	unindexed bool
}

// heapItem repeats the value that its entry is ordered by, since reading it from the entry is a cache miss for each
// comparison.
type heapItem struct {
	rank  int64
	entry *entry
}

// first returns nil if the heap is empty.
func (h *entryHeap) first() *entry {
	if len(h.items) == 0 {
		return nil
	}
	return h.items[0].entry
}

func (h *entryHeap) add(e *entry) { heap.Push(h, e) }

// removeFirst removes and returns the top entry. The heap must not be empty.
func (h *entryHeap) removeFirst() *entry {
	e := h.first()
	heap.Pop(h)
	return e
}

func (h *entryHeap) remove(e *entry) {
	if h.unindexed {
		e.index = int32(h.find(e, 0))
	}
	heap.Remove(h, int(e.index))
	if n := len(h.items); cap(h.items) > 4*n+4096 { // give back the memory of a heap that was once much larger
		h.items = append(make([]heapItem, 0, 2*n), h.items...)
	}
}

// find returns the index of e in the subtree that begins at from, or -1.
func (h *entryHeap) find(e *entry, from int) int {
	switch {
	case from >= len(h.items) || h.items[from].rank > e.offset:
		return -1
	case h.items[from].entry == e:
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
		for _, s := range h.items {
			if !yield(s.entry) {
				return
			}
		}
	}
}

func (h *entryHeap) Len() int { return len(h.items) }

func (h *entryHeap) Less(i, j int) bool {
	a, b := h.items[i], h.items[j]
	return a.rank < b.rank || a.rank == b.rank && a.entry.offset < b.entry.offset
}

func (h *entryHeap) Swap(i, j int) {
	h.items[i], h.items[j] = h.items[j], h.items[i]
	if !h.unindexed {
		h.items[i].entry.index, h.items[j].entry.index = int32(i), int32(j)
	}
}

func (h *entryHeap) Push(x any) {
	e, _ := x.(*entry)
	s := heapItem{e.offset, e}
	if h.byTime {
		s.rank = int64(e.Next)
	}
	if !h.unindexed {
		e.index = int32(len(h.items))
	}
	h.items = append(h.items, s)
}

func (h *entryHeap) Pop() any {
	last := len(h.items) - 1
	e := h.items[last].entry
	h.items[last], h.items = heapItem{}, h.items[:last]
	return e
}
