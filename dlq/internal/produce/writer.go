package produce

import (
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

// ErrRefused reports a record that Kafka turned down even when it was sent alone.
var ErrRefused = errors.New("refused by Kafka")

// Writer writes the records of a connector's own topics. It is safe for concurrent use.
//
// Its methods take over the records that they are given. They set the offset of each record that Kafka acknowledges.
// After an error, the others may still be written, and the caller must not touch them unless [IsRecordsFault] is true of it.
type Writer struct {
	connect    func(...kgo.Opt) (*kgo.Client, error)
	connection config.Connection // to name the setting that would cure an error
	codec      kgo.CompressionCodec
	interval   time.Duration // the least time from the start of a small round to the start of the next

	requests chan *request
	stop     context.CancelFunc
	stopped  chan struct{}

	mu   sync.Mutex
	slow map[partition]<-chan struct{} // the done of each partition's last request that was in a slow round
}

type partition struct {
	topic  string
	number int32
}

// request is one caller's share of a round.
type request struct {
	records    []kgo.Record
	partitions []partition
	bytes      int
	alone      bool    // shares its round with no other request
	errs       []error // set before done is closed
	done       chan struct{}
}

func (r *request) finish(errs []error) {
	r.errs = errs
	close(r.done)
}

// NewWriter returns a writer that makes its clients with connect. Requests that arrive within interval share a round.
func NewWriter(connect func(...kgo.Opt) (*kgo.Client, error), connection config.Connection, codec kgo.CompressionCodec, interval time.Duration) *Writer {
	ctx, stop := context.WithCancel(context.Background())
	w := &Writer{
		connect: connect, connection: connection, codec: codec, interval: interval,
		requests: make(chan *request), stop: stop, stopped: make(chan struct{}), slow: map[partition]<-chan struct{}{},
	}
	go w.run(ctx)
	return w
}

// Close abandons the writes that are under way.
func (w *Writer) Close() {
	w.stop()
	<-w.stopped
}

// WriteInOrder writes records, each only after those before it in its partition, and returns how
// many Kafka acknowledged. After an error, a later call must start at the first that it did not.
func (w *Writer) WriteInOrder(ctx context.Context, records []kgo.Record) (int, error) {
	written := 0
	alone := false // each record has a round of its own, to find the one that Kafka refuses
	for written < len(records) {
		count := 1
		if !alone {
			count = countFitting(records[written:])
		}
		for _, err := range w.submit(ctx, records[written:written+count], alone) {
			if err == nil {
				written++
				continue
			}
			if alone || !IsRecordsFault(err) {
				return written, fmt.Errorf("write to topic %q: %w", records[written].Topic, err)
			}
			alone = true
			break
		}
	}
	return written, nil
}

// WriteEach writes records that do not depend on one another, and returns an error or nil for each.
func (w *Writer) WriteEach(ctx context.Context, records []kgo.Record) []error {
	errs := make([]error, 0, len(records))
	for len(errs) < len(records) {
		rest := records[len(errs):]
		for i, err := range w.submit(ctx, rest[:countFitting(rest)], false) {
			if IsRecordsFault(err) { // of some record in the round, so try this one alone
				err = w.submit(ctx, rest[i:i+1], true)[0]
			}
			if IsRecordsFault(err) {
				err = fmt.Errorf("%w: %w", ErrRefused, err)
			}
			if err != nil {
				err = fmt.Errorf("write to topic %q: %w", rest[i].Topic, err)
			}
			errs = append(errs, err)
		}
	}
	return errs
}

// IsRecordsFault is [IsContentRefusal] for a Writer's records. They are stamped with the present
// time, so a refused timestamp shows a wrong clock, and is no reason to give up on a record.
func IsRecordsFault(err error) bool {
	return IsContentRefusal(err) && !errors.Is(err, kerr.InvalidTimestamp)
}

// countFitting returns how many of records fit in a round, which is at least one.
func countFitting(records []kgo.Record) int {
	bytes := 0
	for i := range records {
		bytes += sizeOf(&records[i])
		if bytes > roundBytes {
			return max(i, 1)
		}
	}
	return len(records)
}

func sizeOf(r *kgo.Record) int {
	const framing = 16
	size := framing + len(r.Key) + len(r.Value)
	for _, h := range r.Headers {
		size += framing + len(h.Key) + len(h.Value)
	}
	return size
}

// submit puts records in a round, and waits for Kafka's answer. If ctx ends first, they may still be written.
func (w *Writer) submit(ctx context.Context, records []kgo.Record, alone bool) []error {
	req := &request{records: records, alone: alone, done: make(chan struct{})}
	for i := range records {
		r := &records[i]
		r.Timestamp = time.Time{} // an earlier round may have set it, and the time-out runs from it
		req.bytes += sizeOf(r)
		if p := (partition{r.Topic, r.Partition}); !slices.Contains(req.partitions, p) {
			req.partitions = append(req.partitions, p)
			w.awaitSlowRound(ctx, p)
		}
	}
	failAll := func(err error) []error { return slices.Repeat([]error{err}, len(records)) }
	if ctx.Err() != nil {
		return failAll(ctx.Err())
	}
	queue := w.requests
	for {
		select {
		case queue <- req:
			queue = nil // so that it is sent only once
		case <-req.done:
			return req.errs
		case <-ctx.Done():
			return failAll(ctx.Err())
		case <-w.stopped:
			return failAll(kgo.ErrClientClosed)
		}
	}
}
