package dlq

import (
	"math"
	"testing"
)

func TestOrderOfAKeysReferences(t *testing.T) {
	for _, tc := range []struct {
		name          string
		first, second QueuePosition
	}{
		{"offsets decide, whichever reference is older", QueuePosition{Offset: 4, Opened: 9}, QueuePosition{Offset: 5, Opened: 1}},
		{"a redrive follows the offsets below its place", QueuePosition{Offset: 9}, QueuePosition{Offset: 2, Place: 10}},
		{"a redrive precedes the record at its place", QueuePosition{Offset: 2, Place: 10, Opened: 9}, QueuePosition{Offset: 10, Opened: 1}},
		{"redrives go by their places", QueuePosition{Offset: 3, Place: 10, Opened: 9}, QueuePosition{Offset: 2, Place: 11, Opened: 1}},
		{"at one place, the earlier redrive goes first", QueuePosition{Offset: 3, Place: 10, Opened: 1}, QueuePosition{Offset: 2, Place: 10, Opened: 9}},
		{"redrives made together go by their offsets", QueuePosition{Offset: 2, Place: 10}, QueuePosition{Offset: 3, Place: 10}},
		{"a negative place is no place", QueuePosition{Offset: 4}, QueuePosition{Offset: 5, Place: -1}},
		{"the largest place is last", QueuePosition{Offset: 4}, QueuePosition{Offset: 2, Place: math.MaxInt64}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			same := tc.first
			if tc.first.Compare(tc.second) >= 0 || tc.second.Compare(tc.first) <= 0 || tc.first.Compare(same) != 0 {
				t.Errorf("want %+v before %+v", tc.first, tc.second)
			}
		})
	}
}

func TestComparingReferencesAllocatesNothing(t *testing.T) {
	redriven, waiting := &Reference{Place: 10}, &Reference{}
	if n := testing.AllocsPerRun(10, func() { redriven.QueuePosition(2).Compare(waiting.QueuePosition(10)) }); n != 0 {
		t.Errorf("got %v allocations, want none", n)
	}
}
