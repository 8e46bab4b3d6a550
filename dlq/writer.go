package dlq

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// ErrRefused reports a record that Kafka turned down even when it was sent alone.
var ErrRefused = errors.New("refused by Kafka")

const (
	// roundBytes keeps what is written together under Kafka's default limit for a batch.
	roundBytes = 512 << 10
	// A round that takes longer keeps its client, and the next gets a new one,
	// so that a sick partition holds up only the writes that are meant for it.
	slowRound = time.Second
	// referencePace lets references gather. A request costs this process and the broker
	// far more than a record does, and every owner reads back what it writes.
	referencePace = 10 * time.Millisecond
)

// writer produces in rounds: it buffers every waiting request, and only then lets the client send.
//
// Invariant: of one request's records for one partition, those that fail are a suffix. The client
// fails all it has buffered behind a rejected batch, but would send a record buffered a moment later.
type writer struct {
	cluster  *Cluster
	codec    kgo.CompressionCodec
	pace     time.Duration // the least time from a small round to the next
	requests chan *writeRequest
	stop     context.CancelFunc
	stopped  chan struct{}
	stuck    sync.Map // by Partition, the done of the last request that was set aside
}

type writeRequest struct {
	records    []*kgo.Record
	partitions []Partition
	alone      bool // shares its round with no other request
	errs       []error
	done       chan struct{}
}

func newWriter(cluster *Cluster, codec kgo.CompressionCodec, pace time.Duration) *writer {
	ctx, stop := context.WithCancel(context.Background())
	w := &writer{cluster: cluster, codec: codec, pace: pace, requests: make(chan *writeRequest), stop: stop, stopped: make(chan struct{})}
	go w.run(ctx)
	return w
}

func (w *writer) close() {
	w.stop()
	<-w.stopped
}

// writeInOrder writes records, each only after those before it, and returns how many Kafka
// acknowledged. With an error, a later call must start at the first that it did not.
func (w *writer) writeInOrder(ctx context.Context, records []*kgo.Record) (int, error) {
	written, alone := 0, false
	for written < len(records) {
		n := 1
		if !alone {
			n = fitting(records[written:])
		}
		for _, err := range w.submit(ctx, records[written:written+n], alone) {
			if err == nil {
				written++
				continue
			}
			if alone || !aboutTheBatch(err) {
				return written, fmt.Errorf("write to topic %q: %w", records[written].Topic, err)
			}
			alone = true
			break
		}
	}
	return written, nil
}

// writeEach writes records that do not depend on one another, and returns an error for each.
func (w *writer) writeEach(ctx context.Context, records []*kgo.Record) []error {
	errs := make([]error, 0, len(records))
	for len(errs) < len(records) {
		rest := records[len(errs):]
		for i, err := range w.submit(ctx, rest[:fitting(rest)], false) {
			if aboutTheBatch(err) { // which says nothing of this record, so try it by itself
				if err = w.submit(ctx, rest[i:i+1], true)[0]; aboutTheBatch(err) {
					err = fmt.Errorf("%w: %w", ErrRefused, err)
				}
			}
			if err != nil {
				err = fmt.Errorf("write to topic %q: %w", rest[i].Topic, err)
			}
			errs = append(errs, err)
		}
	}
	return errs
}

func aboutTheBatch(err error) bool {
	return errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge) || errors.Is(err, kerr.InvalidRecord)
}

// fitting returns how many of records fit in a round, which is at least one.
func fitting(records []*kgo.Record) int {
	size := 0
	for i := range records {
		if size += sizeOf(records[i : i+1]); size > roundBytes {
			return max(i, 1)
		}
	}
	return len(records)
}

func sizeOf(records []*kgo.Record) (size int) {
	const framing = 16
	for _, r := range records {
		size += framing + len(r.Key) + len(r.Value)
		for _, h := range r.Headers {
			size += framing + len(h.Key) + len(h.Value)
		}
	}
	return size
}

// submit waits for records' round, and sets the offsets of those that were written.
// If ctx ends first, they may still be written.
func (w *writer) submit(ctx context.Context, records []*kgo.Record, alone bool) []error {
	req := &writeRequest{alone: alone, errs: make([]error, len(records)), done: make(chan struct{})}
	for _, r := range records {
		// The client owns what it is given until the round ends, which can be after this call.
		req.records = append(req.records,
			&kgo.Record{Topic: r.Topic, Partition: r.Partition, Key: r.Key, Value: r.Value, Headers: r.Headers})
		if p := (Partition{Topic: r.Topic, Number: r.Partition}); !slices.Contains(req.partitions, p) {
			req.partitions = append(req.partitions, p)
			w.awaitUnstuck(ctx, p)
		}
	}
	if ctx.Err() != nil {
		return slices.Repeat([]error{ctx.Err()}, len(records))
	}
	for queue := w.requests; ; queue = nil {
		select {
		case queue <- req:
		case <-req.done:
			for i, r := range req.records {
				records[i].Offset = r.Offset
			}
			return req.errs
		case <-ctx.Done():
			return slices.Repeat([]error{ctx.Err()}, len(records))
		case <-w.stopped:
			return slices.Repeat([]error{kgo.ErrClientClosed}, len(records))
		}
	}
}

func (w *writer) run(ctx context.Context) {
	defer close(w.stopped)
	var (
		current *producer
		next    *writeRequest
		aside   sync.WaitGroup
	)
	defer aside.Wait()
	for {
		if next == nil {
			select {
			case next = <-w.requests:
			case <-ctx.Done():
				if current != nil {
					current.client.Close()
				}
				return
			}
		}
		var round []*writeRequest
		round, next = w.gather(next)
		if current == nil {
			var err error
			if current, err = newProducer(w.cluster, w.codec); err != nil {
				for _, req := range round {
					req.errs = slices.Repeat([]error{err}, len(req.records))
					close(req.done)
				}
				current = nil
				continue
			}
		}

		sender, reusable, began := current, make(chan bool, 1), time.Now()
		go func() { reusable <- sender.send(ctx, round) }()
		select {
		case ok := <-reusable:
			if !ok {
				sender.client.Close()
				current = nil
			}
			if next == nil && !round[0].alone {
				time.Sleep(w.pace - time.Since(began))
			}
		case <-time.After(slowRound):
			w.setAside(round)
			current = nil
			aside.Go(func() {
				<-reusable
				sender.client.Close()
			})
		}
	}
}

// setAside has later requests for the partitions that a round is stuck on wait outside the rounds.
func (w *writer) setAside(round []*writeRequest) {
	for _, req := range round {
		for _, p := range req.partitions {
			w.stuck.Store(p, req.done)
		}
	}
}

// awaitUnstuck returns when no request for p is set aside, or ctx ends.
func (w *writer) awaitUnstuck(ctx context.Context, p Partition) {
	stored, _ := w.stuck.Load(p)
	if done, stuck := stored.(chan struct{}); stuck {
		select {
		case <-done:
		case <-ctx.Done():
		case <-w.stopped:
		}
	}
}

// gather makes a round of first and the requests that are waiting, and returns one that did not fit.
func (w *writer) gather(first *writeRequest) (round []*writeRequest, next *writeRequest) {
	round = append(round, first)
	for size := sizeOf(first.records); !first.alone; {
		select {
		case req := <-w.requests:
			if size += sizeOf(req.records); req.alone || size > roundBytes {
				return round, req
			}
			round = append(round, req)
		default:
			return round, nil
		}
	}
	return round, nil
}
