package connector

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/dlq"
)

// pendingCommit is a commit, and the ownership on whose behalf it is made.
type pendingCommit struct {
	owned     context.Context
	partition dlq.Partition
	commit    dlq.Commit
	err       error
}

// commit makes the commits in one request, and sets the error of each.
func (g *group) commit(commits []*pendingCommit) {
	s := g.session
	req := kmsg.NewPtrOffsetCommitRequest()
	req.Group, req.InstanceID = s.settings.Group, g.instanceID()
	// The broker checks the generation but not who owns a partition. Ownership ends before the next
	// generation begins, so one that is read first is never newer than an ownership that still stands.
	req.MemberID, req.Generation = g.client.GroupMetadata()
	references, _, _ := s.store.Topics()
	asked := map[dlq.Partition]*pendingCommit{}
	topics := map[string][]kmsg.OffsetCommitRequestTopicPartition{}
	for _, c := range commits {
		if c.err = c.owned.Err(); c.err != nil {
			continue
		}
		stored := c.commit
		stored.ReferenceTopicID = references.ID
		p := kmsg.NewOffsetCommitRequestTopicPartition()
		p.Partition, p.Offset, p.LeaderEpoch, p.Metadata = c.partition.Number, stored.Offset, stored.LeaderEpoch, new(stored.Metadata())
		topics[c.partition.Topic] = append(topics[c.partition.Topic], p)
		asked[c.partition], c.err = c, errors.New("the broker left the partition out of its answer")
	}
	for topic, partitions := range topics {
		req.Topics = append(req.Topics, kmsg.OffsetCommitRequestTopic{Topic: topic, Partitions: partitions})
	}
	if len(asked) == 0 {
		return
	}

	ctx, cancel := context.WithTimeout(s.ctx, commitTimeout)
	defer cancel()
	resp, err := req.RequestWith(ctx, g.client)
	if err != nil {
		for _, c := range asked {
			c.err = dlq.Explain(s.config.Kafka.Connection, err)
		}
		return
	}
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			if c := asked[dlq.Partition{Topic: t.Topic, Number: p.Partition}]; c != nil {
				c.err = kerr.ErrorForCode(p.ErrorCode)
			}
		}
	}
}
