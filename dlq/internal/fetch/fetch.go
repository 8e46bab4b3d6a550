// Package fetch gets record batches from Kafka with raw fetch requests. Read fetch.go first.
//
// Each caller asks for one position. A [Fetcher] queues the callers by [Route] (queue.go), and merges each queue into
// one request (request.go). The other files each deal with one thing that a broker can do: keep a session, enforce a
// quota, lose the lead, or have its records in remote storage.
//
// franz-go's consumer can be told not to reset its offset, to keep control records and to limit the size of a
// decompressed batch. It is not used because of what it cannot be told:
//
//   - It decompresses a whole response before it returns a record, so only the compression ratio limits its memory.
//     This package returns batches as they are stored, and the caller decodes one at a time.
//   - It has one byte limit for all partitions. Here each fetch has its own, from its partition's share of memory.
//   - It returns records, but not the offset that it has reached. A reader could not tell that it has passed the
//     end of a log that ends in an empty batch or a gap, nor that a wanted offset holds no record.
//   - It has one position in a partition, and a move waits for the poll under way or drops the connection. Here a
//     partition's reader, its seeks and other connectors each read at their own offset, over shared connections.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/config"
	"reseek/dlq/internal/link"
	"reseek/dlq/internal/recordbatch"
)

const (
	// MaxPartitionBytes is the most that is worth asking of one partition in one fetch.
	MaxPartitionBytes = 1 << 20
	// MaxResponseBytes is the most that one request asks for, unless the settings say otherwise.
	MaxResponseBytes = 4 << 20
	// RequestTimeout bounds each request for information, so that its failure is reported while it matters.
	RequestTimeout = 10 * time.Second
)

// Partition names one partition of a topic.
type Partition struct {
	Topic  string
	Number int32
}

func (p Partition) String() string { return p.Topic + "/" + strconv.Itoa(int(p.Number)) }

// Position is an offset in one partition of one topic.
type Position struct {
	Partition Partition
	TopicID   [16]byte
	ByName    bool // Kafka does not know TopicID, so requests must name the topic
	Offset    int64
}

// Answer is what a broker has at a position.
type Answer struct {
	End    int64 // the partition's high watermark
	Stable int64 // where the first open transaction starts, or End

	// Batches starts with the first batch that reaches the position. It shares the memory of the whole response.
	Batches       recordbatch.Batches
	ResponseBytes int64 // the size of that memory
	Aborted       []kmsg.FetchResponseTopicPartitionAbortedTransaction

	// Gap says that no batch holds the offsets from the position up to Stable.
	Gap bool
}

func (a *Answer) hasBatch() bool { return a.Batches.First() != nil }

// lacksRecords reports whether the answer is empty although the log goes on after at.
func (a *Answer) lacksRecords(at Position) bool { return !a.hasBatch() && at.Offset < a.Stable }

// Fetcher merges its callers' fetches into one request for each route. It is safe for concurrent use.
type Fetcher struct {
	settings config.Kafka
	clients  *clients
	policies [modeCount]waitPolicy
	leaders  leaders
	quotas   quotas
	poller   *Fetcher // has the queues of polls: this Fetcher, or one that several share
	ctx      context.Context
	cancel   context.CancelFunc

	mu       sync.Mutex
	queues   map[Route][]*pendingFetch // has a route for as long as the route's goroutine runs
	sessions map[Route]*session        // each belongs to its route's goroutine, and outlasts it
	// expected has the readers that got records a moment ago, and have not polled since. They cannot
	// join a poll that is under way, so their broker's polls are kept short until they are back.
	expected map[reader]lastAnswer
}

// New returns a Fetcher that makes its clients with newClient.
func New(settings config.Kafka, newClient func() (*kgo.Client, error)) (*Fetcher, error) {
	clients, err := newClients(newClient)
	if err != nil {
		return nil, err
	}
	f := &Fetcher{
		settings: settings, clients: clients, policies: waitPolicies(settings.Fetch),
		leaders: leaders{client: clients.main, known: map[Partition]leader{}},
		queues:  map[Route][]*pendingFetch{}, sessions: map[Route]*session{}, expected: map[reader]lastAnswer{},
	}
	f.poller = f
	f.ctx, f.cancel = context.WithCancel(context.Background())
	return f, nil
}

// PollThrough makes f poll, and look up leaders, over other's connections. Call it before the first fetch.
func (f *Fetcher) PollThrough(other *Fetcher) {
	f.poller = other.poller
	f.leaders.client = other.leaders.client
}

// Client returns the client that suits requests other than fetches. Close closes it.
func (f *Fetcher) Client() *kgo.Client { return f.clients.main }

// Close ends every request and connection.
func (f *Fetcher) Close() {
	f.cancel()
	f.clients.close()
}

// Fetch returns the committed batches at a position. They can exceed maxBytes by one batch.
// Below the partition's last stable offset, the answer always has a batch or is a gap.
func (f *Fetcher) Fetch(ctx context.Context, at Position, maxBytes int32, route Route) (Answer, error) {
	leader, err := f.leaders.find(ctx, at.Partition)
	if err != nil {
		return Answer{}, fmt.Errorf("find the leader of %s: %w", at.Partition, link.Explain(f.settings.Connection, err))
	}
	if route.Broker == Leader {
		route.Broker = leader.broker
	}
	answer, err := f.fetchFrom(ctx, at, maxBytes, route, leader)
	if err == nil {
		return answer, nil
	}
	if ctx.Err() != nil {
		return Answer{}, ctx.Err()
	}
	if !errors.Is(err, kerr.OffsetOutOfRange) && !errors.As(err, new(Redirect)) {
		f.leaders.forgetLeader(at.Partition)
	}
	return Answer{}, fmt.Errorf("read %s/%d from broker %d: %w", at.Partition, at.Offset, route.Broker, link.Explain(f.settings.Connection, err))
}

// fetchFrom first tries a request that other partitions share, unless the records are known to be in remote storage.
func (f *Fetcher) fetchFrom(ctx context.Context, at Position, maxBytes int32, route Route, leader leader) (Answer, error) {
	if route.Mode.isPoll() || at.Offset >= leader.localStart {
		pending := newPendingFetch(ctx, at, maxBytes, leader)
		answer, err := f.enqueueAndWait(route, pending)
		if err != nil {
			return Answer{}, err
		}
		if !answer.lacksRecords(at) {
			if !route.Mode.isPoll() && pending.took > SlowRead {
				_, _ = f.learnLocalStart(ctx, at.Partition, leader) // so that later remote reads do not hold up the queue
			}
			return answer, nil
		}
	}
	if route.Broker != leader.broker { // only the leader is trusted to say that offsets are empty
		return Answer{}, ErrNoRecordsInTime
	}
	return f.fetchAlone(ctx, at, maxBytes, leader)
}
