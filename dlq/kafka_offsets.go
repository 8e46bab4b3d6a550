package dlq

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/config"
)

// Kafka's names for the two ends of a log, in place of a timestamp.
const (
	logEnd   = -1
	logStart = -2
)

// Kafka's isolation levels. To a reader of committed records, a log ends where its first open transaction begins.
const (
	readUncommitted = 0
	readCommitted   = 1
)

// Bounds returns p's first offset and the one after its last.
func (c *Cluster) Bounds(ctx context.Context, p Partition) (start, end int64, err error) {
	start, err = c.listOffset(ctx, p, logStart)
	if err != nil {
		return 0, 0, err
	}
	end, err = c.listOffset(ctx, p, logEnd)
	return start, end, err
}

// OffsetAt returns the first offset in p stamped t or later, or p's end if there is none.
func (c *Cluster) OffsetAt(ctx context.Context, p Partition, t time.Time) (int64, error) {
	// The end is taken first, so that a record that arrives between the two requests is not skipped.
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

// StartOffsets returns where a reader of each partition begins, with a request or two to each leader. No offset is past the
// start of an open transaction, since the reader would then get only part of that transaction.
func (c *Cluster) StartOffsets(ctx context.Context, partitions []Partition, start config.Start) (map[Partition]int64, error) {
	if start == (config.Start{}) {
		return c.listOffsets(ctx, partitions, logStart, readCommitted)
	}
	// The ends are taken first, so that a record that arrives between the two requests is not skipped.
	offsets, err := c.listOffsets(ctx, partitions, logEnd, readCommitted)
	if err != nil || start.Time.IsZero() {
		return offsets, err
	}
	stamped, err := c.listOffsets(ctx, partitions, max(start.Time.UnixMilli(), 0), readCommitted)
	for p, offset := range stamped {
		if offset >= 0 {
			offsets[p] = offset
		}
	}
	return offsets, err
}

func (c *Cluster) listOffset(ctx context.Context, p Partition, timestamp int64) (int64, error) {
	offsets, err := c.listOffsets(ctx, []Partition{p}, timestamp, readUncommitted)
	return offsets[p], err
}

// listOffsets asks about just these partitions; kadm asks about all of a topic's, and fails if any lacks a leader.
func (c *Cluster) listOffsets(ctx context.Context, partitions []Partition, timestamp int64, isolation int8) (map[Partition]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	byTopic := map[string][]kmsg.ListOffsetsRequestTopicPartition{}
	for _, p := range partitions {
		asked := kmsg.NewListOffsetsRequestTopicPartition()
		asked.Partition, asked.Timestamp = p.Number, timestamp
		byTopic[p.Topic] = append(byTopic[p.Topic], asked)
	}
	req := kmsg.NewPtrListOffsetsRequest()
	req.IsolationLevel = isolation
	for topic, asked := range byTopic {
		req.Topics = append(req.Topics, kmsg.ListOffsetsRequestTopic{Topic: topic, Partitions: asked})
	}

	// With an error, the client still returns what the other leaders answered.
	resp, requestErr := req.RequestWith(ctx, c.client)
	offsets := make(map[Partition]int64, len(partitions))
	refusals := map[Partition]error{}
	for _, t := range cmp.Or(resp, &kmsg.ListOffsetsResponse{}).Topics {
		for _, answer := range t.Partitions {
			p := Partition{Topic: t.Topic, Number: answer.Partition}
			if answer.ErrorCode == 0 {
				offsets[p] = answer.Offset
			} else {
				refusals[p] = kerr.ErrorForCode(answer.ErrorCode)
			}
		}
	}
	for _, p := range partitions {
		if _, answered := offsets[p]; !answered {
			return nil, fmt.Errorf("list the offsets of %s: %w", p, cmp.Or[error](requestErr, refusals[p], kerr.UnknownTopicOrPartition))
		}
	}
	return offsets, nil
}

// EpochEnd returns the offset at which a leader epoch of p ends, or -1 if the broker cannot tell. If a reader of that epoch
// has gone past this offset, an unclean election has replaced records that it read.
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
