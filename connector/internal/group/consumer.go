package group

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/connector/internal/stall"
	"reseek/connector/internal/wait"
	"reseek/dlq"
)

// The member epochs that have a meaning of their own.
const (
	joiningEpoch       = 0
	leavingEpoch       = -1
	staticLeavingEpoch = -2 // keeps the partitions for the instance's return
)

const (
	heartbeatTimeout = 5 * time.Second
	// With heartbeatsPerLease, two heartbeats in a row can fail before the lease ends and sending stops.
	heartbeatsPerLease = 4
	// unsettledPause is the longest pause after a heartbeat whose answer brought a change or an error.
	unsettledPause = 250 * time.Millisecond
)

// consumerProtocol is the protocol of KIP-848, in which the broker assigns the partitions in its answers to heartbeats.
//
// reseek sends all the heartbeats itself. The lease needs to know when each was answered, which franz-go does not
// report. And the two cannot both send them, since each would miss the assignments that the other was given.
type consumerProtocol struct {
	*Member
	id           string
	epoch        atomic.Int32
	epochChanged wait.Signal
	heartbeating sync.Mutex // held during each heartbeat, so that none follows the one that leaves

	coordinator *kgo.Broker // nil until it is found, and after a failure
	left        bool
	granted     []grant // by the last answer that had an assignment
	// owned has each granted partition until it has been given back. If a heartbeat left one out sooner, the broker
	// could assign it to another instance.
	owned map[grant]dlq.Partition
	// settledAt is when a heartbeat was last sent whose answer left nothing to give back.
	settledAt time.Time
}

// grant is a partition as the broker names it.
type grant struct {
	topicID dlq.TopicID
	number  int32
}

func newConsumerProtocol(m *Member) *consumerProtocol {
	return &consumerProtocol{Member: m, id: rand.Text(), epochChanged: wait.NewSignal(), owned: map[grant]dlq.Partition{}}
}

func (*consumerProtocol) clientOptions() []kgo.Opt { return nil }

func (c *consumerProtocol) identity() (memberID string, generation int32) {
	return c.id, c.epoch.Load()
}

func (c *consumerProtocol) subscribe(added, _ []string) {
	if len(added) > 0 {
		c.heartbeatWanted.Raise()
	}
}

func (c *consumerProtocol) start() {
	c.opts.Tasks.Go(c.keepMembership)
	c.opts.Tasks.Go(c.watchForClassicMembers)
}

func (c *consumerProtocol) keepMembership() {
	heartbeats := c.opts.Stalls.Call(c.ctx, stall.Heartbeat, dlq.Partition{})
	for {
		pause := c.heartbeat(heartbeats)
		select {
		case <-time.After(pause):
		case <-c.heartbeatWanted:
		case <-c.ctx.Done():
			return
		}
	}
}

// heartbeat sends one, acts on the answer, and returns the time until the next.
func (c *consumerProtocol) heartbeat(heartbeats *stall.Call) time.Duration {
	c.heartbeating.Lock()
	defer c.heartbeating.Unlock()
	topics := c.subscription()
	if c.left || len(topics) == 0 {
		return c.heartbeatInterval
	}
	c.removeGivenBack()
	req := c.request(c.epoch.Load())
	req.RebalanceTimeoutMillis = int32(c.rebalanceTimeout().Milliseconds())
	req.SubscribedTopicNames = slices.Sorted(maps.Keys(topics))
	req.Topics = c.ownedByTopic()

	sent := time.Now()
	c.lease.recordSent(sent)
	heartbeats.Expect()
	resp, err := c.send(c.ctx, req)
	_ = heartbeats.Record(err)
	if err != nil {
		c.handleFailure(err)
		return min(unsettledPause, c.heartbeatInterval)
	}
	if resp.Assignment != nil {
		c.granted = grantsOf(resp.Assignment)
	}
	changed := c.epoch.Swap(resp.MemberEpoch) != resp.MemberEpoch
	if changed {
		c.epochChanged.Raise()
	}
	settled := c.followGrants(topics)
	if settled {
		c.settledAt = sent
	}

	// The lease must end before the broker can remove this member, which it does in two cases. One is the session
	// time-out. The broker does not say what that is, but it must exceed the heartbeat interval. The other is a member
	// that takes longer than the rebalance time-out to give a partition back.
	interval := time.Duration(resp.HeartbeatIntervalMillis) * time.Millisecond
	giveBackBy := c.settledAt.Add(withClockMargin(c.rebalanceTimeout()))
	lasts := min(withClockMargin(interval), giveBackBy.Sub(sent))
	c.renewLease(sent.Add(lasts))
	pause := min(max(interval/heartbeatsPerLease, 10*time.Millisecond), c.heartbeatInterval)
	if changed {
		return min(pause, unsettledPause)
	}
	return pause
}

func (c *consumerProtocol) request(epoch int32) *kmsg.ConsumerGroupHeartbeatRequest {
	req := kmsg.NewPtrConsumerGroupHeartbeatRequest()
	req.Group, req.InstanceID = c.opts.Settings.Group, c.instanceID()
	req.MemberID, req.MemberEpoch = c.id, epoch
	return req
}

