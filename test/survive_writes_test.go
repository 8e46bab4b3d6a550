package test

import (
	"crypto/rand"
	"net/http"
	"strings"
	"testing"
	"time"

	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

// requireCommitAtMost fails if a restart would no longer read the named record.
func requireCommitAtMost(t *testing.T, s *scenario.Scenario, name string) {
	t.Helper()
	if id, commits := s.ID(name), s.Commits(); commits[id.Partition] > id.Offset {
		t.Fatalf("the commit is at %d, past %s, which is not safe yet", commits[id.Partition], id)
	}
}

// incompressible returns a record's name of about the given size.
func incompressible(key string, size int) string {
	var name strings.Builder
	for name.WriteString(key + ":"); name.Len() < size; {
		name.WriteString(rand.Text())
	}
	return name.String()
}

func TestRefusedReferenceIsWaitedForWithItsCause(t *testing.T) {
	s := scenario.Start(t)
	allow := refuseWrites(s, s.ReferenceTopic())
	s.Target.Answer("fails", http.StatusInternalServerError)
	s.Produce("fails", "follows")

	s.Sidecar.AwaitErrors("MESSAGE_TOO_LARGE", 1)
	requireCommitAtMost(t, s, "fails")

	allow()
	s.AwaitReference("fails", stored.Retrying)
	s.AwaitCommitPast("follows")
}

func TestOversizedDeadLetterIsHeldAndItsNeighboursAreNot(t *testing.T) {
	s := scenario.Start(t)
	s.AlterTopic(s.DeadLetterTopic(), map[string]string{"max.message.bytes": "10000"})
	large := incompressible("large", 50_000)
	s.Target.AnswerAll(http.StatusBadRequest)
	s.Produce("small-1", large, "small-2")

	s.AwaitReference(large, stored.Held)
	s.AwaitDeadLetter("small-1")
	s.AwaitDeadLetter("small-2")
	s.AwaitCommitPast("small-2")
	s.Sidecar.AwaitErrors("max.message.bytes", 1)
}

func TestLargestSourceRecordFitsTheDeadLetterTopic(t *testing.T) {
	s := scenario.Start(t)
	large := incompressible("large", 999_000)
	s.Target.AnswerAll(http.StatusBadRequest)
	s.Produce(large)

	if letter := s.AwaitDeadLetter(large); letter.Reason != stored.Rejected {
		t.Errorf("got dead letter %s", letter)
	}
}

func TestOversizedCopyLeavesItsReferenceHeld(t *testing.T) {
	s := scenario.Start(t, scenario.TopicConfig("retention.ms", "3600000"))
	s.AlterTopic(s.CopyTopic(), map[string]string{"max.message.bytes": "10000"})
	large := incompressible("large", 50_000)
	s.Target.AnswerAll(http.StatusInternalServerError)
	produceStamped(s, time.Now().Add(-40*time.Minute), large, "small")

	s.AwaitReference(large, stored.Held)
	awaitCopied(s, "small")
	s.Sidecar.AwaitErrors("max.message.bytes", 1)
}
