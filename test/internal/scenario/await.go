package scenario

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"reseek/test/internal/record"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

// Await waits until fact holds. The test fails if the wait limit passes first, or if an instance exits
// unasked. The scenario then prints all that it saw.
func (s *Scenario) Await(what string, fact func() bool) {
	s.tb.Helper()
	deadline := time.Now().Add(s.waitLimit)
	for pause := 10 * time.Millisecond; !fact(); pause = min(pause*3/2, 200*time.Millisecond) {
		for _, in := range s.instances {
			if in.exitedUnexpectedly() && !fact() {
				s.tb.Fatalf("while waiting for %s, %s ended with %s", what, in.Name, in.process.State())
			}
		}
		if time.Now().After(deadline) {
			s.tb.Fatalf("waited %s in vain for %s", s.waitLimit, what)
		}
		time.Sleep(pause)
	}
}

// retryKafkaCall repeats a call until it succeeds, since Kafka may still be choosing a leader or coordinator.
func (s *Scenario) retryKafkaCall(call func() error) {
	s.tb.Helper()
	deadline := time.Now().Add(s.waitLimit)
	err := call()
	for err != nil && time.Now().Before(deadline) {
		time.Sleep(50 * time.Millisecond)
		err = call()
	}
	s.Must(err)
}

func (c *Connector) awaitRecord(name, what string, fact func(record.ID) bool) {
	c.s.tb.Helper()
	id := c.ID(name)
	c.s.Await(fmt.Sprintf("%.40q (%s) %s", name, id, what), func() bool { return fact(id) })
}

// AwaitOwned waits until each partition of the source topic has an owner.
func (c *Connector) AwaitOwned() {
	c.s.tb.Helper()
	for number := range c.partitions {
		p := record.Partition{Topic: c.Topic, Number: number}
		c.s.Await("an owner of "+p.String(), func() bool {
			return slices.ContainsFunc(c.s.instances, func(in *Instance) bool { return in.Owned(c)[p.String()] })
		})
	}
}

// AwaitAccepted waits until the target has accepted each named record.
func (c *Connector) AwaitAccepted(names ...string) {
	c.s.tb.Helper()
	for _, name := range names {
		c.awaitRecord(name, "to be accepted", c.Target.Accepted)
	}
}

// AwaitRequests waits until at least n requests for the record have arrived, and returns all of them.
func (c *Connector) AwaitRequests(name string, n int) []target.Request {
	c.s.tb.Helper()
	c.awaitRecord(name, fmt.Sprintf("to be sent %d times", n), func(id record.ID) bool { return len(c.Target.RequestsFor(id)) >= n })
	return c.Requests(name)
}

// AwaitReference waits until the record has an open reference in the given state.
func (c *Connector) AwaitReference(name string, state stored.State) stored.Reference {
	c.s.tb.Helper()
	return c.AwaitReferenceThat(name, "is "+string(state), func(ref stored.Reference) bool { return ref.State == state })
}

// AwaitTombstone waits until each named record's reference has ended.
func (c *Connector) AwaitTombstone(names ...string) {
	c.s.tb.Helper()
	for _, name := range names {
		c.AwaitReferenceThat(name, "is a tombstone", stored.Reference.Tombstone)
	}
}

// AwaitReferenceThat waits until the newest write of the record's reference passes a test.
func (c *Connector) AwaitReferenceThat(name, what string, test func(stored.Reference) bool) (ref stored.Reference) {
	c.s.tb.Helper()
	c.awaitRecord(name, "to have a reference that "+what, func(id record.ID) (ok bool) {
		ref, ok = c.References().Last(id)
		return ok && test(ref)
	})
	return ref
}

// AwaitDeadLetter waits for the first dead letter that accounts for the record.
func (c *Connector) AwaitDeadLetter(name string) (letter stored.DeadLetter) {
	c.s.tb.Helper()
	r := c.Record(name)
	c.awaitRecord(name, "to be dead-lettered", func(record.ID) bool {
		for _, letter = range c.DeadLetters() {
			if letter.AccountsFor(r, r.Destination(c.destinationBy())) {
				return true
			}
		}
		return false
	})
	return letter
}

