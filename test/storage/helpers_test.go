package storage

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/scenario"
)

// awaitRetention waits until the broker's own retention has removed the named record.
func awaitRetention(s *scenario.Scenario, name string) {
	id := s.ID(name)
	s.Await("retention to remove "+name, func() bool {
		if s.Fake != nil {
			s.Fake.ApplyRetention()
		}
		starts, err := s.Admin.ListStartOffsets(s.Context(), s.Topic)
		start, _ := starts.Lookup(s.Topic, id.Partition.Number)
		return err == nil && start.Offset > id.Offset
	})
}

// compactAway has the broker compact the source topic until the named records are gone.
// Kafka leaves the newest segment alone, so further records are produced to roll it.
func compactAway(s *scenario.Scenario, names ...string) {
	s.AlterTopic(s.Topic, map[string]string{"segment.ms": "100", "min.cleanable.dirty.ratio": "0.0", "delete.retention.ms": "0"})
	rolls := 0
	s.Await(fmt.Sprint("compaction to remove ", names), func() bool {
		rolls++
		s.Produce(fmt.Sprint("roll-", rolls))
		if s.Fake != nil {
			s.Fake.Compact()
		}
		return !slices.ContainsFunc(s.Read(s.Topic), func(r *kgo.Record) bool {
			return slices.ContainsFunc(names, func(name string) bool { return s.ID(name).Offset == r.Offset })
		})
	})
}

// retryOneAndDeadLetterOne has one record retried and another dead-lettered.
func retryOneAndDeadLetterOne(s *scenario.Scenario) {
	s.Target.Answer("flaky", http.StatusInternalServerError, http.StatusOK)
	s.Target.Answer("bad", http.StatusBadRequest)
	s.Produce("good", "flaky", "bad")
	s.Sidecar.Start()
	s.AwaitAccepted("good", "flaky")
	s.AwaitDeadLetter("bad")
}
