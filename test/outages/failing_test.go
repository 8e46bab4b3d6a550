package outages

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"reseek/test/internal/adminapi"
	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

// failingSummary is what status and the API say of a connector that delivers nothing.
type failingSummary struct {
	State, Reason string
	Since         time.Time
	LastDelivery  time.Time `json:"last_delivery"`
}

func TestAConnectorThatDeliversNothingIsFailing(t *testing.T) {
	t.Parallel()
	for status, keys := range map[int]int{http.StatusInternalServerError: 100, http.StatusServiceUnavailable: 2} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			s := scenario.NewWithAdmin(t, scenario.Set("retry.backoff", "1s"), scenario.Set("retry.max_backoff", "2s"), scenario.Set("retry.max_attempts", "100"))
			s.Sidecar.Start()
			s.Produce("first")
			s.AwaitCommitPast("first")
			delivered := scenario.Ask[failingSummary](s.Connector, "status").LastDelivery
			if arrived := s.Requests("first")[0].Arrived; delivered.Before(arrived.Truncate(time.Millisecond)) || delivered.After(time.Now()) {
				t.Errorf("the last delivery is given as %s, and the record arrived at %s", delivered, arrived)
			}

			s.Target.AnswerAll(status)
			names := scenario.Names("order-%d", keys)
			s.Produce(names...)
			s.Sidecar.AwaitLog("failing")
			s.AwaitState("failing")
			failing := scenario.Ask[failingSummary](s.Connector, "status")
			expect.Contains(t, failing.Reason, "none is delivered", http.StatusText(status))
			expect.Equal(t, "the last delivery", failing.LastDelivery, delivered)
			expect.Contains(t, s.Operate(0, "status").Stdout, "failing for", "last at "+delivered.Format(time.RFC3339))

			s.Sidecar.Stop()
			s.Sidecar.Start()
			s.AwaitOwned()
			expect.Equal(t, "the status after a restart", scenario.Ask[failingSummary](s.Connector, "status"), failing)
			server := s.Sidecar.AdminServer()
			server.AwaitMetrics(s.Connector, map[string]float64{
				"reseek_failing": 1, `reseek_partitions{condition="failing"}`: 1,
				"reseek_last_delivery_timestamp_seconds": float64(delivered.UnixMilli()) / 1000,
			})
			server.Expect(http.StatusOK, http.MethodGet, "/readyz")
			server.AwaitConnectState(s.Connector, "RUNNING")
			api := adminapi.New(t, s)
			s.Await("the API to say the same", func() bool {
				return adminapi.Call[struct {
					All failingSummary `json:"all_instances"`
				}](api, "GET ~", nil).All == failing
			})

			s.Target.AnswerAll(http.StatusOK)
			s.AwaitAccepted(names...)
			s.AwaitState("running")
			server.AwaitMetrics(s.Connector, map[string]float64{"reseek_failing": 0})
		})
	}
}
