package operate

import (
	"bufio"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestStatusFollowsAConnector(t *testing.T) {
	s := scenario.New(t, scenario.NoRetries(), scenario.TopicConfig("retention.ms", "86400000"))
	s.Target.Answer("ann:1", http.StatusInternalServerError)
	s.Target.AnswerKey("bad", http.StatusUnprocessableEntity)
	s.Produce("ann:1", "ann:2", "bad:1", "bad:2", "good")
	expires := s.Record("ann:1").Timestamp.Add(24 * time.Hour).UnixMilli()
	status := s.Status()
	expect.Equal(t, "state, lag and expiry", []any{status.State, status.Lag, status.Expires.UnixMilli()}, []any{"not_started", 5, expires})
	expect.Contains(t, s.Operate(0, "dlq", "list").Stderr, "has not run yet")
	expect.Contains(t, s.Operate(1, "pause").Stderr, "has not run yet")

	s.Sidecar.Start()
	s.AwaitReference("ann:1", stored.Retrying)
	s.AwaitDeadLetter("bad:2")
	s.AwaitCommitPast("good")
	s.Await("only ann to be open", func() bool { return len(s.References().Open()) == 2 })
	status = s.AwaitState("running")
	expect.Equal(t, "instances", status.Instances, []struct{ Partitions int }{{1}})
	expect.Equal(t, "references", status.References, map[string]int{"retrying": 1, "waiting": 1, "held": 0})
	expect.Equal(t, "lag, dead letters and expiry", []any{status.Lag, status.DeadLetters, status.Expires.UnixMilli()}, []any{0, 2, expires})
	expect.Equal(t, "errors", status.Errors, []struct{ Count, Status int }{{2, 422}, {1, 500}})
	expect.Equal(t, "the oldest is known", status.Oldest.IsZero(), false)

	s.Sidecar.Stop()
	expect.Contains(t, s.Operate(0, "status").Stdout, "stopped: no instance is running", "1 retrying, 1 waiting, 0 held", "2 rejected, status 422")
	s.AlterTopic(s.ReferenceTopic(), map[string]string{"cleanup.policy": "delete"})
	expect.Contains(t, s.AwaitState("failed").Reason, "cleanup.policy=compact")
}

func TestStatusNamesAnOutage(t *testing.T) {
	s := scenario.Start(t)
	s.Target.Down()
	s.Produce(scenario.Names("order-%d", 200)...)
	expect.Contains(t, s.AwaitState("target_down").Reason, "refused")
	s.Target.Up()
	s.AwaitState("running")
}

func TestStatusNamesTheCap(t *testing.T) {
	s := scenario.Start(t, holdRejected, scenario.Set("retry.max_references", "100"))
	s.Target.AnswerAll(http.StatusUnprocessableEntity)
	s.Produce(scenario.Names("order-%d", 1000)...)
	expect.Contains(t, s.AwaitState("at_cap").Reason, "retry.max_references")
}

func TestStatusWatchRefreshesUntilInterrupted(t *testing.T) {
	s := scenario.New(t)
	read, write, err := os.Pipe()
	s.Must(err)
	defer read.Close()
	defer write.Close()
	op := s.BeginOperation(write, nil, "status", "--watch", "--interval", "100ms", "--json")
	s.Must(read.SetDeadline(time.Now().Add(time.Minute)))
	lines := bufio.NewScanner(read)
	awaitLine := func(text string) {
		for !strings.Contains(lines.Text(), text) {
			if !lines.Scan() {
				t.Fatalf("no line has %s: %v", text, lines.Err())
			}
		}
	}
	awaitLine(`"state":"not_started"`)
	s.Sidecar.Start()
	awaitLine(`"state":"running"`)
	op.Signal(os.Interrupt)
	op.AwaitExit(0)
}

func TestPauseHoldsForAllInstancesAndAcrossRestarts(t *testing.T) {
	s := scenario.Start(t, scenario.Partitions(4))
	second := s.AddInstance()
	second.Start()
	second.AwaitLog("partition taken over")
	s.Operate(0, "pause", "--dry-run")
	expect.Equal(t, "state after a dry run", s.Status().State, "running")

	expect.Contains(t, s.Operate(0, "pause").Stdout, "4 of 4 partitions")
	names := scenario.Names("order-%d", 40)
	s.Produce(names...)
	s.Sidecar.Stop()
	second.Stop()
	s.Sidecar.Start()
	s.Await("every partition to be paused again", func() bool { return len(s.Sidecar.Log().With("msg", "partition paused")) == 4 })
	status := s.Status()
	expect.Equal(t, "state and lag", []any{status.State, status.Lag}, []any{"paused", 40})
	expect.Contains(t, status.Reason, "by ", "@")
	expect.Equal(t, "requests while paused", s.Target.Counts().Requests, 0)

	expect.Contains(t, s.Operate(0, "resume").Stdout, "4 of 4 partitions")
	s.AwaitAccepted(names...)
	s.Sidecar.Stop()
	expect.Contains(t, s.Operate(0, "pause").Stdout, "No instance is running")
}

func TestCommandsSayWhenARunningOwnerDoesNotAnswer(t *testing.T) {
	s := scenario.Start(t, holdRejected, scenario.Set("session_timeout", "2m"))
	holdFirst(s, "ann")
	s.Target.Answer("ann", http.StatusOK)
	s.Sidecar.Freeze()

	result := s.Operate(1, "refs", "retry", "--all", "--yes", "--wait", "200ms")
	expect.Contains(t, result.Stdout+result.Stderr, "1 still waiting", "no answer")
	expect.Contains(t, s.Operate(1, "pause", "--wait", "200ms").Stderr, "1 of 1 partitions")
	s.Operate(0, "resume", "--wait", "0")
	s.Sidecar.Thaw()
	s.AwaitAccepted("ann")
}

func TestOperatorCommandsAreCompleted(t *testing.T) {
	s := scenario.Start(t, holdRejected)
	holdFirst(s, "ann")
	for want, args := range map[string][]string{
		s.ID("ann").String(): {"refs", "retry", "-c", s.Sidecar.Config(), ""},
		s.Name:               {"pause", "-c", s.Sidecar.Config(), "--connector", ""},
		"exhausted":          {"dlq", "list", "--reason", ""},
	} {
		expect.Contains(t, scenario.Reseek(t, nil, append([]string{"__complete"}, args...)...).Stdout, want+"\n")
	}
}
