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

// The test counts time in steps of traffic. A step lasts a tenth of a second at least, and ends only when
// its records are accepted. A busy machine therefore makes fewer steps in a second, and never more.
func TestCrashWithAHangingRequestRepeatsSecondsAtMost(t *testing.T) {
	t.Parallel()
	const stepsPerSecond, recordsPerStep = 10, 50
	// The commit is furthest behind just before the hanging record gets its reference, which is after two seconds.
	for _, hangingSteps := range []int{18, 50} {
		t.Run(fmt.Sprint("after ", hangingSteps, " steps"), func(t *testing.T) {
			s := scenario.New(t, scenario.Set("http.timeout", "5m"))
			s.Sidecar.Static().Start()
			var steps [][]string
			takeSteps := func(n int) {
				for range n {
					over := time.After(time.Second / stepsPerSecond)
					names := scenario.Names(fmt.Sprintf("customer-%%d:%d", len(steps)), recordsPerStep)
					steps = append(steps, names)
					s.Produce(names...)
					s.AwaitAccepted(names...)
					<-over
				}
			}
			takeSteps(15)
			release := s.Target.Hang("hangs")
			s.Produce("hangs")
			s.AwaitRequests("hangs", 1)
			takeSteps(hangingSteps)

			s.Sidecar.Kill()
			release()
			s.Sidecar.Start()
			s.AwaitAccepted("hangs")
			s.AwaitFinished()

			// The closing audit checks that each repeat has the idempotency key of the first request.
			beforeTheLastThreeSeconds := steps[:len(steps)-3*stepsPerSecond]
			for _, name := range slices.Concat(beforeTheLastThreeSeconds...) {
				s.RequireSent(name, 1)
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

func TestBusyKeyGetsNoMoreReferencesOnceItRecovers(t *testing.T) {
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
