package operate

import (
	"bytes"
	"net/http"
	"os"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/target"
)

func TestInterruptedRedriveGoesOnWithoutRepeats(t *testing.T) {
	s := scenario.New(t, scenario.Partitions(4))
	other := s.AddConnector("other", scenario.NoTopic(), scenario.Set("topics", "["+s.Topic+"]"))
	s.Sidecar.Start()
	names := scenario.Names("order-%d", 1000)
	s.RejectOnce(http.StatusUnprocessableEntity, names...)
	s.RejectOnce(http.StatusBadRequest, "another-cause")
	other.Expect(s.Read(s.Topic)...)
	other.AwaitFinished()
	s.ExpectReopened(names)

	redrive := []string{"dlq", "redrive", "--status", "422", "--yes"}
	for _, end := range []struct {
		signal os.Signal
		status int
	}{{os.Interrupt, 1}, {os.Kill, -1}} {
		before := s.Target.Counts().Accepted
		op := s.BeginOperation(nil, nil, append(redrive, "--rate", "20")...)
		s.Await("some redriven records", func() bool { return s.Target.Counts().Accepted >= before+10 })
		op.Signal(end.signal)
		op.AwaitExit(end.status)
	}
	rest := scenario.Ask[scenario.Tally](s.Connector, append(redrive, "--rate", "0")...)
	if rest.Count == 0 || rest.Count > 980 || rest.Applied != rest.Count {
		t.Errorf("the last run ended with %+v", rest)
	}
	s.AwaitAccepted(names...)
	s.AwaitFinished()

	expect.Equal(t, "a further run", scenario.Ask[scenario.Tally](s.Connector, redrive...), scenario.Tally{})
	expect.Equal(t, "requests", s.Target.Counts().Requests, 2*1000+1)
	expect.Equal(t, "requests of the other connector", other.Target.Counts().Requests, 1001)
	expect.Equal(t, "source records", len(s.Read(s.Topic)), 1001)
	expect.Equal(t, "the list", s.ListedIDs("dlq", "list"), s.IDs("another-cause"))
	s.Await("the copies to be removed", func() bool {
		// The killed run may have stored a batch of copies and not their commands.
		return len(s.Copies()) <= 2
	})
}

func TestRedrivenAndRejected50TimesKeepsItsHeaders(t *testing.T) {
	s := scenario.Start(t, scenario.Set("http.forward_headers", "[trace]"))
	s.Target.AnswerAll(http.StatusUnprocessableEntity)
	record := s.Named("ann")
	record.Headers = []kgo.RecordHeader{scenario.Header("trace", "t-1"), scenario.Header("reseek.original_headers", "0"), scenario.Header("reseek.id", "x/0/0")}
	s.ProduceRecords(record)
	first := s.AwaitDeadLetter("ann")
	s.ExpectReopened([]string{"ann"})

	for round := range 50 {
		expect.Equal(t, "the redrive", scenario.Ask[scenario.Tally](s.Connector, "dlq", "redrive", "--all", "--yes"), scenario.Tally{Count: 1, Applied: 1})
		s.Await("another dead letter", func() bool { return len(s.DeadLetters()) == round+2 })
	}
	last := s.DeadLetters()[50]
	expect.Equal(t, "headers", len(last.Raw.Headers), len(first.Raw.Headers))
	expect.Equal(t, "the record's own headers", last.Raw.Headers[:3], record.Headers)
	keys := map[string]bool{}
	for _, r := range s.Requests("ann") {
		keys[r.IdempotencyKey()] = true
		expect.Equal(t, "the forwarded header", r.Header.Values("trace"), []string{"t-1"})
	}
	expect.Equal(t, "idempotency keys", len(keys), 51)
	expect.Equal(t, "the list", s.ListedIDs("dlq", "list"), s.IDs("ann"))
}

