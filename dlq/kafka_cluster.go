package dlq

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
	"reseek/dlq/internal/fetch"
	"reseek/dlq/internal/link"
	"reseek/dlq/internal/produce"
)

const requestTimeout = fetch.RequestTimeout

// maxBatchBytes bounds one record batch before compression: any that is written, and by default any that is read.
const maxBatchBytes = produce.MaxBatchBytes

// Cluster reads from Kafka and administers it. It is safe for concurrent use. It is for reseek's own use.
type Cluster struct {
	settings config.Kafka
	hooks    []kgo.Hook
	link     *link.Link
	client   *kgo.Client
	admin    *kadm.Client
	topicIDs topicIDs

	fetcher      *fetch.Fetcher
	decompressor kgo.Decompressor // refuses a batch over kafka.fetch.max_batch_bytes
	connections  *connectionCount // of the fetcher's clients
	commitWait   time.Duration    // how long a scan waits for records that exist to be committed
}

// Connect prepares clients for the cluster. Nothing is dialled until it is needed.
func Connect(settings config.Kafka, hooks ...kgo.Hook) (*Cluster, error) {
	c := &Cluster{settings: settings, hooks: hooks, link: link.New(settings.Connection), connections: &connectionCount{}}
	if err := c.setUpFetcher(); err != nil {
		return nil, err
	}
	c.client = c.fetcher.Client()
	c.admin = kadm.NewClient(c.client)
	return c, nil
}

// Share returns a cluster that polls for new records, and makes every request that is not a fetch, over c's connections. For
// reading records that are already there it has connections of its own, which the hooks observe. Close it before c.
// It is for reseek's own use.
func (c *Cluster) Share(hooks ...kgo.Hook) (*Cluster, error) {
	shared := &Cluster{settings: c.settings, hooks: hooks, link: c.link, client: c.client, admin: c.admin, connections: &connectionCount{also: c.connections}}
	if err := shared.setUpFetcher(); err != nil {
		return nil, err
	}
	shared.fetcher.PollThrough(c.fetcher)
	return shared, nil
}

func (c *Cluster) setUpFetcher() error {
	if c.settings.NoTopicIDs {
		c.topicIDs.kind.Store(idsFromNames)
	}
	batchLimit := cmp.Or(c.settings.Fetch.MaxBatchBytes, maxBatchBytes)
	opts := []kgo.Opt{
		// Few retries, so that a fault is soon reported, but enough to get past every address that is down.
		kgo.RequestRetries(3 + len(c.settings.Brokers)),
		kgo.WithHooks(c.connections),
		kgo.MaxDecompressBatchBytes(int(batchLimit)),
		kgo.WithPools(decodePools...),
		kgo.BrokerMaxReadBytes(int32(min(max(batchLimit, maxBatchBytes)+fetch.MaxResponseBytes, 1<<30))), // the client allows no more
	}
	fetcher, err := fetch.New(c.settings, func() (*kgo.Client, error) { return c.NewClient(opts...) })
	if err != nil {
		return err
	}
	c.fetcher = fetcher
	c.decompressor, _ = fetcher.Client().OptValue(kgo.WithDecompressor).(kgo.Decompressor)
	c.commitWait = requestTimeout
	return nil
}

// NewClient returns a further client of the same cluster, which the caller closes.
func (c *Cluster) NewClient(opts ...kgo.Opt) (*kgo.Client, error) {
	return newClient(c.link, append([]kgo.Opt{kgo.WithHooks(c.hooks...)}, opts...))
}

// NewClient returns a client of any cluster, which the caller closes. Nothing is dialled until it is needed.
// It is for reseek's own use.
func NewClient(connection config.Connection, opts ...kgo.Opt) (*kgo.Client, error) {
	return newClient(link.New(connection), opts)
}

func newClient(to *link.Link, opts []kgo.Opt) (*kgo.Client, error) {
	client, err := kgo.NewClient(slices.Concat(to.Options(), []kgo.Opt{
		kgo.MetadataMinAge(100 * time.Millisecond),
		kgo.RetryBackoffFn(func(tries int) time.Duration { return min(50*time.Millisecond<<min(tries, 5), time.Second) }),
		kgo.MaxDecompressBatchBytes(maxBatchBytes),
		kgo.DisableClientMetrics(),
	}, opts)...)
	if err != nil {
		return nil, fmt.Errorf("set up a Kafka client: %w", err)
	}
	return client, nil
}

// Dial connects to a broker as the cluster's clients do, through the proxy and with TLS.
func (c *Cluster) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return c.link.Dial(ctx, network, address)
}

// Admin returns the cluster's admin client.
func (c *Cluster) Admin() *kadm.Client { return c.admin }

// Close ends every request and connection.
func (c *Cluster) Close() { c.fetcher.Close() }

// Connections returns how many connections the cluster has made for reading. A broker cannot be restored while a connection
// to it lasts. So a reader needs to check for a restored log only when this number has changed.
func (c *Cluster) Connections() int64 { return c.connections.total() }

type connectionCount struct {
	atomic.Int64
	also *connectionCount // of a cluster whose connections are shared, or nil
}

func (n *connectionCount) total() int64 {
	if n == nil {
		return 0
	}
	return n.Load() + n.also.total()
}

func (n *connectionCount) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if err == nil {
		n.Add(1)
	}
}
