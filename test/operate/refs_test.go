package operate

import (
	"net/http"
	"strings"
	"testing"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

func TestOperatorFindsEditsAndRetriesAHeldRecord(t *testing.T) {
	s := scenario.Start(t, scenario.Partitions(4), scenario.Set("retry.max_attempts", "3"), scenario.Set("retry.on_exhausted", "hold"))
	second := s.AddInstance()
	second.Start()
	second.AwaitLog("partition taken over")
	s.Target.Script("ann:1", target.InTurn(target.Reply{Status: http.StatusInternalServerError, Body: "no such currency"}))
	s.Target.Answer("bob:1", http.StatusInternalServerError)
	s.Produce("ann:1", "ann:2", "ann:3", "ann:4", "bob:1")
	s.AwaitReference("ann:1", stored.Held)
	s.AwaitReference("ann:4", stored.Waiting)
	s.AwaitReference("bob:1", stored.Held)

	ids := s.IDs("ann:1", "ann:2", "ann:3", "ann:4")
	expect.Equal(t, "ann's references", scenario.JSONLines[scenario.Listed](t, s.Operate(0, "refs", "list", "--key", "ann", "--json")), []scenario.Listed{
		{ID: ids[0], State: "held", Reason: "exhausted", Status: 500, Error: "no such currency"},
		{ID: ids[1], State: "waiting", Behind: ids[0]},
		{ID: ids[2], State: "waiting", Behind: ids[0]},
		{ID: ids[3], State: "waiting", Behind: ids[0]},
	})
	s.ExpectReopened([]string{"ann:1"}, "ann:fixed")
	expect.Equal(t, "the edit", scenario.Ask[scenario.Tally](s.Connector, "refs", "edit", ids[0], "--value-file", scenario.WriteFile(t, "value", "ann:fixed"), "--yes"), scenario.Tally{Count: 1, Applied: 1})
	expect.Contains(t, s.Operate(0, "refs", "show", ids[0], "--payload").Stdout, "held", "3 records", "ann:fixed")
	expect.Equal(t, "requests before the retry", len(s.Requests("ann:1")), 3)

	expect.Equal(t, "the retry", scenario.Ask[scenario.Tally](s.Connector, "refs", "retry", ids[0], "--yes"), scenario.Tally{Count: 1, Applied: 1})
	s.AwaitAccepted("ann:4")
	expect.Equal(t, "accepted", s.Target.AcceptedBodies(), []string{"ann:fixed", "ann:2", "ann:3", "ann:4"})
	requests := s.Requests("ann:1")
	expect.Equal(t, "the edit has a new idempotency key", requests[3].IdempotencyKey() != requests[0].IdempotencyKey(), true)
	expect.Equal(t, "its record key", string(requests[3].Key), "ann")
}

func TestCommandsGivenWithNoInstanceAreAppliedOnce(t *testing.T) {
	s := scenario.Start(t, holdRejected)
	holdFirst(s, "ann:1", "ann:2")
	s.Sidecar.Stop()
	id := s.ID("ann:1").String()
	s.ExpectReopened([]string{"ann:1"}, "ann:fixed")

	expect.Contains(t, s.Operate(0, "refs", "edit", id, "--value-file", scenario.WriteFile(t, "value", "ann:fixed"), "--yes").Stdout, "1 waiting for an owner")
	expect.Equal(t, "the retry", scenario.Ask[scenario.Tally](s.Connector, "refs", "retry", id, "--yes"), scenario.Tally{Count: 1, Waiting: 1})
	expect.Contains(t, s.Operate(0, "refs", "show", id).Stdout, "edit by ", "retry by ")

	s.Sidecar.Start()
	s.AwaitFinished()
	s.Sidecar.Stop()
	applied := s.Sidecar.Log().With("msg", "command applied", "id", id)
	expect.Equal(t, "commands applied", len(applied), 2)
	expect.Contains(t, applied.String(), `"by":"`, "@")

	s.Sidecar.Start()
	s.Produce("ann:3")
	s.AwaitAccepted("ann:3")
	expect.Equal(t, "accepted", s.Target.AcceptedBodies(), []string{"ann:fixed", "ann:2", "ann:3"})
	expect.Equal(t, "commands met again", len(s.Sidecar.Log().Containing(`"command `)), 0)
}

func TestDiscardingAKeysFirstReferenceFreesTheRest(t *testing.T) {
	s := scenario.Start(t, holdRejected)
	holdFirst(s, "ann:1", "ann:2", "ann:3")
	id := s.ID("ann:1").String()

	expect.Contains(t, s.Operate(2, "refs", "discard", id).Stderr, "--yes")
	expect.Contains(t, s.Operate(0, "refs", "discard", id, "--dry-run").Stdout, "Would discard 1 reference", id)
	expect.Equal(t, "a filter that matches nothing", scenario.Ask[scenario.Tally](s.Connector, "refs", "discard", "--key", "nobody"), scenario.Tally{})
	expect.Equal(t, "still open", len(s.ListedIDs("refs", "list")), 3)

	s.ExpectDropped("ann:1")
	s.Operate(0, "refs", "discard", id, "--yes")
	s.AwaitFinished()
	expect.Equal(t, "accepted", s.Target.AcceptedBodies(), []string{"ann:2", "ann:3"})
	expect.Contains(t, s.Operate(1, "refs", "discard", id, "--yes").Stderr, id, "no open reference")
}

func TestDiscardingAWholeQueueSendsNoneOfIt(t *testing.T) {
	s := scenario.Start(t, holdRejected)
	names := scenario.Names("ann:%d", 1200) // More than one batch of commands.
	holdFirst(s, names...)

	s.ExpectDropped(names...)
	expect.Equal(t, "the discard", scenario.Ask[scenario.Tally](s.Connector, "refs", "discard", "--all", "--yes"), scenario.Tally{Count: 1200, Applied: 1200})
	s.AwaitFinished()
	expect.Equal(t, "requests", s.Target.Counts().Requests, 1)
}

func TestOperatorHoldsAndRetriesByCause(t *testing.T) {
	s := scenario.Start(t, scenario.NoRetries())
	s.Target.Script("ann", target.InTurn(target.Reply{Status: http.StatusConflict, Body: "order 17 is Locked"}, target.Reply{}))
	s.Target.Script("bob", target.InTurn(target.Reply{Status: http.StatusConflict, Body: "order 254 is Locked"}, target.Reply{}))
	s.Target.Answer("cat", http.StatusInternalServerError)
	for _, name := range []string{"ann", "bob", "cat"} {
		s.Produce(name, "after-"+name) // A success after each failure shows that the target is up.
		s.AwaitReference(name, stored.Retrying)
	}
	type cause struct {
		Count, Status int
		Error         string
	}
	expect.Equal(t, "the commonest cause", scenario.Ask[cause](s.Connector, "refs", "list", "--group", "--limit", "1"), cause{2, 409, "order # is Locked"})

	s.Operate(0, "refs", "hold", "--error", "locked", "--yes")
	expect.Equal(t, "held", s.ListedIDs("refs", "list", "--state", "held"), s.IDs("ann", "bob"))
	s.Operate(0, "refs", "retry", "--status", "4xx", "--yes")
	s.AwaitTombstone("ann", "bob")
	expect.Equal(t, "still open", s.ListedIDs("refs", "list"), s.IDs("cat"))
}

func TestEditOpensTheEditor(t *testing.T) {
	s := scenario.Start(t, holdRejected)
	holdFirst(s, "ann:1")
	id := s.ID("ann:1").String()
	edit := func(editor string, status int) string {
		return s.BeginOperation(nil, []string{"VISUAL=" + editor}, "refs", "edit", id, "--yes").AwaitExit(status)
	}
	expect.Contains(t, edit("false", 1), "nothing was changed")
	expect.Contains(t, edit("echo >>", 0), "unchanged")
	expect.Contains(t, edit("echo -fixed >>", 0), "stays held")
	expect.Equal(t, "the value", s.Operate(0, "refs", "show", id, "--raw").Stdout, "ann:1-fixed")
}

func TestUnreadableReferenceCanOnlyBeDiscarded(t *testing.T) {
	s := scenario.Start(t, holdRejected)
	holdFirst(s, "ann:1", "ann:2")
	s.Sidecar.Stop()
	s.OverwriteReference(s.AwaitReference("ann:1", stored.Held), []byte("\x1b[2Jnonsense"))
	s.Sidecar.Start()
	s.AwaitOwned()
	id := s.ID("ann:1").String()

	expect.Equal(t, "unreadable", s.ListedIDs("refs", "list", "--state", "unreadable"), []string{id})
	expect.Contains(t, s.Operate(1, "refs", "retry", id, "--yes").Stderr, "can only be discarded")
	s.ExpectDropped("ann:1")
	s.Operate(0, "refs", "discard", id, "--yes")
	s.AwaitAccepted("ann:2")
}

func TestShowSaysWhereAnyRecordStands(t *testing.T) {
	const hostile = "\x1b]0;owned\a\u009b2J\u202e"
	s := scenario.Start(t, scenario.NoRetries())
	s.Target.Answer("ann:1", http.StatusInternalServerError)
	s.Target.Script("bad"+hostile, target.InTurn(target.Reply{Status: http.StatusBadRequest, Body: "no" + hostile}))
	s.Produce("done", "ann:1", "ann:2", "bad"+hostile)
	s.AwaitReference("ann:1", stored.Retrying)
	s.AwaitCommitPast("bad" + hostile)
	s.AwaitDeadLetter("bad" + hostile)
	s.Sidecar.Stop()
	s.Produce("later")

	for name, want := range map[string]string{
		"done": "finished", "ann:1": "retrying", "ann:2": "waiting", "bad" + hostile: "dead_lettered", "later": "unread",
	} {
		type shown struct {
			Standing string
			Payload  struct{ Value struct{ Text string } }
		}
		got := scenario.Ask[shown](s.Connector, "refs", "show", s.ID(name).String(), "--payload")
		expect.Equal(t, "standing and value", []string{got.Standing, got.Payload.Value.Text}, []string{want, name})
	}
	expect.Contains(t, s.Operate(0, "dlq", "show", s.ID("ann:2").String()).Stdout, "waiting behind "+s.ID("ann:1").String())
	expect.Contains(t, s.Operate(1, "refs", "show", s.Topic+"/0/99").Stderr, "does not exist yet")
	expect.Contains(t, s.Operate(1, "refs", "show", "other/0/0").Stderr, "does not read")

	bad := s.ID("bad" + hostile).String()
	if output := s.Operate(0, "dlq", "show", bad).Stdout; strings.Contains(output, "bad") {
		t.Errorf("the payload is shown unasked:\n%s", output)
	}
	for _, args := range [][]string{{"dlq", "show", bad, "--payload"}, {"dlq", "show", bad, "--payload", "--json"}, {"dlq", "list"}, {"status"}} {
		if output := s.Operate(0, args...).Stdout; strings.ContainsAny(output, "\x1b\a\u009b\u202e") || !strings.Contains(output, "owned") {
			t.Errorf("reseek %s printed %q", args, output)
		}
	}
}
