package operate

import (
	"fmt"
	"strings"
	"testing"

	"reseek/config"
	"reseek/dlq"
)

func snapshotOf(open map[int64]*dlq.Reference) *referenceSnapshot {
	return &referenceSnapshot{ledgers: map[dlq.Partition]*dlq.Ledger{orders: {Open: open}}}
}

func TestQueuesHoldWithinADestination(t *testing.T) {
	s := snapshotOf(map[int64]*dlq.Reference{
		1: {Destination: "a", KeyHash: 7}, 2: {Destination: "b", KeyHash: 7}, 3: {Destination: "a", KeyHash: 7}, 4: {Destination: "b"},
	})
	for ordering, want := range map[config.Ordering]string{config.OrderKey: "[1 2 1 4]", config.OrderPartition: "[1 2 1 2]"} {
		var heads []int64
		for _, r := range s.pickReferences(&Filter{}, ordering) {
			heads = append(heads, r.Head)
		}
		if fmt.Sprint(heads) != want {
			t.Errorf("ordering %s gives the heads %v, want %s", ordering, heads, want)
		}
	}
}

func TestDestinationsComeWorstFirstAndNoneIsCalledHealthy(t *testing.T) {
	s := snapshotOf(map[int64]*dlq.Reference{
		1: {Destination: "queued"}, 2: {Destination: "flaky", State: dlq.Retrying}, 3: {Destination: "dead"}, 4: {}, 5: {Destination: "stopped"},
	})
	s.pausedDestinations = map[string]*dlq.Notice{"stopped": {}, "typo": {}}
	report := func(name string, state dlq.DestinationState) *dlq.Report {
		return &dlq.Report{Destinations: []dlq.DestinationCondition{{Name: name, State: state}}}
	}
	s.reports = map[dlq.Partition]*dlq.Report{
		orders:                       report("dead", dlq.DestinationSlow),
		{Topic: "orders", Number: 1}: report("dead", dlq.DestinationDown),
		{Topic: "orders", Number: 2}: report("stopped", dlq.DestinationDown),
		{Topic: "deleted"}:           report("queued", dlq.DestinationDown),
	}
	letters := &DeadLetterCounts{}
	letters.Add(DeadLetter{StoredLetter: &dlq.StoredLetter{DeadLetter: dlq.DeadLetter{Reference: dlq.Reference{Destination: "rejecting"}}}})
	e := destinationInputs{snapshot: s, letters: letters, running: true, reported: s.mergeReports(func(p dlq.Partition) bool { return p.Topic == "orders" })}

	var got []string
	for _, d := range e.list().Items {
		got = append(got, fmt.Sprint(d.Name, " ", d.State, " ", d.Warning != ""))
	}
	want := "dead down false, flaky failing false, stopped paused false, typo paused true, queued waiting false, rejecting idle false"
	if strings.Join(got, ", ") != want {
		t.Errorf("got %q, want %q", got, want)
	}
	reasons := strings.Join(summarizeDestinations(s, e.reported).reasons(), "; ")
	if reasons != `destination "dead" is down; 2 destinations are paused` {
		t.Errorf("the status says %q", reasons)
	}
}

func TestALostRangeSaysWhoseRecordsItIsFor(t *testing.T) {
	for want, letter := range map[string]dlq.DeadLetter{
		``:                          {ID: orders.At(3), LastOffset: 3, Reference: dlq.Reference{Destination: "a", KeyHash: 1}},
		`destination "a"`:           {ID: orders.At(3), LastOffset: 9, Reference: dlq.Reference{Destination: "a"}},
		`key hash 00000000000000ff`: {ID: orders.At(3), LastOffset: 9, Reference: dlq.Reference{KeyHash: 255}},
	} {
		if got := (DeadLetter{StoredLetter: &dlq.StoredLetter{DeadLetter: letter}}).DescribeRecords(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
