package group

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/dlq"
)

// CommitTimeout is how long a commit may take.
const CommitTimeout = 5 * time.Second

// PendingCommit is a commit, and the ownership on whose behalf it is made.
type PendingCommit struct {
	Owned     context.Context // the commit is not made once this has ended
	Partition dlq.Partition
	Commit    dlq.Commit
	Err       error // set by Member.Commit
}

// Commit makes the commits in one request, and sets the error of each.
func (m *Member) Commit(commits []*PendingCommit) {
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Group, req.InstanceID = m.opts.Settings.Group, m.instanceID()
	// The broker checks a commit's generation, but not who owns the partition. So read the generation first, and check
	// Owned afterwards. An ownership ends before the next generation begins, so a commit for a partition that has moved
	// can never carry the new generation.
	req.MemberID, req.Generation = m.protocol.identity()
	asked := map[dlq.Partition]*PendingCommit{}
	topics := map[string][]kmsg.OffsetCommitRequestTopicPartition{}
	for _, c := range commits {
		c.Err = c.Owned.Err()
		if c.Err != nil {
			continue
		}
		stored := c.Commit
		stored.ReferenceTopicID = m.opts.ReferenceTopicID
		p := kmsg.NewOffsetCommitRequestTopicPartition()
		p.Partition = c.Partition.Number
		p.Offset, p.LeaderEpoch = stored.Offset, stored.LeaderEpoch
		p.Metadata = new(stored.Metadata())
		topics[c.Partition.Topic] = append(topics[c.Partition.Topic], p)
		asked[c.Partition] = c
		c.Err = errors.New("the broker left the partition out of its answer")
	}
	for topic, partitions := range topics {
		req.Topics = append(req.Topics, kmsg.OffsetCommitRequestTopic{Topic: topic, Partitions: partitions})
	}
	if len(asked) == 0 {
		return
	}

	ctx, cancel := context.WithTimeout(m.ctx, CommitTimeout)
	defer cancel()
	resp, err := req.RequestWith(ctx, m.client)
	if err != nil {
		for _, c := range asked {
			c.Err = dlq.Explain(m.opts.Kafka.Connection, err)
		}
		return
	}
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			if c := asked[dlq.Partition{Topic: t.Topic, Number: p.Partition}]; c != nil {
				c.Err = kerr.ErrorForCode(p.ErrorCode)
			}
		}
	}
}
