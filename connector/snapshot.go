package connector

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"reseek/connector/internal/core"
	"reseek/dlq"
)

// Snapshot is what this instance knows of a connector at one moment.
type Snapshot struct {
	Totals     Totals
	Partitions []PartitionSnapshot // those that it owns
	TargetDown bool
}

// Totals counts what has happened to records since the process started.
type Totals struct {
	Recovered, Held, Discarded, Superseded, Copied int64
	DeadLetters                                    map[dlq.Reason]int64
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

	end, committed int64
}

// Snapshot asks the running connector. If ctx ends first, or it is not running, only the totals are set.
func (c *Connector) Snapshot(ctx context.Context) Snapshot {
	var snapshot Snapshot
	if l := c.running.Load(); l != nil {
		taken := make(chan Snapshot, 1)
		l.do(func() { taken <- l.snapshot() })
		select {
		case snapshot = <-taken:
			l.session.addLag(ctx, snapshot.Partitions)
		case <-l.session.ctx.Done():
		case <-ctx.Done():
		}
	}
	snapshot.Totals = c.totals.read()
	return snapshot
}

func (l *loop) snapshot() (s Snapshot) {
	_, s.TargetDown = l.core.Outage()
	for _, o := range l.owners {
		census := o.core.Census()
		p := PartitionSnapshot{
			Partition: o.partition, Condition: o.condition, References: map[dlq.State]int{},
			end: o.logEnd.Load(), committed: o.committed.Offset,
		}
		for state, n := range census.States {
			p.References[dlq.State(state)] = n
		}
		if census.Opened != 0 {
			p.Oldest = census.Opened.Std()
		}
		if retention := l.session.sources.source(o.partition.Topic).Retention; retention > 0 && census.Exposed != 0 {
			p.Expires = census.Exposed.Add(retention).Std()
		}
		s.Partitions = append(s.Partitions, p)
	}
	return s
}

// addLag asks Kafka where the logs end, because a partition that waits does not read and so cannot know.
func (s *session) addLag(ctx context.Context, partitions []PartitionSnapshot) {
	topics := map[string]bool{}
	for i := range partitions {
		topics[partitions[i].Partition.Topic] = true
	}
	if len(topics) == 0 {
		return
	}
	ends, _ := s.cluster.Admin().ListEndOffsets(ctx, slices.Collect(maps.Keys(topics))...) // the last end read stands in
	for i := range partitions {
		p := &partitions[i]
		if end, ok := ends.Lookup(p.Partition.Topic, p.Partition.Number); ok && end.Err == nil {
			p.end = end.Offset
		}
		p.Lag = max(p.end-p.committed, 0)
	}
}

type totals struct {
	mu sync.Mutex
	Totals
}

func (t *totals) count(e *core.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e.Kind {
	case core.Recovered:
		t.Recovered++
	case core.Held:
		t.Held++
	case core.Discarded:
		t.Discarded++
	case core.Superseded:
		t.Superseded++
	case core.Copied:
		t.Copied++
	case core.DeadLettered:
		if t.DeadLetters == nil {
			t.DeadLetters = map[dlq.Reason]int64{}
		}
		t.DeadLetters[e.Reference.Reason]++
	case core.Failed, core.BatchFailed: // the sink's outcomes count these
	}
}

func (t *totals) read() Totals {
	t.mu.Lock()
	defer t.mu.Unlock()
	read := t.Totals
	read.DeadLetters = maps.Clone(read.DeadLetters)
	return read
}