func TestRedriveWorksAfterTheSourceHasExpired(t *testing.T) {
	s := scenario.Start(t)
	s.RejectOnce(http.StatusUnprocessableEntity, "ann", "bob")
	s.EmptyPartition(s.Topic)
	s.ExpectReopened([]string{"ann", "bob"}, "bob-fixed")
	fixed := scenario.WriteFile(t, "value", "bob-fixed")

	expect.Contains(t, s.Operate(1, "dlq", "redrive", "--all", "--value-file", fixed, "--yes").Stderr, "2 dead letters match")
	s.Operate(0, "dlq", "redrive", s.ID("ann").String(), "--yes")
	s.Operate(0, "dlq", "redrive", "--key", "bob", "--value-file", fixed, "--yes")
	s.AwaitAccepted("ann", "bob")
	for name, value := range map[string]string{"ann": "ann", "bob": "bob-fixed"} {
		before, after := s.Requests(name)[0], s.Requests(name)[1]
		expect.Equal(t, "key, value and timestamp", []string{string(after.Key), string(after.Body), after.Header.Get("Kafka-Timestamp")},
			[]string{name, value, before.Header.Get("Kafka-Timestamp")})
	}
	expect.Contains(t, s.Operate(0, "dlq", "redrive", s.ID("ann").String(), "--yes").Stdout, "already redriven")
	expect.Contains(t, s.Operate(0, "dlq", "show", s.ID("ann").String()).Stdout, "redriven by ")
	expect.Contains(t, s.Operate(1, "dlq", "redrive", s.Topic+"/0/7", "--yes").Stderr, "no dead letter matches")
}

func TestLostDeadLetterIsRedrivenOnlyWithAValue(t *testing.T) {
	s := scenario.Start(t)
	s.Sidecar.Stop()
	lost := s.Named("ann")
	lost.Key = nil // A lost record's dead letter has no key, so its redrive has none either.
	s.ProduceRecords(lost)
	s.EmptyPartition(s.Topic)
	s.Sidecar.Start()
	s.AwaitDeadLetter("ann")
	id := s.ID("ann").String()

	expect.Contains(t, s.Operate(1, "dlq", "redrive", id, "--yes").Stderr, "payload was lost")
	s.ExpectReopened([]string{"ann"}, "rebuilt")
	s.Operate(0, "dlq", "redrive", id, "--value-file", scenario.WriteFile(t, "value", "rebuilt"), "--yes")
	s.AwaitAccepted("ann")
	expect.Equal(t, "accepted", s.Target.AcceptedBodies(), []string{"rebuilt"})
}

func TestRedriveReadsTheSourceWhereNoPayloadIsStored(t *testing.T) {
	t.Parallel()
	for _, setting := range []string{"storage.dead_letter_payloads", "storage.copies"} {
		t.Run(setting, func(t *testing.T) {
			s := scenario.Start(t, scenario.Set(setting, "false"))
			s.RejectOnce(http.StatusUnprocessableEntity, "gone")
			s.EmptyPartition(s.Topic)
			s.RejectOnce(http.StatusUnprocessableEntity, "ann")
			s.ExpectReopened([]string{"ann"})

			expect.Contains(t, s.Operate(1, "dlq", "redrive", "--all", "--yes").Stderr, "1 refused ("+s.ID("gone").String(), "the source no longer has")
			s.AwaitAccepted("ann")
			expect.Equal(t, "the list", s.ListedIDs("dlq", "list"), s.IDs("gone"))
			expect.Equal(t, "copies ever written", len(s.Read(s.CopyTopic())), 0)
			if setting == "storage.copies" {
				value := scenario.WriteFile(t, "value", "new")
				expect.Contains(t, s.Operate(1, "dlq", "redrive", "--all", "--value-file", value, "--yes").Stderr, "storage.copies")
				expect.Contains(t, s.Operate(1, "refs", "edit", s.ID("ann").String(), "--value-file", value, "--yes").Stderr, "storage.copies")
			}
			// The audit would take a dead letter without its payload for a corrupt one.
			s.EmptyPartition(s.DeadLetterTopic())
			s.ExpectDropped("gone", "ann")
		})
	}
}

