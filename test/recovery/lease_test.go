package recovery

import (
	"context"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

func TestFailingHeartbeatsAreReportedUntilTheyPass(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		refusal       *kerr.Error // nil for no answer
		cause, remedy string
	}{
		"unanswered": {nil, "has not answered", "raise session_timeout"},
		"refused":    {kerr.GroupAuthorizationFailed, "GROUP_AUTHORIZATION_FAILED", "needs Read on the group"},
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.NewWithAdmin(t, scenario.Set("session_timeout", "3s"))
			if s.Fake == nil {
				t.Skip("needs the in-process broker")
			}
			s.Sidecar.Start()
			s.Produce("ann:1")
			s.AwaitAccepted("ann:1")
			s.AwaitFinished()
			expect.Equal(t, "waits while heartbeats succeed", len(s.Sidecar.Log().With("msg", "partition waiting")), 0)

			mend := failHeartbeats(s, tc.refusal)
			defer mend()
			line := s.Sidecar.AwaitLog("group membership unconfirmed", "level", "ERROR", "group", s.Group())
			for _, want := range []string{"nothing is sent", tc.cause, tc.remedy} {
				if !strings.Contains(line.Attrs["error"], want) {
					t.Errorf("the line lacks %q: %s", want, line.Text)
				}
			}
			s.Produce("ann:2")
			s.Sidecar.AwaitErrors("group membership unconfirmed", 2)
			server := s.Sidecar.AdminServer()
			s.Await("a second to have gone to membership", func() bool {
				return server.Metrics(s.Connector)[`reseek_waiting_seconds_total{reason="membership"}`] >= 1
			})
			expect.Contains(t, s.Sidecar.AwaitLog("partition waiting").Attrs["cause"], "nothing is sent", tc.cause, tc.remedy)
			if tc.refusal != nil { // A coordinator that does not answer takes no commit either, and status has only those.
				expect.Contains(t, s.AwaitState("blocked").Reason, "nothing is sent", tc.cause, tc.remedy)
				server.AwaitMetrics(s.Connector, map[string]float64{`reseek_partitions{condition="blocked"}`: 1})
			}
			s.RequireSent("ann:2", 0)
			expect.Equal(t, "confirmations while heartbeats fail", len(s.Sidecar.Log().With("msg", "group membership confirmed")), 0)

			mend()
			s.Sidecar.AwaitLog("group membership confirmed", "level", "INFO", "group", s.Group())
			s.AwaitAccepted("ann:2")
			s.AwaitReason("")
		})
	}
}

// failHeartbeats has the broker refuse every heartbeat, or with a nil refusal leave it unanswered.
func failHeartbeats(s *scenario.Scenario, refusal *kerr.Error) (mend func()) {
	failing, mend := context.WithCancel(context.Background())
	s.Fake.ControlKey(kmsg.Heartbeat.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		s.Fake.KeepControl()
		if failing.Err() != nil {
			return nil, nil, false
		}
		if refusal == nil {
			s.Fake.SleepControl(func() { <-failing.Done() })
			return nil, nil, false
		}
		resp := req.ResponseKind().(*kmsg.HeartbeatResponse)
		resp.ErrorCode = refusal.Code
		return resp, nil, true
	})
	return mend
}
