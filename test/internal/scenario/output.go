package scenario

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

// Status is what reseek status prints.
type Status struct {
	State, Reason   string
	Instances       []struct{ Partitions int }
	Lag             int
	References      map[string]int
	DeadLetters     int `json:"dead_letters"`
	Oldest, Expires time.Time
	Errors          []struct{ Count, Status int }
}

// Listed is a line of refs list or dlq list.
type Listed struct {
	ID, State, Reason, Behind, Error string
	Status                           int
}

// ListedDestination is a line of reseek destinations.
type ListedDestination struct {
	Name, State string
	Backlogs    int
	DeadLetters int `json:"dead_letters"`
}

// Tally is what a command that changes records prints.
type Tally struct {
	Count, Applied, Waiting, Unsent int
}

// JSONLines decodes each line of a command's standard output.
func JSONLines[T any](tb testing.TB, result Result) (values []T) {
	tb.Helper()
	for line := range strings.Lines(result.Stdout) {
		var value T
		if err := json.Unmarshal([]byte(line), &value); err != nil {
			tb.Fatalf("%v in %q", err, line)
		}
		values = append(values, value)
	}
	return values
}

// Ask runs an operator's command with --json. The command must succeed and print one object.
func Ask[T any](c *Connector, args ...string) T {
	c.s.tb.Helper()
	values := JSONLines[T](c.s.tb, c.Operate(0, append(args, "--json")...))
	if len(values) != 1 {
		c.s.tb.Fatalf("reseek %s printed %d objects", args, len(values))
	}
	return values[0]
}

// ListedIDs runs a command that lists records, and returns their IDs.
func (c *Connector) ListedIDs(args ...string) (ids []string) {
	c.s.tb.Helper()
	for _, line := range JSONLines[Listed](c.s.tb, c.Operate(0, append(args, "--json")...)) {
		ids = append(ids, line.ID)
	}
	return ids
}

// Status runs reseek status.
func (c *Connector) Status() Status {
	c.s.tb.Helper()
	return Ask[Status](c, "status")
}

// AwaitState waits until reseek status gives this state.
func (c *Connector) AwaitState(state string) (status Status) {
	c.s.tb.Helper()
	c.s.Await("status to say "+state, func() bool {
		status = c.Status()
		return status.State == state
	})
	return status
}

// AwaitReason waits until reseek status says that the connector is running, with a reason that contains text.
// An empty text stands for no reason at all.
func (c *Connector) AwaitReason(text string) (status Status) {
	c.s.tb.Helper()
	c.s.Await("status to say running, for the reason "+text, func() bool {
		status = c.Status()
		if text == "" {
			return status.State == "running" && status.Reason == ""
		}
		return status.State == "running" && strings.Contains(status.Reason, text)
	})
	return status
}
