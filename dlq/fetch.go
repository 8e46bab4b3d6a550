package dlq

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"reseek/config"
)

const (
	// MaxPageBytes is the most that is worth asking of one partition in one fetch.
	MaxPageBytes     = 1 << 20
	maxResponseBytes = 4 << 20 // unless the settings say otherwise
	minPollWait      = 2 * time.Millisecond
	maxPollWait      = 500 * time.Millisecond
	regroupWait      = 10 * time.Millisecond
)

// ErrOutOfRange reports an offset before the start of its log or beyond the end.
var ErrOutOfRange = kerr.OffsetOutOfRange

// Position is a place in one partition of one incarnation of a topic.
type Position struct {
	Partition Partition
	TopicID   TopicID
	Offset    int64
}

// Fetch returns the committed records at a position without waiting for new ones, so the page is
// empty at or beyond its Stable offset, and only there. A page can exceed maxBytes by one batch.
//
// All reading goes through raw fetches. A consumer resets its position behind the caller's back,
// cannot report an offset that holds no record, and decompresses without a bound.
func (c *Cluster) Fetch(ctx context.Context, at Position, maxBytes int32) (*Page, error) {
	return c.fetcher.fetch(ctx, at, maxBytes, lane{broker: theLeader, mode: atOnce})
}

// poll is Fetch for a reader that has caught up: it waits until there is something new.
func (c *Cluster) poll(ctx context.Context, at Position, maxBytes int32) (*Page, error) {
	return c.fetcher.fetch(ctx, at, maxBytes, lane{broker: theLeader, mode: polling})
}

// fetcher merges its callers' fetches into one request per lane.
type fetcher struct {
	settings   config.Kafka
	clients    *fetchClients
	waits      [fetchModes]waitPolicy
	sourcePoll fetchMode
	commitWait time.Duration // how long a scan waits for records that exist to be committed
	leaders    leaders
	quotas     quotas
	poller     *fetcher // has the lanes that poll: this one, or one that several share
	ctx        context.Context
	cancel     context.CancelFunc

	mu       sync.Mutex
	lanes    map[lane][]*fetch      // a lane is present while its goroutine runs
	sessions map[lane]*fetchSession // each belongs to its lane's goroutine, and outlasts it
	// served has where and when each partition last got records, until it polls again. It will be
	// back soon, and cannot join a poll that is under way, so that broker's polls are short meanwhile.
	served map[reading]service
}

// reading is one fetcher's of a partition. Connectors that share a poller may read the same one.
type reading struct {
	by        *fetcher
	partition Partition
}

type service struct {
	broker int32
	at     time.Time
}

// fetch is one caller's question. It belongs to its lane's goroutine until done is closed.
type fetch struct {
	ctx         context.Context
	at          Position
	maxBytes    int32
	leaderEpoch int32

	throttledSince time.Time // zero unless its last answer was throttled
	finished       bool
	page           *Page
	took           time.Duration // the request that brought the page
	err            error
	done           chan struct{}
}

func newFetch(ctx context.Context, at Position, maxBytes int32, from leader) *fetch {
	return &fetch{ctx: ctx, at: at, maxBytes: maxBytes, leaderEpoch: from.epoch, done: make(chan struct{})}
}

func (w *fetch) finish(page *Page, err error) {
	w.page, w.err, w.finished = page, err, true
	close(w.done)
}

func failAll(fetches []*fetch, err error) {
	for _, w := range fetches {
		w.finish(nil, err)
	}
}

// newFetcher takes over the clients.
func newFetcher(settings config.Kafka, clients *fetchClients) *fetcher {
	f := &fetcher{
		settings: settings, clients: clients, sourcePoll: polling, commitWait: requestTimeout,
		lanes: map[lane][]*fetch{}, served: map[reading]service{}, sessions: map[lane]*fetchSession{},
	}
	f.poller = f
	// With no minimum, a broker waits for nothing but a remote read. That must be given time: Kafka 3.7 ends
	// a late one with an interrupt, which can close the segment's transaction index and so fail every later read of it.
	f.waits = [fetchModes]waitPolicy{
		atOnce:       {forReads, 0, remoteWait},
		seeking:      {forSeeks, 0, remoteWait},
		polling:      {forPolls, 1, maxPollWait},
		gathering:    {forGathering, int32(max(settings.Fetch.MinBytes, 1)), cmp.Or(settings.Fetch.MaxWait, maxPollWait)},
		alone:        {forOnePartition, 0, remoteWait},
		pollingAlone: {forOnePartition, 1, maxPollWait},
	}
	if tuned := f.waits[gathering]; tuned.minBytes > 1 || tuned.max != maxPollWait {
		f.sourcePoll = gathering
	}
	f.leaders = leaders{client: clients.main, known: map[Partition]leader{}}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	return f
}

func (f *fetcher) close() {
	f.cancel()
	f.clients.close()
}

