package destinations

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

// plantControl writes to the reference topic of a connector with one partition.
func plantControl(s *scenario.Scenario, key, value string) {
	s.Must(s.Client.ProduceSync(s.Context(), &kgo.Record{Topic: s.ReferenceTopic(), Key: []byte(key), Value: []byte(value)}).FirstErr())
}

// plantBacklogFrom stores one from the named record on, as an owner that has since stopped would have left it.
func plantBacklogFrom(s *scenario.Scenario, serial int, selector, from string) {
	topic, _ := s.Describe(s.Topic)
	plantControl(s, fmt.Sprintf("!backlog/%s/0/%d/0", s.Topic, serial), fmt.Sprintf(
		`{"v":2,%s,"from":%d,"through":0,"opened":"2026-03-01T10:00:00Z","timestamp":1000,"topic_id":%q,"leader_epoch":-1,`+
			`"destination_by":"{header.tenant}","ordering":"key"}`,
		selector, s.ID(from).Offset, base64.RawURLEncoding.EncodeToString(topic.TopicID[:])))
}

func TestEveryReaderOfReferencesKnowsOfBacklogs(t *testing.T) {
	s := scenario.Start(t, scenario.Tenants(), scenario.TopicConfig("retention.ms", "86400000"))
	s.Produce("acme/ann:1", "acme/ann:2", "zeta/ann:1", "zeta/bob:1", "calm/ann:1")
	s.AwaitFinished()
	s.Sidecar.Stop()
	plantBacklogFrom(s, 0, `"destination":"acme"`, "acme/ann:2")
	plantBacklogFrom(s, 1, `"destination":"zeta","key_hash":"`+stored.KeyHash([]byte("bob"))+`"`, "zeta/ann:1")
	plantControl(s, "!report/"+s.Topic+"/0", `{"v":1,"destinations":[{"name":"acme","state":"down","since":"2026-03-01T10:00:00Z"}]}`)
	show := func(name string) string { return s.Operate(0, "refs", "show", s.ID(name).String()).Stdout }

	expect.Contains(t, show("acme/ann:2"), `waiting in the backlog of destination "acme"`)
	expect.Contains(t, show("zeta/bob:1"), "waiting in the backlog of key hash")
	expect.Contains(t, show("acme/ann:1"), "finished") // before it
	expect.Contains(t, show("zeta/ann:1"), "finished") // another key

	found := s.Operate(0, "refs", "list", "--key", "bob", "--json")
	expect.Equal(t, "what a program reads", found.Stdout, "")
	expect.Contains(t, found.Stderr, "This key has a backlog", `may also wait in the backlog of destination "acme"`)
	expect.Lacks(t, s.Operate(0, "refs", "list", "--state", "held").Stderr, "backlog")
	expect.Contains(t, s.Operate(0, "replay", "--all", "--dry-run").Stdout, "Would replay 3 records", "2 skipped", "waits in a backlog")
	expect.Contains(t, s.Operate(0, "replay", "--destination", "zeta", "--dry-run").Stdout, "Would replay 1 record", "1 skipped")
	expect.Contains(t, s.Operate(1, "offsets", "set", "latest", "--yes").Stderr, "has open backlogs (2)")
	expect.Contains(t, s.Operate(0, "status").Stdout, "Backlogs        2", "none left")
	// The report is a stopped owner's, so it is not believed.
	expect.Equal(t, "destinations", scenario.JSONLines[scenario.ListedDestination](t, s.Operate(0, "destinations", "--json")),
		[]scenario.ListedDestination{{Name: "acme", State: "waiting", Backlogs: 1}, {Name: "zeta", State: "waiting", Backlogs: 1}})

	expect.Contains(t, s.Operate(0, "refs", "discard", "--destination", "acme", "--since", "1h", "--yes").Stdout, "1 backlog left", "no other filter")
	expect.Contains(t, s.Operate(0, "refs", "discard", "--key", "bob", "--yes").Stdout,
		"Waiting for an owner to discard the backlog of key hash", "up to offset 4.", "1 backlog left", "a whole destination's")
	expect.Lacks(t, show("calm/ann:1"), "Command") // whose offset that command names

	plantControl(s, "!backlog/"+s.Topic+"/0/2/0", `{"v":3}`)
	expect.Contains(t, show("calm/ann:1"), "not known", "version 3")
	expect.Contains(t, s.Operate(0, "status").Stdout, "cannot be read")

	// With its commit lost the partition must be movable, and must still stop an earlier release.
	_, err := s.Admin.DeleteGroup(s.Context(), s.Group())
	s.Must(err)
	expect.Contains(t, s.Operate(0, "offsets", "set", "latest", "--yes").Stderr, "keeps its open backlogs (3)")
	commits, err := s.Admin.FetchOffsets(s.Context(), s.Group())
	s.Must(err)
	expect.Contains(t, commits[s.Topic][0].Metadata, `"backlogs":true`)
}

