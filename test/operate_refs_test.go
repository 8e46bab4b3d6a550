package test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

// listed is a line of refs list or dlq list.
type listed struct {
	ID, State, Reason, Behind, Error string
	Status                           int
}

// tally is what a command that changes records prints.
type tally struct {
	Count, Applied, Waiting, Unsent int
}

func jsonLines[T any](tb testing.TB, result scenario.Result) (values []T) {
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

// ask runs a command that must succeed and print one object.
func ask[T any](tb testing.TB, c *scenario.Connector, args ...string) T {
	tb.Helper()
	values := jsonLines[T](tb, c.Operate(0, append(args, "--json")...))
	if len(values) != 1 {
		tb.Fatalf("reseek %s printed %d objects", args, len(values))
	}
	return values[0]
}

func listedIDs(tb testing.TB, c *scenario.Connector, args ...string) (ids []string) {
	tb.Helper()
	for _, line := range jsonLines[listed](tb, c.Operate(0, append(args, "--json")...)) {
		ids = append(ids, line.ID)
	}
	return ids
}

func idsOf(c *scenario.Connector, names ...string) (ids []string) {
	for _, name := range names {
		ids = append(ids, c.ID(name).String())
	}
	return ids
}

func expectMention(tb testing.TB, output string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			tb.Errorf("%q is missing from:\n%s", part, output)
		}
	}
}

func acceptedBodies(c *scenario.Connector) (bodies []string) {
	for _, r := range c.Target.Requests() {
		if r.Accepted() {
			bodies = append(bodies, string(r.Body))
		}
	}
	return bodies
}

// holdFirst has the target reject the first named record, under on_rejected: hold, with the rest waiting behind it.
func holdFirst(s *scenario.Scenario, names ...string) {
	s.Target.Answer(names[0], http.StatusUnprocessableEntity)
	s.Produce(names...)
	s.AwaitReference(names[0], stored.Held)
	s.AwaitCommitPast(names[len(names)-1]) // Which takes a reference for each.
}

var holdRejected = scenario.Set("retry.on_rejected", "hold")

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

	ids := idsOf(s.Connector, "ann:1", "ann:2", "ann:3", "ann:4")
	expect(t, "ann's references", jsonLines[listed](t, s.Operate(0, "refs", "list", "--key", "ann", "--json")), []listed{
		{ID: ids[0], State: "held", Reason: "exhausted", Status: 500, Error: "no such currency"},
		{ID: ids[1], State: "waiting", Behind: ids[0]},
		{ID: ids[2], State: "waiting", Behind: ids[0]},
		{ID: ids[3], State: "waiting", Behind: ids[0]},
	})
	s.ExpectReopened([]string{"ann:1"}, "ann:fixed")
	expect(t, "the edit", ask[tally](t, s.Connector, "refs", "edit", ids[0], "--value-file", writeFile(t, "value", "ann:fixed"), "--yes"), tally{Count: 1, Applied: 1})
	expectMention(t, s.Operate(0, "refs", "show", ids[0], "--payload").Stdout, "held", "3 records", "ann:fixed")
	expect(t, "requests before the retry", len(s.Requests("ann:1")), 3)

	expect(t, "the retry", ask[tally](t, s.Connector, "refs", "retry", ids[0], "--yes"), tally{Count: 1, Applied: 1})
	s.AwaitAccepted("ann:4")
	expect(t, "accepted", acceptedBodies(s.Connector), []string{"ann:fixed", "ann:2", "ann:3", "ann:4"})
	requests := s.Requests("ann:1")
	expect(t, "the edit has a new idempotency key", requests[3].IdempotencyKey() != requests[0].IdempotencyKey(), true)
	expect(t, "its record key", string(requests[3].Key), "ann")
}

func TestCommandsGivenWithNoInstanceAreAppliedOnce(t *testing.T) {
	s := scenario.Start(t, holdRejected)
	holdFirst(s, "ann:1", "ann:2")
	s.Sidecar.Stop()
	id := s.ID("ann:1").String()
	s.ExpectReopened([]string{"ann:1"}, "ann:fixed")

	expectMention(t, s.Operate(0, "refs", "edit", id, "--value-file", writeFile(t, "value", "ann:fixed"), "--yes").Stdout, "1 waiting for an owner")
	expect(t, "the retry", ask[tally](t, s.Connector, "refs", "retry", id, "--yes"), tally{Count: 1, Waiting: 1})
	expectMention(t, s.Operate(0, "refs", "show", id).Stdout, "edit by ", "retry by ")

	s.Sidecar.Start()
	s.AwaitFinished()
	s.Sidecar.Stop()
	applied := s.Sidecar.Log().With("msg", "command applied", "id", id)
	expect(t, "commands applied", len(applied), 2)
	expectMention(t, applied.String(), `"by":"`, "@")

	s.Sidecar.Start()
	s.Produce("ann:3")
	s.AwaitAccepted("ann:3")
	expect(t, "accepted", acceptedBodies(s.Connector), []string{"ann:fixed", "ann:2", "ann:3"})
	expect(t, "commands met again", len(s.Sidecar.Log().Containing(`"command `)), 0)
}

