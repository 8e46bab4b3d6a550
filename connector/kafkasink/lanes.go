package kafkasink

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/dlq"
)

// lanes writes each partition of the target one round at a time. Three things follow:
//
//   - A round of one record is really alone, so a refusal of it is that record's.
//   - A record is not sent while an earlier one of its partition is undecided.
//   - The client holds one round per partition. All else waits here, and leaves with its caller.
type lanes struct {
	produce    func(context.Context, *topic, []kgo.Record) []error
	maxRecords int
	maxBytes   int64
	// grace is how long a round goes on that nobody waits for. Cancelling it breaks off a request
	// that other partitions' rounds may share, which is only worth it if the broker is stuck.
	grace   time.Duration
	running sync.WaitGroup

	mu     sync.Mutex
	queues map[place][]*write // has a place for as long as a goroutine serves it
}

type place struct {
	topic     string
	partition int32
}

// write is one record on its way. Once it is queued, lanes.mu guards the fields from call on.
type write struct {
	index         int // in the caller's batch
	record        kgo.Record
	topic         *topic
	size          int64
	extent        extent // of err
	follower      *write // the next of its key in the caller's batch
	followsQueued bool   // the one before it of its key has joined their queue

	call  *call // nil once it is answered or given up
	round *round
	err   error
}

func (w *write) place() place { return place{w.record.Topic, w.record.Partition} }

// call is a caller's wait for its writes.
type call struct {
	left int
	done chan struct{}
}

// round is the writes that the client has of one partition. It goes on while anyone waits for one of them.
type round struct {
	awaited int
	cancel  context.CancelFunc
}

// send returns when each write has its answer in err, or ctx has ended, whose error the rest then have.
func (l *lanes) send(ctx context.Context, writes []*write) {
	if len(writes) == 0 {
		return
	}
	c := &call{left: len(writes), done: make(chan struct{})}
	l.mu.Lock()
	for _, w := range writes {
		w.call = c
		at := w.place()
		queue, served := l.queues[at]
		if l.queues[at] = append(queue, w); !served {
			l.running.Go(func() { l.serve(at) })
		}
	}
	l.mu.Unlock()

	select {
	case <-c.done:
	case <-ctx.Done():
		l.withdraw(writes, ctx.Err())
	}
}

func (l *lanes) withdraw(writes []*write, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	queued := map[place]bool{}
	for _, w := range writes {
		switch {
		case w.settled():
			continue
		case w.round == nil:
			queued[w.place()] = true
		case w.round.awaited == 1:
			time.AfterFunc(l.grace, w.round.cancel)
		}
		w.settleAlone(err)
	}
	for at := range queued {
		l.queues[at] = slices.DeleteFunc(l.queues[at], (*write).settled)
	}
}

func (w *write) settled() bool { return w.call == nil }

// settle gives w its answer, unless it has one. If that is a failure, the rest of its key are not written.
func (w *write) settle(err error) {
	if w.settled() {
		return
	}
	w.settleAlone(err)
	for next := w.follower; err != nil && next != nil && !next.settled(); next = next.follower {
		next.settleAlone(errNotSent)
	}
}

func (w *write) settleAlone(err error) {
	if w.round != nil {
		w.round.awaited--
	}
	c := w.call
	w.call, w.err = nil, err
	if c.left--; c.left == 0 {
		close(c.done)
	}
}

func (l *lanes) serve(at place) {
	for {
		ctx, cancel := context.WithCancel(context.Background())
		writes := l.take(at, cancel)
		if len(writes) > 0 {
			l.write(ctx, writes)
		}
		cancel()
		if len(writes) == 0 {
			return
		}
	}
}

// take forms the next round, or ends the lane if nothing waits.
func (l *lanes) take(at place, cancel context.CancelFunc) []*write {
	l.mu.Lock()
	defer l.mu.Unlock()
	queue := slices.DeleteFunc(l.queues[at], (*write).settled)
	if len(queue) == 0 {
		delete(l.queues, at)
		return nil
	}
	to := queue[0].topic
	room := l.maxBytes
	if fits := to.fits.Load(); fits > 0 {
		room = min(room, fits)
	}
	r := &round{cancel: cancel}
	for _, w := range queue {
		if room -= w.size; r.awaited > 0 && (room < 0 || r.awaited == l.maxRecords || w.topic.shape != to.shape) {
			break
		}
		w.round = r
		r.awaited++
	}
	writes := slices.Clone(queue[:r.awaited])
	clear(queue[:r.awaited])
	l.queues[at] = queue[r.awaited:]
	return writes
}

// write settles writes, and reports whether Kafka took them all. Kafka refuses
// a batch as a whole, so one that is refused is halved until the culprit is alone.
func (l *lanes) write(ctx context.Context, writes []*write) bool {
	l.mu.Lock()
	writes = slices.DeleteFunc(slices.Clone(writes), (*write).settled)
	l.mu.Unlock()
	if len(writes) == 0 {
		return false
	}
	records := make([]kgo.Record, len(writes)) // copies, since the client writes in them
	for i, w := range writes {
		records[i] = w.record
	}
	to := writes[0].topic
	errs := l.produce(ctx, to, records)
	l.learn(to, writes[0].place(), errs[len(errs)-1]) // a failure takes all later records with it

	var (
		suspects []*write
		size     int64
		all      = true
	)
	l.mu.Lock()
	for i, w := range writes {
		if errs[i] != nil && len(writes) > 1 && dlq.IsContentRefusal(errs[i]) {
			suspects, size = append(suspects, w), size+w.size
			continue
		}
		all = all && errs[i] == nil
		w.settle(errs[i])
	}
	l.mu.Unlock()
	if len(suspects) == 0 {
		return all
	}
	half := len(suspects) / 2
	first, second := l.write(ctx, suspects[:half]), l.write(ctx, suspects[half:])
	if first && second && (to.fits.Load() == 0 || size/2 < to.fits.Load()) {
		to.fits.Store(size / 2) // no record was to blame, so their sum was
	}
	return all && first && second
}

// learn notes how a round ended. If its place cannot be written, the writes that wait there fail with it.
func (l *lanes) learn(to *topic, at place, err error) {
	if givenUp(err) {
		return
	}
	failed := extentOf(err)
	to.faults.note(at.partition, failed, err)
	if failed == unknownExtent {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, w := range l.queues[at] {
		if w.topic.shape == to.shape {
			w.settle(err)
		}
	}
	l.queues[at] = slices.DeleteFunc(l.queues[at], (*write).settled)
}
