package connector

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"reseek/connector/internal/dispatch"
	"reseek/connector/internal/loop"
	"reseek/connector/sink"
	"reseek/dlq"
)

// Snapshot is what this instance knows of a connector at one moment.
type Snapshot struct {
	Totals     Totals
	Partitions []PartitionSnapshot // those that it owns
	TargetDown bool
	// ScopesDown counts the schemas and the target topics that records wait for.
	ScopesDown map[sink.ScopeKind]int
	// InFlightLimit is how many requests may be in flight at present.
	InFlightLimit int
	// Pace is how many requests may start each second at present, or 0 if there is no bound.
	Pace float64
	// Destinations is empty for a connector that has none.
	Destinations DestinationsSnapshot
}

// DestinationsSnapshot describes the destinations that have unfinished records on this instance.
// It is taken about once a second, and leaves out trouble that has lasted under a second.
type DestinationsSnapshot struct {
	States    map[dlq.DestinationState]int // of those that are not paused; the zero state counts the healthy
	Paused    int
	HostsDown int
	Worst     []DestinationSnapshot // at most ten of those that are in trouble and not paused, the worst first
}

// DestinationSnapshot describes one destination that is in trouble.
type DestinationSnapshot struct {
	dlq.DestinationCondition
	References int
}

// Totals counts what has happened to records since the process started.
type Totals struct {
	Recovered, Held, Discarded, Superseded, Copied int64
	DeadLetters                                    map[dlq.Reason]int64
	// Waited is the time in which no further request could start, with a key for every reason. Releases may add reasons.
	Waited   map[string]time.Duration
	Backlogs BacklogTotals
}

// BacklogTotals counts what has happened to backlogs.
type BacklogTotals struct {
	Opened, Ended, Discarded int64
	AtRisk                   int64 // warnings that retention nears records which cannot be copied
}

// PartitionSnapshot describes one source partition.
type PartitionSnapshot struct {
	Partition  dlq.Partition
	Condition  dlq.Condition
	Lag        int64 // offsets between the commit and the end of the log
	References map[dlq.State]int
	Oldest     time.Time // when the oldest open reference was opened; zero if there is none
	// Expires is when time retention may remove an unfinished record that has no copy; zero if it cannot.
	Expires time.Time
	// Delivered is when the target last accepted one of its records, from any instance; zero if that is not known.
	Delivered time.Time

	Backlogs int
	// BacklogOffsets is how far behind the reader the lowest backlog begins. Not every record in that span is in a backlog.
	BacklogOffsets int64
	OldestBacklog  time.Time // when it was opened; zero if there is none

	end, committed int64
}

// Snapshot asks the running connector. If ctx ends first, or it is not running, only the totals are set.
func (c *Connector) Snapshot(ctx context.Context) Snapshot {
	var snapshot Snapshot
	if s := c.running.Load(); s != nil {
		taken := s.loop.Snapshot(ctx)
		snapshot.TargetDown = taken.TargetDown
		snapshot.describeSending(&taken.Sending)
		snapshot.Destinations = describeDestinations(&taken.Destinations)
		for i := range taken.Partitions {
			snapshot.Partitions = append(snapshot.Partitions, describePartition(&taken.Partitions[i]))
		}
		addLag(ctx, s.cluster, snapshot.Partitions)
	}
	snapshot.Totals = c.totals.read()
	return snapshot
}

func (s *Snapshot) describeSending(status *dispatch.Status) {
	s.InFlightLimit = status.Limit
	if !math.IsInf(status.Rate, 1) { // which JSON cannot hold
		s.Pace = status.Rate
	}
	s.ScopesDown = map[sink.ScopeKind]int{}
	for _, outage := range status.Parts {
		s.ScopesDown[outage.Scope]++
	}
}

func describeDestinations(taken *loop.DestinationSummary) DestinationsSnapshot {
	s := DestinationsSnapshot{States: maps.Clone(taken.States), Paused: taken.Paused, HostsDown: taken.HostsDown}
	for _, d := range taken.Worst {
		s.Worst = append(s.Worst, DestinationSnapshot{DestinationCondition: d.DestinationCondition, References: d.References})
	}
	return s
}

func describePartition(taken *loop.PartitionSnapshot) PartitionSnapshot {
	p := PartitionSnapshot{
		Partition: taken.Partition, Condition: taken.Condition, References: map[dlq.State]int{},
		end: taken.LogEnd, committed: taken.Committed,
	}
	if taken.Delivered != 0 {
		p.Delivered = taken.Delivered.Std()
	}
	census := &taken.Census
	for state, n := range census.States {
		p.References[dlq.State(state)] = n
	}
	if census.Opened != 0 {
		p.Oldest = census.Opened.Std()
	}
	p.Backlogs, p.BacklogOffsets = census.Backlogs, census.BacklogOffsets
	if census.BacklogOpened != 0 {
		p.OldestBacklog = census.BacklogOpened.Std()
	}
	if taken.Retention > 0 && census.OldestUncopied != 0 {
		p.Expires = census.OldestUncopied.Add(taken.Retention).Std()
	}
	return p
}

// addLag asks Kafka where the logs end, because a partition that waits does not read and so cannot know.
func addLag(ctx context.Context, cluster *dlq.Cluster, partitions []PartitionSnapshot) {
	topics := map[string]bool{}
	for i := range partitions {
		topics[partitions[i].Partition.Topic] = true
	}
	if len(topics) == 0 {
		return
	}
	ends, _ := cluster.Admin().ListEndOffsets(ctx, slices.Collect(maps.Keys(topics))...) // on an error, the end at the last read is used
	for i := range partitions {
		p := &partitions[i]
		if end, ok := ends.Lookup(p.Partition.Topic, p.Partition.Number); ok && end.Err == nil {
			p.end = end.Offset
		}
		p.Lag = max(p.end-p.committed, 0)
	}
}
