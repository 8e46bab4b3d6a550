package dlq

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Log returns a [Log] of one partition. Its methods use ctx.
func (c *Cluster) Log(ctx context.Context, p Partition, topicID TopicID) Log {
	return clusterLog{ctx: ctx, cluster: c, fetchPage: c.Fetch, partition: p, topicID: topicID}
}

// Log is [Cluster.Log], with the records from the replica that r reads.
func (r *SourceReader) Log(ctx context.Context, p Partition, topicID TopicID) Log {
	return clusterLog{ctx: ctx, cluster: r.cluster, fetchPage: r.Fetch, partition: p, topicID: topicID}
}

type clusterLog struct {
	ctx       context.Context
	cluster   *Cluster
	fetchPage func(context.Context, Position, int32) (*Page, error)
	partition Partition
	topicID   TopicID
}

func (l clusterLog) First(from, below int64) (*Record, Absence, error) {
	const pageBytes = 16 << 10 // Kafka returns a first batch that is larger all the same
	var first *Record
	absence := Skipped
	at := Position{Partition: l.partition, TopicID: l.topicID, Offset: from}
	for at.Offset < below {
		page, err := l.fetchPage(l.ctx, at, pageBytes)
		switch {
		case errors.Is(err, ErrOutOfRange):
			absence, err := l.outOfRange(at.Offset)
			return nil, absence, err
		case err != nil:
			return nil, 0, err
		case !page.More():
			return nil, Replaced, l.cluster.confirmLogEnd(l.ctx, at)
		case at.Offset == from && page.beginsUncommitted():
			absence = Replaced
		}
		_, err = page.visit(&at, below, func(r *kgo.Record) bool {
			first = copyRecord(r, l.topicID)
			return false
		})
		if err != nil || first != nil {
			return first, 0, err
		}
	}
	return nil, absence, nil
}

func (l clusterLog) MayBeRecreated() bool { return l.topicID.IsStandIn() }

func (l clusterLog) outOfRange(offset int64) (Absence, error) {
	start, end, err := l.Bounds()
	switch {
	case err != nil:
		return 0, err
	case offset < start:
		return BeforeStart, nil
	case offset < end:
		return 0, fmt.Errorf("the bounds of %s changed during a read", l.partition)
	}
	return Replaced, nil
}

func (l clusterLog) Bounds() (start, end int64, err error) {
	return l.cluster.Bounds(l.ctx, l.partition)
}

func (l clusterLog) OffsetAt(t Time) (int64, error) {
	return l.cluster.OffsetAt(l.ctx, l.partition, t.Std())
}

func (l clusterLog) EpochEnd(epoch int32) (int64, error) {
	catalog, err := l.cluster.Describe(l.ctx, l.partition.Topic)
	if err != nil {
		return -1, err
	}
	present, err := catalog.LeaderEpoch(l.partition)
	if err != nil || epoch < 0 || epoch >= present {
		return -1, err
	}
	return l.cluster.EpochEnd(l.ctx, l.partition, epoch)
}

// confirmLogEnd is for a position at which a fetch found nothing committed. It returns nil if the log ends there, and
// ErrNotYet if the leader has more records that it cannot show yet. Only a fetch of the next offset tells the two apart.
func (c *Cluster) confirmLogEnd(ctx context.Context, at Position) error {
	id := at.Partition.At(at.Offset)
	at.Offset++
	switch _, err := c.Fetch(ctx, at, 1); {
	case errors.Is(err, ErrOutOfRange):
		return nil
	case err != nil:
		return err
	}
	return fmt.Errorf("%s is %w", id, ErrNotYet)
}
