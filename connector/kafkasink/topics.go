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
	// badNewsLasts spares the cluster a question for each record of a missing topic.
	badNewsLasts = 250 * time.Millisecond
)

var errNoTopic = errors.New("the target topic does not exist; create it, or correct kafka.topic")

// topic is what was last learned of a target topic.
type topic struct {
	name  string
	shape shape
	err   error // why it cannot be written

	expires atomic.Int64 // in the time of topics.age
	fits    atomic.Int64 // if not 0, a round's size that the topic's limit has been seen to allow
}

// shape is what a client must not see change.
type shape struct {
	id         [16]byte
	partitions int32
}

// topics looks topics up before the client hears of them. The client would wait for a missing one, and remember it for ever.
type topics struct {
	client  *kgo.Client
	guard   *guard
	refresh time.Duration
	began   time.Time
	asking  chan struct{} // holds a token during a lookup, so that those who wait share its answer

	mu    sync.Mutex
	known map[string]*topic
}

func (t *topics) age() int64 { return int64(time.Since(t.began)) }

// resolve fills in the topic for each name in wanted.
func (t *topics) resolve(ctx context.Context, wanted map[string]*topic) {
	names := t.recall(wanted)
	if len(names) == 0 {
		return
	}
	select {
	case t.asking <- struct{}{}:
		defer func() { <-t.asking }()
	case <-ctx.Done():
		for _, name := range names {
			wanted[name] = &topic{name: name, err: ctx.Err()}
		}
		return
	}
	if names = t.recall(wanted); len(names) == 0 {
		return
	}
	found := t.lookUp(ctx, names)
	maps.Copy(wanted, found)
	if ctx.Err() == nil { // else the failure is this caller's alone
		t.remember(found)
	}
}

// recall fills in what is still fresh, and returns the other names.
func (t *topics) recall(wanted map[string]*topic) (names []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := t.age()
	for name, have := range wanted {
		switch known := t.known[name]; {
		case have != nil:
		case known != nil && now < known.expires.Load():
			wanted[name] = known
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
			lasts = badNewsLasts
		}
		learned.expires.Store(t.age() + int64(lasts))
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
	loop := t.guard.judge(ctx, target, names)
	found := make(map[string]*topic, len(names))
	for _, name := range names {
		found[name] = target.topic(name)
		if target.err != nil {
			continue
		}
		if err := loop(name); err != nil {
			found[name].err = err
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

// askingClient gives up soon, so that a fault is reported, but not before it has tried every address.
func askingClient(connection config.Connection) (*kgo.Client, error) {
	return dlq.NewClient(connection, kgo.RequestRetries(1+len(connection.Brokers)))
}

// describe asks about the named topics, or all if there are no names. It never has one created.
func describe(ctx context.Context, client *kgo.Client, names []string) description {
	req := kmsg.NewPtrMetadataRequest()
	for _, name := range names {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	resp, err := req.RequestWith(ctx, client)
	if err != nil {
		return description{err: err}
	}
	d := description{topics: map[string]*topic{}}
	if resp.ClusterID != nil {
		d.clusterID = *resp.ClusterID
	}
	for _, t := range resp.Topics {
		err := kerr.ErrorForCode(t.ErrorCode)
		if t.Topic != nil && !errors.Is(err, kerr.UnknownTopicOrPartition) && (err != nil || len(t.Partitions) > 0) {
			d.topics[*t.Topic] = &topic{name: *t.Topic, shape: shape{t.TopicID, int32(len(t.Partitions))}, err: err}
		}
	}
	return d
}

func (d description) topic(name string) *topic {
	switch {
	case d.err != nil:
		return &topic{name: name, err: d.err}
	case d.topics[name] == nil:
		return &topic{name: name, err: errNoTopic}
	}
	return d.topics[name]
}
