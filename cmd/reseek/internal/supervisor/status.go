package supervisor

import (
	"context"
	"slices"
	"sync"
	"time"

	"reseek/connector"
	"reseek/dlq"
)

const (
	// snapshotTimeout keeps a scrape within Prometheus's default time-out while Kafka is away.
	snapshotTimeout = 2 * time.Second
	// snapshotLifetime bounds what callers can cost delivery, since taking a snapshot visits every open reference.
	snapshotLifetime = 250 * time.Millisecond
)

// State is where a connector stands on this instance.
type State string

// The states of a connector.
const (
	Starting   State = "starting" // not a member of its group, yet or any more
	Running    State = "running"
	Stalled    State = "stalled" // a member of its group that cannot produce, fetch or heartbeat
	Paused     State = "paused"
	Restarting State = "restarting"
	Failed     State = "failed"
)

// Status describes a connector on this instance.
type Status struct {
	State   State
	Failure error             // set when the state is Failed
	Stalls  []connector.Stall // set in other states too, as when a stall has made it leave its group
	// Snapshot is shared between callers, who must not change it.
	Snapshot connector.Snapshot
}

// snapshotCache has a connector's latest snapshot. Its lock is held while a snapshot is taken, so that callers share one.
type snapshotCache struct {
	sync.Mutex
	expires  time.Time
	snapshot connector.Snapshot
	paused   bool
}

// Status returns the connector's state, with figures that are at most snapshotLifetime old.
func (c *Connector) Status() Status {
	snapshot, paused := c.cachedSnapshot()
	c.supervisor.mu.Lock()
	defer c.supervisor.mu.Unlock()
	status := Status{State: Running, Failure: c.failure, Stalls: c.current.inner.Stalls(), Snapshot: snapshot}
	switch {
	case c.failure != nil:
		status.State = Failed
	case c.restarting:
		status.State = Restarting
	case !c.current.inner.Ready():
		status.State = Starting
	case len(status.Stalls) > 0:
		status.State = Stalled
	case paused:
		status.State = Paused
	}
	return status
}

func (c *Connector) cachedSnapshot() (snapshot connector.Snapshot, paused bool) {
	r := &c.cached
	r.Lock()
	defer r.Unlock()
	if time.Now().Before(r.expires) {
		return r.snapshot, r.paused
	}
	ctx, cancel := context.WithTimeout(context.Background(), snapshotTimeout)
	defer cancel()
	c.supervisor.mu.Lock()
	inner, earlier := c.current.inner, c.earlierTotals
	c.supervisor.mu.Unlock()
	r.snapshot = inner.Snapshot(ctx)
	r.snapshot.Totals = addTotals(earlier, r.snapshot.Totals)
	if owned := r.snapshot.Partitions; len(owned) > 0 {
		r.paused = !slices.ContainsFunc(owned, func(p connector.PartitionSnapshot) bool { return p.Condition.State != dlq.Paused })
	} else if c.Ready() {
		if paused, err := c.areOwnersPaused(ctx); err == nil { // else the last answer stands
			r.paused = paused
		}
	}
	r.expires = time.Now().Add(snapshotLifetime)
	return r.snapshot, r.paused
}
