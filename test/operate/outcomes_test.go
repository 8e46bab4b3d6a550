package operate

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/adminapi"
	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

var withOutcomes = scenario.Set("outcomes.enabled", "true")

func storedOutcomes(s *scenario.Scenario) []stored.Outcome {
	outcomes, err := stored.ParseOutcomes(s.Read(s.OutcomeTopic()))
	s.Must(err)
	return outcomes
}

// outcomesOf describes each of the named record's outcomes that Kafka has now.
func outcomesOf(s *scenario.Scenario, name string) (described []string) {
	for _, o := range storedOutcomes(s) {
		if o.ID == s.ID(name).String() {
			described = append(described, fmt.Sprintf("%s: %s %d %d %s", o.Raw.Key, o.Outcome, o.Attempts, o.Status, o.Response))
		}
	}
	return described
}

func TestEveryFinishedRecordHasOneOutcome(t *testing.T) {
	s := scenario.Start(t, withOutcomes, scenario.Set("outcomes.response_bytes", "300"), scenario.Set("on_null", "skip"),
		scenario.Set("http.headers.X-Api-Key", "open-sesame"),
		scenario.Set("http.rules.conflict.status", "409"), scenario.Set("http.rules.conflict.action", "hold"))
	long := strings.Repeat("x", 400)
	s.Target.Script("created", target.InTurn(target.Reply{Status: http.StatusCreated, Body: "id 7 for open-sesame"}))
	s.Target.Script("flaky", target.InTurn(target.Reply{Status: 500, Body: "busy"}, target.Reply{Status: http.StatusAccepted}))
	s.Target.Script("rejected", target.InTurn(target.Reply{Status: http.StatusBadRequest, Body: long}))
	s.Target.Script("unwanted", target.InTurn(target.Reply{Status: http.StatusConflict, Body: "taken"}))
	s.Produce("created")
	s.AwaitAccepted("created")
	s.Target.Answer("wordless", http.StatusUnprocessableEntity)
	s.Produce("flaky", "rejected", "wordless", "unwanted")
	s.ProduceRecords(&kgo.Record{Key: []byte("gone")})
	s.ExpectDropped("unwanted", "gone:null")
	s.AwaitReference("unwanted", stored.Held)
	s.Operate(0, "refs", "discard", s.ID("unwanted").String(), "--yes")
	s.AwaitTombstone("flaky", "unwanted")
	s.AwaitFinished()

	// There is no wait for these: the commit and the tombstones come after them.
	expect.Equal(t, "created", outcomesOf(s, "created"), []string{"created: delivered 1 201 id 7 for [redacted]"})
	expect.Equal(t, "rejected", outcomesOf(s, "rejected"), []string{"rejected: dead_letter 1 400 " + long[:300]})
	expect.Equal(t, "wordless", outcomesOf(s, "wordless"), []string{"wordless: dead_letter 1 422 "})
	expect.Equal(t, "unwanted", outcomesOf(s, "unwanted"), []string{"unwanted: discarded 1 409 taken"})
	expect.Equal(t, "skipped", outcomesOf(s, "gone:null"), []string{"gone: filtered 0 0 "})
	lastAttempt := s.Requests("flaky")[1].Header.Get("Reseek-Attempt")
	expect.Equal(t, "flaky", outcomesOf(s, "flaky"), []string{"flaky: delivered " + lastAttempt + " 202 "})
	expect.Equal(t, "topic ID", storedOutcomes(s)[0].TopicID, s.TopicID(s.Topic))
	expect.Contains(t, s.Operate(0, "check", "--print-topics").Stdout, s.OutcomeTopic())
	expect.Contains(t, s.Operate(0, "check", "--print-acls").Stdout, s.OutcomeTopic())
}

func TestEachItemOfABatchKeepsItsOwnResult(t *testing.T) {
	s := scenario.New(t, withOutcomes, scenario.Set("outcomes.response_bytes", "100"), scenario.Set("http.batch.max_records", "2"),
		scenario.Set("http.batch.envelope", "true"), scenario.Set("http.batch.wait", "1m"), scenario.Set("http.batch.results", ".items"))
	s.Target.ScriptAll(target.InTurn(target.Reply{Status: http.StatusOK, Body: `{"items":[{"id":7,"status":201},{"id":8,"status":200}]}`}))
	s.Produce("ann", "bob")
	s.Sidecar.Start()
	s.AwaitCommitPast("bob")
	expect.Equal(t, "ann", outcomesOf(s, "ann"), []string{`ann: delivered 1 201 {"id":7,"status":201}`})
	expect.Equal(t, "bob", outcomesOf(s, "bob"), []string{`bob: delivered 1 200 {"id":8,"status":200}`})
}

