package recovery

import (
	"fmt"
	"maps"
	"net/http"
	"testing"
	"time"

	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

func TestSIGTERMUnderLoadRepeatsNothing(t *testing.T) {
	s := scenario.Start(t, scenario.Partitions(4))
	s.Target.ScriptAll(stumbling)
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
	s.Target.ScriptAll(stumbling)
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

func TestBackoffSurvivesAnInstanceJoiningAndLeaving(t *testing.T) {
	s := scenario.Start(t, scenario.Partitions(2), scenario.Set("session_timeout", "6s"),
		scenario.Set("retry.backoff", "8s"), scenario.Set("retry.max_backoff", "8s"))
	due := map[string]time.Time{}
	for partition, name := range []string{"ann", "bob"} { // Either partition may be the one that moves.
		s.Target.Answer(name, http.StatusInternalServerError, http.StatusOK)
		s.ProduceTo(s.Topic, int32(partition), name)
		due[name] = s.AwaitReference(name, stored.Retrying).Next
	}

	visitor := s.AddInstance()
	visitor.Start()
	s.AwaitShare(visitor, 1)
	visitor.Stop()
	s.AwaitShare(s.Sidecar, 2)
	settled := time.Now()

	for name, next := range due {
		retry := s.AwaitRequests(name, 2)[1]
		late := min(retry.Arrived.Sub(next), retry.Arrived.Sub(settled))
		if retry.Attempt != 2 || retry.Arrived.Before(next) || late > 2*time.Second {
			t.Errorf("attempt 2 was due at %s, got %s", next.Local().Format("15:04:05.000"), retry)
		}
	}
}

func TestRevokeWaitsForARequestInFlight(t *testing.T) {
	s := scenario.Start(t, scenario.Partitions(2), scenario.Set("session_timeout", "6s"))
	s.Target.ScriptAll(target.InTurn(target.Reply{Delay: 5 * time.Second}))
	s.ProduceTo(s.Topic, 0, "ann")
	s.ProduceTo(s.Topic, 1, "bob")
	s.AwaitRequests("ann", 1)
	s.AwaitRequests("bob", 1)

	joiner := s.AddInstance()
	joiner.Start()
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

func TestStopEndsWithinTheDrainTimeout(t *testing.T) {
	s := scenario.Start(t, scenario.Set("drain_timeout", "4s"), scenario.Set("http.timeout", "5m"))
	release := s.Target.Hang("hangs")
	s.Produce("hangs", "overtakes")
	s.AwaitRequests("hangs", 1)
	s.AwaitAccepted("overtakes")

	began := time.Now()
	s.Sidecar.Stop()
	// Leaving the group comes after the drain, and may take two seconds.
	if took := time.Since(began); took < 2*time.Second || took > 7*time.Second {
		t.Errorf("the stop took %s, want it to wait for most of the 4s", took)
	}

	release()
	s.Sidecar.Start()
	s.AwaitAccepted("hangs")
	s.AwaitFinished()
	s.RequireSent("overtakes", 1)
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
