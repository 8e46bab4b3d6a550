package kafkasink

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/dlq"
)

// queues keeps a queue for each partition of the target, and writes each queue one round at a time. Three things follow:
//
//   - A round of one record is alone in its record batch, so a refusal of that round is the record's fault.
//   - A record is not sent while Kafka has yet to answer for an earlier round of its partition.
//   - The client holds one round for each partition. The other records wait here, where their caller can withdraw them.
type queues struct {
	writeRound func(context.Context, *topic, []kgo.Record) []error
	maxRecords int
	maxBytes   int64
	// grace is how long a round goes on after its last caller has stopped waiting. Cancelling a round breaks off a request that
	// other partitions' rounds may share, which is worth it only if the broker is stuck.
	grace   time.Duration
	running sync.WaitGroup

	mu      sync.Mutex
	waiting map[targetPartition][]*write // has a partition for as long as a goroutine serves it
}

type targetPartition struct {
	topic     string
	partition int32
}

// write is one record on its way to the target. Once it is queued, queues.mu guards call, round and err.
type write struct {
	index         int // in the caller's batch
	record        kgo.Record
	topic         *topic
	size          int64
	extent        extent // of err
	nextOfKey     *write // in the caller's batch; set only with batch.in_order
	followsQueued bool   // the previous record of its key was admitted to the queue

	call  *call // nil once it is answered or given up
	round *round
	err   error
}

func (w *write) targetPartition() targetPartition {
	return targetPartition{w.record.Topic, w.record.Partition}
}

// call is a caller's wait for its writes.
type call struct {
	left int
	done chan struct{}
}

// round counts the callers' interest in the writes that the client holds for one partition.
type round struct {
	awaited int // its writes that are not finished
	cancel  context.CancelFunc
}

// send returns when each write has Kafka's answer in its err. If ctx ends first, the unanswered writes get ctx's error.
func (q *queues) send(ctx context.Context, writes []*write) {
	if len(writes) == 0 {
		return
	}
	c := &call{left: len(writes), done: make(chan struct{})}
	q.mu.Lock()
	for _, w := range writes {
		w.call = c
		at := w.targetPartition()
		queue, served := q.waiting[at]
		q.waiting[at] = append(queue, w)
		if !served {
			q.running.Go(func() { q.serveQueue(at) })
		}
	}
	q.mu.Unlock()

	select {
	case <-c.done:
	case <-ctx.Done():
		q.withdraw(writes, ctx.Err())
	}
}

// withdraw finishes with err the writes that have no answer yet, and takes them out of their queues.
func (q *queues) withdraw(writes []*write, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	queued := map[targetPartition]bool{}
	for _, w := range writes {
		switch {
		case w.isFinished():
			continue
		case w.round == nil:
			queued[w.targetPartition()] = true
		case w.round.awaited == 1:
			time.AfterFunc(q.grace, w.round.cancel)
		}
		w.finishAlone(err)
	}
	for at := range queued {
		q.waiting[at] = slices.DeleteFunc(q.waiting[at], (*write).isFinished)
	}
}

func (w *write) isFinished() bool { return w.call == nil }

// finish gives w its answer, unless it has one. After a failure, the later records of its key are not written.
func (w *write) finish(err error) {
	if w.isFinished() {
		return
	}
	w.finishAlone(err)
	for next := w.nextOfKey; err != nil && next != nil && !next.isFinished(); next = next.nextOfKey {
		next.finishAlone(errNotSent)
	}
}

func (w *write) finishAlone(err error) {
	if w.round != nil {
		w.round.awaited--
	}
	c := w.call
	w.call = nil
	w.err = err
	c.left--
	if c.left == 0 {
		close(c.done)
	}
}

func (q *queues) serveQueue(at targetPartition) {
	for {
		ctx, cancel := context.WithCancel(context.Background())
		writes := q.takeRound(at, cancel)
		if len(writes) > 0 {
			q.writeAndSplit(ctx, writes)
		}
		cancel()
		if len(writes) == 0 {
			return
		}
	}
}

// takeRound takes the next round from a partition's queue. If the queue is empty, it removes the queue and returns nil.
func (q *queues) takeRound(at targetPartition, cancel context.CancelFunc) []*write {
	q.mu.Lock()
	defer q.mu.Unlock()
	queue := slices.DeleteFunc(q.waiting[at], (*write).isFinished)
	if len(queue) == 0 {
		delete(q.waiting, at)
		return nil
	}
	to := queue[0].topic
	room := q.maxBytes
	if roundLimit := to.roundLimit.Load(); roundLimit > 0 {
		room = min(room, roundLimit)
	}
	r := &round{cancel: cancel}
	for _, w := range queue {
		room -= w.size
		if r.awaited > 0 && (room < 0 || r.awaited == q.maxRecords || w.topic.layout != to.layout) {
			break
		}
		w.round = r
		r.awaited++
	}
	writes := slices.Clone(queue[:r.awaited])
	clear(queue[:r.awaited])
	q.waiting[at] = queue[r.awaited:]
	return writes
}

// writeAndSplit finishes writes, and reports whether Kafka took them all. Kafka refuses a record batch as a whole, so a
// refused round is halved until the record at fault is alone.
func (q *queues) writeAndSplit(ctx context.Context, writes []*write) bool {
	q.mu.Lock()
	writes = slices.DeleteFunc(slices.Clone(writes), (*write).isFinished)
	q.mu.Unlock()
	if len(writes) == 0 {
		return false
	}
	records := make([]kgo.Record, len(writes)) // copies, since the client writes in them
	for i, w := range writes {
		records[i] = w.record
	}
	to := writes[0].topic
	errs := q.writeRound(ctx, to, records)
	q.noteRoundResult(to, writes[0].targetPartition(), errs[len(errs)-1]) // a failure takes all later records with it

	var (
		suspects []*write
		size     int64
		all      = true
	)
	q.mu.Lock()
	for i, w := range writes {
		if errs[i] != nil && len(writes) > 1 && dlq.IsContentRefusal(errs[i]) {
			suspects = append(suspects, w)
			size += w.size
			continue
		}
		all = all && errs[i] == nil
		w.finish(errs[i])
	}
	q.mu.Unlock()
	if len(suspects) == 0 {
		return all
	}
	half := len(suspects) / 2
	first := q.writeAndSplit(ctx, suspects[:half])
	second := q.writeAndSplit(ctx, suspects[half:])
	if first && second && (to.roundLimit.Load() == 0 || size/2 < to.roundLimit.Load()) {
		to.roundLimit.Store(size / 2) // each record was accepted, so only their total size was too much
	}
	return all && first && second
}

// noteRoundResult notes how a round ended. If its partition cannot be written, the writes queued there fail with the same
// error.
func (q *queues) noteRoundResult(to *topic, at targetPartition, err error) {
	if wasGivenUp(err) {
		return
	}
	failed := extentOf(err)
	to.faults.note(at.partition, failed, err)
	if failed == unknownExtent {
		return
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, w := range q.waiting[at] {
		if w.topic.layout == to.layout {
			w.finish(err)
		}
	}
	q.waiting[at] = slices.DeleteFunc(q.waiting[at], (*write).isFinished)
}
