package group

import "github.com/twmb/franz-go/pkg/kgo"

// backlogProtocol is the cooperative-sticky protocol, under a name that only releases with backlogs offer.
// The coordinator chooses among the protocols that every member offers, so it chooses this one
// exactly when no member is of an earlier release. It chooses again whenever a member joins or leaves.
const backlogProtocol = "reseek-2-cooperative-sticky"

// balancers returns the protocols that this member offers, with the one that it prefers first.
func (m *Member) balancers() []kgo.GroupBalancer {
	sticky := kgo.CooperativeStickyBalancer()
	return []kgo.GroupBalancer{
		namedBalancer{GroupBalancer: sticky, name: backlogProtocol, chosen: func() { m.setEarlierRelease(false) }},
		namedBalancer{GroupBalancer: sticky, name: sticky.ProtocolName(), chosen: func() { m.setEarlierRelease(true) }},
	}
}

// setEarlierRelease notes whether some member is of a release without backlogs, and forbids or allows backlogs to match.
func (m *Member) setEarlierRelease(present bool) {
	m.handlers.AllowBacklogs(!present)
	changed := m.hasEarlierRelease.Swap(present) != present
	switch {
	case changed && present:
		m.opts.Log.Warn("group has an earlier release", "group", m.opts.Settings.Group,
			"cause", "no backlog is opened until every instance is upgraded, and has the same group_protocol")
	case changed:
		m.opts.Log.Info("group upgraded", "group", m.opts.Settings.Group)
	}
}

// namedBalancer offers a balancer under a name, and tells when the coordinator has chosen that name.
type namedBalancer struct {
	kgo.GroupBalancer
	name   string
	chosen func()
}

func (b namedBalancer) ProtocolName() string { return b.name }

// ParseSyncAssignment is called on the chosen balancer alone, in every
// member at every rebalance, and before the member is given its partitions.
func (b namedBalancer) ParseSyncAssignment(assignment []byte) (map[string][]int32, error) {
	b.chosen()
	return b.GroupBalancer.ParseSyncAssignment(assignment)
}
