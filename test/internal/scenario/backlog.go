package scenario

import (
	"fmt"
	"slices"

	"reseek/test/internal/stored"
)

// Backlogs returns the open backlogs.
func (c *Connector) Backlogs() []stored.Backlog {
	c.s.tb.Helper()
	return stored.OpenBacklogs(c.readSoFar(c.ReferenceTopic()))
}

// AwaitBacklog waits until the named record waits in a backlog, and returns the backlog.
func (c *Connector) AwaitBacklog(name string) (backlog stored.Backlog) {
	c.s.tb.Helper()
	r := c.Record(name)
	c.s.Await(fmt.Sprintf("%.40q (%s) to be in a backlog", name, r.ID), func() bool {
		open := c.Backlogs()
		i := slices.IndexFunc(open, func(b stored.Backlog) bool { return b.Covers(r) })
		if i >= 0 {
			backlog = open[i]
		}
		return i >= 0
	})
	return backlog
}

// AwaitNoBacklog waits until every backlog has ended.
func (c *Connector) AwaitNoBacklog() {
	c.s.tb.Helper()
	c.s.Await("every backlog to end", func() bool { return len(c.Backlogs()) == 0 })
}
