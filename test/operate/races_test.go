package operate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/adminapi"
	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

// commandResult is what a command prints when another may have reached some of its records first.
type commandResult struct {
	Count, Applied, Waiting int
	Skipped, Refused        []struct {
		Why   string
		Count int
	}
}

// startTwoWithDeadLetters returns once two instances share the partitions, and the records are dead letters.
func startTwoWithDeadLetters(t *testing.T, names ...string) *scenario.Scenario {
	s := scenario.NewWithAdmin(t, scenario.Partitions(2))
	other := s.AddInstance()
	s.Sidecar.Start()
	other.Start()
	s.Await("each instance to own a partition", func() bool {
		return len(s.Sidecar.Owned(s.Connector)) == 1 && len(other.Owned(s.Connector)) == 1
	})
	s.RejectOnce(http.StatusUnprocessableEntity, names...)
	return s
}

// beginCommand starts a command. await waits for its end, and returns what it printed.
func beginCommand(s *scenario.Scenario, args ...string) (op *scenario.Operation, await func(status int) commandResult) {
	var stdout bytes.Buffer
	op = s.BeginOperation(&stdout, nil, append(args, "--yes", "--json")...)
	return op, func(status int) (outcome commandResult) {
		op.AwaitExit(status)
		s.Must(json.Unmarshal(stdout.Bytes(), &outcome))
		return outcome
	}
}

func TestTwoRedrivesOfEverythingSendEachRecordOnce(t *testing.T) {
	names := scenario.Names("order-%d", 300)
	s := startTwoWithDeadLetters(t, names...)
	s.ExpectReopened(names)

	_, awaitFirst := beginCommand(s, "dlq", "redrive", "--all", "--rate", "150")
	_, awaitSecond := beginCommand(s, "dlq", "redrive", "--all", "--rate", "150")
	first, second := awaitFirst(0), awaitSecond(0)
	s.AwaitAccepted(names...)
	s.AwaitFinished()

	expect.Equal(t, "applied", first.Applied+second.Applied, 300)
	expect.Equal(t, "requests", s.Target.Counts().Requests, 600)
	for _, note := range slices.Concat(first.Skipped, second.Skipped) {
		expect.Contains(t, note.Why, " by ")
	}
}

// A slow redrive has seen that its next dead letter is unresolved, and is stopped before it can store the command.
func TestASlowRedriveLosesToAFixAndToADiscard(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct {
		name   string
		action adminapi.Object
		told   string
		bodies []string
	}{
		{"a fix", adminapi.Object{"action": "redrive", "value": adminapi.Object{"text": "fixed"}}, "redriven meanwhile by %s with a new value", []string{"fixed"}},
		{"a discard", adminapi.Object{"action": "discard"}, "discarded meanwhile by %s", nil},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := startTwoWithDeadLetters(t, "ann", "bob")
			s.ExpectReopened([]string{"ann", "bob"}, "fixed")
			api := adminapi.New(t, s)

			slow, await := beginCommand(s, "dlq", "redrive", "--all", "--rate", "0.2")
			s.Await("the first redrive", func() bool { return s.Target.Counts().Accepted == 1 })
			slow.Signal(syscall.SIGSTOP)
			next := "ann"
			if len(s.Requests("ann")) == 2 {
				next = "bob"
			}
			tc.action["list"], tc.action["records"] = "dead_letters", []adminapi.Object{{"id": s.ID(next).String()}}
			api.Apply(tc.action)
			s.AwaitFinished()
			slow.Signal(syscall.SIGCONT)

			outcome := await(1)
			s.AwaitFinished()
			winner := s.Sidecar.AwaitLog("operator command").Attrs["by"]
			expect.Equal(t, "what the loser is told", fmt.Sprint(outcome.Applied, outcome.Refused), fmt.Sprintf("1 [{"+tc.told+" 1}]", winner))
			var bodies []string
			for _, r := range s.Requests(next)[1:] {
				bodies = append(bodies, string(r.Body))
			}
			expect.Equal(t, "sent after the rejection", bodies, tc.bodies)
		})
	}
}

