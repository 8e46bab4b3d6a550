package storage

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestWeekendOutlastsRetention(t *testing.T) {
	s := scenario.Start(t, scenario.TopicConfig("retention.ms", "3600000"))
	queue := scenario.Names("ann:%d", 20)
	s.Target.AnswerKey("ann", http.StatusInternalServerError)
	halfway := time.Now().Add(2 * time.Second).Truncate(time.Millisecond)
	s.ProduceStamped(halfway.Add(-30*time.Minute), queue...)

	s.AwaitCopied(queue...)
	for key, c := range s.Copies() {
		if c.Timestamp.Before(halfway) {
			t.Errorf("%s was copied with more than half of its retention left", key)
		}
	}
	s.AlterTopic(s.Topic, map[string]string{"retention.ms": "60000"})
	awaitRetention(s, "ann:19")
	s.Sidecar.Stop() // Nothing survives in memory.

	s.Target.AnswerKey("ann", http.StatusOK)
	s.Sidecar.Start()
	s.AwaitAccepted(queue...)
	s.RequireNoDeadLetters()
	s.AwaitCopiesRemoved()
}

func TestReferencedRecordOutlastsSizeRetention(t *testing.T) {
	s := scenario.Start(t, scenario.TopicConfig("retention.bytes", fmt.Sprint(4<<20)), scenario.TopicConfig("segment.bytes", fmt.Sprint(1<<20)))
	grow := func(mib int) {
		for range mib {
			filler := make([]*kgo.Record, 16)
			for i := range filler {
				filler[i] = &kgo.Record{Value: make([]byte, 64<<10)}
				rand.Read(filler[i].Value) // Retention counts compressed bytes.
			}
			s.ProduceRecords(filler...)
			s.AwaitCommitPast(string(filler[15].Value))
		}
	}
	s.Target.AnswerKey("ann", http.StatusInternalServerError)
	s.Produce("ann:1", "ann:2")
	grow(1)
	if len(s.Copies()) > 0 {
		t.Error("records were copied with three quarters of the size limit to spare")
	}

	grow(2)
	s.AwaitCopied("ann:1", "ann:2")
	grow(3)
	awaitRetention(s, "ann:2")

	s.Target.AnswerKey("ann", http.StatusOK)
	s.AwaitAccepted("ann:1", "ann:2")
	s.AwaitCopiesRemoved()
}

func TestHeldRecordIsCopiedWhenRetentionIsShortened(t *testing.T) {
	s := scenario.Start(t, scenario.Set("retry.on_rejected", "hold"))
	s.Target.Answer("ann:1", http.StatusBadRequest)
	s.ProduceStamped(time.Now().Add(-40*time.Minute), "ann:1", "ann:2")
	s.AwaitReference("ann:1", stored.Held)
	s.AwaitReference("ann:2", stored.Waiting)

	s.AlterTopic(s.Topic, map[string]string{"retention.ms": "3600000"})
	s.AwaitCopied("ann:1", "ann:2")
	s.RemoveThrough("ann:2")

	// A new owner sweeps away unused copies, and must leave these.
	s.Sidecar.Stop()
	s.Sidecar.Start()
	s.Produce("bob")
	s.AwaitCommitPast("bob")
	s.AwaitReference("ann:1", stored.Held)
	kept := map[string]bool{}
	for _, c := range s.Copies() {
		kept[string(c.Value)] = true
	}
	if !kept["ann:1"] || !kept["ann:2"] {
		t.Errorf("the copy topic holds %v, want both records", kept)
	}
}

func TestCopyLeftByACrashIsRemovedByTheNextOwner(t *testing.T) {
	s := scenario.Start(t, scenario.TopicConfig("retention.ms", "3600000"))
	s.Target.Answer("order", http.StatusInternalServerError)
	s.ProduceStamped(time.Now().Add(-40*time.Minute), "order")
	s.AwaitCopied("order")
	c := s.Read(s.CopyTopic())[0]
	s.Target.Answer("order", http.StatusOK)
	s.AwaitCopiesRemoved()
	s.Sidecar.Stop()

	// As if the crash had come between the reference's tombstone and the copy's.
	again := &kgo.Record{Topic: c.Topic, Partition: c.Partition, Key: c.Key, Value: c.Value, Headers: c.Headers}
	s.Must(s.Client.ProduceSync(s.Context(), again).FirstErr())
	expect.Equal(t, "copies", len(s.Copies()), 1)
	s.Sidecar.Start()
	s.AwaitCopiesRemoved()
}

// startWithShortRetention gives the source topic a retention of 16 seconds, and the instance little memory.
func startWithShortRetention(t *testing.T, opts ...scenario.Option) *scenario.Scenario {
	s := scenario.Start(t, append(opts, scenario.TopicConfig("retention.ms", "16000"), scenario.Set("max_buffer_bytes", "64KiB"))...)
	// Kafka goes by a segment's newest timestamp, so this leaves it to the test when the records go.
	s.ProduceStamped(time.Now().Add(30*time.Minute), "pin")
	s.AwaitAccepted("pin")
	return s
}

