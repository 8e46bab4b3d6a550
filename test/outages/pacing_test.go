package outages

import (
	"math"
	"net/http"
	"testing"
	"time"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/target"
)

// quota takes so many requests in each window, and gives the rest a refusal.
func quota(requests int, window time.Duration, refusal target.Reply) target.Script {
	var ends time.Time
	var left int
	return func(target.Request) target.Reply {
		if now := time.Now(); now.After(ends) {
			ends, left = now.Add(window), requests
		}
		if left == 0 {
			return refusal
		}
		left--
		return target.Reply{}
	}
}

func countAnswers(s *scenario.Scenario, status int) (n int) {
	for _, r := range s.Target.Requests() {
		if r.Status == status {
			n++
		}
	}
	return n
}

func TestAQuotaLeavesTheBacklogInTheSourceAndIsNamed(t *testing.T) {
	const backlog = 8000 // more than the quota takes within the wait limit
	s := scenario.NewWithAdmin(t, scenario.Set("retry.max_attempts", "1"))
	s.Target.ScriptAll(quota(100, time.Second, throttledFor("1")))
	s.Produce(scenario.Names("order-%d", backlog)...)
	s.Sidecar.Start()

	line := s.Sidecar.AwaitLog("sending held back", "level", "WARN")
	if line.Attrs["pace"] == "" {
		t.Errorf("the line lacks the pace: %s", line.Text)
	}
	expect.Contains(t, s.AwaitReason("the target has a quota").Reason, "requests a second", "raise the quota")
	metrics := s.Sidecar.AdminServer().Metrics(s.Connector)
	if pace := metrics["reseek_pace_requests_per_second"]; pace <= 0 || math.IsInf(pace, 1) {
		t.Errorf("the pace is %v", pace)
	}
	expect.Equal(t, "time has gone to the pace", metrics[`reseek_waiting_seconds_total{reason="pace"}`] > 0, true)

	s.Operate(0, "pause") // so that the figures stand still
	status := s.AwaitState("paused")
	references := len(s.References())
	if references > backlog/10 {
		t.Errorf("%d records were given a reference", references)
	}
	if unsent := backlog - countAnswers(s, http.StatusOK) - references; status.Lag < unsent {
		t.Errorf("the lag is %d, though %d records are in the source alone", status.Lag, unsent)
	}
	s.RequireNoDeadLetters()
	s.Sidecar.AwaitLog("sending no longer held back")
}

func TestInstancesShareARateLimitOfTheConnector(t *testing.T) {
	const perSecond = 40
	s := scenario.NewWithAdmin(t, scenario.Partitions(4), scenario.Set("rate_limit", "40"), scenario.Set("rate_limit_scope", "connector"),
		scenario.Set("session_timeout", "6s"))
	instances := []*scenario.Instance{s.Sidecar, s.AddInstance()}
	for _, in := range instances {
		in.Start()
	}
	for _, in := range instances {
		in.AdminServer().AwaitMetrics(s.Connector, map[string]float64{
			`reseek_partitions{condition="running"}`: 2, "reseek_pace_requests_per_second": perSecond / 2,
		})
	}

	began := time.Now()
	s.Produce(scenario.Names("order-%d", 3000)...)
	s.Await("three seconds' worth of requests", func() bool { return len(s.Target.Requests()) >= 3*perSecond })
	s.AwaitReason("rate_limit (40 a second)")
	senders := map[string]bool{}
	for i, r := range s.Target.Requests() {
		senders[r.Header.Get(scenario.InstanceHeader)] = true
		// Each instance may send its first request at once.
		if elapsed := r.Arrived.Sub(began); float64(i-len(instances)) > perSecond*elapsed.Seconds() {
			t.Fatalf("request %d arrived after only %s", i+1, elapsed)
		}
	}
	expect.Equal(t, "instances that sent", len(senders), 2)
	expect.Equal(t, "lines about a limit that the user chose", len(s.Sidecar.Log().With("msg", "sending held back")), 0)
}

func TestWithPacingOffRefusalsLowerNoLimit(t *testing.T) {
	s := scenario.NewWithAdmin(t, scenario.Set("pacing", "off"), scenario.Set("rate_limit", "150"), scenario.Set("concurrency", "16"))
	s.Target.ScriptAll(quota(4, 100*time.Millisecond, target.Reply{Status: http.StatusTooManyRequests}))
	s.Produce(scenario.Names("order-%d", 3000)...)
	s.Sidecar.Start()

	s.Await("more refusals than pacing would allow", func() bool { return countAnswers(s, http.StatusTooManyRequests) >= 200 })
	metrics := s.Sidecar.AdminServer().Metrics(s.Connector)
	expect.Equal(t, "pace", metrics["reseek_pace_requests_per_second"], 150.0)
	expect.Equal(t, "limit", metrics["reseek_requests_in_flight_limit"], 16.0)
	expect.Equal(t, "time gone to a pace", metrics[`reseek_waiting_seconds_total{reason="pace"}`], 0.0)
	s.RequireNoDeadLetters()
}
