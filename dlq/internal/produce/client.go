// Package produce writes records to Kafka in rounds. A round is the records that are handed to a client together.
// No more records of their partitions are handed over until Kafka has answered for them.
//
// [Client] writes one round, for the store and for the Kafka target alike. Each of the two forms its own rounds:
//
//   - The store's [Writer] gathers all partitions into one round, so that many owners share a request.
//     It gives up no write whose outcome is unknown, and leaves a slow round behind on a client of its own.
//   - The Kafka target has a round under way for each partition, so that none waits for another.
//     It cancels a round that nobody waits for, since the partition's next owner may send those records too.
package produce

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// MaxBatchBytes bounds a record batch before compression. It is just under the largest request that a broker takes by
// default. The client measures a batch before compression and the broker after, so below this size the broker decides.
const MaxBatchBytes = 96 << 20

// contentRefusals are the errors with which Kafka refuses a whole batch because of what it holds.
// CORRUPT_MESSAGE is not among them: since Kafka 2.4 it means a bad checksum, which says nothing about any record.
var contentRefusals = []*kerr.Error{kerr.MessageTooLarge, kerr.RecordListTooLarge, kerr.InvalidRecord, kerr.InvalidTimestamp}

// IsContentRefusal reports whether Kafka refused a batch because of what it held. Every record of the batch, and every
// record buffered behind it, gets the same error. So it is a record's own fault only if that record was sent alone.
func IsContentRefusal(err error) bool {
	code, _ := errors.AsType[*kerr.Error](err)
	return slices.Contains(contentRefusals, code)
}

// Client writes rounds to the partitions that their records name. Rounds for different partitions may be under way at once.
//
// Invariant: when Kafka refuses a record, no later record of that round and partition is written.
type Client struct {
	kafka *kgo.Client
	gate  responseGate

	writtenTopics sync.Map // has the name of each topic for which WriteRound has seen an acknowledgement

	flushing    sync.Mutex
	flushWanted atomic.Bool
}

// responseGate keeps the invariant. After a refusal, franz-go fails every record that it has buffered for the partition,
// but it would send one that is buffered a moment later. So no response is handled while a round is being buffered.
type responseGate struct{ buffering sync.RWMutex }

// OnBrokerRead is called between reading a response and handling it.
func (g *responseGate) OnBrokerRead(kgo.BrokerMetadata, int16, int, time.Duration, time.Duration, error) {
	g.buffering.Lock()
	defer g.buffering.Unlock()
}

// NewClient makes its Kafka client with connect, adding opts to the options that rounds need.
func NewClient(connect func(...kgo.Opt) (*kgo.Client, error), opts ...kgo.Opt) (*Client, error) {
	c := &Client{}
	var err error
	c.kafka, err = connect(append([]kgo.Opt{
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchMaxBytes(MaxBatchBytes),
		kgo.MaxBufferedRecords(math.MaxInt32), // the rounds are the bound, and buffering must never wait for a response
		kgo.WithHooks(&c.gate),
	}, opts...)...)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Close fails the rounds that are under way.
func (c *Client) Close() { c.kafka.Close() }

// WriteRound writes one or more records of one topic, and returns an error or nil for each.
// The client writes in the records: it sets their offsets, and any timestamp that is zero.
func (c *Client) WriteRound(ctx context.Context, records []kgo.Record) []error {
	topic := records[0].Topic
	if _, written := c.writtenTopics.Load(topic); written {
		return c.writeTogether(ctx, records)
	}
	// franz-go buffers the records of a topic that is new to it later, outside the gate. So the first goes alone.
	errs := c.writeTogether(ctx, records[:1])
	if errs[0] != nil {
		return slices.Repeat(errs, len(records))
	}
	c.writtenTopics.Store(topic, true)
	if len(records) == 1 {
		return errs
	}
	return append(errs, c.writeTogether(ctx, records[1:])...)
}

func (c *Client) writeTogether(ctx context.Context, records []kgo.Record) []error {
	answered := make(chan []error, 1)
	c.buffer(ctx, records, func(errs []error) { answered <- errs })
	c.stopLingering()
	return <-answered
}

// buffer hands records to the client, which calls answered once it has a result for each. answered must not block.
func (c *Client) buffer(ctx context.Context, records []kgo.Record, answered func(errs []error)) {
	left := len(records)
	failures := map[*kgo.Record]error{}
	promise := func(r *kgo.Record, err error) { // the client calls promises one at a time, in no fixed order
		if err != nil {
			failures[r] = err
		}
		left--
		if left > 0 {
			return
		}
		errs := make([]error, len(records))
		for i := range records {
			errs[i] = failures[&records[i]]
		}
		answered(errs)
	}

	c.gate.buffering.RLock()
	defer c.gate.buffering.RUnlock()
	for i := range records {
		c.kafka.Produce(ctx, &records[i], promise)
	}
}

// stopLingering makes the client send what it has buffered at once. A flush visits every partition, so rounds share one where they can.
func (c *Client) stopLingering() {
	if c.flushWanted.Swap(true) {
		return // another round's flush has yet to begin
	}
	c.flushing.Lock()
	defer c.flushing.Unlock()
	c.flushWanted.Store(false)
	ended, cancel := context.WithCancel(context.Background())
	cancel() // so that the flush does not wait for other partitions' rounds
	_ = c.kafka.Flush(ended)
}
