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
	// retries is enough to get past a moved leader or a dropped connection. After a longer fault the record gets a reference.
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
		// Without this, a write of unknown outcome is repeated for as long as an outage lasts, and may be stored after the next
		// owner's writes. Giving the write up raises the producer's epoch, after which Kafka refuses it.
		kgo.AllowIdempotentProduceCancellation(),
	}
}

// clients keeps a client that is fit to write with, and replaces it when it is not. A client never adopts a recreated topic,
// and never forgets a topic. Purging the topic is no cure: that restarts its sequence numbers under the same producer ID.
type clients struct {
	connect func() (*dlq.RoundClient, error)

	mu      sync.Mutex
	current *client          // nil until one is needed
	open    map[*client]bool // current, and the retired ones that are still writing; nil after close
}

type client struct {
	*dlq.RoundClient
	topics map[string]layout // as they were when it first wrote to them
	users  int               // its rounds, and one more while it is current; the last user closes it
}

// writeRound writes records to one partition, and returns an error or nil for each.
func (c *clients) writeRound(ctx context.Context, to *topic, records []kgo.Record) []error {
	client, err := c.acquire(to)
	if err != nil {
		return slices.Repeat([]error{err}, len(records))
	}
	defer c.release(client)
	errs := client.WriteRound(ctx, records)
	if slices.ContainsFunc(errs, needsNewClient) {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.current == client {
			c.retireCurrent()
		}
	}
	return errs
}

// needsNewClient reports whether a client may go on failing once the cause of err is cured, as when it was refused a producer ID.
func needsNewClient(err error) bool {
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
		was, known := c.current.topics[to.name]
		changed := known && was != to.layout
		full := !known && len(c.current.topics) >= maxTopics
		if changed || full {
			c.retireCurrent()
		}
	}
	if c.current == nil {
		fresh, err := c.connect()
		if err != nil {
			return nil, err
		}
		c.current = &client{RoundClient: fresh, topics: map[string]layout{}, users: 1}
		c.open[c.current] = true
	}
	c.current.topics[to.name] = to.layout
	c.current.users++
	return c.current, nil
}

func (c *clients) release(client *client) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.removeUser(client)
}

// retireCurrent lets the current client finish the writes that it has, and gives it no more. The caller holds mu.
func (c *clients) retireCurrent() {
	c.removeUser(c.current)
	c.current = nil
}

func (c *clients) removeUser(client *client) {
	client.users--
	if client.users == 0 && c.open[client] {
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
