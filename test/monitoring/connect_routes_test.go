package monitoring

import (
	"net/http"
	"strings"
	"testing"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

func TestAdminPauseHoldsForAllInstancesAndAcrossRestarts(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	s.Sidecar.Start()
	s.AwaitOwned()
	spare := s.AddInstance() // There is one partition, so it gets none.
	spare.Start()
	owner, other := s.Sidecar.AdminServer(), spare.AdminServer()
	other.AwaitConnectState(s.Connector, "RUNNING")

	other.Expect(http.StatusAccepted, http.MethodPut, "/connectors/"+s.Name+"/pause")
	spare.AwaitLog("admin request accepted", "connector", s.Name, "action", "pause")
	owner.AwaitConnectState(s.Connector, "PAUSED")
	other.AwaitConnectState(s.Connector, "PAUSED")
	s.Produce("order")

	spare.Stop()
	s.Sidecar.Stop()
	s.Sidecar.Start()
	owner = s.Sidecar.AdminServer()
	owner.AwaitMetrics(s.Connector, map[string]float64{`reseek_connector_state{state="paused"}`: 1, "reseek_lag_records": 1})
	s.Await("the time left before retention", func() bool { return owner.Metrics(s.Connector)["reseek_retention_headroom_seconds"] > 0 })
	owner.Expect(http.StatusOK, http.MethodGet, "/readyz")
	expect.Equal(t, "requests while paused", s.Target.Counts().Requests, 0)

	owner.Expect(http.StatusAccepted, http.MethodPut, "/connectors/"+s.Name+"/resume")
	s.AwaitAccepted("order")
	owner.AwaitConnectState(s.Connector, "RUNNING")
}

func TestAdminRestartDrainsAndRepeatsNothing(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	release := s.Target.Hang("slow")
	s.Produce("slow")
	s.Sidecar.Start()
	server := s.Sidecar.AdminServer()
	s.AwaitRequests("slow", 1)

	server.Expect(http.StatusNoContent, http.MethodPost, "/connectors/"+s.Name+"/restart")
	server.AwaitConnectState(s.Connector, "RESTARTING")
	release()
	server.AwaitConnectState(s.Connector, "RUNNING")
	s.LetOthersPass("next")

	expect.Equal(t, "starts", len(s.Sidecar.Log().With("msg", "connector started")), 2)
	expect.Equal(t, "requests", s.Target.Counts().Requests, 2)
	server.AwaitMetrics(s.Connector, map[string]float64{`reseek_attempts_total{outcome="delivered"}`: 2})
}

func TestAdminRestartsAFailedConnectorOnceItIsCured(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	broken := s.AddConnector("broken")
	s.CreateTopic(broken.ReferenceTopic(), 1, map[string]string{"cleanup.policy": "delete", "retention.ms": "-1"})
	broken.Produce("refund")
	s.Sidecar.Start()
	server := s.Sidecar.AdminServer()
	restart := "/connectors/" + broken.Name + "/restart?includeTasks=true&onlyFailed=true"

	if trace := server.AwaitConnectState(broken, "FAILED"); !strings.Contains(trace, "cleanup.policy=compact") {
		t.Errorf("the trace %q has no remedy", trace)
	}
	server.AwaitMetrics(broken, map[string]float64{`reseek_connector_state{state="failed"}`: 1})
	server.Expect(http.StatusServiceUnavailable, http.MethodGet, "/readyz")
	server.Expect(http.StatusOK, http.MethodGet, "/healthz")

	server.Expect(http.StatusAccepted, http.MethodPost, restart)
	s.Sidecar.AwaitErrors("connector failed", 2)
	server.AwaitConnectState(broken, "FAILED")

	s.AlterTopic(broken.ReferenceTopic(), map[string]string{"cleanup.policy": "compact"})
	server.Expect(http.StatusAccepted, http.MethodPost, restart)
	broken.AwaitAccepted("refund")
	expect.Equal(t, "trace", server.AwaitConnectState(broken, "RUNNING"), "")
	s.AwaitOwned()
	expect.Equal(t, "starts of the other connector", len(s.Sidecar.Log().With("msg", "connector started", "connector", s.Name)), 1)
}

func TestAdminTokenGuardsTheRoutesAndStaysSecret(t *testing.T) {
	const token = "hush-token-0123456789"
	s := scenario.NewWithAdmin(t, scenario.Set("http.headers.X-Key", "hush-header"))
	s.Global["admin.token"], s.Global["log.level"] = token, "debug"
	s.Settings["http.url"] += "?key=hush-query"
	s.Sidecar.Start()
	server := s.Sidecar.AdminServer()

	shown := server.Expect(http.StatusOK, http.MethodGet, "/metrics")
	shown += server.Expect(http.StatusUnauthorized, http.MethodGet, "/connectors")
	server.Header.Set("Authorization", "Bearer "+token)
	expect.Equal(t, "connectors", server.Expect(http.StatusOK, http.MethodGet, "/connectors"), `["`+s.Name+`"]`+"\n")
	shown += server.Expect(http.StatusOK, http.MethodGet, "/connectors?expand=info&expand=status")
	server.Header.Set("Host", "example.com")
	shown += server.Expect(http.StatusForbidden, http.MethodGet, "/connectors")

	s.Sidecar.Stop()
	shown += s.Sidecar.Log().String()
	if strings.Contains(shown, "hush") {
		t.Errorf("a secret is shown:\n%s", shown)
	}
}
