package recovery

import (
	"fmt"
	"maps"
	"net/http"
	"syscall"
	"testing"
	"time"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

func TestSIGTERMUnderLoadRepeatsNothing(t *testing.T) {
	s := scenario.Start(t, scenario.Partitions(4))
	s.Target.ScriptAll(sometimesFailingOrSlow)
	stopTraffic := s.StartTraffic()
	for range 3 {
		s.AwaitMoreAccepted(300)
		s.Sidecar.Stop()
		s.Sidecar.Start()
	}
	stopTraffic()

	s.AwaitFinished()
	s.RequireNoRepeats()
	t.Logf("%d records, 3 stops, no repeats", s.Target.Counts().Accepted)
}

func TestJoiningAndLeavingUnderLoadRepeatsNothing(t *testing.T) {
	underEachProtocol(t, joinAndLeaveUnderLoad, "6s")
}

func joinAndLeaveUnderLoad(t *testing.T, group ...scenario.Option) {
	s := scenario.Start(t, append(group, scenario.Partitions(6))...)
	second, third := s.AddInstance(), s.AddInstance()
	s.Target.ScriptAll(sometimesFailingOrSlow)
	stopTraffic := s.StartTraffic()
	s.AwaitMoreAccepted(300)

	second.Start()
	s.AwaitShare(second, 3)
	if released := s.Sidecar.Log().With("msg", "partition released"); len(released) != 3 {
		t.Errorf("only the partitions that move should be given up, got:\n%s", released)
	}
	third.Start()
	s.AwaitShare(third, 2)
	s.AwaitMoreAccepted(300)
	s.Sidecar.Stop()
	s.AwaitShare(third, 3)
	second.Stop()
	s.AwaitShare(third, 6)
	stopTraffic()

	s.AwaitFinished()
	s.RequireNoRepeats()
	t.Logf("%d records, 2 joins, 2 leaves, no repeats", s.Target.Counts().Accepted)
}

func TestSlowTargetNeverCostsMembership(t *testing.T) {
	// Two waves of answers outlast both the session and the rebalance time-out.
	s := scenario.Start(t, scenario.Set("session_timeout", "6s"), scenario.Set("drain_timeout", "2s"), scenario.Set("concurrency", "4"))
	member := func() string {
		groups, err := s.Admin.DescribeGroups(s.Context(), s.Group())
		s.Must(err)
		group := groups[s.Group()]
		if len(group.Members) != 1 || group.State != "Stable" {
			t.Fatalf("the group is %s with %d members", group.State, len(group.Members))
		}
		return group.Members[0].MemberID
	}
	before := member()
	s.Target.ScriptAll(target.InTurn(target.Reply{Delay: 10 * time.Second}))
	s.Produce(scenario.Names("order-%d", 8)...)

	s.AwaitFinished()
	if released := s.Sidecar.Log().With("msg", "partition released"); member() != before || len(released) > 0 {
		t.Errorf("the group rebalanced:\n%s", released)
	}
	if requests := s.Target.Counts().Requests; requests != 8 {
		t.Errorf("8 records took %d requests", requests)
	}
}

// An owner that began the backoff again would wait for an hour, and one that forgot it would be early.
func TestBackoffSurvivesAnInstanceJoiningAndLeaving(t *testing.T) {
	s := scenario.Start(t, scenario.Partitions(2), scenario.Set("session_timeout", "6s"), scenario.NoRetries())
	names := []string{"ann", "bob"} // Either partition may be the one that moves.
	due := time.Now().Add(8 * time.Second).Truncate(time.Second)
	for partition, name := range names {
		s.Target.Answer(name, http.StatusInternalServerError, http.StatusOK)
		s.ProduceTo(s.Topic, int32(partition), name)
		s.Reschedule(s.AwaitReference(name, stored.Retrying), due)
	}

	visitor := s.AddInstance()
	visitor.Start()
	s.AwaitShare(visitor, 1)
	visitor.Stop()
	s.AwaitShare(s.Sidecar, 2)

	for _, name := range names {
		retry := s.AwaitRequests(name, 2)[1]
		if retry.Attempt != 2 || retry.Arrived.Before(due) {
			t.Errorf("attempt 2 was due at %s, got %s", due.Format("15:04:05.000"), retry)
		}
	}
}

func TestRevokeWaitsForARequestInFlight(t *testing.T) {
	s := scenario.NewWithAdmin(t, scenario.Partitions(2), scenario.Set("session_timeout", "6s"),
		scenario.Set("drain_timeout", "5m"), scenario.Set("http.timeout", "5m"))
	release := s.Target.HangAll()
	s.ProduceTo(s.Topic, 0, "ann")
	s.ProduceTo(s.Topic, 1, "bob")
	s.Sidecar.Start()
	s.AwaitRequests("ann", 1)
	s.AwaitRequests("bob", 1)

	joiner := s.AddInstance()
	joiner.Start()
	server := s.Sidecar.AdminServer()
	s.Await("a partition to have been draining for a second", func() bool {
		return server.Metrics(s.Connector)[`reseek_waiting_seconds_total{reason="draining"}`] >= 1
	})
	expect.Equal(t, "the joiner's partitions before the answer", len(joiner.Owned(s.Connector)), 0)
	release()
	s.AwaitShare(joiner, 1)

	s.Sidecar.AwaitLog("partition released", "drained", "true")
	s.AwaitFinished()
	s.RequireSent("ann", 1)
	s.RequireSent("bob", 1)
}

func TestRevokeCutsShortARequestThatOutlastsTheDrain(t *testing.T) {
	s := scenario.Start(t, scenario.Partitions(2), scenario.Set("session_timeout", "6s"),
		scenario.Set("drain_timeout", "2s"), scenario.Set("http.timeout", "5m"))
	names, fail := []string{"ann", "bob"}, make(chan struct{})
	for partition, name := range names {
		s.Target.Script(name, target.InTurn(target.Reply{Until: fail, Status: http.StatusInternalServerError}, target.Reply{}))
		s.ProduceTo(s.Topic, int32(partition), name)
		s.AwaitRequests(name, 1)
	}

	joiner := s.AddInstance()
	joiner.Start()
	s.AwaitShare(joiner, 1)
	moved := names[0]
	if joiner.Owned(s.Connector)[s.Topic+"/1"] {
		moved = names[1]
	}
	s.AwaitAccepted(moved)
	close(fail) // An answer that the former owner must not act on.

	s.AwaitFinished()
	s.RequireSent(moved, 2)
	if requests := s.Requests(moved); requests[0].IdempotencyKey() != requests[1].IdempotencyKey() {
		t.Error("the repeat has another idempotency key")
	}
	if writes := s.References()[s.ID(moved)]; len(writes) > 0 {
		t.Errorf("the former owner wrote %v", writes)
	}
}

// Two connectors each have a request that hangs. Only their drain_timeout can make one give up before the other.
func TestStopWaitsForARequestUntilTheDrainTimeout(t *testing.T) {
	s := scenario.New(t, scenario.Set("drain_timeout", "4s"), scenario.Set("http.timeout", "5m"))
	patient := s.AddConnector("patient", scenario.Set("drain_timeout", "5m"), scenario.Set("http.timeout", "5m"))
	release, releasePatient := s.Target.Hang("hangs"), patient.Target.Hang("hangs")
	s.Produce("hangs", "overtakes")
	patient.Produce("hangs")
	s.Sidecar.Start()
	s.AwaitRequests("hangs", 1)
	patient.AwaitRequests("hangs", 1)
	s.AwaitAccepted("overtakes")

	began := time.Now()
	s.Sidecar.Signal(syscall.SIGTERM)
	s.Await("the request to be cut short", func() bool { return s.Target.Counts().InFlight == 0 })
	if waited := time.Since(began); waited < 2*time.Second {
		t.Errorf("the request was cut short after %s, want most of the 4s", waited)
	}
	s.Sidecar.AwaitLog("connector stopped", "connector", s.Name)
	releasePatient()
	expect.Equal(t, "exit status", s.Sidecar.AwaitExit(), 0)
	expect.Equal(t, "the other connector's answer", patient.Requests("hangs")[0].Status, http.StatusOK)

	release()
	s.Sidecar.Start()
	s.AwaitAccepted("hangs")
	s.AwaitFinished()
	patient.AwaitFinished()
	s.RequireSent("overtakes", 1)
	patient.RequireSent("hangs", 1)
}

func TestStaticMemberRestartsWithoutARebalance(t *testing.T) {
	s := scenario.New(t, scenario.Partitions(4), scenario.Set("session_timeout", "2m"))
	steady, restarting := s.Sidecar.Static(), s.AddInstance().Static()
	steady.Start()
	s.AwaitOwned()
	restarting.Start()
	s.AwaitShare(restarting, 2)
	share := restarting.Owned(s.Connector)

	for i, end := range []func(){restarting.Stop, restarting.Kill} {
		end()
		names := scenario.Names(fmt.Sprint("round-", i, "-%d"), 20)
		s.Produce(names...)
		restarting.Start()
		s.AwaitAccepted(names...) // long before the old session could have timed out
		s.AwaitShare(restarting, 2)
	}

	if got := restarting.Owned(s.Connector); !maps.Equal(got, share) {
		t.Errorf("it came back to %v, want %v", got, share)
	}
	if takeovers := steady.Log().With("msg", "partition taken over"); len(takeovers) != 4 {
		t.Errorf("the restarts disturbed the other instance:\n%s", takeovers)
	}
}

func TestSecondProcessWithOneInstanceIDStopsTheFirst(t *testing.T) {
	s := scenario.Start(t, scenario.Set("instance_id", "twin"))
	twin := s.AddInstance()
	twin.Start()

	s.Sidecar.AwaitFailure("instance_id")
	s.Produce("order")
	s.AwaitAccepted("order")
}