func (f *fetcher) policy(l lane) waitPolicy {
	policy := f.waits[l.mode]
	if l.namesRack && l.mode.polls() {
		policy.client = forFollowerPolls
	}
	return policy
}

// fetch returns a page that does not lack records, or an error.
func (f *fetcher) fetch(ctx context.Context, at Position, maxBytes int32, l lane) (*Page, error) {
	leader, err := f.leaders.of(ctx, at.Partition)
	if err != nil {
		return nil, fmt.Errorf("find the leader of %s: %w", at.Partition, Explain(f.settings.Connection, err))
	}
	if l.broker == theLeader {
		l.broker = leader.broker
	}
	page, err := f.fetchFrom(ctx, at, maxBytes, l, leader)
	if err == nil {
		return page, nil
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if !errors.Is(err, ErrOutOfRange) && !errors.As(err, new(redirect)) {
		f.leaders.forget(at.Partition)
	}
	return nil, fmt.Errorf("read %s from broker %d: %w", at.Partition.At(at.Offset), l.broker, Explain(f.settings.Connection, err))
}

func (f *fetcher) fetchFrom(ctx context.Context, at Position, maxBytes int32, l lane, leader leader) (*Page, error) {
	if l.mode.polls() || at.Offset >= leader.localStart {
		asked := newFetch(ctx, at, maxBytes, leader)
		page, err := f.ask(l, asked)
		if err != nil {
			return nil, err
		}
		if !page.lacksRecords() {
			if !l.mode.polls() && asked.took > slowRead {
				_, _ = f.learnLocalStart(ctx, at.Partition, leader) // so that remote reads stop holding up the lane
			}
			return page, nil
		}
	}
	if l.broker != leader.broker { // a follower is believed only about the records that it returns
		return nil, errWithheld
	}
	return f.fetchAlone(ctx, at, maxBytes, leader)
}

// ask puts a fetch in a lane, and waits for its answer.
func (f *fetcher) ask(l lane, asked *fetch) (*Page, error) {
	whose := reading{f, asked.at.Partition}
	if l.mode.polls() {
		f = f.poller
	}
	l.byName = asked.at.TopicID.IsStandIn()
	f.mu.Lock()
	waiting, running := f.lanes[l]
	f.lanes[l] = append(waiting, asked)
	if l.mode.polls() {
		delete(f.served, whose)
	}
	f.mu.Unlock()
	if !running {
		go f.serve(l)
	}

	select {
	case <-asked.ctx.Done():
		return nil, asked.ctx.Err()
	case <-asked.done:
		return asked.page, asked.err
	}
}

func (f *fetcher) serve(l lane) {
	var unanswered []*fetch
	for {
		pause := f.quotas.pause(l, time.Now())
		if pause <= quotaPatience {
			f.sleep(pause) // the client would wait out a throttle too, but against the request's deadline
		}
		f.mu.Lock()
		waiting := slices.DeleteFunc(append(unanswered, f.lanes[l]...), func(w *fetch) bool { return w.ctx.Err() != nil })
		if len(waiting) == 0 {
			delete(f.lanes, l)
			f.mu.Unlock()
			return
		}
		f.lanes[l] = nil
		wait, session := f.pollWait(l), f.sessionOf(l)
		f.mu.Unlock()

		if pause > quotaPatience {
			failAll(waiting, errThrottled)
			unanswered = nil
			continue
		}
		unanswered = f.exchange(l, session, waiting, wait)
		if f.waits[l.mode].minBytes > 1 {
			f.sleep(regroupWait) // for those just served to join, since a short poll would gather nothing
		}
	}
}

// sessionOf needs f.mu. Only polls have a session, since other requests name new partitions or offsets every time.
func (f *fetcher) sessionOf(l lane) *fetchSession {
	if l.mode.polls() && f.sessions[l] == nil {
		f.sessions[l] = &fetchSession{}
	}
	return f.sessions[l]
}

// sleep ends early if the fetcher is closed.
func (f *fetcher) sleep(d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-time.After(d):
	case <-f.ctx.Done():
	}
}

func (f *fetcher) noteServed(l lane, p Partition) {
	if l.mode == seeking { // which no poll follows
		return
	}
	f.poller.mu.Lock()
	defer f.poller.mu.Unlock()
	f.poller.served[reading{f, p}] = service{broker: l.broker, at: time.Now()}
}

func (f *fetcher) pollWait(l lane) time.Duration {
	policy := f.waits[l.mode]
	if !l.mode.polls() || policy.minBytes > 1 {
		return policy.max
	}
	wait, now := policy.max, time.Now()
	for p, last := range f.served {
		switch age := now.Sub(last.at); {
		case age > maxPollWait:
			delete(f.served, p)
		case last.broker == l.broker:
			wait = min(wait, age)
		}
	}
	return max(wait, minPollWait)
}
