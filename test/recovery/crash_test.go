package recovery

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

func TestCrashWithAHangingRequestRepeatsSecondsAtMost(t *testing.T) {
	t.Parallel()
	// The commit is furthest behind just before the hanging record gets its reference.
	for _, hang := range []time.Duration{1800 * time.Millisecond, 5 * time.Second} {
		t.Run(fmt.Sprint("after ", hang), func(t *testing.T) {
			s := scenario.New(t, scenario.Set("http.timeout", "5m"))
			s.Sidecar.Static().Start()
			stopTraffic := s.StartTraffic()
			s.AwaitMoreAccepted(500)
			release := s.Target.Hang("hangs")
			s.Produce("hangs")
			since := s.AwaitRequests("hangs", 1)[0].Arrived
			for time.Since(since) < hang {
				s.AwaitMoreAccepted(10)
			}

			killed := time.Now()
			s.Sidecar.Kill()
			release()
			s.Sidecar.Start()
			stopTraffic()
			s.AwaitAccepted("hangs")
			s.AwaitFinished()

			repeats, reach := 0, time.Duration(0)
			for _, r := range s.Target.Requests() {
				first := s.Target.RequestsFor(r.ID)[0]
				if r.IdempotencyKey() != first.IdempotencyKey() {
					t.Fatalf("%s has another idempotency key than before the crash", r)
				}
				if r.Try > 1 && r.ID != s.ID("hangs") {
					repeats, reach = repeats+1, max(reach, killed.Sub(first.Arrived))
				}
			}
			if t.Logf("%d records were repeated, from the last %s", repeats, reach); reach > 3*time.Second {
				t.Error("want at most 3 seconds' worth")
			}
		})
	}
}

func TestKeyIsNotFreeUntilItsTombstonesLand(t *testing.T) {
	s := scenario.New(t)
	s.Sidecar.Static().Start()
	queue := scenario.Names("ann:%d", 5)
	release := make(chan struct{})
	s.Target.Script("ann:0", target.InTurn(target.Reply{Status: http.StatusInternalServerError}, target.Reply{Until: release}))
	s.Produce(queue...)
	s.AwaitOpenReferences(len(queue))
	s.AwaitRequests("ann:0", 2)
	s.AwaitCommitPast("ann:4")

	allow := refuseWrites(s, s.ReferenceTopic())
	close(release)
	s.AwaitAccepted(queue...)
	s.Produce("ann:new", "bob")
	s.AwaitAccepted("bob")
	s.RequireSent("ann:new", 0) // A crash would send the older ones after it.

	s.Sidecar.Kill()
	allow()
	s.Sidecar.Start()
	s.AwaitAccepted("ann:new")
	s.AwaitFinished()
	references := s.References()
	if !slices.IsSortedFunc(queue, func(a, b string) int {
		first, _ := references.Last(s.ID(a))
		second, _ := references.Last(s.ID(b))
		return int(first.Raw.Offset - second.Raw.Offset)
	}) {
		t.Error("the key's tombstones did not land in queue order")
	}
}

func TestBusyKeyDoesNotStayParked(t *testing.T) {
	s := scenario.Start(t)
	s.Target.AnswerKey("traffic-0", http.StatusInternalServerError)
	s.Produce("traffic-0:first")
	s.AwaitReference("traffic-0:first", stored.Retrying)
	s.StartTraffic()
	s.AwaitOpenReferences(5)

	s.Target.AnswerKey("traffic-0", http.StatusOK)
	s.Await("the key to be sent without references again", func() bool {
		requests, references := s.Target.Requests(), s.References()
		direct := 0
		for _, r := range requests {
			if string(r.Key) == "traffic-0" && len(references[r.ID]) == 0 {
				direct++
			}
		}
		return direct >= 5
	})
}
