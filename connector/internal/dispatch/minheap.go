package dispatch

import "container/heap"

// minHeap keeps its least item at index 0. The zero value is empty.
//
// It calls only heap.Fix, because heap.Push and heap.Pop would allocate for each item.
type minHeap[T interface{ Before(T) bool }] []T

func (h *minHeap[T]) add(item T) {
	*h = append(*h, item)
	heap.Fix(h, len(*h)-1)
}

// removeFirst removes and returns the least item. The heap must not be empty.
func (h *minHeap[T]) removeFirst() T {
	first, last := (*h)[0], len(*h)-1
	h.Swap(0, last)
	clear((*h)[last:])
	*h = (*h)[:last]
	if last > 0 {
		heap.Fix(h, 0)
	}
	return first
}

func (h *minHeap[T]) Len() int           { return len(*h) }
func (h *minHeap[T]) Less(i, j int) bool { return (*h)[i].Before((*h)[j]) }
func (h *minHeap[T]) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }

// Push and Pop only complete heap.Interface.
func (h *minHeap[T]) Push(any) {}
func (h *minHeap[T]) Pop() any { return nil }
