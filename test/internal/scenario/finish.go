package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"reseek/test/internal/audit"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

// lateRequestWindow is how long after a thaw an instance may still send a request that it began before the freeze.
const lateRequestWindow = 2 * time.Second

// Audit judges what has become of the connector's records. Call it when nothing is under way.
func (c *Connector) Audit() audit.Report {
	c.s.tb.Helper()
	// reseek writes a dead letter before it ends the reference, and a reference before it commits past the record.
	// Reading in the opposite order therefore finds every record in at least one place.
	commits := c.Commits()
	referenceTopic := c.readSoFar(c.ReferenceTopic()) // in one reading, since a record moves from a backlog to a reference
	deadLetters := c.DeadLetters()
	return audit.Check(audit.Evidence{
		Produced: c.produced, Dropped: c.dropped, Ordering: c.Settings["ordering"], DestinationBy: c.destinationBy(),
		Mapped:  c.Settings["mapping.value"]+c.Settings["mapping.key"] != "" || c.Settings["schema_registry.url"] != "",
		Commits: commits, References: stored.ParseReferences(referenceTopic), Backlogs: stored.OpenBacklogs(referenceTopic), DeadLetters: deadLetters,
		Requests: c.Target.Requests(), Late: c.s.fromStalledInstance,
	})
}

func (s *Scenario) fromStalledInstance(r target.Request) bool {
	for _, in := range s.instances {
		for _, stall := range in.stalls {
			if r.Header.Get(InstanceHeader) == in.Name && r.Arrived.After(stall.from) && r.Arrived.Before(stall.to.Add(lateRequestWindow)) {
				return true
			}
		}
	}
	return false
}

// finish is the check that closes every scenario, once for each connector.
func (c *Connector) finish() {
	tb := c.s.tb
	c.s.stopInstances()
	if violations := c.Audit().Violations(); len(violations) > 0 {
		tb.Errorf("connector %s broke a promise:\n%s", c.Name, excerpt(violations))
	}
	if tb.Failed() {
		c.printState()
	}
	if c == c.s.Connector {
		c.s.reviewLogs()
	}
}

// stopInstances requires a clean stop, unless the test has failed. Then it kills them, so that the report shows Kafka as it was.
func (s *Scenario) stopInstances() {
	failed := s.tb.Failed()
	if !failed {
		for _, c := range s.connectors {
			c.Target.Unhang()
		}
	}
	for _, in := range s.instances {
		switch {
		case in.process == nil, in.exitExpected && !in.Running():
		case failed:
			in.Kill()
		default:
			in.Stop()
		}
	}
}

func (s *Scenario) reviewLogs() {
	for _, in := range s.instances {
		for i, run := range in.runs {
			switch log := run.log().String(); {
			case crashed(log):
				s.tb.Errorf("%s crashed or raced in run %d:\n%s", in.Name, i+1, log)
			case s.tb.Failed() && strings.Contains(log, "SIGQUIT"):
				s.tb.Logf("%s was stuck in run %d:\n%s", in.Name, i+1, log)
			case s.tb.Failed():
				s.tb.Logf("log of %s, run %d:\n%s", in.Name, i+1, excerpt(strings.Split(log, "\n")))
			}
		}
	}
}

func (c *Connector) printState() {
	open := texts(slices.Collect(maps.Values(c.References().Open())))
	slices.Sort(open)
	c.s.tb.Logf("connector %s: %d produced, target %+v, commits %v\nrequests:\n%s\nopen references:\n%s\nopen backlogs:\n%s\ndead letters:\n%s",
		c.Name, len(c.produced), c.Target.Counts(), c.Commits(),
		excerpt(texts(c.Target.Requests())), excerpt(open), excerpt(texts(c.Backlogs())), excerpt(texts(c.DeadLetters())))
}

func texts[T fmt.Stringer](items []T) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = item.String()
	}
	return lines
}

// excerpt joins lines, leaving out the middle of a long list.
func excerpt(lines []string) string {
	const keep = 15
	if n := len(lines); n > 2*keep {
		lines = slices.Concat(lines[:keep], []string{fmt.Sprintf("(%d more)", n-2*keep)}, lines[n-keep:])
	}
	return "  " + strings.Join(lines, "\n  ")
}
