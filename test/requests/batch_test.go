package requests

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

func TestOneBadRecordInABatchOf100IsDeadLetteredAlone(t *testing.T) {
	for name, tc := range map[string]struct {
		status   int
		reason   stored.Reason
		attempts int
	}{
		"rejected": {http.StatusUnprocessableEntity, stored.Rejected, 1},
		"failing":  {http.StatusInternalServerError, stored.Exhausted, 2},
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.New(t, scenario.Batches(100), scenario.Set("http.batch.wait", "1h"), scenario.Set("retry.max_attempts", "2"))
			s.Target.Answer("order-37", tc.status)
			s.Produce(scenario.Names("order-%d", 100)...)
			s.Sidecar.Start()
			s.AwaitFinished()

			letter := s.AwaitDeadLetter("order-37")
			expect.Equal(t, "reason", letter.Reason, tc.reason)
			expect.Equal(t, "attempts", letter.Attempts, tc.attempts)
			expect.Equal(t, "dead letters", len(s.DeadLetters()), 1)
			expect.Equal(t, "accepted", s.Target.Counts().Accepted, 99)
			expect.Equal(t, "repeats", s.Audit().Repeats, 0)
			expect.Equal(t, "the first batches that held it", target.BatchSizes(s.Requests("order-37"))[:3], []int{100, 50, 25})
		})
	}
}

func TestABatchThatIsTooLargeIsSplit(t *testing.T) {
	s := scenario.New(t, scenario.Batches(40))
	s.Target.ScriptAll(func(r target.Request) target.Reply {
		if r.Batch > 10 {
			return target.Reply{Status: http.StatusRequestEntityTooLarge}
		}
		return target.Reply{}
	})
	s.Produce(scenario.Names("order-%d", 80)...)
	s.Sidecar.Start()
	s.AwaitFinished()
	expect.Equal(t, "accepted", s.Target.Counts().Accepted, 80)
	s.Sidecar.AwaitLog("batch failed")
}

func TestABatchGoesWhenItHasWaitedOrHasItsBytes(t *testing.T) {
	t.Parallel()
	t.Run("wait", func(t *testing.T) {
		s := scenario.New(t, scenario.Batches(100))
		s.Produce("ann", "bob", "cy")
		s.Sidecar.Start()
		expect.Equal(t, "batch", s.AwaitRequests("ann", 1)[0].Batch, 3)
	})
	t.Run("bytes", func(t *testing.T) {
		s := scenario.New(t, scenario.Batches(100), scenario.Set("http.batch.wait", "1h"), scenario.Set("http.batch.max_bytes", "1KiB"))
		names := scenario.Names("%d:"+strings.Repeat("x", 400), 3)
		s.Produce(names...)
		s.Sidecar.Start()
		expect.Equal(t, "batch", s.AwaitRequests(names[0], 1)[0].Batch, 2)
	})
}

// The closing audit is what judges the order.
func TestBatchesKeepKeyOrderThroughFailuresAnOutageAndACrash(t *testing.T) {
	s := scenario.New(t, scenario.Batches(20), scenario.Partitions(3))
	s.Sidecar.Static()
	var names []string
	for turn := range 20 {
		names = append(names, scenario.Names("key-%d:"+fmt.Sprint(turn), 60)...)
	}
	for i := 0; i < len(names); i += 97 {
		s.Target.Answer(names[i], http.StatusInternalServerError)
	}
	s.Produce(names...)
	s.Sidecar.Start()
	s.AwaitReference(names[97], stored.Retrying)

	s.Target.Down()
	s.Sidecar.AwaitLog("target down")
	s.Sidecar.Kill()
	for i := 0; i < len(names); i += 97 {
		s.Target.Answer(names[i], http.StatusServiceUnavailable, http.StatusOK)
	}
	s.Target.Up()
	s.Sidecar.Start()
	s.AwaitFinished()
	expect.Equal(t, "accepted", s.Target.Counts().Accepted, len(names))
	if slices.Max(target.BatchSizes(s.Target.Requests())) < 10 {
		t.Error("no batch was even half full")
	}
}
