package storage

import (
	"net/http"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/record"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
)

// startWithAWaitingDelete leaves a key's value failing on a compacted topic, with its null value waiting behind it.
func startWithAWaitingDelete(t *testing.T, opts ...scenario.Option) *scenario.Scenario {
	s := scenario.Start(t, append(opts, scenario.TopicConfig("cleanup.policy", "compact"))...)
	s.Target.AnswerKey("ann", http.StatusInternalServerError)
	s.ProduceRecords(s.Named("ann:1"), &kgo.Record{Key: []byte("ann")})
	s.AwaitReference("ann:null", stored.Waiting)
	s.ExpectDropped("ann:1")
	return s
}

func TestWaitingDeleteOutlastsCompaction(t *testing.T) {
	s := startWithAWaitingDelete(t)
	s.Sidecar.Stop()
	compactAway(s, "ann:1", "ann:null")

	s.Target.AnswerKey("ann", http.StatusOK)
	s.Sidecar.Start()
	s.AwaitAccepted("ann:null")
	if got := s.Requests("ann:null")[0].Header.Get("Kafka-Tombstone"); got != "true" {
		t.Errorf("the delete arrived with Kafka-Tombstone %q", got)
	}
	s.AwaitFinished()
	s.RequireNoDeadLetters()
	s.AwaitCopiesRemoved()
}

func TestCompactedDeleteWithoutACopyIsLostNotSuperseded(t *testing.T) {
	s := startWithAWaitingDelete(t, scenario.Set("storage.copies", "false"))
	s.Sidecar.Stop()
	compactAway(s, "ann:1", "ann:null")

	s.Sidecar.Start()
	s.AwaitFinished()
	if letters := s.DeadLetters(); len(letters) != 1 || letters[0].Reason != stored.Lost || letters[0].ID != s.ID("ann:null") {
		t.Errorf("got dead letters %v, want only the delete, as lost", letters)
	}
}

func TestCompactedValueIsSupersededAndNotReplacedByItsNeighbour(t *testing.T) {
	s := scenario.Start(t, scenario.TopicConfig("cleanup.policy", "compact"))
	s.Target.Answer("ann:1", http.StatusInternalServerError)
	s.Produce("bob", "ann:1", "ann:2", "ann:3")
	s.AwaitReference("ann:3", stored.Waiting)
	s.ExpectDropped("ann:1", "ann:2")
	s.Sidecar.Stop()
	sent := len(s.Requests("ann:1"))
	compactAway(s, "ann:1", "ann:2") // bob stays, so the gap is inside the log.

	s.Target.Answer("ann:1", http.StatusOK)
	s.Sidecar.Start()
	s.AwaitAccepted("ann:3")
	s.Sidecar.AwaitLog("record superseded", "id", s.ID("ann:1").String())
	s.AwaitFinished()
	s.RequireSent("ann:1", sent)
	s.RequireSent("ann:2", 0)
	s.RequireNoDeadLetters()
	if copies := s.Read(s.CopyTopic()); len(copies) > 0 {
		t.Errorf("%d values were copied, though compaction keeps each key's newest", len(copies))
	}
}

func TestNewOwnerResumesFromACompactedReferenceTopic(t *testing.T) {
	s := scenario.Start(t, scenario.Partitions(2))
	open, finished := scenario.NamesOverKeys("open", 30, 10), scenario.NamesOverKeys("finished", 30, 10)
	for _, name := range slices.Concat(open[:10], finished[:10]) {
		s.Target.Answer(name, http.StatusInternalServerError)
	}
	s.Produce(slices.Concat(open, finished)...)
	s.AwaitOpenReferences(60)
	for _, name := range finished {
		s.Target.Answer(name, http.StatusOK)
	}
	s.AwaitTombstone(finished...)
	s.Sidecar.Stop()

	before := s.References().Open()
	s.AlterTopic(s.ReferenceTopic(), map[string]string{"delete.retention.ms": "0"})
	s.Compact(s.ReferenceTopic(), func(records []*kgo.Record) bool {
		writes := 0
		for _, history := range stored.ParseReferences(records) {
			writes += len(history)
		}
		return writes == len(open) // not even a tombstone is left of the rest
	})
	for _, name := range open {
		s.Target.Answer(name, http.StatusOK)
	}
	sent := s.Target.Counts().Requests
	s.AddInstance().Start()

	s.AwaitFinished()
	resumed := map[record.ID]bool{}
	for _, r := range s.Target.Requests()[sent:] {
		if ref, wasOpen := before[r.ID]; !wasOpen || resumed[r.ID] || r.Attempt != ref.Attempts+1 {
			t.Errorf("the new owner sent %s", r)
		}
		resumed[r.ID] = true
	}
	if len(resumed) != len(open) {
		t.Errorf("%d references were resumed, want %d", len(resumed), len(open))
	}
}
