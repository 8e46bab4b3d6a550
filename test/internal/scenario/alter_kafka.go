package scenario

import (
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/stored"
)

// RemoveThrough deletes the named record and those before it, which to a reader is the same as retention.
func (c *Connector) RemoveThrough(name string) {
	c.s.tb.Helper()
	id := c.ID(name)
	c.s.deleteRecordsBelow(kadm.Offset{Topic: id.Partition.Topic, Partition: id.Partition.Number, At: id.Offset + 1})
}

// EmptyPartition deletes all that partition 0 of a topic holds, as retention would.
func (s *Scenario) EmptyPartition(topic string) {
	s.tb.Helper()
	const endOfLog = -1
	s.deleteRecordsBelow(kadm.Offset{Topic: topic, At: endOfLog})
}

func (s *Scenario) deleteRecordsBelow(offset kadm.Offset) {
	s.tb.Helper()
	var offsets kadm.Offsets
	offsets.Add(offset)
	deleted, err := s.Admin.DeleteRecords(s.Context(), offsets)
	s.Must(errors.Join(err, deleted.Error()))
}

// RemoveTopic deletes a topic and waits until it is gone.
func (s *Scenario) RemoveTopic(topic string) {
	s.tb.Helper()
	_, err := s.Admin.DeleteTopic(s.Context(), topic)
	s.Must(err)
	s.Await(topic+" to be gone", func() bool {
		_, exists := s.Describe(topic)
		return !exists
	})
}

// ResetOffset sets where the group reads the first partition from, as Kafka's own tool would.
func (c *Connector) ResetOffset(offset int64) {
	c.s.tb.Helper()
	var offsets kadm.Offsets
	offsets.Add(kadm.Offset{Topic: c.Topic, At: offset, LeaderEpoch: -1})
	c.s.Must(c.s.Admin.CommitAllOffsets(c.s.Context(), c.Group(), offsets))
}

// OverwriteReference replaces a reference, as an operator with kcat might.
func (s *Scenario) OverwriteReference(ref stored.Reference, value []byte) {
	s.tb.Helper()
	r := &kgo.Record{Topic: ref.Raw.Topic, Partition: ref.Raw.Partition, Key: ref.Raw.Key, Value: value}
	s.Must(s.Client.ProduceSync(s.Context(), r).FirstErr())
}

// EditReference overwrites a reference with itself, but with some fields set to the given JSON.
func (s *Scenario) EditReference(ref stored.Reference, changes map[string]string) {
	s.tb.Helper()
	var fields map[string]json.RawMessage
	s.Must(json.Unmarshal(ref.Raw.Value, &fields))
	for name, value := range changes {
		fields[name] = json.RawMessage(value)
	}
	value, err := json.Marshal(fields)
	s.Must(err)
	s.OverwriteReference(ref, value)
}

// Reschedule sets when a reference's next attempt is due.
func (s *Scenario) Reschedule(ref stored.Reference, due time.Time) {
	s.tb.Helper()
	s.EditReference(ref, map[string]string{"next": strconv.Quote(due.UTC().Format(time.RFC3339Nano))})
}