func TestADiscardAndARedriveOfEverythingAreBothToldTheTruth(t *testing.T) {
	names := scenario.Names("order-%d", 300)
	s := startTwoWithDeadLetters(t, names...)
	s.ExpectReopened(names)
	api := adminapi.New(t, s)
	count := func(action string) string {
		return api.RunJob("POST ~/actions", adminapi.Object{"action": action, "list": "dead_letters", "all": true}).ID
	}
	redrive, discard := count("redrive"), count("discard")

	adminapi.Call[adminapi.Job](api, "POST /jobs/"+redrive+"/confirm", adminapi.Object{"rate": 1000})
	s.Await("some redriven records", func() bool { return s.Target.Counts().Accepted > 0 })
	discarded := api.RunJob("POST /jobs/"+discard+"/confirm", nil).Outcome
	redriven := api.RunJob("GET /jobs/"+redrive, nil).Outcome
	s.AwaitFinished()

	expect.Equal(t, "applied", redriven.Applied+discarded.Applied, 300)
	expect.Equal(t, "accepted", s.Target.Counts().Accepted, redriven.Applied)
	states := map[string]int{}
	for _, item := range api.All("dead-letters?limit=200&resolved=true") {
		states[item.State]++
	}
	expect.Equal(t, "listed as redriven, and as discarded", []int{states["redriven"], states["discarded"]}, []int{redriven.Applied, discarded.Applied})
	for _, note := range slices.Concat(discarded.Refused, redriven.Refused) {
		expect.Contains(t, note.Why, " by 127.0.0.1")
	}
}

func TestALateDiscardChangesNothingWithNoInstance(t *testing.T) {
	s := scenario.Start(t)
	s.RejectOnce(http.StatusUnprocessableEntity, "ann")
	s.Sidecar.Stop()
	s.ExpectReopened([]string{"ann"})
	id := s.ID("ann").String()
	s.Operate(0, "dlq", "redrive", id, "--yes")

	// As from an operator who looked just before the redrive was stored.
	references := s.Read(s.ReferenceTopic())
	var command struct{ Resolves map[string]json.RawMessage }
	s.Must(json.Unmarshal(references[len(references)-1].Value, &command))
	late := command.Resolves
	late["v"], late["action"], late["token"] = []byte("1"), []byte(`"discard"`), []byte("7")
	value, err := json.Marshal(late)
	s.Must(err)
	key := fmt.Appendf(nil, "!resolved/%s/%s", id, late["letter"])
	s.Must(s.Client.ProduceSync(s.Context(), &kgo.Record{Topic: s.ReferenceTopic(), Key: key, Value: value}).FirstErr())

	expect.Equal(t, "its state", scenario.Ask[scenario.Listed](s.Connector, "dlq", "list").State, "queued")
	expect.Contains(t, s.Operate(1, "dlq", "discard", id, "--yes").Stderr, "an earlier redrive by ")
	s.Sidecar.Start()
	s.AwaitAccepted("ann")
	s.AwaitFinished()
	expect.Contains(t, s.Operate(1, "dlq", "discard", id, "--yes").Stderr, "already redriven by ")
}

func TestRedrivingTheStartOfALostRangeLeavesTheRestListed(t *testing.T) {
	s := scenario.NewWithAdmin(t)
	s.Sidecar.Start()
	s.AwaitOwned()
	s.Sidecar.Stop()
	names := []string{"ann", "bob", "cat"}
	for _, name := range names {
		lost := s.Named(name)
		lost.Key = nil // A lost record's dead letter has no key, so its redrive has none either.
		s.ProduceRecords(lost)
	}
	s.EmptyPartition(s.Topic)
	s.Sidecar.Start()
	s.AwaitDeadLetter("ann")
	s.ExpectReopened(names, "rebuilt")
	value := scenario.WriteFile(t, "value", "rebuilt")

	for i, name := range names[:2] {
		s.Operate(0, "dlq", "redrive", s.ID(name).String(), "--value-file", value, "--yes")
		s.AwaitAccepted(name)
		expect.Equal(t, "the list", s.ListedIDs("dlq", "list"), s.IDs(names[i+1]))
		if shown := s.Operate(0, "dlq", "show", s.ID("cat").String()).Stdout; !strings.Contains(shown, "dead-lettered") || strings.Contains(shown, "redriven by") {
			t.Errorf("the last record of the range is shown as:\n%s", shown)
		}
	}
	s.Operate(0, "dlq", "discard", "--all", "--yes")
	expect.Equal(t, "the list", s.ListedIDs("dlq", "list"), s.IDs())
	expect.Equal(t, "the list with those resolved", s.ListedIDs("dlq", "list", "--resolved"), s.IDs(names...))
}