func TestDeadLettersAreFoldedFilteredAndDiscardedWithNoInstance(t *testing.T) {
	s := scenario.Start(t)
	s.Target.Script("bob", target.InTurn(target.Reply{Status: http.StatusBadRequest, Body: "Unknown currency"}))
	s.Produce("bob")
	s.AwaitDeadLetter("bob")
	s.RejectOnce(http.StatusUnprocessableEntity, "ann")
	s.Sidecar.Stop()
	repeat := s.AwaitDeadLetter("ann").Raw // As a crash would write it again.
	s.Must(s.Client.ProduceSync(s.Context(), &kgo.Record{Topic: repeat.Topic, Key: repeat.Key, Value: repeat.Value, Headers: repeat.Headers}).FirstErr())

	for _, tc := range []struct{ filter, want []string }{
		{nil, []string{"bob", "ann"}},
		{[]string{"--key", "ann"}, []string{"ann"}},
		{[]string{"--key-hex", "626f62"}, []string{"bob"}},
		{[]string{"--error", "unknown CURRENCY"}, []string{"bob"}},
		{[]string{"--status", "400,5xx", "--reason", "rejected", "--since", "1h", "--topic", "*-orders", "--partition", "0"}, []string{"bob"}},
		{[]string{"--until", "1h"}, nil},
		{[]string{"--reason", "lost"}, nil},
	} {
		expect.Equal(t, "the list", s.ListedIDs(slices.Concat([]string{"dlq", "list"}, tc.filter)...), s.IDs(tc.want...))
	}

	expect.Equal(t, "the discard", scenario.Ask[scenario.Tally](s.Connector, "dlq", "discard", "--key", "ann", "--yes"), scenario.Tally{Count: 1, Applied: 1})
	expect.Equal(t, "the list", s.ListedIDs("dlq", "list"), s.IDs("bob"))
	expect.Equal(t, "its state", scenario.Ask[scenario.Listed](s.Connector, "dlq", "list", "--resolved", "--key", "ann").State, "discarded")
	references := s.Read(s.ReferenceTopic())
	if marker := references[len(references)-1].Value; !bytes.Contains(marker, []byte(`"offset":2`)) {
		t.Errorf("marker %s would not outlast the repeat", marker)
	}
}

func TestRedriveWithNoInstanceIsBoundedAndQueuedOnce(t *testing.T) {
	s := scenario.Start(t)
	names := scenario.Names("order-%d", 120)
	s.RejectOnce(http.StatusUnprocessableEntity, names...)
	s.Sidecar.Stop()
	s.ExpectReopened(names)

	s.Settings["retry.max_references"] = "100"
	expect.Contains(t, s.Operate(1, "dlq", "redrive", "--all", "--yes").Stderr, "retry.max_references (100)", "start an instance")
	s.Settings["retry.max_references"] = ""
	expect.Equal(t, "the redrive", scenario.Ask[scenario.Tally](s.Connector, "dlq", "redrive", "--all", "--yes"), scenario.Tally{Count: 120, Waiting: 120})
	expect.Contains(t, s.Operate(0, "dlq", "redrive", "--all", "--yes").Stdout, "120 skipped", "earlier redrive")

	s.Sidecar.Start()
	s.AwaitAccepted(names...)
	s.AwaitFinished()
	expect.Equal(t, "requests", s.Target.Counts().Requests, 240)
}

func TestRedriveOfManyWaitsForRoom(t *testing.T) {
	s := scenario.Start(t, scenario.Partitions(2), scenario.Set("retry.max_references", "1000"))
	names := scenario.Names("order-%d", 6000) // More than are ever outstanding.
	s.RejectOnce(http.StatusUnprocessableEntity, names...)
	s.ExpectReopened(names)

	expect.Equal(t, "the redrive", scenario.Ask[scenario.Tally](s.Connector, "dlq", "redrive", "--all", "--yes", "--rate", "0"), scenario.Tally{Count: 6000, Applied: 6000})
	s.AwaitAccepted(names...)
	expect.Equal(t, "requests", s.Target.Counts().Requests, 12000)
}
