package dispatch

import (
	"cmp"

	"reseek/connector/internal/core"
	"reseek/dlq"
)

// DestinationStatus is how one destination that has unfinished records is faring.
type DestinationStatus struct {
	dlq.DestinationCondition // with no State if nothing is wrong
	Paused                   bool
	Host                     string // as in config.Route
	References               int
	Backlogs                 int
	Partitions               []*core.Partition // those in which it has unfinished records
}

// Destinations returns the status of each destination that has unfinished records, in no particular order. It returns none
// for a connector without destinations.
func (d *Dispatcher) Destinations() []DestinationStatus {
	var all []DestinationStatus
	for _, to := range d.destinations {
		status := DestinationStatus{DestinationCondition: to.condition(), Host: to.route.Host}
		for _, s := range to.streams {
			if s.Unfinished() {
				status.Paused = status.Paused || s.Paused()
				status.References += s.References()
				status.Backlogs += s.Backlogs()
				status.Partitions = append(status.Partitions, s.Partition())
			}
		}
		if status.Paused && status.State == dlq.DestinationSlow {
			status.State, status.Since = "", 0
		}
		if to.name != "" && len(status.Partitions) > 0 {
			all = append(all, status)
		}
	}
	return all
}

func (to *destination) condition() dlq.DestinationCondition {
	c := dlq.DestinationCondition{Name: to.name, Since: to.downSince(), Cause: to.failure.cause}
	switch {
	case to.awaitsRow():
		c.State = dlq.DestinationUnknown
	case to.waitsForHost() && !to.host.Down():
		c.State = dlq.DestinationThrottled
	case to.waitsForHost():
		c.State, c.Cause = dlq.DestinationHostDown, to.host.Outage().Cause
	case c.Since != 0:
		c.State = dlq.DestinationDown
	case to.probing(), to.progress.slow && to.health != nil && to.health.Congested():
		c.State, c.Since = dlq.DestinationThrottled, cmp.Or(to.progress.behindSince, to.failure.since)
	case to.progress.slow:
		c.State, c.Since = dlq.DestinationSlow, to.progress.behindSince
	}
	return c
}

// AllowBacklogs says whether every member of the group knows of backlogs. None is opened until then.
func (d *Dispatcher) AllowBacklogs(allowed bool) { d.core.AllowBacklogs(allowed) }
