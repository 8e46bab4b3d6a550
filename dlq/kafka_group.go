package dlq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Group describes a consumer group, under either of Kafka's protocols. A group that does not exist has no members.
type Group struct {
	Members []GroupMember
	// Stable says that no rebalance is under way. During one, the members' partitions may be left out.
	Stable bool
	// Mixed says that the broker assigns the partitions (KIP-848), and that some member still uses the classic protocol.
	Mixed bool
}

// GroupMember is a member of a group. A process that was killed stays a member until its session times out.
type GroupMember struct {
	ID, InstanceID string
	ClientID, Host string
	Partitions     []Partition
}

const (
	stableGroup = "Stable"
	// consumerMemberType is how Kafka describes a member that uses the protocol of KIP-848.
	consumerMemberType = 1
)

// Group describes a group. Each protocol has its own request for that, and reports the other protocol's groups as missing.
func (c *Cluster) Group(ctx context.Context, name string) (Group, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	group, err := c.classicGroup(ctx, name)
	if err == nil && len(group.Members) == 0 {
		group, err = c.consumerGroup(ctx, name)
	}
	if err != nil {
		return Group{}, fmt.Errorf("list the members of group %q: %w", name, err)
	}
	return group, nil
}

func (c *Cluster) classicGroup(ctx context.Context, name string) (Group, error) {
	described, err := c.admin.DescribeGroups(ctx, name)
	err = cmp.Or(err, described[name].Err)
	if errors.Is(err, kerr.GroupIDNotFound) {
		return Group{}, nil
	}
	group := Group{Stable: described[name].State == stableGroup}
	for _, m := range described[name].Members {
		assigned := kadm.TopicsSet{}
		if assignment, ok := m.Assigned.AsConsumer(); ok {
			for _, topic := range assignment.Topics {
				assigned.Add(topic.Topic, topic.Partitions...)
			}
		}
		group.Members = append(group.Members, newGroupMember(m.MemberID, m.InstanceID, m.ClientID, m.ClientHost, assigned))
	}
	return group, err
}

func (c *Cluster) consumerGroup(ctx context.Context, name string) (Group, error) {
	offered, err := c.hasConsumerProtocol(ctx)
	if err != nil || !offered {
		return Group{}, err
	}
	described, err := c.admin.DescribeConsumerGroups(ctx, name)
	err = cmp.Or(err, described[name].Err)
	if errors.Is(err, kerr.GroupIDNotFound) || errors.Is(err, kerr.UnsupportedVersion) { // the second, if the protocol is turned off
		return Group{}, nil
	}
	group := Group{Stable: described[name].State == stableGroup}
	for _, m := range described[name].Members {
		group.Mixed = group.Mixed || m.MemberType != consumerMemberType
		group.Members = append(group.Members, newGroupMember(m.MemberID, m.InstanceID, m.ClientID, m.ClientHost, m.Assignment))
	}
	return group, err
}

func newGroupMember(id string, instanceID *string, clientID, host string, assigned kadm.TopicsSet) GroupMember {
	member := GroupMember{ID: id, ClientID: clientID, Host: host}
	if instanceID != nil {
		member.InstanceID = *instanceID
	}
	assigned.Each(func(topic string, number int32) {
		member.Partitions = append(member.Partitions, Partition{Topic: topic, Number: number})
	})
	return member
}

// hasConsumerProtocol asks one broker whether it knows the groups of KIP-848. During a cluster's upgrade, brokers may
// disagree.
func (c *Cluster) hasConsumerProtocol(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	resp, err := kmsg.NewPtrApiVersionsRequest().RequestWith(ctx, c.client)
	if err == nil {
		err = kerr.ErrorForCode(resp.ErrorCode)
	}
	if err != nil {
		return false, fmt.Errorf("ask a broker which requests it takes: %w", err)
	}
	return slices.ContainsFunc(resp.ApiKeys, func(api kmsg.ApiVersionsResponseApiKey) bool {
		return api.ApiKey == kmsg.ConsumerGroupHeartbeat.Int16() && api.MaxVersion >= 1 // version 0 was a preview
	}), nil
}

// ErrNoConsumerProtocol is for a cluster that is too old for the groups of KIP-848, or has them turned off.
var ErrNoConsumerProtocol = NeedsOperatorf("the brokers do not offer group_protocol: consumer, which takes Kafka 4.0 " +
	"with group.version 1; set group_protocol: classic")

// RequireConsumerProtocol returns [ErrNoConsumerProtocol] if the brokers are too old for it.
func (c *Cluster) RequireConsumerProtocol(ctx context.Context) error {
	offered, err := c.hasConsumerProtocol(ctx)
	if err == nil && !offered {
		return ErrNoConsumerProtocol
	}
	return err
}