func TestADiscardedBacklogHasAnOutcomeForItsRange(t *testing.T) {
	s := scenario.Start(t, withOutcomes, scenario.Tenants(), scenario.Set("retry.max_references", "10"))
	piled := scenario.Names("dead/ann:%d", 30)
	s.Target.AnswerTenant("dead", http.StatusServiceUnavailable)
	s.Produce(piled...)
	s.Produce("calm/bob:1")
	s.ExpectDropped(piled...)
	s.AwaitBacklog(piled[29])
	s.AwaitCommitPast("calm/bob:1")
	s.Operate(0, "refs", "discard", "--destination", "dead", "--yes")

	outcomes := storedOutcomes(s)
	for _, name := range piled {
		covers := func(o stored.Outcome) bool {
			inRange := o.LastOffset != nil && offsetOf(s, o) <= s.ID(name).Offset && s.ID(name).Offset <= *o.LastOffset
			return o.Outcome == "discarded" && o.Destination == "dead" && (inRange || o.ID == s.ID(name).String())
		}
		expect.Equal(t, name+" has an outcome", slices.ContainsFunc(outcomes, covers), true)
	}
	expect.Contains(t, s.Operate(0, "refs", "show", s.ID(piled[29]).String()).Stdout, "finished: discarded at ", "with others")
	expect.Contains(t, s.Operate(0, "refs", "show", s.ID("calm/bob:1").String()).Stdout, "finished: delivered at ")
}

func offsetOf(s *scenario.Scenario, o stored.Outcome) int64 {
	offset, err := strconv.ParseInt(path.Base(o.ID), 10, 64)
	s.Must(err)
	return offset
}

func TestOutcomesObeyThePrivacySettings(t *testing.T) {
	s := scenario.Start(t, withOutcomes, scenario.Set("outcomes.response_bytes", "1KiB"),
		scenario.Set("storage.response_text", "false"), scenario.Set("storage.dead_letter_payloads", "false"))
	s.Target.ScriptAll(target.Echo(http.StatusOK))
	s.Produce("ann")
	s.AwaitCommitPast("ann")
	expect.Equal(t, "outcomes", outcomesOf(s, "ann"), []string{": delivered 1 200 "})
	expect.Equal(t, "key hash", storedOutcomes(s)[0].KeyHash, stored.KeyHash([]byte("ann")))
}

func TestTheCommitWaitsForAnOutcome(t *testing.T) {
	s := scenario.New(t, withOutcomes)
	s.Sidecar.Static()
	s.CreateTopic(s.OutcomeTopic(), 1, map[string]string{"cleanup.policy": "compact"})
	s.Sidecar.Start()
	expect.Equal(t, "exit status with a compacted topic", s.Sidecar.AwaitExit(), 1)
	expect.Contains(t, s.Sidecar.Log().String(), "set cleanup.policy=delete")

	s.AlterTopic(s.OutcomeTopic(), map[string]string{"cleanup.policy": "delete", "max.message.bytes": "100"})
	s.Sidecar.Start()
	s.Produce("ann")
	s.AwaitAccepted("ann")
	s.Sidecar.AwaitLog("cannot write outcomes")
	s.Sidecar.Kill()
	expect.Equal(t, "the commit", s.Commits()[s.ID("ann").Partition], s.ID("ann").Offset)

	s.AlterTopic(s.OutcomeTopic(), map[string]string{"max.message.bytes": "100000"})
	s.Sidecar.Start()
	s.AwaitCommitPast("ann")
	expect.Equal(t, "outcomes", outcomesOf(s, "ann"), []string{"ann: delivered 1 200 "})
}

func TestAnOutcomeSettlesWhetherADeadLetterExpired(t *testing.T) {
	s := scenario.NewWithAdmin(t, withOutcomes)
	s.Produce("fine")
	s.Sidecar.Start()
	s.RejectOnce(http.StatusUnprocessableEntity, "bad")
	s.AwaitDeadLetter("bad")
	s.AwaitFinished()
	s.EmptyPartition(s.DeadLetterTopic())

	type record struct {
		Outcome struct{ Outcome string }
		InDoubt bool `json:"dead_letter_may_be_gone"`
	}
	api := adminapi.New(t, s)
	for name, outcome := range map[string]string{"fine": "delivered", "bad": "dead_letter"} {
		got := adminapi.Call[record](api, "GET ~/records/"+s.ID(name).String(), nil)
		expect.Equal(t, name+"'s outcome", got.Outcome.Outcome, outcome)
		expect.Equal(t, name+" is in doubt", got.InDoubt, false)
	}
}

func TestATombstoneSaysThatARecordWasEditedAndDelivered(t *testing.T) {
	s := scenario.Start(t, scenario.Set("retry.on_rejected", "hold"))
	s.Target.Answer("ann", http.StatusBadRequest)
	s.Target.Answer("mended", http.StatusCreated)
	s.Produce("ann")
	s.AwaitReference("ann", stored.Held)
	s.ExpectReopened([]string{"ann"}, "mended")
	id := s.ID("ann").String()
	s.Operate(0, "refs", "edit", id, "--value-file", scenario.WriteFile(t, "value", "mended"), "--yes")
	s.Operate(0, "refs", "retry", id, "--yes")
	s.AwaitTombstone("ann")

	shown := s.Operate(0, "refs", "show", id).Stdout
	for _, text := range []string{"finished: delivered at ", "after 1 attempt, answered 201", "Edited"} {
		expect.Contains(t, shown, text)
	}
	_, exists := s.Describe(s.OutcomeTopic())
	expect.Equal(t, "an outcomes topic exists", exists, false)
	expect.Contains(t, s.Operate(1, "outcomes", "--key", "ann").Stderr, "outcomes.enabled")
}
