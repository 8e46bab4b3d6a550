package delivery

import (
	"net/http"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

func TestKeysOfOnePartitionGoOutInParallelUpToTheConcurrency(t *testing.T) {
	s := scenario.Start(t, scenario.Set("concurrency", "5"))
	release := s.Target.HangAll()
	s.Produce(scenario.Names("order-%d", 50)...)
	s.Await("five requests in flight", func() bool { return s.Target.Counts().InFlight >= 5 })

	release()
	s.Target.ScriptAll(target.InTurn(target.Reply{Delay: 10 * time.Millisecond}))
	s.AwaitFinished()
	expect.Equal(t, "most requests in flight", s.Target.Counts().PeakInFlight, 5)
}

func TestConcurrencyIsSharedByPartitionsAndRetries(t *testing.T) {
	s := scenario.Start(t, scenario.Partitions(4), scenario.Set("concurrency", "3"))
	full := make(chan struct{})
	s.Target.ScriptAll(func(r target.Request) target.Reply {
		reply := target.Reply{Until: full, Delay: 10 * time.Millisecond}
		if r.Try == 1 && r.ID.Offset%3 == 0 {
			reply.Status = http.StatusInternalServerError
		}
		return reply
	})
	s.Produce(scenario.Names("order-%d", 100)...)
	s.Await("three requests in flight", func() bool { return s.Target.Counts().InFlight >= 3 })
	close(full)
	s.AwaitFinished()
	expect.Equal(t, "most requests in flight", s.Target.Counts().PeakInFlight, 3)
}

func TestFailureHoldsUpOnlyItsOwnKey(t *testing.T) {
	s := scenario.Start(t)
	s.Target.Answer("ann:1", http.StatusInternalServerError)
	s.Produce("ann:1", "ann:2", "bob:1")
	s.AwaitReference("ann:1", stored.Retrying)
	s.Produce("ann:3", "bob:2")

	s.AwaitAccepted("bob:1", "bob:2")
	s.AwaitCommitPast("bob:2")
	for _, name := range []string{"ann:2", "ann:3"} {
		expect.Equal(t, "attempts of "+name, s.AwaitReference(name, stored.Waiting).Attempts, 0)
		expect.Equal(t, "requests for "+name, len(s.Requests(name)), 0)
	}

	s.Target.Answer("ann:1", http.StatusOK)
	s.AwaitAccepted("ann:1", "ann:2", "ann:3")
	s.AwaitTombstone("ann:1", "ann:2", "ann:3")
	s.LetOthersPass("ann:4")
}

func TestKeyWaitsForItsFailedRecordAcrossACrash(t *testing.T) {
	s := scenario.New(t)
	s.Sidecar.Static().Start()
	s.Target.Answer("ann:1", http.StatusInternalServerError)
	s.Produce("ann:1", "ann:2")
	s.AwaitCommitPast("ann:2")

	s.Sidecar.Kill()
	s.Produce("ann:3")
	s.Sidecar.Start()
	s.AwaitReference("ann:3", stored.Waiting)

	s.Target.Answer("ann:1", http.StatusOK)
	s.AwaitAccepted("ann:1", "ann:2", "ann:3")
	s.AwaitFinished()
}

func TestBusyKeysStayInOrderThroughRetries(t *testing.T) {
	s := scenario.Start(t, scenario.Partitions(2))
	s.Target.ScriptAll(func(r target.Request) target.Reply {
		if r.ID.Offset%37 == 0 && r.Try == 1 {
			return target.Reply{Status: http.StatusInternalServerError}
		}
		return target.Reply{}
	})
	for _, round := range scenario.Names("key-%%d:%d", 50) {
		s.Produce(scenario.Names(round, 10)...)
	}
	s.AwaitFinished()
	expect.Equal(t, "records accepted", s.Target.Counts().Accepted, 500)
	expect.Equal(t, "repeats", s.Audit().Repeats, 0)
}

func TestPartitionOrderingIsSequentialAndStopsAtAFailure(t *testing.T) {
	s := scenario.Start(t, scenario.Partitions(2), scenario.Set("ordering", "partition"))
	s.Target.Answer("second", http.StatusInternalServerError)
	s.ProduceTo(s.Topic, 0, "first", "second", "third", "fourth")
	s.AwaitRequests("second", 3)
	s.ProduceTo(s.Topic, 1, "elsewhere")
	s.AwaitAccepted("first", "elsewhere")

	expect.Equal(t, "requests past the failure", len(s.Requests("third")), 0)
	_, referenced := s.References().Last(s.ID("third"))
	expect.Equal(t, "the record past the failure has a reference", referenced, false)

	s.Target.Answer("second", http.StatusOK)
	s.AwaitAccepted("second", "third", "fourth")
	s.AwaitFinished()
}

func TestNoOrderingLetsAKeyOvertakeItself(t *testing.T) {
	s := scenario.Start(t, scenario.Set("ordering", "none"))
	s.Target.Answer("ann:1", http.StatusInternalServerError)
	s.Target.Hang("ann:2")
	s.Produce("ann:1", "ann:2")
	s.AwaitReference("ann:1", stored.Retrying)
	s.LetOthersPass("ann:3")
}

func TestNullKeysAreUnorderedButEmptyKeysAreNot(t *testing.T) {
	s := scenario.Start(t)
	s.Target.Answer("null-1", http.StatusInternalServerError)
	s.Target.Answer(":1", http.StatusInternalServerError)
	s.ProduceRecords(&kgo.Record{Value: []byte("null-1")}, s.Named(":1"))
	s.AwaitReference("null-1", stored.Retrying)
	s.ProduceRecords(&kgo.Record{Value: []byte("null-2")}, s.Named(":2"))

	s.AwaitAccepted("null-2")
	s.AwaitReference(":2", stored.Waiting)
}
