package kafkasink

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
	"reseek/dlq"
)

const (
	// maxTopics bounds the topics that are remembered, here and in the client.
	maxTopics = 1000
	// retries rides out a moved leader or a dropped connection. Anything longer goes through a reference.
	retries = 4
)

var codecs = map[config.Compression]kgo.CompressionCodec{
	config.Uncompressed: kgo.NoCompression(), config.Gzip: kgo.GzipCompression(), config.Snappy: kgo.SnappyCompression(),
	config.LZ4: kgo.Lz4Compression(), config.Zstd: kgo.ZstdCompression(),
}

// producerOptions leaves out RecordDeliveryTimeout, which runs from a record's timestamp and would fail every old one.
func producerOptions(compression config.Compression) []kgo.Opt {
	return []kgo.Opt{
		kgo.ProducerBatchCompression(codecs[compression]),
		kgo.RecordRetries(retries),
		// With the cluster down, each retry waits out several failed metadata requests, and a stop waits for them all.
		kgo.RetryBackoffFn(func(int) time.Duration { return 100 * time.Millisecond }),
		kgo.UnknownTopicRetries(1),
		// Without this a write of unknown outcome is repeated for as long as an outage lasts, and may land
		// after the next owner's. Giving one up bumps the producer's epoch, which fences it off.
		kgo.AllowIdempotentProduceCancellation(),
	}
}

// clients keeps a producing client that is fit for use. A client never adopts a recreated topic and never
// forgets one, and purging a topic restarts its sequence numbers under the same producer ID. So it is replaced.
type clients struct {
	connect func() (*dlq.RoundClient, error)

	mu      sync.Mutex
	current *client          // nil until one is needed
	open    map[*client]bool // the retired too; nil once closed
}

type client struct {
	*dlq.RoundClient
	topics map[string]shape // as they were when it first wrote to them
	users  int              // one of which is clients.current; the last closes it
}

// writeRound writes records to one partition, and returns an error or nil for each.
func (c *clients) writeRound(ctx context.Context, to *topic, records []kgo.Record) []error {
	client, err := c.acquire(to)
	if err != nil {
		return slices.Repeat([]error{err}, len(records))
	}
	defer c.release(client)
	errs := client.WriteRound(ctx, records)
	if slices.ContainsFunc(errs, spoils) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.current == client {
			c.retire()
		}
	}
	return errs
}

// spoils reports whether a client may go on failing once the cause of err is cured, as when it was refused a producer ID.
func spoils(err error) bool {
	refusal, ok := errors.AsType[*kerr.Error](err)
	return ok && (refusal == kerr.UnknownTopicID || !refusal.Retriable && refusal != kerr.TopicAuthorizationFailed && !dlq.IsContentRefusal(err))
}

func (c *clients) acquire(to *topic) (*client, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open == nil {
		return nil, kgo.ErrClientClosed
	}
	if c.current != nil {
		if was, known := c.current.topics[to.name]; known && was != to.shape || !known && len(c.current.topics) >= maxTopics {
			c.retire()
		}
	}
	if c.current == nil {
		fresh, err := c.connect()
		if err != nil {
			return nil, err
		}
		c.current = &client{RoundClient: fresh, topics: map[string]shape{}, users: 1}
		c.open[c.current] = true
	}
	c.current.topics[to.name] = to.shape
	c.current.users++
	return c.current, nil
}

func (c *clients) release(client *client) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.leave(client)
}

// retire lets the current client finish the writes that it has, and gives it no more. The caller holds mu.
func (c *clients) retire() {
	c.leave(c.current)
	c.current = nil
}

func (c *clients) leave(client *client) {
	if client.users--; client.users == 0 && c.open[client] {
		delete(c.open, client)
		client.Close()
	}
}

// close fails the writes that are under way.
func (c *clients) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for client := range c.open {
		client.Close()
	}
	c.open = nil
}
