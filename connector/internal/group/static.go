package group

import (
	"slices"

	"reseek/dlq"
)

// replaceOutdatedAssignment starts a rebalance if a static member's first assignment does not suit its topics.
// Kafka gives a restarted static member what it had before, whatever it subscribes to now.
func (m *Member) replaceOutdatedAssignment() {
	group, err := m.opts.Cluster.Group(m.ctx, m.opts.Settings.Group)
	self, _ := m.protocol.identity()
	if err != nil || group.Stable && isOutdated(group, self, m.subscription()) { // in doubt, a rebalance costs little
		m.client.ForceRebalance()
	}
}

// isOutdated reports whether the given member has a partition of a topic outside its subscription, or some partition of
// a topic in its subscription has no owner.
func isOutdated(group dlq.Group, memberID string, subscription map[string]dlq.Topic) bool {
	assigned := map[string]int32{}
	for _, member := range group.Members {
		for _, p := range member.Partitions {
			assigned[p.Topic]++
		}
		unwanted := func(p dlq.Partition) bool { return subscription[p.Topic].Name == "" }
		if member.ID == memberID && slices.ContainsFunc(member.Partitions, unwanted) {
			return true
		}
	}
	for name, topic := range subscription {
		if assigned[name] < topic.Partitions {
			return true
		}
	}
	return false
}
