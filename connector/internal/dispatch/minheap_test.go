package dispatch

import "testing"

func TestMinHeapOrdersItsItemsWithoutAllocating(t *testing.T) {
	used := []int64{3, 0, 4, 1, 2}
	h := make(minHeap[turn], 0, len(used))
	allocations := testing.AllocsPerRun(10, func() {
		for _, millis := range used {
			h.add(turn{usedMillis: millis})
		}
		for want := range int64(len(used)) {
			if got := h.removeFirst().usedMillis; got != want {
				t.Fatalf("got %d, want %d", got, want)
			}
		}
	})
	if allocations > 0 {
		t.Errorf("%v allocations, want none", allocations)
	}
}
