package dlq

import (
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Kafka's names for the two ends of a log, in place of a timestamp.
const (
	logEnd   = -1
	logStart = -2
)

// Bounds returns p's first offset and the one after its last.
func (c *Cluster) Bounds(ctx context.Context, p Partition) (start, end int64, err error) {
	if start, err = c.listOffset(ctx, p, logStart); err != nil {
		return 0, 0, err
	}
	end, err = c.listOffset(ctx, p, logEnd)
	return start, end, err
}

// OffsetAt returns the first offset in p stamped t or later, or p's end if there is none.
func (c *Cluster) OffsetAt(ctx context.Context, p Partition, t time.Time) (int64, error) {
	// The end is taken first, so that a record that arrives between the two questions is not skipped.
	end, err := c.listOffset(ctx, p, logEnd)
	if err != nil {
		return 0, err
	}
	offset, err := c.listOffset(ctx, p, max(t.UnixMilli(), 0))
	if offset < 0 {
		offset = end
	}
	return offset, err
}

// listOffset asks about one partition; kadm asks about all of a topic's, and fails if any lacks a leader.
func (c *Cluster) listOffset(ctx context.Context, p Partition, timestamp int64) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	asked := kmsg.NewListOffsetsRequestTopicPartition()
	asked.Partition, asked.Timestamp = p.Number, timestamp
	req := kmsg.NewPtrListOffsetsRequest()
	req.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: p.Topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{asked}}}
	resp, err := req.RequestWith(ctx, c.client)
	if err == nil {
		err = kerr.UnknownTopicOrPartition
		if len(resp.Topics) == 1 && len(resp.Topics[0].Partitions) == 1 {
			answer := resp.Topics[0].Partitions[0]
			if err = kerr.ErrorForCode(answer.ErrorCode); err == nil {
				return answer.Offset, nil
			}
		}
	}
	return 0, fmt.Errorf("list the offsets of %s: %w", p, err)
}

// EpochEnd returns the offset at which a leader epoch of p ends, or -1 if the broker cannot
// tell. A reader that is past it read records which an unclean election has since replaced.
func (c *Cluster) EpochEnd(ctx context.Context, p Partition, epoch int32) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var req kadm.OffsetForLeaderEpochRequest
	req.Add(p.Topic, p.Number, epoch)
	resp, err := c.admin.OffsetForLeaderEpoch(ctx, req)
	answer, answered := resp[p.Topic][p.Number]
	if err == nil {
		err = answer.Err
	}
	if err != nil {
		return 0, fmt.Errorf("find where leader epoch %d of %s ends: %w", epoch, p, err)
	}
	if !answered {
		return -1, nil
	}
	return answer.EndOffset, nil
}