func (c *consumerProtocol) send(ctx context.Context, req *kmsg.ConsumerGroupHeartbeatRequest) (*kmsg.ConsumerGroupHeartbeatResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
	defer cancel()
	coordinator, err := c.takeCoordinator(ctx)
	if err != nil {
		return nil, err
	}
	resp, err := req.RequestWith(ctx, coordinator)
	if err != nil {
		return nil, err
	}
	err = kerr.ErrorForCode(resp.ErrorCode)
	if err == nil {
		c.coordinator = coordinator
	} else if resp.ErrorMessage != nil {
		err = fmt.Errorf("%w %.200q", err, *resp.ErrorMessage)
	}
	return resp, err
}

// takeCoordinator returns the broker that answered the last heartbeat, or looks the coordinator up. It clears
// c.coordinator, which send sets again on success, so that any failure leads to a new lookup. franz-go would keep
// sending these requests to a former coordinator.
func (c *consumerProtocol) takeCoordinator(ctx context.Context) (*kgo.Broker, error) {
	if known := c.coordinator; known != nil {
		c.coordinator = nil
		return known, nil
	}
	group := c.opts.Settings.Group
	found := kadm.NewClient(c.client).FindGroupCoordinators(ctx, group)[group]
	return c.client.Broker(int(found.NodeID)), found.Err
}

func grantsOf(assignment *kmsg.ConsumerGroupHeartbeatResponseAssignment) (grants []grant) {
	for _, topic := range assignment.Topics {
		for _, number := range topic.Partitions {
			grants = append(grants, grant{topicID: topic.TopicID, number: number})
		}
	}
	return grants
}

// ownedByTopic lists the owned partitions for a heartbeat. It never returns nil, which the broker would read as "unchanged".
func (c *consumerProtocol) ownedByTopic() []kmsg.ConsumerGroupHeartbeatRequestTopic {
	numbers := map[dlq.TopicID][]int32{}
	for g := range c.owned {
		numbers[g.topicID] = append(numbers[g.topicID], g.number)
	}
	topics := []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	for id := range numbers {
		topics = append(topics, kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: id, Partitions: numbers[id]})
	}
	return topics
}

// followGrants serves the granted partitions, and starts to give back all others. It reports whether there is nothing
// to give back. A grant for a topic whose ID this instance does not know yet waits for a later call.
func (c *consumerProtocol) followGrants(topics map[string]dlq.Topic) (settled bool) {
	var returning []dlq.Partition
	for g, p := range c.owned {
		if !slices.Contains(c.granted, g) {
			returning = append(returning, p)
		}
	}
	c.revoke(returning, afterDrain)

	names := map[dlq.TopicID]string{}
	for name, topic := range topics {
		names[topic.ID] = name
	}
	var serving []dlq.Partition
	for _, g := range c.granted {
		p := dlq.Partition{Topic: names[g.topicID], Number: g.number}
		if p.Topic != "" && !slices.Contains(returning, p) { // a recreated topic's partition waits for the old one
			c.owned[g] = p
			serving = append(serving, p)
		}
	}
	c.assign(serving)
	return len(returning) == 0
}

// removeGivenBack leaves out of the next heartbeat the partitions that have been given back.
func (c *consumerProtocol) removeGivenBack() {
	maps.DeleteFunc(c.owned, func(g grant, p dlq.Partition) bool { return !slices.Contains(c.granted, g) && !c.serves(p) })
}

func (c *consumerProtocol) handleFailure(err error) {
	c.lease.recordFailure(c.explainHeartbeat(err))
	settings := c.opts.Settings
	joined := c.epoch.Load() != joiningEpoch
	switch {
	case errors.Is(err, kerr.FencedInstanceID):
		c.opts.Fail(c.instanceIDTaken())
	case errors.Is(err, kerr.UnsupportedVersion):
		c.opts.Fail(dlq.ErrNoConsumerProtocol)
	case joined && (errors.Is(err, kerr.UnknownMemberID) || errors.Is(err, kerr.FencedMemberEpoch) || errors.Is(err, kerr.GroupIDNotFound)):
		c.opts.Log.Limited(slog.LevelError, "group membership lost", slog.String("group", settings.Group), slog.String("error", err.Error()))
		c.opts.SetReady(false)
		c.revokeAndWait(slices.Collect(maps.Values(c.owned)), atOnce)
		clear(c.owned)
		c.granted = nil
		c.epoch.Store(joiningEpoch)
	}
}

func (c *consumerProtocol) leave(ctx context.Context) error {
	c.heartbeating.Lock()
	defer c.heartbeating.Unlock()
	c.left = true
	if c.epoch.Load() == joiningEpoch {
		return nil
	}
	req := c.request(leavingEpoch)
	if req.InstanceID != nil {
		req.MemberEpoch = staticLeavingEpoch
	}
	_, err := c.send(ctx, req)
	return err
}

// watchForClassicMembers allows backlogs only while no member uses the classic protocol, since such a member may be of
// a release without backlogs. It checks whenever the epoch changes, which every join and leave causes. While there is a
// classic member it also checks at intervals, because a static member can return with the other protocol and change no
// epoch.
func (c *consumerProtocol) watchForClassicMembers() {
	const recheckAfter = 10 * time.Second
	for {
		var recheck <-chan time.Time
		if c.hasEarlierRelease.Load() {
			recheck = time.After(recheckAfter)
		}
		select {
		case <-recheck:
		case <-c.epochChanged:
		case <-c.ctx.Done():
			return
		}
		_ = c.opts.Retry.Forever(c.ctx, "cannot list the group's members", func() error {
			group, err := c.opts.Cluster.Group(c.ctx, c.opts.Settings.Group)
			if err == nil {
				c.setEarlierRelease(group.Mixed)
			}
			return err
		})
	}
}
