package operate

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

// produceHourly stamps the named records an hour apart, the last an hour ago, and returns the stamps.
func produceHourly(s *scenario.Scenario, names ...string) (stamps []string) {
	for i, name := range names {
		r := s.Named(name)
		r.Timestamp = time.Now().Add(time.Duration(i-len(names)) * time.Hour).Truncate(time.Second)
		s.ProduceRecords(r)
		stamps = append(stamps, r.Timestamp.Format(time.RFC3339))
	}
	return stamps
}

func TestReplayByIDRangeAndTime(t *testing.T) {
	s := scenario.Start(t)
	names := scenario.Names("ann:%d", 6)
	stamps := produceHourly(s, names...)
	s.AwaitAccepted(names...)
	s.ExpectReopened(names)

	for _, tc := range []struct{ args, want []string }{
		{[]string{s.Topic + "/0/5"}, names[5:]},
		{[]string{s.Topic + "/0/1-3", s.Topic + "/0/2"}, names[1:4]},
		{[]string{"--since", stamps[2], "--until", stamps[4]}, names[2:4]},
	} {
		before := len(s.Target.AcceptedBodies())
		got := scenario.Ask[scenario.Tally](s.Connector, slices.Concat([]string{"replay", "--yes"}, tc.args)...)
		expect.Equal(t, "the replay", got, scenario.Tally{Count: len(tc.want), Applied: len(tc.want)})
		s.AwaitFinished()
		expect.Equal(t, "replayed", s.Target.AcceptedBodies()[before:], tc.want)
	}
	keys := map[string]bool{}
	for _, r := range s.Target.Requests() {
		keys[r.IdempotencyKey()] = true
	}
	expect.Equal(t, "idempotency keys", len(keys), 6+1+3+2)
	expect.Equal(t, "copies ever written", len(s.Read(s.CopyTopic())), 0)
}

func TestReplaySkipsWhatIsNotFinished(t *testing.T) {
	s := scenario.Start(t, holdRejected)
	s.Produce("done")
	s.AwaitAccepted("done")
	holdFirst(s, "held")
	s.Sidecar.Stop()
	s.Produce("unread")

	expect.Contains(t, s.Operate(0, "replay", s.Topic+"/0/0-99", "--dry-run").Stdout,
		"Would replay 1 record", s.ID("held").String()+"): still has an open reference", s.ID("unread").String()+"): at or above the commit")
	expect.Contains(t, s.Operate(1, "replay", s.ID("unread").String(), "--yes").Stderr, "at or above the commit")
	expect.Contains(t, s.Operate(1, "replay", s.Topic+"/0/99", "--yes").Stderr, "no committed record")
	expect.Contains(t, s.Operate(1, "replay", s.Topic+"/3/0", "--yes").Stderr, "does not exist")
}

func TestOffsetsAreSetBeforeTheFirstRun(t *testing.T) {
	s := scenario.New(t)
	stamps := produceHourly(s, "a", "b", "c")
	type position struct{ Committed, End, Lag int }
	for destination, want := range map[string]position{"latest": {3, 3, 0}, "earliest": {0, 3, 3}, s.ID("c").String(): {2, 3, 1}} {
		s.Operate(0, "offsets", "set", destination, "--yes")
		expect.Equal(t, "after offsets set "+destination, scenario.Ask[position](s.Connector, "offsets", "show"), want)
	}
	expect.Contains(t, s.Operate(1, "offsets", "set", s.Topic+"/0/4", "--yes").Stderr, "from 0 to 3")
	s.Operate(0, "offsets", "set", stamps[1], "--yes")
	expect.Contains(t, s.Operate(0, "offsets", "set", "latest", "--dry-run").Stdout, "passes over 2 offsets")
	_, created := s.Describe(s.ReferenceTopic())
	expect.Equal(t, "a command created a topic", created, false)

	s.ExpectDropped("a")
	s.Sidecar.Start()
	s.AwaitFinished()
	expect.Equal(t, "accepted", slices.Sorted(slices.Values(s.Target.AcceptedBodies())), []string{"b", "c"})
}

