package kafkasink

import (
	"context"
	"errors"
	"maps"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/config"
	"reseek/dlq"
)

const (
	lookupTimeout = 10 * time.Second
	// errorRefresh is the time between look-ups of a topic that cannot be written.
	errorRefresh = 250 * time.Millisecond
)

var errNoTopic = errors.New("the target topic does not exist; create it, or correct kafka.topic")

// topic is what was last learned of a target topic.
type topic struct {
	name   string
	layout layout
	err    error   // why it cannot be written
	extent extent  // of err
	faults *faults // of its writes

	expires    atomic.Int64 // as a value of topics.age
	roundLimit atomic.Int64 // if not 0, a size of round that the topic's max.message.bytes has been seen to allow
}

// refused reports whether the cluster answered, and the topic cannot be written.
func (t *topic) refused() bool { return t.extent == oneTopic }

// isSameAs reports whether t is the same usable topic as was, which may be nil.
func (t *topic) isSameAs(was *topic) bool {
	return was != nil && was.err == nil && t.err == nil && was.layout == t.layout
}

// expire makes the next record wait for a look-up.
func (t *topic) expire() { t.expires.Store(0) }

// layout identifies a topic and its size. A client that has written to the topic is replaced when this changes.
type layout struct {
	id         [16]byte
	partitions int32
}

// topics looks each topic up before the writing client hears of it. That client would wait for a missing topic, and never
// forget it.
type topics struct {
	client     *kgo.Client
	loopGuard  *loopGuard
	refresh    time.Duration
	began      time.Time
	lookupTurn chan struct{} // holds a token during a lookup, so that those who wait share its answer

	ctx     context.Context
	cancel  context.CancelFunc
	watcher sync.WaitGroup

	mu       sync.Mutex
	known    map[string]*topic
	watched  map[string]int64 // until when, as a value of age
	watching bool             // watchLoop runs
}

func newTopics(client *kgo.Client, loopGuard *loopGuard, refresh time.Duration) *topics {
	t := &topics{
		client: client, loopGuard: loopGuard, refresh: refresh, began: time.Now(),
		lookupTurn: make(chan struct{}, 1), known: map[string]*topic{}, watched: map[string]int64{},
	}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	return t
}

func (t *topics) age() int64 { return int64(time.Since(t.began)) }

// resolve fills in the topic for each name in wanted.
func (t *topics) resolve(ctx context.Context, wanted map[string]*topic) {
	names := t.fillFromCache(wanted)
	if len(names) == 0 {
		return
	}
	if !t.takeTurn(ctx) {
		for _, name := range names {
			wanted[name] = &topic{name: name, err: ctx.Err()}
		}
		return
	}
	defer func() { <-t.lookupTurn }()
	names = t.fillFromCache(wanted)
	if len(names) == 0 {
		return
	}
	found := t.lookUp(ctx, names)
	if ctx.Err() == nil { // a failure that came of this caller's deadline says nothing about the topic
		t.remember(found)
		t.fillFromCache(wanted) // so that the refused topics are watched
	}
	maps.Copy(wanted, found)
}

// takeTurn waits until no other look-up is under way, unless ctx ends first. It fails at once if ctx has ended, since a
// look-up with no time left would be taken for a fault of the cluster.
func (t *topics) takeTurn(ctx context.Context) bool {
	if ctx.Err() != nil {
		return false
	}
	select {
	case t.lookupTurn <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

// fillFromCache fills in the topics whose last look-up is still fresh, and returns the other names. It has each refused
// topic looked up in the background, so that no batch has to wait for that look-up.
func (t *topics) fillFromCache(wanted map[string]*topic) (names []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := t.age()
	for name, have := range wanted {
		known := t.known[name]
		_, watched := t.watched[name]
		switch {
		case have != nil:
		case known != nil && (now < known.expires.Load() || watched && known.refused()):
			wanted[name] = known
			if known.refused() {
				t.watch(name, watchFor)
			}
		default:
			names = append(names, name)
		}
	}
	return names
}

func (t *topics) remember(found map[string]*topic) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for name, learned := range found {
		lasts := t.refresh
		if learned.err != nil {
			lasts = errorRefresh
		}
		learned.expires.Store(t.age() + int64(lasts))
		if was := t.known[name]; learned.isSameAs(was) {
			learned.faults = was.faults
		}
		if t.known[name] == nil && len(t.known) >= maxTopics {
			clear(t.known)
		}
		t.known[name] = learned
	}
}

func (t *topics) lookUp(ctx context.Context, names []string) map[string]*topic {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	target := describe(ctx, t.client, names)
	checkLoop := t.loopGuard.checker(ctx, target, names)
	found := make(map[string]*topic, len(names))
	for _, name := range names {
		found[name] = target.topic(name)
		if target.err != nil {
			continue
		}
		if err := checkLoop(name); err != nil {
			found[name].err = err
			found[name].extent = oneTopic
		}
	}
	return found
}

// description is a cluster's answer about some topics.
type description struct {
	err       error
	clusterID string
	topics    map[string]*topic
}

// newMetadataClient gives up soon, so that a fault is reported, but not before it has tried every address.
func newMetadataClient(connection config.Connection) (*kgo.Client, error) {
	return dlq.NewClient(connection, kgo.RequestRetries(1+len(connection.Brokers)))
}

// describe asks about the named topics, or all if there are no names. It never causes a topic to be created.
func describe(ctx context.Context, client *kgo.Client, names []string) description {
	req := kmsg.NewPtrMetadataRequest()
	for _, name := range names {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	resp, err := req.RequestWith(ctx, client)
	if err != nil {
		return description{err: err}
	}
	if len(resp.Brokers) == 0 { // it is starting, and would say that no topic exists
		return description{err: kerr.BrokerNotAvailable}
	}
	d := description{topics: map[string]*topic{}}
	if resp.ClusterID != nil {
		d.clusterID = *resp.ClusterID
	}
	for _, t := range resp.Topics {
		err := kerr.ErrorForCode(t.ErrorCode)
		if t.Topic != nil && !errors.Is(err, kerr.UnknownTopicOrPartition) && (err != nil || len(t.Partitions) > 0) {
			found := &topic{name: *t.Topic, layout: layout{t.TopicID, int32(len(t.Partitions))}, err: err, faults: new(faults)}
			if err != nil {
				found.extent = oneTopic
			}
			d.topics[found.name] = found
		}
	}
	return d
}

func (d description) topic(name string) *topic {
	switch {
	case errors.Is(d.err, context.Canceled):
		return &topic{name: name, err: d.err}
	case d.err != nil:
		return &topic{name: name, err: d.err, extent: wholeCluster}
	case d.topics[name] == nil:
		return &topic{name: name, err: errNoTopic, extent: oneTopic}
	}
	return d.topics[name]
}