func TestDiscardingAKeysFirstReferenceFreesTheRest(t *testing.T) {
	s := scenario.Start(t, holdRejected)
	holdFirst(s, "ann:1", "ann:2", "ann:3")
	id := s.ID("ann:1").String()

	expectMention(t, s.Operate(2, "refs", "discard", id).Stderr, "--yes")
	expectMention(t, s.Operate(0, "refs", "discard", id, "--dry-run").Stdout, "Would discard 1 reference", id)
	expect(t, "a filter that matches nothing", ask[tally](t, s.Connector, "refs", "discard", "--key", "nobody"), tally{})
	expect(t, "still open", len(listedIDs(t, s.Connector, "refs", "list")), 3)

	s.ExpectDropped("ann:1")
	s.Operate(0, "refs", "discard", id, "--yes")
	s.AwaitFinished()
	expect(t, "accepted", acceptedBodies(s.Connector), []string{"ann:2", "ann:3"})
	expectMention(t, s.Operate(1, "refs", "discard", id, "--yes").Stderr, id, "no open reference")
}

func TestDiscardingAWholeQueueSendsNoneOfIt(t *testing.T) {
	s := scenario.Start(t, holdRejected)
	names := scenario.Names("ann:%d", 1200) // More than one batch of commands.
	holdFirst(s, names...)

	s.ExpectDropped(names...)
	expect(t, "the discard", ask[tally](t, s.Connector, "refs", "discard", "--all", "--yes"), tally{Count: 1200, Applied: 1200})
	s.AwaitFinished()
	expect(t, "requests", s.Target.Counts().Requests, 1)
}

func TestOperatorHoldsAndRetriesByCause(t *testing.T) {
	s := scenario.Start(t, noRetries...)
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
	expect(t, "the commonest cause", ask[cause](t, s.Connector, "refs", "list", "--group", "--limit", "1"), cause{2, 409, "order # is Locked"})

	s.Operate(0, "refs", "hold", "--error", "locked", "--yes")
	expect(t, "held", listedIDs(t, s.Connector, "refs", "list", "--state", "held"), idsOf(s.Connector, "ann", "bob"))
	s.Operate(0, "refs", "retry", "--status", "4xx", "--yes")
	s.AwaitTombstone("ann", "bob")
	expect(t, "still open", listedIDs(t, s.Connector, "refs", "list"), idsOf(s.Connector, "cat"))
}

func TestEditOpensTheEditor(t *testing.T) {
	s := scenario.Start(t, holdRejected)
	holdFirst(s, "ann:1")
	id := s.ID("ann:1").String()
	edit := func(editor string, status int) string {
		return s.BeginOperation(nil, []string{"VISUAL=" + editor}, "refs", "edit", id, "--yes").AwaitExit(status)
	}
	expectMention(t, edit("false", 1), "nothing was changed")
	expectMention(t, edit("echo >>", 0), "unchanged")
	expectMention(t, edit("echo -fixed >>", 0), "stays held")
	expect(t, "the value", s.Operate(0, "refs", "show", id, "--raw").Stdout, "ann:1-fixed")
}

func TestUnreadableReferenceCanOnlyBeDiscarded(t *testing.T) {
	s := scenario.Start(t, holdRejected)
	holdFirst(s, "ann:1", "ann:2")
	s.Sidecar.Stop()
	overwrite(s, s.AwaitReference("ann:1", stored.Held), []byte("\x1b[2Jnonsense"))
	s.Sidecar.Start()
	s.AwaitOwned()
	id := s.ID("ann:1").String()

	expect(t, "unreadable", listedIDs(t, s.Connector, "refs", "list", "--state", "unreadable"), []string{id})
	expectMention(t, s.Operate(1, "refs", "retry", id, "--yes").Stderr, "can only be discarded")
	s.ExpectDropped("ann:1")
	s.Operate(0, "refs", "discard", id, "--yes")
	s.AwaitAccepted("ann:2")
}

func TestShowSaysWhereAnyRecordStands(t *testing.T) {
	const hostile = "\x1b]0;owned\a\u009b2J\u202e"
	s := scenario.Start(t, noRetries...)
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
		got := ask[shown](t, s.Connector, "refs", "show", s.ID(name).String(), "--payload")
		expect(t, "standing and value", []string{got.Standing, got.Payload.Value.Text}, []string{want, name})
	}
	expectMention(t, s.Operate(0, "dlq", "show", s.ID("ann:2").String()).Stdout, "waiting behind "+s.ID("ann:1").String())
	expectMention(t, s.Operate(1, "refs", "show", s.Topic+"/0/99").Stderr, "does not exist yet")
	expectMention(t, s.Operate(1, "refs", "show", "other/0/0").Stderr, "does not read")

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
