package load

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/record"
	"reseek/test/internal/scenario"
	"reseek/test/internal/target"
)

// recordsPerSecond is each connector's load. The race detector leaves two cores far less to spare.
func recordsPerSecond() int {
	if scenario.RaceDetector() {
		return 1
	}
	return 10
}

// steadyLoad produces records to each connector at that rate, for at most five minutes.
type steadyLoad struct {
	stop     context.CancelFunc
	done     chan struct{}
	produced map[*scenario.Connector][]*kgo.Record
	err      error
}

func startLoad(t *testing.T, s *scenario.Scenario, connectors []*scenario.Connector) *steadyLoad {
	ctx, stop := context.WithTimeout(t.Context(), 5*time.Minute)
	load := &steadyLoad{stop: stop, done: make(chan struct{}), produced: map[*scenario.Connector][]*kgo.Record{}}
	go func() {
		defer close(load.done)
		for n, tick := 0, time.Tick(time.Second/time.Duration(recordsPerSecond())); ctx.Err() == nil && load.err == nil; n++ {
			var records []*kgo.Record
			for _, c := range connectors {
				r := c.Named(fmt.Sprintf("key-%d:%d", n%10, n))
				r.Partition = int32(n % 2)
				records = append(records, r)
				load.produced[c] = append(load.produced[c], r)
			}
			load.err = s.Client.ProduceSync(s.Context(), records...).FirstErr()
			<-tick
		}
	}()
	return load
}

func (l *steadyLoad) end(s *scenario.Scenario) {
	l.stop()
	<-l.done
	s.Must(l.err)
	for c, records := range l.produced {
		c.Expect(records...)
	}
}

// longestDelay is the longest that a record produced in the given time took to reach its target.
func (l *steadyLoad) longestDelay(connectors []*scenario.Connector, from, to time.Time) (longest time.Duration) {
	for _, c := range connectors {
		for _, r := range l.produced[c] {
			id := record.ID{Partition: record.Partition{Topic: r.Topic, Number: r.Partition}, Offset: r.Offset}
			if r.Timestamp.After(from) && r.Timestamp.Before(to) {
				longest = max(longest, c.Target.RequestsFor(id)[0].Arrived.Sub(r.Timestamp))
			}
		}
	}
	return longest
}

func TestFortyConnectorsUnderLoadNoticeNothingOfAReload(t *testing.T) {
	opts := []scenario.Option{scenario.Partitions(2), scenario.Set("session_timeout", "45s"), scenario.Set("heartbeat_interval", "1s"), scenario.Set("storage.partitions", "1")}
	s := scenario.New(t, append(opts, scenario.RealKafka(), scenario.Alone(), scenario.WaitLimit(3*time.Minute))...)
	s.Global["kafka.metadata_refresh"] = "10s"
	others := []*scenario.Connector{s.Connector}
	for i := range 37 {
		others = append(others, s.AddConnector(fmt.Sprint("other", i), opts...))
	}
	changed, removed, added := s.AddConnector("changed", opts...), s.AddConnector("removed", opts...), s.AddConnector("added", opts...)
	instances := []*scenario.Instance{s.Sidecar, s.AddInstance()}
	for _, in := range instances {
		in.StartWith(nil, "run", "-c", in.Mount(map[string]string{added.File(): ""}))
	}
	awaitShared := func(c *scenario.Connector) {
		s.Await("both instances to own a partition of "+c.Name, func() bool { return len(instances[0].Owned(c)) == 1 && len(instances[1].Owned(c)) == 1 })
	}
	awaitMore := func(c *scenario.Connector, seconds int) {
		want := len(c.Target.Requests()) + seconds*recordsPerSecond()
		s.Await("more records of "+c.Name, func() bool { return len(c.Target.Requests()) >= want })
	}
	for _, c := range append(slices.Clone(others), changed, removed) {
		awaitShared(c)
	}
	all := append(slices.Clone(others), changed, removed, added)
	load := startLoad(t, s, all)
	awaitMore(s.Connector, 1)
	settled := time.Now()
	awaitMore(s.Connector, 3)

	began, logged := time.Now(), []int{len(instances[0].Log()), len(instances[1].Log())}
	reload := func(extra map[string]string, counts ...string) {
		for _, in := range instances {
			in.Mount(extra)
			if result := in.Reload(); !result.Has(counts...) {
				t.Fatalf("the reload gave %s", result.Text)
			}
		}
	}
	reload(nil, "added", "1", "changed", "0", "removed", "0")
	awaitShared(added)
	changed.Settings["http.headers.X-Release"] = "two"
	reload(nil, "added", "0", "changed", "1", "removed", "0")
	for _, in := range instances {
		s.Await(in.Name+" to send the new header", func() bool {
			return slices.ContainsFunc(changed.Target.Requests(), func(r target.Request) bool {
				return r.Header.Get("X-Release") == "two" && r.Header.Get(scenario.InstanceHeader) == in.Name
			})
		})
	}
	reload(map[string]string{removed.File(): ""}, "added", "0", "changed", "0", "removed", "1")
	for _, in := range instances {
		in.AwaitLog("connector stopped", "connector", removed.Name)
	}
	reload(map[string]string{removed.File(): "connectors: [broken"}, "msg", "cannot reload the config; the last good one stays in use")
	awaitMore(s.Connector, 1)
	reload(nil, "added", "1", "changed", "0", "removed", "0")
	awaitShared(removed)
	ended := time.Now()

	load.end(s)
	for _, c := range all {
		c.AwaitFinished()
		expect.Equal(t, "requests of "+c.Name, len(c.Target.Requests()), len(load.produced[c]))
	}
	for i, in := range instances {
		for _, c := range others {
			for _, msg := range []string{"connector starting", "connector stopped", "partition released", "partition taken over"} {
				expect.Equal(t, c.Name+" logged "+msg, len(in.Log()[logged[i]:].With("connector", c.Name, "msg", msg)), 0)
			}
		}
	}
	t.Logf("the longest delay of another connector's record: %s before the reloads, and %s in their %s",
		load.longestDelay(others, settled, began), load.longestDelay(others, began, ended), ended.Sub(began))
}
