package scenario

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"reseek/test/internal/child"
	"reseek/test/internal/record"
	"reseek/test/internal/target"
)

func (c *Connector) operatorArgs(args []string) []string {
	return slices.Concat(args, []string{"-c", c.s.Sidecar.Config(), "--connector", c.Name})
}

// Operate runs an operator's command on the connector, requires an exit status, and returns how it ended.
func (c *Connector) Operate(status int, args ...string) Result {
	c.s.tb.Helper()
	result := Reseek(c.s.tb, nil, c.operatorArgs(args)...)
	if result.Status != status {
		c.s.tb.Fatalf("reseek %s exited with %d, not %d:\n%s%s", strings.Join(args, " "), result.Status, status, result.Stdout, result.Stderr)
	}
	return result
}

// Operation is an operator's command that is under way.
type Operation struct {
	s       *Scenario
	process *child.Process
	stderr  bytes.Buffer
}

// BeginOperation starts an operator's command with further variables, and does not wait for it.
func (c *Connector) BeginOperation(stdout io.Writer, env []string, args ...string) *Operation {
	c.s.tb.Helper()
	op := &Operation{s: c.s}
	cmd := command(c.s.tb, env, c.operatorArgs(args)...)
	cmd.Stdout, cmd.Stderr = stdout, &op.stderr
	var err error
	op.process, err = child.Start(cmd)
	c.s.Must(err)
	c.s.tb.Cleanup(op.process.Kill)
	return op
}

// Signal signals the command.
func (op *Operation) Signal(sig os.Signal) { op.process.Signal(sig) }

// AwaitExit requires an exit status, which is -1 for a command that was killed, and returns the standard error.
func (op *Operation) AwaitExit(status int) string {
	op.s.tb.Helper()
	if !op.process.Wait(op.s.waitLimit) {
		op.s.tb.Fatalf("waited %s in vain for a command to exit", op.s.waitLimit)
	}
	if got := op.process.State().ExitCode(); got != status || crashed(op.stderr.String()) {
		op.s.tb.Fatalf("a command exited with %d, not %d:\n%s", got, status, &op.stderr)
	}
	return op.stderr.String()
}

// PeakMemory is [Instance.PeakMemory] for the command.
func (op *Operation) PeakMemory() (bytes int64, ok bool) {
	return (&Instance{process: op.process}).PeakMemory()
}

// CPUTime returns the processor time that the command used. It must have ended.
func (op *Operation) CPUTime() time.Duration { return (&Instance{process: op.process}).CPUTime() }

// ExpectReopened declares that an operator redrives or replays the named records, or edits them to one of values.
// Each time starts a new generation of the record, which is out of order on purpose. The closing audit therefore
// sees only the first generation. Each later one must keep to one value, under an idempotency key of its own.
func (c *Connector) ExpectReopened(names []string, values ...string) {
	c.s.tb.Helper()
	originals := map[record.ID]string{}
	for _, name := range names {
		originals[c.ID(name)] = string(c.Record(name).Value)
	}
	if len(values) > 0 {
		c.ExpectDropped(names...) // The value that was produced may never be delivered.
	}
	c.s.tb.Cleanup(func() {
		if c.s.tb.Failed() {
			return // Keep what the failure report prints.
		}
		c.s.stopInstances()
		firstKey, sentUnder := map[record.ID]string{}, map[string]string{}
		c.Target.Withdraw(func(r target.Request) bool {
			original, reopened := originals[r.ID]
			if !reopened {
				return false
			}
			body, key := string(r.Body), r.IdempotencyKey()
			sent := fmt.Sprintf("%s %q", r.ID, body)
			if earlier, used := sentUnder[key]; used && earlier != sent {
				c.s.tb.Errorf("%s was sent under the idempotency key of %s", sent, earlier)
			}
			sentUnder[key] = sent
			if firstKey[r.ID] == "" && body == original {
				firstKey[r.ID] = key
			}
			return key != firstKey[r.ID] && (body == original || slices.Contains(values, body))
		})
	})
}