// AwaitCommitPast waits until a restart would read none of the named records.
func (c *Connector) AwaitCommitPast(names ...string) {
	c.s.tb.Helper()
	last := map[record.Partition]string{}
	for _, name := range names {
		id := c.ID(name)
		if other, found := last[id.Partition]; !found || c.ID(other).Offset < id.Offset {
			last[id.Partition] = name
		}
	}
	for _, name := range last {
		c.awaitRecord(name, "to be passed by the commit", func(id record.ID) bool { return c.Commits()[id.Partition] > id.Offset })
	}
}

// AwaitFinished waits until the commits have passed every record and no reference or backlog is open.
func (c *Connector) AwaitFinished() {
	c.s.tb.Helper()
	ends := map[record.Partition]int64{}
	for _, r := range c.produced {
		ends[r.ID.Partition] = max(ends[r.ID.Partition], r.ID.Offset+1)
	}
	for p, end := range ends {
		c.s.Await(fmt.Sprintf("the commit of %s to reach %d", p, end), func() bool { return c.Commits()[p] >= end })
	}
	c.AwaitNoBacklog() // first, since its records become references
	c.s.Await("every reference to end", func() bool { return len(c.References().Open()) == 0 })
}

// AwaitOpenReferences waits until at least n references are open.
func (c *Connector) AwaitOpenReferences(n int) {
	c.s.tb.Helper()
	c.s.Await(fmt.Sprintf("%d open references", n), func() bool { return len(c.References().Open()) >= n })
}

// AwaitCopied waits until the reference of each named record points to a copy.
func (c *Connector) AwaitCopied(names ...string) {
	c.s.tb.Helper()
	for _, name := range names {
		c.AwaitReferenceThat(name, "points to a copy", func(ref stored.Reference) bool {
			return strings.Contains(string(ref.Raw.Value), `"copy":`)
		})
	}
}

// AwaitCopiesRemoved waits until no copy is left.
func (c *Connector) AwaitCopiesRemoved() {
	c.s.tb.Helper()
	c.s.Await("every copy to be removed", func() bool { return len(c.Copies()) == 0 })
}

// AwaitShare waits until an instance owns exactly n of the connector's partitions.
func (c *Connector) AwaitShare(in *Instance, n int) {
	c.s.tb.Helper()
	c.s.Await(fmt.Sprintf("%s to own %d partitions", in.Name, n), func() bool { return len(in.Owned(c)) == n })
}

// AwaitProbing waits until the first instance has recognised an outage, and a probe has failed at least so much later.
func (s *Scenario) AwaitProbing(lasted time.Duration) {
	s.tb.Helper()
	s.Sidecar.AwaitLog("target down")
	since := time.Now()
	s.Await("probes of the target", func() bool {
		return slices.ContainsFunc(s.Sidecar.Log().With("msg", "delivery failed"), func(l Line) bool {
			at, err := time.Parse(time.RFC3339, l.Attrs["time"])
			return err == nil && at.Sub(since) > lasted
		})
	})
}

// Commit is the committed offset of one partition.
type Commit struct {
	Offset   int64
	Metadata string
}

// AwaitCommitsWith waits until exactly n of the group's commits have text in their metadata, and returns the last of them.
func (c *Connector) AwaitCommitsWith(n int, text string) (last Commit) {
	c.s.tb.Helper()
	c.s.Await(fmt.Sprintf("%d commits with %s", n, text), func() bool {
		offsets, err := c.s.Admin.FetchOffsets(c.s.Context(), c.Group())
		found := 0
		for _, o := range offsets.Sorted() {
			if strings.Contains(o.Metadata, text) {
				found++
				last = Commit{Offset: o.At, Metadata: o.Metadata}
			}
		}
		return err == nil && found == n
	})
	return last
}

// AwaitReport waits until the first partition's report has exactly these destinations, each written "name state".
func (c *Connector) AwaitReport(want ...string) {
	c.s.tb.Helper()
	c.s.Await(fmt.Sprintf("a report of %q", want), func() bool {
		var report struct {
			Destinations []struct{ Name, State string }
		}
		if r := stored.Live(c.s.Read(c.ReferenceTopic()))["!report/"+c.Topic+"/0"]; r != nil {
			c.s.Must(json.Unmarshal(r.Value, &report))
		}
		var got []string
		for _, d := range report.Destinations {
			got = append(got, d.Name+" "+d.State)
		}
		return slices.Equal(got, want)
	})
}
