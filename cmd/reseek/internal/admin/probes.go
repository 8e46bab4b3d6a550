package admin

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"reseek/cmd/reseek/internal/reply"
	"reseek/cmd/reseek/internal/supervisor"
)

// liveness asks nothing of Kafka or a target, since a restart would cure neither's outage.
func liveness(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }

func readiness(connectors func() []Connector) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		var unready []string
		for _, c := range connectors() {
			if !c.Ready() {
				unready = append(unready, c.Settings().Name)
			}
		}
		if len(unready) > 0 {
			http.Error(w, "not ready: "+strings.Join(unready, ", "), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	}
}

// workerHealth is Kafka Connect's probe, which asks whether a worker can do its job, and not whether every connector does.
func workerHealth(connectors func() []Connector) http.HandlerFunc {
	type health struct {
		Status  string `json:"status"`
		Message string `json:"message"`
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		switch all := connectors(); {
		case slices.ContainsFunc(all, Connector.Ready):
			reply.JSON(w, http.StatusOK, health{"healthy", "At least one connector is in its group and can use Kafka; /readyz asks about all."})
		case anyIsStuck(all):
			reply.JSON(w, http.StatusInternalServerError, health{"unhealthy", "No connector can run on this instance; its log has the cause."})
		default:
			reply.JSON(w, http.StatusServiceUnavailable, health{"starting", "No connector has joined its group yet."})
		}
	}
}

func anyIsStuck(connectors []Connector) bool {
	var stuck atomic.Bool
	var asking sync.WaitGroup // at once, since each status waits a while when Kafka is away
	for _, c := range connectors {
		asking.Go(func() {
			if status := c.Status(); status.State == supervisor.Failed || len(status.Stalls) > 0 {
				stuck.Store(true)
			}
		})
	}
	asking.Wait()
	return stuck.Load()
}
