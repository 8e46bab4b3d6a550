package outages

import (
	"net/http"
	"strings"
	"testing"
	"time"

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
	if wait := ref.Next.Sub(s.Requests("order")[0].Answered); wait.Round(time.Minute) != time.Hour {
		t.Errorf("the next attempt is in %s", wait)
	}
}

func TestOneThrottledKeyStallsNoOther(t *testing.T) {
	s := scenario.New(t)
	s.Target.ScriptKey("greedy", target.InTurn(throttledFor("1")))
	others := scenario.Names("other-%d", 200)
	s.Produce(scenario.Names("greedy:%d", 3000)...) // more than a partition holds in memory
	s.Produce(others...)
	s.Sidecar.Start()

	s.AwaitAccepted(others...)
	s.RequireSent("greedy:1", 0)
	if down := s.Sidecar.Log().With("msg", "target down"); len(down) > 0 {
		t.Errorf("one key was taken for an outage:\n%s", down)
	}
}

func TestOneThrottledTenantStallsNoOther(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	s.Target.ScriptAll(func(r target.Request) target.Reply {
		if strings.HasPrefix(string(r.Key), "greedy") {
			return throttledFor("1")
		}
		return target.Reply{}
	})
	// The tenant has many keys and sends in bursts, each of which looks like the start of an outage.
	greedy, others := scenario.Names("greedy-%d", 1000), scenario.Names("other-%d", 200)
	for burst := range 10 {
		s.Produce(greedy[100*burst:][:100]...)
		s.Produce(others[20*burst:][:20]...)
	}
	s.Sidecar.Start()

	s.AwaitAccepted(others...)
	for _, name := range others {
		s.RequireSent(name, 1)
	}
	if down := s.Sidecar.Log().With("msg", "target down"); len(down) > 0 {
		t.Errorf("one tenant was taken for an outage:\n%s", down)
	}
	// Only the waits that reseek chose count, and not the time that a busy machine takes.
	metrics := s.Sidecar.AdminServer().Metrics(s.Connector)
	held := metrics[`reseek_waiting_seconds_total{reason="throttled"}`] + metrics[`reseek_waiting_seconds_total{reason="pace"}`]
	if held > 5 {
		t.Errorf("every tenant was held back for %.1f seconds", held)
	}
	s.Target.AnswerAll(http.StatusOK)
	s.AwaitAccepted(greedy...)
}
