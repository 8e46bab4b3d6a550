package operate

import (
	"strings"
	"testing"
	"time"

	"reseek/dlq"
)

func TestRunningNeedsRecentWordAndNoRunOfFailures(t *testing.T) {
	readAt := now()
	ago := func(seconds int) dlq.Time { return readAt.Add(-time.Duration(seconds) * time.Second) }
	failing := dlq.Commit{Condition: dlq.Condition{State: dlq.Failing, Cause: "500", Since: ago(300)}, Delivered: ago(400), Reported: ago(1)}
	for _, tc := range []struct {
		name    string
		commits []dlq.Commit
		state   State
		mention string
		since   dlq.Time
	}{
		{"all fail", []dlq.Commit{failing, failing}, Failing, "none is delivered: 500", ago(300)},
		{"one instance fails, and the other has had nothing to send", []dlq.Commit{failing, {}}, Failing, "1 of 2 partitions", ago(300)},
		{"the other delivers", []dlq.Commit{failing, {Delivered: ago(5)}}, Running, "1 of 2 partitions", 0},
		{"the other did, long ago", []dlq.Commit{failing, {Delivered: ago(200)}}, Failing, "1 of 2 partitions", ago(200)},
		{"an owner is idle", []dlq.Commit{{Reported: ago(11)}}, Running, "", 0},
		{"an owner is silent", []dlq.Commit{{Reported: ago(1)}, {Reported: ago(26)}}, Blocked, "no owner has reported", ago(26)},
		{"an earlier release gives no time", []dlq.Commit{{}}, Running, "", 0},
	} {
		e := stateInputs{running: true, readAt: readAt}
		for _, commit := range tc.commits {
			e.offsets = append(e.offsets, Offset{commit: commit})
		}
		if state, reason, since := e.state(); state != tc.state || !strings.Contains(reason, tc.mention) || since != tc.since {
			t.Errorf("%s: got %s since %d: %s", tc.name, state, since, reason)
		}
	}
}
