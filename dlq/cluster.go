package dlq

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"reseek/config"
	"reseek/dlq/internal/link"
)

// requestTimeout bounds each question put to Kafka, so that its failure is reported while it matters.
const requestTimeout = 10 * time.Second

// maxBatchBytes bounds one record batch, read or written, before compression.
const maxBatchBytes = 96 << 20

// Cluster reads from Kafka and administers it. It is safe for concurrent use.
type Cluster struct {
	settings config.Kafka
	hooks    []kgo.Hook
	link     *link.Link
	client   *kgo.Client
	admin    *kadm.Client
	fetcher  *fetcher
}

// Connect prepares clients for the cluster. Nothing is dialled until it is needed.
func Connect(settings config.Kafka, hooks ...kgo.Hook) (*Cluster, error) {
	c := &Cluster{settings: settings, hooks: hooks, link: link.New(settings.Connection)}
	var clients []*kgo.Client
	// The first has few retries, so that a fault is soon reported, but enough to get past every address that is down.
	for _, opts := range [][]kgo.Opt{{kgo.RequestRetries(3 + len(settings.Brokers))}, nil, nil} {
		client, err := c.NewClient(opts...)
		if err != nil {
			for _, made := range clients {
				made.Close()
			}
			return nil, err
		}
		clients = append(clients, client)
	}
	c.client, c.admin, c.fetcher = clients[0], kadm.NewClient(clients[0]), newFetcher(settings, clients[0], clients[1], clients[2])
	return c, nil
}

// NewClient returns a further client of the same cluster, which the caller closes.
func (c *Cluster) NewClient(opts ...kgo.Opt) (*kgo.Client, error) {
	return newClient(c.link, append([]kgo.Opt{kgo.WithHooks(c.hooks...)}, opts...))
}

// NewClient returns a client of any cluster, which the caller closes. Nothing is dialled until it is needed.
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

// ConnectionError is a failure to reach a broker or to log in, with its remedy.
type ConnectionError = link.Error

// Explain returns a [*ConnectionError] in place of a client's error that the connection's
// settings can cure, and any other error as it is.
func Explain(connection config.Connection, err error) error { return link.Explain(connection, err) }

// Admin returns the cluster's admin client.
func (c *Cluster) Admin() *kadm.Client { return c.admin }

// Close ends every request and connection.
func (c *Cluster) Close() { c.fetcher.close() }

// Topic describes a topic that exists.
type Topic struct {
	Name       string
	ID         TopicID
	Partitions int32
}

// partitionFor spreads source partitions over t's, each always to the same one.
func (t Topic) partitionFor(source Partition) int32 {
	return int32((xxhash.Sum64String(source.Topic)>>1 + uint64(source.Number)) % uint64(t.Partitions))
}

// Catalog is the cluster's answer about some topics. One that does not exist is in neither map.
type Catalog struct {
	Topics  map[string]Topic
	Errors  map[string]error // topics that could not be described, as for want of permission
	Brokers int
}

// Describe looks up the named topics, or every topic if there are no names.
// It asks a broker each time, because kadm's cache can hide that a topic was recreated.
func (c *Cluster) Describe(ctx context.Context, names ...string) (Catalog, error) {
	resp, err := metadata(ctx, c.client, names...)
	switch explained := Explain(c.settings.Connection, err); {
	case errors.As(explained, new(*ConnectionError)) && !errors.As(err, new(*kgo.ErrFirstReadEOF)):
		return Catalog{}, fmt.Errorf("cannot use Kafka at %v: %w", c.settings.Brokers, explained)
	case err != nil:
		return Catalog{}, fmt.Errorf("no Kafka broker answers at %v; check kafka.brokers, "+
			"and that the addresses the brokers advertise can be reached from here: %w", c.settings.Brokers, explained)
	}
	catalog := Catalog{Topics: map[string]Topic{}, Errors: map[string]error{}, Brokers: len(resp.Brokers)}
	for _, t := range resp.Topics {
		switch err := kerr.ErrorForCode(t.ErrorCode); {
		case t.Topic == nil, errors.Is(err, kerr.UnknownTopicOrPartition):
		case err != nil:
			catalog.Errors[*t.Topic] = err
		case t.TopicID == [16]byte{}:
			catalog.Errors[*t.Topic] = errors.New("the broker gives no topic ID; reseek needs Kafka 3.1 or later")
		case len(t.Partitions) > 0:
			catalog.Topics[*t.Topic] = Topic{Name: *t.Topic, ID: t.TopicID, Partitions: int32(len(t.Partitions))}
		}
	}
	return catalog, nil
}

func metadata(ctx context.Context, client *kgo.Client, names ...string) (*kmsg.MetadataResponse, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	req := kmsg.NewPtrMetadataRequest()
	for _, name := range names {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	return req.RequestWith(ctx, client)
}
