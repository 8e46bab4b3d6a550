package group

import (
	"context"
	"slices"
	"time"

	"reseek/dlq"
)

// HasHealthyPeer reports whether another member could take over this instance's partitions. Such a member has fresh
// commits for all of its own partitions, and none of them is blocked.
func (m *Member) HasHealthyPeer(ctx context.Context) (bool, error) {
	group, err := m.opts.Cluster.Group(ctx, m.opts.Settings.Group)
	if err != nil || !group.Stable {
		return false, err
	}
	commits, err := m.opts.Cluster.Commits(ctx, m.opts.Settings.Group)
	if err != nil {
		return false, err
	}
	inTrouble := func(p dlq.Partition) bool {
		return commits[p].Outdated(dlq.TimeOf(time.Now())) || commits[p].Condition.State == dlq.Blocked
	}
	self, _ := m.protocol.identity()
	return slices.ContainsFunc(group.Members, func(peer dlq.GroupMember) bool {
		return peer.ID != self && !slices.ContainsFunc(peer.Partitions, inTrouble)
	}), nil
}