func TestOffsetsCopyTakesOverAnotherGroupsPlace(t *testing.T) {
	s := scenario.New(t, scenario.Partitions(2))
	s.ProduceTo(s.Topic, 0, "a", "b")
	s.ProduceTo(s.Topic, 1, "c")
	group := s.Unique("connect")
	expect.Contains(t, s.Operate(1, "offsets", "copy", group, "--yes").Stderr, "has no offsets")
	var offsets kadm.Offsets
	offsets.AddOffset(s.Topic, 0, 1, -1)
	s.Must(s.Admin.CommitAllOffsets(s.Context(), group, offsets))

	expect.Contains(t, s.Operate(0, "offsets", "copy", group, "--yes").Stderr, fmt.Sprintf("no offset for %s/1", s.Topic))
	s.ExpectDropped("a")
	s.Sidecar.Start()
	s.AwaitFinished()
	expect.Equal(t, "accepted", slices.Sorted(slices.Values(s.Target.AcceptedBodies())), []string{"b", "c"})
}

func TestOffsetsDoNotMoveUnderMembersOrReferences(t *testing.T) {
	s := scenario.Start(t, holdRejected)
	holdFirst(s, "ann")
	expect.Contains(t, s.Operate(1, "offsets", "set", "earliest", "--yes").Stderr, "has members", "stop every instance")
	s.Sidecar.Stop()
	expect.Contains(t, s.Operate(1, "offsets", "set", "earliest", "--yes").Stderr, "open references", "refs discard")
	expect.Equal(t, "the commit", s.Commits()[s.ID("ann").Partition], 1)
}

func TestOffsetsSetIsTheRemedyWhenAConnectorCannotResume(t *testing.T) {
	t.Parallel()
	for loss, cause := range map[string]func(*scenario.Scenario){
		"no offset": func(s *scenario.Scenario) {
			deleted, err := s.Admin.DeleteGroups(s.Context(), s.Group())
			s.Must(err)
			s.Must(deleted.Error())
		},
		"deleted or renamed": func(s *scenario.Scenario) { s.RemoveTopic(s.ReferenceTopic()) },
	} {
		t.Run(loss, func(t *testing.T) {
			s := scenario.Start(t)
			s.Target.Answer("ann:1", 500)
			s.Produce("ann:1", "ann:2")
			s.AwaitCommitPast("ann:2")
			s.Sidecar.Stop()
			cause(s)
			s.Target.Answer("ann:1", 200)
			s.Sidecar.Start()
			expect.Equal(t, "exit status", s.Sidecar.AwaitExit(), 1)
			expect.Contains(t, s.Sidecar.Log().String(), "reseek offsets set --connector "+s.Name)
			status := s.Status()
			expect.Equal(t, "state", status.State, "failed")
			expect.Contains(t, status.Reason, loss, "reseek offsets set")

			s.Operate(0, "offsets", "set", "1h", "--yes")
			s.Sidecar.Start()
			s.AwaitAccepted("ann:1", "ann:2")
			s.AwaitState("running")
		})
	}
}

func TestRecordThatFailsAgainAfterARewindIsListedAgain(t *testing.T) {
	s := scenario.Start(t)
	s.Target.Answer("ann:1", 422)
	s.Produce("ann:1")
	s.AwaitDeadLetter("ann:1")
	s.AwaitCommitPast("ann:1")
	s.Operate(0, "dlq", "discard", "--all", "--yes")
	s.Sidecar.Stop()

	s.Operate(0, "offsets", "set", "earliest", "--yes")
	s.Sidecar.Start()
	s.Sidecar.AwaitLog("offset set", "offset", "0")
	s.Await("a second dead letter", func() bool { return len(s.DeadLetters()) == 2 })
	expect.Contains(t, s.Operate(0, "dlq", "list", "--json").Stdout, s.ID("ann:1").String())

	s.Operate(0, "dlq", "discard", "--all", "--yes")
	expect.Equal(t, "dead letters left", s.Operate(0, "dlq", "list", "--json").Stdout, "")
}
