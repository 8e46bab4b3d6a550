// Package group is a connector's membership of its consumer group: the partitions that it is assigned, the lease that
// lets it send, and its commits.
//
// Start at [Member], and then read assignment.go. Kafka has two group protocols, which are in classic.go and consumer.go.
package group

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"reseek/config"
	"reseek/connector/internal/logging"
	"reseek/connector/internal/retry"
	"reseek/connector/internal/stall"
	"reseek/connector/internal/wait"
	"reseek/dlq"
)

const leaveTimeout = 2 * time.Second

// Options are what a Member needs.
type Options struct {
	Settings *config.Connector
	Kafka    *config.Kafka
	Cluster  *dlq.Cluster
	// ReferenceTopicID goes into every commit, so that a later run can tell if that topic has been replaced.
	ReferenceTopicID dlq.TopicID
	Log              *logging.Logger
	Retry            *retry.Retrier
	Stalls           *stall.Watch
	Tasks            *sync.WaitGroup // counts the goroutines that the member starts
	SetReady         func(bool)      // is told whether the instance is in the group
	Fail             func(error)     // stops the connector
}

// Handlers act on what the group decides.
type Handlers struct {
	// Serve runs in a goroutine of its own for each assignment. The partition is given back when it returns.
	Serve func(Assignment)
	// RenewLease is told until when the group cannot have given this instance's partitions away.
	RenewLease func(until time.Time)
	// AllowBacklogs is told at each rebalance whether every member knows of backlogs.
	AllowBacklogs func(bool)
}

// protocol is one of Kafka's ways to run a group.
type protocol interface {
	clientOptions() []kgo.Opt
	start()
	// identity returns what a commit request must carry. The generation changes only after this member has given back
	// the partitions that it does not have in the new generation.
	identity() (memberID string, generation int32)
	// subscribe is given the topics that are new to the subscription. recreated lists those among them that replace a
	// deleted topic of the same name.
	subscribe(added, recreated []string)
	leave(ctx context.Context) error
}

// Member is the connector's membership of its consumer group.
type Member struct {
	opts     Options
	handlers Handlers
	ctx      context.Context // ends all of the member's work

	protocol          protocol
	client            *kgo.Client
	disconnect        context.CancelFunc
	heartbeatInterval time.Duration
	lease             lease
	heartbeatWanted   wait.Signal // raised when there is news for the group, such as a partition that was given back
	hasEarlierRelease atomic.Bool // some member is of a release without backlogs

	mu          sync.Mutex
	subscribed  map[string]dlq.Topic
	assignments map[dlq.Partition]*assignment
	stopping    bool
}

// New returns a member that joins at the first Subscribe. The caller must Start it before that, and Leave at the end.
func New(ctx context.Context, opts Options) (*Member, error) {
	settings := opts.Settings
	connected, disconnect := context.WithCancel(context.Background())
	m := &Member{
		opts: opts, ctx: ctx, disconnect: disconnect,
		heartbeatInterval: cmp.Or(settings.HeartbeatInterval, min(settings.SessionTimeout/6, 2*time.Second)),
		heartbeatWanted:   wait.NewSignal(),
		subscribed:        map[string]dlq.Topic{},
		assignments:       map[dlq.Partition]*assignment{},
	}
	if settings.ConsumerProtocol {
		m.protocol = newConsumerProtocol(m)
	} else {
		m.protocol = &classicProtocol{Member: m, justAssigned: wait.NewSignal()}
	}
	client, err := opts.Cluster.NewClient(m.clientOptions(connected)...)
	if err != nil {
		disconnect()
		return nil, err
	}
	m.client = client
	return m, nil
}

func (m *Member) clientOptions(connected context.Context) []kgo.Opt {
	// Later versions of these requests name a topic by its ID alone, and fail at a broker that has not yet learned a
	// new topic's ID.
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.OffsetCommit.Int16(), 9)
	versions.SetMaxKeyVersion(kmsg.OffsetFetch.Int16(), 9)
	opts := []kgo.Opt{
		kgo.WithContext(connected),
		kgo.MaxVersions(versions),
		kgo.MetadataMaxAge(min(m.opts.Kafka.MetadataRefresh, time.Hour)),
	}
	return slices.Concat(opts, m.protocol.clientOptions(), keepDialing(m.opts.Cluster.Dial))
}

// rebalanceTimeout is how long the group waits for this member to give partitions back.
func (m *Member) rebalanceTimeout() time.Duration {
	return m.opts.Settings.DrainTimeout + m.opts.Settings.SessionTimeout + CommitTimeout
}

// Start sets who acts on the group's decisions, and begins to watch the membership.
func (m *Member) Start(handlers Handlers) {
	m.handlers = handlers
	m.opts.Tasks.Go(m.logExpiredLease)
	m.protocol.start()
}

// Subscribe adds the topics that are new. A deleted one stays until the group
// next rebalances, so that its owners can finish its references.
func (m *Member) Subscribe(topics []dlq.Topic) {
	before := m.subscription()
	m.mu.Lock()
	for _, topic := range topics {
		m.subscribed[topic.Name] = topic
	}
	m.mu.Unlock()

	var added, recreated []string
	for _, topic := range topics {
		former, subscribed := before[topic.Name]
		if former.ID == topic.ID {
			continue
		}
		if subscribed {
			recreated = append(recreated, topic.Name)
		}
		added = append(added, topic.Name)
	}
	m.protocol.subscribe(added, recreated)
}

func (m *Member) subscription() map[string]dlq.Topic {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.subscribed)
}

// Leave gives the partitions back without waiting for the session to time out, unless membership is static.
func (m *Member) Leave() {
	ctx, cancel := context.WithTimeout(context.Background(), leaveTimeout)
	defer cancel()
	_ = m.protocol.leave(ctx) // if this fails, the group removes the member when its session times out
	m.disconnect()
	m.client.Close()
}

func (m *Member) instanceID() *string {
	if m.opts.Settings.InstanceID == "" {
		return nil
	}
	return &m.opts.Settings.InstanceID
}