func TestUnreadRecordsAreRescuedBeforeTheyExpire(t *testing.T) {
	t.Parallel()
	backlog := scenario.NamesOverKeys("customer", 1000, 50) // more than fits in memory
	last := backlog[len(backlog)-1]
	for _, tc := range []struct {
		name, ordering string
		stall          func(*testing.T, *scenario.Scenario) (fix func())
	}{
		{"in a long outage", "key", func(_ *testing.T, s *scenario.Scenario) func() {
			s.Target.Down()
			return s.Target.Up
		}},
		{"behind a failure in a sequential partition", "partition", func(_ *testing.T, s *scenario.Scenario) func() {
			s.Target.Answer(backlog[0], http.StatusInternalServerError)
			return func() { s.Target.Answer(backlog[0], http.StatusOK) }
		}},
		{"while paused", "key", func(t *testing.T, s *scenario.Scenario) func() {
			expect.Equal(t, "pause's status", scenario.Reseek(t, nil, "pause", "-c", s.Sidecar.Config()).Status, 0)
			s.Sidecar.AwaitLog("partition paused")
			return func() {
				expect.Equal(t, "resume's status", scenario.Reseek(t, nil, "resume", "-c", s.Sidecar.Config()).Status, 0)
			}
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			s := startWithShortRetention(t, scenario.Set("ordering", tc.ordering))
			fix := tc.stall(t, s)
			s.ProduceStamped(time.Now().Add(-8*time.Second), backlog...)

			s.AwaitCommitPast(last)
			s.RemoveThrough(last)
			fix()

			s.AwaitAccepted(backlog...)
			s.RequireNoDeadLetters()
			s.AwaitCopiesRemoved()
		})
	}
}

func TestRescueStopsAtItsBudgetAndTheRestIsNamedAsLost(t *testing.T) {
	const budget, size = 256 << 10, 1 << 10
	backlog := scenario.NamesOverKeys("customer", 1000, 50)
	for i := range backlog {
		backlog[i] += strings.Repeat(".", size)
	}
	s := startWithShortRetention(t, scenario.Set("retry.max_rescue_bytes", fmt.Sprint(budget)))
	s.Target.Down()
	s.ProduceStamped(time.Now().Add(-8*time.Second), backlog...)
	s.Await("the log to name the budget", func() bool {
		return len(s.Sidecar.Log().With("msg", "partition waiting").Containing("retry.max_rescue_bytes")) > 0
	})
	s.Sidecar.Stop()
	copies := len(s.Copies())
	// A probe that fails is copied outside the budget, and there is one for each key at most.
	if copies*size < budget/2 || (copies-50)*size > budget {
		t.Errorf("%d records of %d bytes were copied on a budget of %d", copies, size, budget)
	}

	s.RemoveThrough(backlog[len(backlog)-1])
	s.Target.Up()
	s.Sidecar.Start()
	s.AwaitFinished()
	if accepted := s.Target.Counts().Accepted - 1; accepted != copies {
		t.Errorf("%d records were delivered of the %d rescued", accepted, copies)
	}
	if letter := s.AwaitDeadLetter(backlog[len(backlog)-1]); letter.Reason != stored.Lost {
		t.Errorf("got dead letter %s", letter)
	}
}

func TestShortRetentionIsWarnedOfAtStart(t *testing.T) {
	s := scenario.New(t, scenario.TopicConfig("retention.ms", "60000"), scenario.TopicConfig("retention.bytes", "1048576"))
	ample := s.AddConnector("ample")
	s.Sidecar.Start()
	s.AwaitOwned()
	ample.AwaitOwned()

	warnings := s.Sidecar.Log().With("level", "WARN", "msg", "source retention is short")
	short := warnings.With("topic", s.Topic)
	if len(warnings) != 2 || len(short.Containing("retention.ms=60000")) != 1 || len(short.Containing("retention.bytes=1048576")) != 1 {
		t.Errorf("want one warning for each short setting, got:\n%s", warnings)
	}
}

func TestRecordRemovedBeforeItWasCopiedIsNamedAsLost(t *testing.T) {
	t.Parallel()
	for name, stopped := range map[string]bool{"while running": false, "while stopped": true} {
		t.Run(name, func(t *testing.T) {
			s := scenario.Start(t)
			s.Target.Answer("ann:1", http.StatusInternalServerError)
			s.Produce("ann:1", "ann:2")
			s.AwaitReference("ann:2", stored.Waiting)

			if stopped {
				s.Sidecar.Stop()
			}
			s.RemoveThrough("ann:1")
			if stopped {
				s.Sidecar.Start()
			}

			// The closing audit fails if the next record was sent under the ID of the lost one.
			letter := s.AwaitDeadLetter("ann:1")
			if letter.Reason != stored.Lost || letter.ID != s.ID("ann:1") || letter.LastOffset != letter.ID.Offset || letter.Raw.Value != nil {
				t.Errorf("got dead letter %s with value %q", letter, letter.Raw.Value)
			}
			s.AwaitAccepted("ann:2")
			s.AwaitFinished()
		})
	}
}

func TestCommitBelowTheLogStartGivesOneLostRange(t *testing.T) {
	s := scenario.Start(t)
	s.Produce("read")
	s.AwaitAccepted("read")
	s.Sidecar.Stop()
	s.Produce(scenario.Names("unread-%d", 100)...)
	s.Produce("kept")
	s.RemoveThrough("unread-99")

	s.Sidecar.Start()
	s.AwaitAccepted("kept")
	s.AwaitFinished()
	letters := s.DeadLetters()
	if len(letters) != 1 || letters[0].Reason != stored.Lost || letters[0].ID != s.ID("unread-0") || letters[0].LastOffset != s.ID("unread-99").Offset {
		t.Errorf("got dead letters %v, want one for offsets 1 to 100", letters)
	}
}
