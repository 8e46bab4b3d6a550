package storage

import (
	"errors"
	"net/http"
	"slices"
	"testing"
	"time"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

func TestRecreatedSourceTopicIsReadAfterTheOldReferencesFinish(t *testing.T) {
	t.Parallel()
	for name, stopped := range map[string]bool{"while running": false, "while stopped": true} {
		t.Run(name, func(t *testing.T) {
			s := scenario.Start(t, scenario.TopicConfig("retention.ms", "3600000"))
			s.WaiveAudit()
			s.Target.Answer("old:copied", http.StatusInternalServerError)
			s.Produce("delivered")
			s.ProduceStamped(time.Now().Add(-40*time.Minute), "old:copied")
			s.Produce("old:uncopied")
			s.AwaitCopied("old:copied")
			s.AwaitCommitPast("old:uncopied")

			if stopped {
				s.Sidecar.Stop()
			}
			s.RemoveTopic(s.Topic)
			s.CreateTopic(s.Topic, 1, nil)
			s.Client.PurgeTopicsFromClient(s.Topic)
			s.Produce("new:0", "new:1", "new:2", "new:3")
			if stopped {
				s.Sidecar.Start()
			}
			s.Await("the log to say why the partition waits", func() bool {
				return len(s.Sidecar.Log().With("msg", "partition waiting").Containing("source topic was deleted")) > 0
			})
			s.Target.Answer("old:copied", http.StatusOK)

			want := []string{"delivered", "old:copied", "new:0", "new:1", "new:2", "new:3"}
			s.Await("the new topic's records", func() bool { return slices.Contains(s.Target.AcceptedBodies(), "new:3") })
			if got := s.Target.AcceptedBodies(); !slices.Equal(got, want) {
				t.Errorf("accepted %v, want %v", got, want)
			}
			if letters := s.DeadLetters(); len(letters) != 1 || letters[0].Reason != stored.Lost || letters[0].ID != s.ID("old:uncopied") {
				t.Errorf("got dead letters %v, want only the uncopied record, as lost", letters)
			}
			if requests := s.Requests("new:0"); requests[0].IdempotencyKey() == requests[len(requests)-1].IdempotencyKey() {
				t.Error("the two records at offset 0 share an idempotency key")
			}
			s.AwaitFinished()
		})
	}
}

func TestDeletedSourceTopicEndsItsReferencesAndSparesOtherTopics(t *testing.T) {
	s := scenario.New(t)
	other := s.Unique("other")
	s.CreateTopic(other, 1, nil)
	s.Settings["topics"] = "[" + s.Topic + ", " + other + "]"
	s.Sidecar.Start()
	s.Target.AnswerKey("ann", http.StatusInternalServerError)
	s.Produce("ann:1", "ann:2")
	s.AwaitCommitPast("ann:2")

	s.RemoveTopic(s.Topic)

	for _, name := range []string{"ann:1", "ann:2"} {
		if letter := s.AwaitDeadLetter(name); letter.Reason != stored.Lost {
			t.Errorf("got dead letter %s", letter)
		}
		s.AwaitTombstone(name)
	}
	s.Sidecar.AwaitLog("source topic missing", "topic", s.Topic)
	s.ProduceTo(other, 0, "bob")
	s.AwaitAccepted("bob")
}

func TestLostOffsetsStopTheConnectorUntilTheyAreSet(t *testing.T) {
	s := scenario.Start(t)
	s.Produce("before")
	s.AwaitAccepted("before")
	s.Sidecar.Stop()
	deleted, err := s.Admin.DeleteGroups(s.Context(), s.Group())
	s.Must(errors.Join(err, deleted.Error()))
	s.Produce("after")

	s.Sidecar.Start()
	s.Sidecar.AwaitFailure("has no offset for "+s.Topic+"/0", "say where to read from")
	s.RequireSent("after", 0)

	s.ResetOffset(s.ID("after").Offset)
	s.Sidecar.Start()
	s.AwaitAccepted("after")
	s.RequireSent("before", 1)
}

func TestDeletedReferenceTopicStopsTheConnectorUntilOffsetsAreSet(t *testing.T) {
	t.Parallel()
	for name, stopped := range map[string]bool{"while running": false, "while stopped": true} {
		t.Run(name, func(t *testing.T) {
			s := scenario.Start(t, scenario.Set("retry.backoff", "1h"), scenario.Set("retry.max_backoff", "1h"))
			s.Target.Answer("order", http.StatusInternalServerError, http.StatusOK)
			s.Produce("order")
			s.AwaitCommitPast("order")

			if stopped {
				s.Sidecar.Stop()
			}
			s.RemoveTopic(s.ReferenceTopic())
			if stopped {
				s.Sidecar.Start()
			}
			s.Sidecar.AwaitFailure("was deleted or renamed", "say where to read from")

			// A supervisor's restart must not get further than the first try did.
			s.Sidecar.Start()
			s.Sidecar.AwaitFailure("was deleted or renamed")

			s.ResetOffset(s.ID("order").Offset)
			s.Sidecar.Start()
			s.AwaitAccepted("order")
		})
	}
}

func TestDeletedDeadLetterTopicIsCreatedAgain(t *testing.T) {
	s := scenario.Start(t)
	s.RemoveTopic(s.DeadLetterTopic())
	s.Target.Answer("order", http.StatusBadRequest)
	s.Produce("order")

	s.Sidecar.AwaitErrors(s.DeadLetterTopic(), 1)
	s.AwaitDeadLetter("order")
	expect.Equal(t, "the new topic's retention.ms", s.TopicConfig(s.DeadLetterTopic())["retention.ms"], "-1")
}

func TestPartitionAddedWhileStoppedIsReadFromItsBeginning(t *testing.T) {
	s := scenario.Start(t, scenario.Set("start", "latest"))
	s.Sidecar.Stop()
	s.GrowTopic(s.Topic, 2)
	s.Target.Answer("first", http.StatusInternalServerError, http.StatusOK)
	s.ProduceTo(s.Topic, 1, "first")

	s.Sidecar.Start()
	s.AwaitAccepted("first")
	s.AwaitTombstone("first")
}
