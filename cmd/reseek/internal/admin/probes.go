package admin

import (
	"fmt"
	"net/http"
	"strings"
)

// health asks nothing of Kafka or a target, since a restart cures an outage of neither.
func health(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") }

func readiness(connectors []Connector) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		var unready []string
		for _, c := range connectors {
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
