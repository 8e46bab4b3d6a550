package produce

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
	"reseek/dlq/internal/link"
)

const (
	// roundBytes keeps a Writer's round under Kafka's default limit for a batch.
	roundBytes = 512 << 10
	// slowRound is how long the next round waits for this one. A slower round keeps its client, and the next gets a
	// new one. A connection answers in order, so on one client a sick partition would hold up its broker's others.
	slowRound = time.Second

	// maxRetries ends a write that Kafka keeps refusing, after about four seconds. At this limit the
	// client reports Kafka's last answer. At writeTimeout it says only that the time is up, and that
	// comes first if each retry takes Kafka a quarter of a second.
	maxRetries = 40
	// writeTimeout ends a write that does not reach Kafka, which the client would otherwise retry in silence.
	writeTimeout = 10 * time.Second
)

// run writes one round after another, until ctx ends.
func (w *Writer) run(ctx context.Context) {
	defer close(w.stopped)
	var (
		current    *writerClient // nil until one is needed
		first      *request      // of the next round, if it has been received already
		slowRounds sync.WaitGroup
	)
	defer slowRounds.Wait()
	for {
		if first == nil {
			select {
			case first = <-w.requests:
			case <-ctx.Done():
				if current != nil {
					current.Close()
				}
				return
			}
		}
		var round []*request
		round, first = w.gatherRound(first)
		if current == nil {
			var err error
			current, err = w.newClient()
			if err != nil {
				for _, req := range round {
					req.finish(slices.Repeat([]error{err}, len(req.records)))
				}
				continue
			}
		}

		client := current
		began := time.Now()
		reusable := make(chan bool, 1)
		go func() { reusable <- client.writeRequests(ctx, round) }()
		select {
		case ok := <-reusable:
			if !ok {
				client.Close()
				current = nil
			}
			if first == nil && !round[0].alone {
				time.Sleep(w.interval - time.Since(began))
			}
		case <-time.After(slowRound):
			w.noteSlowRound(round)
			current = nil
			slowRounds.Go(func() {
				<-reusable
				client.Close()
			})
		}
	}
}

// gatherRound makes a round of first and the requests that are waiting. It also returns a request that it took but had no room for.
func (w *Writer) gatherRound(first *request) (round []*request, leftOver *request) {
	round = []*request{first}
	bytes := first.bytes
	for !first.alone {
		select {
		case req := <-w.requests:
			bytes += req.bytes
			if req.alone || bytes > roundBytes {
				return round, req
			}
			round = append(round, req)
		default:
			return round, nil
		}
	}
	return round, nil
}

// noteSlowRound makes later requests for the round's partitions wait for it, so that they do not slow the next round too.
func (w *Writer) noteSlowRound(round []*request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, req := range round {
		for _, p := range req.partitions {
			w.slow[p] = req.done
		}
	}
}

// awaitSlowRound returns once no slow round is writing to p, or ctx ends.
func (w *Writer) awaitSlowRound(ctx context.Context, p partition) {
	w.mu.Lock()
	done := w.slow[p]
	w.mu.Unlock()
	if done == nil {
		return
	}
	select {
	case <-done:
	case <-ctx.Done():
	case <-w.stopped:
	}
}

// writerClient is a Client that has one round at a time, and so can say why that round could not connect.
type writerClient struct {
	*Client
	connection config.Connection
	connectErr atomic.Pointer[link.Error] // the last of this round
}

func (w *Writer) newClient() (*writerClient, error) {
	c := &writerClient{connection: w.connection}
	var err error
	c.Client, err = NewClient(w.connect,
		// Nothing is sent until the whole round is buffered, so no time-out can fail only its first records.
		kgo.ManualFlushing(),
		kgo.ProducerBatchCompression(w.codec),
		kgo.RecordRetries(maxRetries),
		kgo.RecordDeliveryTimeout(writeTimeout),
		kgo.WithHooks(c),
	)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// OnBrokerConnect implements [kgo.HookBrokerConnect].
func (c *writerClient) OnBrokerConnect(_ kgo.BrokerMetadata, _ time.Duration, _ net.Conn, err error) {
	if explained, ok := errors.AsType[*link.Error](link.Explain(c.connection, err)); ok {
		c.connectErr.Store(explained)
	}
}

// writeRequests finishes each request of a round as soon as Kafka has answered for its records.
// It returns when all are finished or ctx has ended, and reports whether the client can be used again.
//
// A client is not used again after a failure that may not be a record's fault. A new one has a new
// producer ID, so Kafka cannot take its batches for repeats of a failed batch that was stored after all.
func (c *writerClient) writeRequests(ctx context.Context, round []*request) (reusable bool) {
	c.connectErr.Store(nil)
	var unanswered sync.WaitGroup
	unanswered.Add(len(round))
	for _, req := range round {
		c.buffer(context.WithoutCancel(ctx), req.records, func(errs []error) {
			for i, err := range errs {
				errs[i] = c.explain(err)
			}
			req.finish(errs)
			unanswered.Done()
		})
	}
	if err := c.kafka.Flush(ctx); err != nil {
		return false
	}
	unanswered.Wait()
	return !slices.ContainsFunc(round, func(req *request) bool {
		return slices.ContainsFunc(req.errs, func(err error) bool { return err != nil && !IsRecordsFault(err) })
	})
}

func (c *writerClient) explain(err error) error {
	if err == nil {
		return nil
	}
	gaveUp := errors.Is(err, kgo.ErrRecordTimeout) || errors.Is(err, kgo.ErrRecordRetries)
	if connectErr := c.connectErr.Load(); gaveUp && connectErr != nil {
		return fmt.Errorf("%w: %w", err, connectErr)
	}
	return link.Explain(c.connection, err)
}
