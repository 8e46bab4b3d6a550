package test

import (
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/scenario"
)

// removeThrough deletes the named record and those before it, which to a reader is the same as retention.
func removeThrough(s *scenario.Scenario, name string) {
	id := s.ID(name)
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{Topic: id.Partition.Topic, Partition: id.Partition.Number, At: id.Offset + 1})
	deleted, err := s.Admin.DeleteRecords(s.Context(), offsets)
	s.Must(errors.Join(err, deleted.Error()))
}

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
		if s.Produce(fmt.Sprint("roll-", rolls)); s.Fake != nil {
			s.Fake.Compact()
		}
		return !slices.ContainsFunc(s.Read(s.Topic), func(r *kgo.Record) bool {
			return slices.ContainsFunc(names, func(name string) bool { return s.ID(name).Offset == r.Offset })
		})
	})
}

// refuseWrites makes the broker turn down every write to a topic, until allow is called.
func refuseWrites(s *scenario.Scenario, topic string) (allow func()) {
	limit := s.TopicConfig(topic)["max.message.bytes"]
	s.AlterTopic(topic, map[string]string{"max.message.bytes": "1"})
	return func() { s.AlterTopic(topic, map[string]string{"max.message.bytes": limit}) }
}

func removeTopic(s *scenario.Scenario, topic string) {
	_, err := s.Admin.DeleteTopic(s.Context(), topic)
	s.Must(err)
	s.Await(topic+" to be gone", func() bool {
		_, exists := s.Describe(topic)
		return !exists
	})
}

// resetOffset sets where the group reads the first partition from, as Kafka's own tool would.
func resetOffset(s *scenario.Scenario, offset int64) {
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{Topic: s.Topic, At: offset, LeaderEpoch: -1})
	s.Must(s.Admin.CommitAllOffsets(s.Context(), s.Group(), offsets))
}