func TestOperatorPausesRedrivesAndDiscardsOneDestination(t *testing.T) {
	s := scenario.Start(t, scenario.Tenants(), scenario.Set("retry.max_references", "10"))
	odd, piled := scenario.OddName+"/ann:1", scenario.Names("dead/ann:%d", 30)
	s.Target.Answer(odd, http.StatusUnprocessableEntity, http.StatusOK)
	s.Target.Answer("zeta/ann:1", http.StatusUnprocessableEntity)
	s.Target.AnswerTenant("dead", http.StatusServiceUnavailable)
	s.Produce(odd, "zeta/ann:1")
	s.ExpectReopened([]string{odd})
	s.AwaitDeadLetter(odd)
	s.AwaitDeadLetter("zeta/ann:1")

	expect.Contains(t, s.Operate(0, "pause", "--destination", scenario.OddName).Stdout, "applied by the owners of 1 of 1 partition")
	expect.Lacks(t, s.Sidecar.Log().String(), "command refused")
	expect.Equal(t, "the redrive", scenario.Ask[scenario.Tally](s.Connector, "dlq", "redrive", "--destination", scenario.OddName, "--yes"), scenario.Tally{Count: 1, Applied: 1})
	s.Produce(slices.Concat(piled, []string{"calm/ann:1"})...)
	s.ExpectDropped(piled...)
	s.AwaitAccepted("calm/ann:1")
	s.AwaitBacklog(piled[29])
	s.AwaitCommitPast("calm/ann:1")
	expect.Equal(t, "requests for the paused destination", len(s.Requests(odd)), 1)

	listed := scenario.JSONLines[scenario.ListedDestination](t, s.Operate(0, "destinations", "--json"))
	expect.Equal(t, "the worst", listed[0].Name, "dead")
	expect.Equal(t, "the rest", listed[1:], []scenario.ListedDestination{{Name: scenario.OddName, State: "paused"}, {Name: "zeta", State: "idle", DeadLetters: 1}})
	expect.Contains(t, s.Operate(0, "refs", "list", "--destination", scenario.OddName).Stdout, `../<b>100%,\u202e?#  waiting`)
	expect.Contains(t, scenario.Ask[struct{ Reason string }](s.Connector, "status").Reason, "is paused", "backlog")
	expect.Contains(t, s.Operate(0, "resume").Stderr, "stays paused")

	expect.Contains(t, s.Operate(0, "refs", "discard", "--destination", "dead", "--yes").Stdout,
		"Discarded the backlog of", fmt.Sprintf("up to offset %d.", s.ID("calm/ann:1").Offset))
	s.Target.AnswerTenant("dead", http.StatusOK)
	s.Produce("dead/ann:new")
	s.Operate(0, "resume", "--destination", scenario.OddName)
	s.AwaitAccepted(odd, "dead/ann:new")
	expect.Equal(t, "discarded records that were accepted", slices.ContainsFunc(piled, func(name string) bool { return s.Target.Accepted(s.ID(name)) }), false)
}
