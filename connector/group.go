package connector

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"reseek/dlq"
)

const (
	commitTimeout = 5 * time.Second
	leaveTimeout  = 2 * time.Second
)

// group is the connector's membership of its consumer group. The client only joins and
// heartbeats: it is given no offsets, so it fetches nothing, and no target can make it late.
type group struct {
	session    *session
	client     *kgo.Client
	disconnect context.CancelFunc
	heartbeat  time.Duration
	assigned   chan struct{}
	subscribed map[string]dlq.TopicID // belongs to the goroutine that watches the sources
}

func newGroup(s *session) (*group, error) {
	ctx, disconnect := context.WithCancel(context.Background())
	g := &group{
		session: s, disconnect: disconnect,
		heartbeat: cmp.Or(s.settings.HeartbeatInterval, min(s.settings.SessionTimeout/6, 2*time.Second)),
		assigned:  make(chan struct{}, 1), subscribed: map[string]dlq.TopicID{},
	}
	// Later versions name a topic by its ID alone, which every broker must have learned by then.
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.OffsetCommit.Int16(), 9)
	versions.SetMaxKeyVersion(kmsg.OffsetFetch.Int16(), 9)
	opts := []kgo.Opt{
		kgo.WithContext(ctx),
		kgo.MaxVersions(versions),
		kgo.MetadataMaxAge(min(s.config.Kafka.MetadataRefresh, time.Hour)),
		kgo.ConsumerGroup(s.settings.Group),
		kgo.Balancers(kgo.CooperativeStickyBalancer()),
		kgo.DisableAutoCommit(),
		kgo.SessionTimeout(s.settings.SessionTimeout),
		kgo.HeartbeatInterval(g.heartbeat),
		kgo.RebalanceTimeout(s.settings.DrainTimeout + s.settings.SessionTimeout + commitTimeout),
		kgo.AdjustFetchOffsetsFn(func(context.Context, map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
			return nil, nil
		}),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, added map[string][]int32) {
			s.assign(partitions(added))
			signal(g.assigned)
		}),
		kgo.OnPartitionsRevoked(func(_ context.Context, _ *kgo.Client, revoked map[string][]int32) {
			s.release(partitions(revoked), true)
		}),
		kgo.OnPartitionsLost(func(_ context.Context, _ *kgo.Client, lost map[string][]int32) {
			s.ready.Store(false)
			s.release(partitions(lost), false)
		}),
	}
	if s.settings.InstanceID != "" {
		opts = append(opts, kgo.InstanceID(s.settings.InstanceID))
	}
	var err error
	if g.client, err = s.cluster.NewClient(append(opts, patientDialing(s.cluster.Dial)...)...); err != nil {
		disconnect()
	}
	return g, err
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

// subscribe adds the topics that are new. A deleted one stays until the group
// next rebalances, so that its owners can finish its references.
func (g *group) subscribe(topics []dlq.Topic) {
	for _, topic := range topics {
		id, subscribed := g.subscribed[topic.Name]
		if id == topic.ID {
			continue
		}
		if subscribed { // a client never takes to a recreated topic by itself
			g.client.PurgeTopicsFromClient(topic.Name)
		}
		g.client.AddConsumeTopics(topic.Name)
		g.subscribed[topic.Name] = topic.ID
	}
}

// keepLease tells the core how long membership is certain. The client does not say when its own
// heartbeats were answered, and after a stall it learns too late that its partitions have moved.
func (g *group) keepLease() {
	s := g.session
	ticker := time.NewTicker(g.heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
		case <-g.assigned:
		case <-s.ctx.Done():
			return
		}
		req := kmsg.NewPtrHeartbeatRequest()
		req.Group, req.InstanceID = s.settings.Group, g.instanceID()
		if req.MemberID, req.Generation = g.client.GroupMetadata(); req.MemberID == "" {
			continue
		}
		until := time.Now().Add(s.settings.SessionTimeout * 9 / 10)
		ctx, cancel := context.WithDeadline(s.ctx, until)
		resp, err := req.RequestWith(ctx, g.client)
		cancel()
		if err == nil && (resp.ErrorCode == 0 || resp.ErrorCode == kerr.RebalanceInProgress.Code) {
			s.loop.senders.lease.Store(until.UnixMilli())
			s.loop.do(func() { s.loop.core.Renew(dlq.TimeOf(until)) })
		}
	}
}

func (g *group) instanceID() *string {
	if g.session.settings.InstanceID == "" {
		return nil
	}
	return &g.session.settings.InstanceID
}

// reportErrors says why the client cannot stay in the group. Polling is how it tells.
func (g *group) reportErrors() {
	s := g.session
	for s.ctx.Err() == nil {
		fetches := g.client.PollFetches(s.ctx)
		if fetches.IsClientClosed() {
			return
		}
		fetches.EachError(func(_ string, _ int32, err error) {
			switch {
			case errors.Is(err, kerr.FencedInstanceID):
				s.fail(fmt.Errorf("another process has joined group %q as instance_id %q; give each instance its own",
					s.settings.Group, s.settings.InstanceID))
			case errors.Is(err, kerr.InvalidSessionTimeout):
				s.fail(fmt.Errorf("the broker refuses session_timeout %s; choose one between its "+
					"group.min.session.timeout.ms (6s by default) and group.max.session.timeout.ms", s.settings.SessionTimeout))
			case errors.Is(err, kerr.InconsistentGroupProtocol):
				s.fail(fmt.Errorf("another kind of consumer is using group %q; stop it, or set another group", s.settings.Group))
			case errors.As(err, new(*kgo.ErrGroupSession)) && !errors.Is(err, context.Canceled):
				s.log.limited(slog.LevelError, "group membership lost", slog.String("group", s.settings.Group),
					slog.String("error", dlq.Explain(s.config.Kafka.Connection, err).Error()))
			}
		})
	}
}

// leave gives the partitions back without waiting for the session to time out, unless membership is static.
func (g *group) leave() {
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	_ = g.client.LeaveGroupContext(ctx) // if it fails, the session time-out does the same
	g.disconnect()
	g.client.Close()
}
