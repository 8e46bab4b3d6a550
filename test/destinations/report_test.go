package destinations

import (
	"net/http"
	"strings"
	"testing"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

func TestADeadDestinationShowsInTheLogTheMetricsAndKafka(t *testing.T) {
	s := scenario.NewWithAdmin(t, scenario.Tenants(), scenario.Set("retry.max_references", "50"), scenario.TopicConfig("retention.ms", "7200000"))
	s.Sidecar.Start()
	s.LetOthersPass("well/first")
	s.Target.AnswerTenant("acme", http.StatusServiceUnavailable)
	s.Produce(scenario.Names("acme/order-%d", 200)...)
	s.LetOthersPass("well/second")

	s.Sidecar.AwaitLog("delivery failed", "destination", "acme")
	s.Sidecar.AwaitLog("backlog opened", "destination", "acme")
	s.Sidecar.AwaitLog("destination down", "destination", "acme")
	s.AwaitReport("acme down")
	server := s.Sidecar.AdminServer()
	got := server.AwaitMetrics(s.Connector, map[string]float64{
		`reseek_destinations{state="down"}`: 1, "reseek_hosts_down": 0, "reseek_target_down": 0, "reseek_lag_records": 0,
		"reseek_backlogs": 1, `reseek_backlog_events_total{event="opened"}`: 1, `reseek_partitions{condition="running"}`: 1,
	})
	for _, name := range []string{
		`reseek_worst_destination_references{destination="acme",state="down"}`,
		"reseek_max_backlog_offsets", "reseek_oldest_backlog_age_seconds", "reseek_retention_headroom_seconds",
	} {
		if got[name] <= 0 {
			t.Errorf("%s is %v", name, got[name])
		}
	}
	commit := s.AwaitCommitsWith(1, "1 destination down and 1 backlog open")
	expect.Equal(t, "a name in "+commit.Metadata, strings.Contains(commit.Metadata, "acme"), false)
	expect.Equal(t, "the reason", s.Status().Reason, `destination "acme" is down; records wait in a backlog`)
	printed := s.Operate(0, "status").Stdout
	expect.Equal(t, "mentions of it in "+printed, strings.Count(printed, `"acme"`), 1)

	s.Target.AnswerTenant("acme", http.StatusOK)
	s.AwaitFinished()
	s.Sidecar.AwaitLog("backlog ended", "destination", "acme")
	s.Sidecar.AwaitLog("destination cleared", "destination", "acme", "was", "down")
	s.AwaitReport()
	s.AwaitCommitsWith(0, "cause")
	server.AwaitMetrics(s.Connector, map[string]float64{`reseek_destinations{state="down"}`: 0, "reseek_backlogs": 0})
	expect.Equal(t, "lines about its outage", len(s.Sidecar.Log().With("msg", "destination down")), 1)
}
