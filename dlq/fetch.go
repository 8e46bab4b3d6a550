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
	"github.com/twmb/franz-go/pkg/kgo"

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

// Fetch returns the committed records at a position without waiting, so the page may be empty.
// A page can exceed maxBytes by one batch.
//
// All reading goes through raw fetches. A consumer resets its position behind the caller's back,
// cannot report an offset that holds no record, and decompresses without a bound.
func (c *Cluster) Fetch(ctx context.Context, at Position, maxBytes int32) (*Page, error) {
	return c.fetcher.fetch(ctx, at, maxBytes, lane{theLeader, atOnce})
}

// poll is Fetch for a reader that has caught up: it waits until there is something new.
func (c *Cluster) poll(ctx context.Context, at Position, maxBytes int32) (*Page, error) {
	return c.fetcher.fetch(ctx, at, maxBytes, lane{theLeader, polling})
}

// fetcher merges its callers' fetches into one request per lane.
type fetcher struct {
	settings   config.Kafka
	client     *kgo.Client
	waits      [manners]patience
	sourcePoll manner
	leaders    leaders
	ctx        context.Context
	cancel     context.CancelFunc

	mu    sync.Mutex
	lanes map[lane][]*fetch // a lane is present while its goroutine runs
	// served has when each partition last got records, until it polls again. It will be
	// back soon, and cannot join a poll that is under way, so polls are short meanwhile.
	served map[Partition]time.Time
}

type fetch struct {
	ctx         context.Context
	at          Position
	maxBytes    int32
	leaderEpoch int32
	page        *Page
	err         error
	done        chan struct{}
}

// newFetcher takes over the clients. The last one is for gathering.
func newFetcher(settings config.Kafka, client, poller, gatherer *kgo.Client) *fetcher {
	f := &fetcher{settings: settings, client: client, sourcePoll: polling, lanes: map[lane][]*fetch{}, served: map[Partition]time.Time{}}
	f.waits = [manners]patience{
		atOnce: {client, 1, 0}, locating: {client, 1, 0}, polling: {poller, 1, maxPollWait},
		gathering: {gatherer, int32(max(settings.Fetch.MinBytes, 1)), cmp.Or(settings.Fetch.MaxWait, maxPollWait)},
	}
	if tuned := f.waits[gathering]; tuned.minBytes > 1 || tuned.max != maxPollWait {
		f.sourcePoll = gathering
	}
	f.leaders = leaders{client: client, known: map[Partition]leader{}}
	f.ctx, f.cancel = context.WithCancel(context.Background())
	return f
}

func (f *fetcher) close() {
	f.cancel()
	f.client.Close()
	f.waits[polling].client.Close()
	f.waits[gathering].client.Close()
}

func (f *fetcher) fetch(ctx context.Context, at Position, maxBytes int32, l lane) (*Page, error) {
	leader, err := f.leaders.of(ctx, at.Partition)
	if err != nil {
		return nil, fmt.Errorf("find the leader of %s: %w", at.Partition, Explain(f.settings.Connection, err))
	}
	asked := &fetch{ctx: ctx, at: at, maxBytes: maxBytes, leaderEpoch: leader.epoch, done: make(chan struct{})}
	if l.broker == theLeader {
		l.broker = leader.broker
	}

	f.mu.Lock()
	waiting, running := f.lanes[l]
	f.lanes[l] = append(waiting, asked)
	if l.manner.polls() {
		delete(f.served, at.Partition)
	}
	f.mu.Unlock()
	if !running {
		go f.serve(l)
	}

	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-asked.done:
	}
	if asked.err != nil {
		if !errors.Is(asked.err, ErrOutOfRange) && !errors.As(asked.err, new(redirect)) {
			f.leaders.forget(at.Partition)
		}
		return nil, fmt.Errorf("read %s from broker %d: %w", at.Partition.At(at.Offset), l.broker, Explain(f.settings.Connection, asked.err))
	}
	return asked.page, nil
}

func (f *fetcher) serve(l lane) {
	var unanswered []*fetch
	for {
		f.mu.Lock()
		waiting := slices.DeleteFunc(append(unanswered, f.lanes[l]...), func(w *fetch) bool { return w.ctx.Err() != nil })
		if len(waiting) == 0 {
			delete(f.lanes, l)
			f.mu.Unlock()
			return
		}
		f.lanes[l] = nil
		wait := f.pollWait(l)
		f.mu.Unlock()
		unanswered = f.exchange(l, waiting, wait)
		if f.waits[l.manner].minBytes > 1 {
			time.Sleep(regroupWait) // for those just served to join, since a short poll would gather nothing
		}
	}
}

func (f *fetcher) pollWait(l lane) time.Duration {
	how := f.waits[l.manner]
	if !l.manner.polls() || how.minBytes > 1 {
		return how.max
	}
	wait, now := how.max, time.Now()
	for p, at := range f.served {
		if now.Sub(at) > maxPollWait {
			delete(f.served, p)
			continue
		}
		wait = min(wait, now.Sub(at))
	}
	return max(wait, minPollWait)
}
