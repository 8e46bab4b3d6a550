package group

import (
	"context"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/connector/internal/stall"
	"reseek/connector/internal/wait"
	"reseek/dlq"
)

// classicProtocol is Kafka's original group protocol, in which one member assigns the partitions. The franz-go client
// only joins and heartbeats. It is given no offsets, so it fetches nothing, and a slow target cannot delay it.
type classicProtocol struct {
	*Member
	justAssigned    wait.Signal
	firstAssignment sync.Once
}

func (c *classicProtocol) clientOptions() []kgo.Opt {
	settings := c.opts.Settings
	opts := []kgo.Opt{
		kgo.ConsumerGroup(settings.Group),
		kgo.Balancers(c.balancers()...),
		kgo.DisableAutoCommit(),
		kgo.SessionTimeout(settings.SessionTimeout),
		kgo.HeartbeatInterval(c.heartbeatInterval),
		kgo.RebalanceTimeout(c.rebalanceTimeout()),
		kgo.AdjustFetchOffsetsFn(func(context.Context, map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
			return nil, nil
		}),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, added map[string][]int32) {
			c.assign(partitions(added))
			c.justAssigned.Raise()
			if settings.InstanceID != "" {
				c.firstAssignment.Do(func() { c.opts.Tasks.Go(c.replaceOutdatedAssignment) })
			}
		}),
		kgo.OnPartitionsRevoked(func(_ context.Context, _ *kgo.Client, revoked map[string][]int32) {
			c.revokeAndWait(partitions(revoked), afterDrain)
		}),
		kgo.OnPartitionsLost(func(_ context.Context, _ *kgo.Client, lost map[string][]int32) {
			c.opts.SetReady(false)
			c.revokeAndWait(partitions(lost), atOnce)
		}),
	}
	if settings.InstanceID != "" {
		opts = append(opts, kgo.InstanceID(settings.InstanceID))
	}
	return opts
}

func (c *classicProtocol) start() {
	c.opts.Tasks.Go(c.keepLease)
	c.opts.Tasks.Go(c.reportErrors)
}

func (c *classicProtocol) identity() (memberID string, generation int32) {
	return c.client.GroupMetadata()
}

func (c *classicProtocol) subscribe(added, recreated []string) {
	if len(recreated) > 0 { // franz-go does not notice by itself that a topic was recreated
		c.client.PurgeTopicsFromClient(recreated...)
	}
	c.client.AddConsumeTopics(added...)
}

func (c *classicProtocol) leave(ctx context.Context) error { return c.client.LeaveGroupContext(ctx) }

// keepLease sends heartbeats of its own, and renews the lease at each success. franz-go does not report when its
// heartbeats were answered, and after a pause of the process it learns too late that its partitions have moved.
func (c *classicProtocol) keepLease() {
	heartbeats := c.opts.Stalls.Call(c.ctx, stall.Heartbeat, dlq.Partition{})
	lastSent := time.Now()
	for {
		select {
		case <-time.After(time.Until(wait.NextTick(lastSent, c.heartbeatInterval))):
		case <-c.justAssigned:
		case <-c.ctx.Done():
			return
		}
		lastSent = time.Now()
		c.sendHeartbeat(heartbeats)
	}
}

func (c *classicProtocol) sendHeartbeat(heartbeats *stall.Call) {
	req := kmsg.NewPtrHeartbeatRequest()
	req.Group, req.InstanceID = c.opts.Settings.Group, c.instanceID()
	req.MemberID, req.Generation = c.identity()
	if req.MemberID == "" {
		c.lease.recordNoMembership()
		return
	}
	now := time.Now()
	until := now.Add(withClockMargin(c.opts.Settings.SessionTimeout))
	ctx, cancel := context.WithDeadline(c.ctx, until)
	defer cancel()
	c.lease.recordSent(now)
	heartbeats.Expect()
	resp, err := req.RequestWith(ctx, c.client)
	if err == nil && resp.ErrorCode != kerr.RebalanceInProgress.Code {
		err = kerr.ErrorForCode(resp.ErrorCode)
	}
	_ = heartbeats.Record(err)
	if err != nil {
		c.lease.recordFailure(c.explainHeartbeat(err))
		return
	}
	c.renewLease(until)
}

func partitions(byTopic map[string][]int32) []dlq.Partition {
	var all []dlq.Partition
	for topic, numbers := range byTopic {
		for _, number := range numbers {
			all = append(all, dlq.Partition{Topic: topic, Number: number})
		}
	}
	return all
}
