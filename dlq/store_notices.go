package dlq

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// SetPaused pauses or resumes the connector. The notice goes to every
// partition of the reference topic, since an owner reads only its own.
func (s *Store) SetPaused(ctx context.Context, paused bool, by string) error {
	return s.writeNotice(ctx, pauseKey, paused, Notice{By: by}, s.references.Partitions)
}

// SetFailure records why an instance's connector stopped. A nil failure says that the connector has started since.
func (s *Store) SetFailure(ctx context.Context, failure error, by string) error {
	n := Notice{By: by}
	if failure != nil {
		n.Error = failure.Error()
	}
	return s.writeNotice(ctx, failureKey, failure != nil, n, 1)
}

// writeNotice writes a notice to the first partitions of the reference topic or, unless it is in force, its tombstone.
func (s *Store) writeNotice(ctx context.Context, key string, inForce bool, n Notice, partitions int32) error {
	var value []byte
	if inForce {
		n.V = version
		n.At = TimeOf(time.Now())
		value = marshal(n)
	}
	records := make([]kgo.Record, partitions)
	for i := range partitions {
		records[i] = kgo.Record{
			Topic: s.references.Name, Partition: i, Key: []byte(key), Value: value,
			Headers: []Header{{Key: byHeader, Value: []byte(n.By)}},
		}
	}
	_, err := s.referenceWriter.WriteInOrder(ctx, records)
	return err
}

// PostActivity stores a.
func (s *Store) PostActivity(ctx context.Context, a Activity) error {
	a.V = version
	return s.writeToFirstPartition(ctx, activityKey, marshal(a))
}

// PostStaleConfig stores stale.
func (s *Store) PostStaleConfig(ctx context.Context, stale StaleConfig) error {
	stale.V = version
	return s.writeToFirstPartition(ctx, staleConfigKey, marshal(stale))
}

// SetDestinationPaused is SetPaused for one destination.
func (s *Store) SetDestinationPaused(ctx context.Context, name string, paused bool, by string) error {
	return s.writeNotice(ctx, destinationPausePrefix+name, paused, Notice{By: by}, s.references.Partitions)
}
