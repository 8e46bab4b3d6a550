package delivery

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestFailedRecordSurvivesACrash(t *testing.T) {
	s := scenario.Start(t, scenario.Set("session_timeout", "3s"))
	s.Target.Answer("order-1", http.StatusInternalServerError)
	s.Produce("order-1", "order-2")
	s.AwaitReferenceThat("order-1", "counts two attempts", func(ref stored.Reference) bool { return ref.Attempts >= 2 })
	s.AwaitAccepted("order-2") // One failure does not hold up the partition.

	s.Sidecar.Kill()
	s.Target.Answer("order-1", http.StatusOK)
	s.Sidecar.Start()

	s.AwaitAccepted("order-1")
	s.AwaitTombstone("order-1")
	requests, writes := s.Requests("order-1"), s.References()[s.ID("order-1")]
	if last := requests[len(requests)-1]; last.Attempt < 3 {
		t.Errorf("the count began again: %s, after %s", last, writes)
	}
}

func TestAttemptsAndDueTimesSurviveARestart(t *testing.T) {
	s := scenario.Start(t, scenario.NoRetries())
	s.Target.Answer("later", http.StatusInternalServerError)
	s.Target.Answer("sooner", http.StatusInternalServerError, http.StatusOK)
	s.Produce("later", "sooner")
	later, sooner := s.AwaitReference("later", stored.Retrying), s.AwaitReference("sooner", stored.Retrying)
	s.Sidecar.Stop()

	due := time.Now().Add(3 * time.Second).Truncate(time.Second)
	s.Reschedule(sooner, due)
	s.Sidecar.Start()
	retry := s.AwaitRequests("sooner", 2)[1]
	expect.Equal(t, "attempt after the restart", retry.Attempt, 2)
	if retry.Arrived.Before(due) {
		t.Errorf("retried at %s, though due at %s", retry.Arrived, due)
	}

	s.AwaitTombstone("sooner")
	expect.Equal(t, "requests for the record that is not due", len(s.Requests("later")), 1)
	expect.Equal(t, "its due time", s.AwaitReference("later", stored.Retrying).Next, later.Next)
}

func TestBackoffDoubles(t *testing.T) {
	const backoff = 100 * time.Millisecond
	s := scenario.Start(t, scenario.Set("retry.backoff", backoff.String()), scenario.Set("retry.max_backoff", "1m"))
	s.Target.Answer("order", http.StatusInternalServerError)
	s.Produce("order")
	s.AwaitReferenceThat("order", "counts six attempts", func(ref stored.Reference) bool { return ref.Attempts >= 6 })

	requests := s.Requests("order")
	for i := range 5 {
		// Jitter takes off up to a fifth, and due times are kept in whole milliseconds.
		shortest := (backoff<<i)*4/5 - time.Millisecond
		if waited := requests[i+1].Arrived.Sub(requests[i].Answered); waited < shortest {
			t.Errorf("retry %d came after %s", i+1, waited)
		}
	}
	// A reference is written after its due time is chosen, so a busy machine only shortens the wait that is left.
	for _, ref := range s.References()[s.ID("order")] {
		if ref.Attempts == 0 {
			continue
		}
		longest := backoff<<(ref.Attempts-1) + time.Millisecond
		if left := ref.Next.Sub(ref.Raw.Timestamp); left > longest {
			t.Errorf("after attempt %d, the next was %s away", ref.Attempts, left)
		}
	}
}

func TestJitterSpreadsRetries(t *testing.T) {
	s := scenario.Start(t, scenario.NoRetries())
	s.Target.AnswerAll(http.StatusInternalServerError)
	names := scenario.Names("order-%d", 12)
	s.Produce(names...)

	var waits []time.Duration
	for _, name := range names {
		waits = append(waits, s.AwaitReference(name, stored.Retrying).Next.Sub(s.Requests(name)[0].Answered))
	}
	if slices.Max(waits)-slices.Min(waits) < time.Minute {
		t.Errorf("waits of about an hour are hardly spread: %s", waits)
	}
}

func TestManyRecordsAreSoughtWithOneFetch(t *testing.T) {
	const waiting = 300
	s := scenario.Start(t)
	if s.Fake == nil {
		t.Skip("only the in-process broker shows its requests")
	}
	names := scenario.Names("ann:%d", waiting)
	s.Target.Answer(names[0], http.StatusInternalServerError)
	s.Produce(names...)
	s.AwaitCommitPast(names[waiting-1])
	s.Sidecar.Stop()

	source, _ := s.Describe(s.Topic)
	var seeks atomic.Int64
	s.Fake.ControlKey(kmsg.Fetch.Int16(), func(req kmsg.Request) (kmsg.Response, error, bool) {
		for _, topic := range req.(*kmsg.FetchRequest).Topics {
			if topic.TopicID == source.TopicID && topic.Partitions[0].FetchOffset < waiting {
				seeks.Add(1)
			}
		}
		return nil, nil, false
	})
	s.Target.Answer(names[0], http.StatusOK)
	s.Sidecar.Start()
	s.AwaitFinished()
	if n := seeks.Load(); n == 0 || n > waiting/10 {
		t.Errorf("%d records took %d fetches", waiting, n)
	}
}

// failThenStop leaves the named record with a reference that is soon due, and the
// target willing to take whatever is sent in its place.
func failThenStop(s *scenario.Scenario, name string) (ref stored.Reference, sent int) {
	s.Target.Answer(name, http.StatusInternalServerError)
	s.Produce(name)
	s.LetOthersPass("neighbour")
	s.AwaitReference(name, stored.Retrying)
	s.Sidecar.Stop()
	s.Target.Answer(name, http.StatusOK)
	return s.AwaitReference(name, stored.Retrying), len(s.Requests(name))
}

func TestReferenceToAnotherTopicIDIsNotServedFromThisTopic(t *testing.T) {
	s := scenario.Start(t)
	ref, sent := failThenStop(s, "order")
	source, _ := s.Describe(s.Topic)
	spell := func(id [16]byte) []byte { return base64.RawURLEncoding.AppendEncode(nil, id[:]) }
	if !bytes.Contains(ref.Raw.Value, spell(source.TopicID)) {
		t.Fatalf("%s lacks the topic ID %s", ref, spell(source.TopicID))
	}
	s.OverwriteReference(ref, bytes.ReplaceAll(ref.Raw.Value, spell(source.TopicID), spell([16]byte{1, 2, 3})))
	s.Sidecar.Start()

	expect.Equal(t, "reason", s.AwaitDeadLetter("order").Reason, stored.Lost)
	s.AwaitTombstone("order")
	expect.Equal(t, "requests", len(s.Requests("order")), sent)
}
