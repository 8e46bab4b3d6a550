package outages

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

func TestRetryAfterSetsTheNextAttempt(t *testing.T) {
	s := scenario.Start(t, scenario.Set("retry.max_retry_after", "3s"))
	date := time.Now().Add(3 * time.Second).Truncate(time.Second)
	s.Target.Script("seconds", target.InTurn(throttledFor("2"), target.Reply{}))
	s.Target.Script("date", target.InTurn(throttledFor(date.UTC().Format(http.TimeFormat)), target.Reply{}))
	s.Target.Script("a day", target.InTurn(throttledFor("86400"), target.Reply{}))
	s.Produce("seconds", "date", "a day")

	s.AwaitAccepted("seconds", "date", "a day")
	for name, earliest := range map[string]time.Time{
		"seconds": s.Requests("seconds")[0].Answered.Add(2 * time.Second),
		"date":    date,
		"a day":   s.Requests("a day")[0].Answered.Add(3 * time.Second),
	} {
		// Due times are kept in whole milliseconds.
		if early := earliest.Sub(s.Requests(name)[1].Arrived); early > 2*time.Millisecond {
			t.Errorf("%q was retried %s early", name, early)
		}
	}
}

func TestRetryAfterIsCappedAtAnHourByDefault(t *testing.T) {
	s := scenario.Start(t)
	s.Target.Script("order", target.InTurn(throttledFor("86400")))
	s.Produce("order")

	ref := s.AwaitReference("order", stored.Retrying)
	// reseek read the answer between these two moments. Due times are kept in whole milliseconds.
	answered, now := s.Requests("order")[0].Answered.Truncate(time.Millisecond), time.Now()
	if anHourEarlier := ref.Next.Add(-time.Hour); anHourEarlier.Before(answered) || anHourEarlier.After(now) {
		t.Errorf("the answer came at %s, and the next attempt is at %s", answered, ref.Next)
	}
}

func TestOneThrottledKeyStallsNoOther(t *testing.T) {
	s := scenario.New(t)
	s.Target.ScriptKey("greedy", target.InTurn(throttledFor("3600")))
	others := scenario.Names("other-%d", 200)
	s.Produce(scenario.Names("greedy:%d", 3000)...) // more than a partition holds in memory
	s.Produce(others...)
	s.Sidecar.Start()

	s.AwaitAccepted(others...)
	s.AwaitReference("greedy:0", stored.Retrying)
	s.LetOthersPass("after the refusal")
	s.RequireSent("greedy:0", 1)
	s.RequireSent("greedy:1", 0)
	if down := s.Sidecar.Log().With("msg", "target down"); len(down) > 0 {
		t.Errorf("one key was taken for an outage:\n%s", down)
	}
}

// With no destinations, reseek must learn from the answers that only some keys are refused. That can
// cost every key a few waits of one Retry-After. From then on, no refusal may hold up another key.
func TestOneThrottledTenantStallsNoOther(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	s.Target.ScriptAll(func(r target.Request) target.Reply {
		switch key := string(r.Key); {
		case strings.HasPrefix(key, "greedy"):
			return throttledFor("1")
		case strings.HasPrefix(key, "late-greedy"):
			return throttledFor("3600")
		}
		return target.Reply{}
	})
	// The tenant has many keys and sends in bursts, each of which looks like the start of an outage.
	const bursts, burstSize, othersPerBurst = 10, 100, 20
	greedy, others := scenario.Names("greedy-%d", bursts*burstSize), scenario.Names("other-%d", bursts*othersPerBurst)
	for burst := range bursts {
		s.Produce(greedy[burst*burstSize:][:burstSize]...)
		s.Produce(others[burst*othersPerBurst:][:othersPerBurst]...)
	}
	began := time.Now()
	s.Sidecar.Start()
	s.AwaitAccepted(others...)
	stopTraffic := s.StartTraffic()
	// Refusals with no success between them are an outage once they outlast the Retry-After by two seconds, and never sooner.
	for _, line := range s.Sidecar.Log().With("msg", "target down") {
		if at := expect.Must(time.Parse(time.RFC3339, line.Attrs["time"])); at.Sub(began) < 3*time.Second {
			t.Errorf("a burst was taken for an outage: %s", line.Text)
		}
	}

	// reseek counts the time for which it chooses to hold back every key. A busy machine adds nothing to that.
	server := s.Sidecar.AdminServer()
	heldBack := func() (seconds float64) {
		metrics := server.Metrics(s.Connector)
		for _, reason := range []string{"throttled", "pace", "target_down"} {
			seconds += metrics[fmt.Sprintf("reseek_waiting_seconds_total{reason=%q}", reason)]
		}
		return seconds
	}
	s.Await("a second's traffic to pass with nothing held back", func() bool {
		before := heldBack()
		s.AwaitMoreAccepted(500)
		return heldBack() == before
	})

	// Each further burst is told to wait for an hour, so a wait that other keys shared would outlast the test.
	before := heldBack()
	for burst := range bursts {
		refused := scenario.Names(fmt.Sprintf("late-greedy-%d-%%d", burst), burstSize)
		s.Produce(refused...)
		for _, name := range refused {
			s.AwaitRequests(name, 1)
		}
		later := scenario.Names(fmt.Sprintf("late-other-%d-%%d", burst), othersPerBurst)
		s.Produce(later...)
		s.AwaitAccepted(later...)
		others = append(others, later...)
	}
	s.AwaitMoreAccepted(500) // so that the metrics have caught up
	expect.Equal(t, "seconds held back during those bursts", heldBack()-before, 0)
	for _, name := range others {
		s.RequireSent(name, 1)
	}

	s.Target.AnswerAll(http.StatusOK)
	stopTraffic()
	s.AwaitAccepted(greedy...)
}
