package supervisor

import (
	"context"
	"maps"
	"slices"
	"time"

	"reseek/config"
	"reseek/connector"
	"reseek/dlq"
)

// Replace has the connector drain, and then run with another setup. It does not wait for that.
func (c *Connector) Replace(setup Setup) {
	next := c.newVersion(setup)
	c.supervisor.mu.Lock()
	replaced := c.latest.Swap(next)
	neverRan := replaced != c.current
	c.restart()
	c.supervisor.mu.Unlock()
	if neverRan {
		replaced.Close()
	}
}

// Remove has the connector drain and end. It does not wait for that, but [Supervisor.Run] does.
func (c *Connector) Remove() {
	s := c.supervisor
	s.mu.Lock()
	s.connectors = slices.DeleteFunc(s.connectors, func(other *Connector) bool { return other == c })
	remove := c.remove
	s.stopIfAllFailed()
	s.mu.Unlock()
	if remove == nil {
		c.closeTargets()
		return
	}
	remove()
}

func (c *Connector) closeTargets() {
	c.supervisor.mu.Lock()
	current, latest := c.current, c.latest.Load()
	c.supervisor.mu.Unlock()
	current.Close()
	if latest != current {
		latest.Close()
	}
}

// runAlone runs v once no other run uses its group or its reference topic. A connector that was renamed, or removed
// and added again, still uses them while it drains. With static membership, joining sooner would cut that drain short.
func (s *Supervisor) runAlone(ctx context.Context, v *version) error {
	ended := make(chan struct{})
	for {
		conflict := s.claimOrFindConflict(v.Settings, ended)
		if conflict == nil {
			break
		}
		select {
		case <-conflict:
		case <-ctx.Done():
			return nil
		}
	}
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.runs, v.Settings)
		close(ended)
	}()
	return v.inner.Run(ctx)
}

// claimOrFindConflict notes a run and returns nil. If another run is in its way, it returns the channel that is closed at that run's end.
func (s *Supervisor) claimOrFindConflict(settings *config.Connector, ended chan struct{}) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	for other, otherEnded := range s.runs {
		if other.Group == settings.Group || other.Storage.ReferenceTopic == settings.Storage.ReferenceTopic {
			return otherEnded
		}
	}
	s.runs[settings] = ended
	return nil
}

// addTotals keeps a connector's counters from starting again when its settings change.
func addTotals(a, b connector.Totals) connector.Totals {
	return connector.Totals{
		Recovered: a.Recovered + b.Recovered, Held: a.Held + b.Held, Discarded: a.Discarded + b.Discarded,
		Superseded: a.Superseded + b.Superseded, Copied: a.Copied + b.Copied,
		DeadLetters: addByKey(a.DeadLetters, b.DeadLetters), Waited: addByKey(a.Waited, b.Waited),
		Backlogs: connector.BacklogTotals{
			Opened: a.Backlogs.Opened + b.Backlogs.Opened, Ended: a.Backlogs.Ended + b.Backlogs.Ended,
			Discarded: a.Backlogs.Discarded + b.Backlogs.Discarded, AtRisk: a.Backlogs.AtRisk + b.Backlogs.AtRisk,
		},
	}
}

func addByKey[K string | dlq.Reason, V int64 | time.Duration](a, b map[K]V) map[K]V {
	sum := make(map[K]V, len(b))
	maps.Copy(sum, a)
	for key, n := range b {
		sum[key] += n
	}
	return sum
}
