package scenario

import "reseek/test/internal/target"

// WaiveAudit leaves the closing audit nothing to judge. The audit knows a record by its place, so
// a test that recreates the source topic, and so gives one place to two records, must judge for itself.
func (c *Connector) WaiveAudit() {
	blank := target.New(c.s.tb)
	c.s.tb.Cleanup(func() {
		if !c.s.tb.Failed() { // A failed test's report needs them.
			c.produced, c.Target = nil, blank
		}
	})
}

// ExpectOtherTarget declares that records go to a server of the test's own. The audit cannot see
// that server, so it judges only the dead letters, and the test must judge what the server holds.
func (c *Connector) ExpectOtherTarget() {
	c.s.tb.Cleanup(func() {
		for _, r := range c.produced {
			c.dropped[r.ID] = true
		}
	})
}
