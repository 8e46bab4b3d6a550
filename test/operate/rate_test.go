package operate

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"reseek/test/internal/scenario"
)

func TestARedrivesRateHoldsAtTheTarget(t *testing.T) {
	t.Parallel()
	const records, rate = 100, 40
	for _, tc := range []struct {
		name         string
		begin, ended func(*scenario.Scenario)
	}{
		{"after a pause", func(s *scenario.Scenario) { s.Operate(0, "pause") }, func(s *scenario.Scenario) { s.Operate(0, "resume") }},
		{"after an outage", func(s *scenario.Scenario) { s.Target.Down() }, func(s *scenario.Scenario) { s.Target.Up() }},
		{"after no instance ran", func(s *scenario.Scenario) { s.Sidecar.Stop() }, func(s *scenario.Scenario) { s.Sidecar.Start() }},
		{"after a pause and a restart", func(s *scenario.Scenario) { s.Operate(0, "pause") }, func(s *scenario.Scenario) {
			s.Sidecar.Stop()
			s.Operate(0, "resume")
			s.Sidecar.Start()
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := scenario.Start(t, scenario.Partitions(3))
			names := scenario.Names("order-%d", records)
			s.RejectOnce(http.StatusUnprocessableEntity, names...)
			s.ExpectReopened(names)

			tc.begin(s)
			s.Operate(0, "dlq", "redrive", "--all", "--rate", "40", "--yes")
			tc.ended(s)
			s.AwaitAccepted(names...)

			var arrivals []time.Time
			for _, r := range s.Target.Requests() {
				if r.Accepted() {
					arrivals = append(arrivals, r.Arrived)
				}
			}
			slices.SortFunc(arrivals, time.Time.Compare)
			// reseek may send half a second's worth at once, and another quarter allows for a late first arrival.
			const allowed = records - rate*3/4 - 3
			took := arrivals[len(arrivals)-1].Sub(arrivals[0])
			t.Logf("%d records arrived in %s", len(arrivals), took)
			if took < allowed*time.Second/rate {
				t.Errorf("%d records arrived within %s, at a rate of %d a second", len(arrivals), took, rate)
			}
		})
	}
}
