package kafkasink

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"reseek/dlq"
)

// probeWait is the most that probes add to a batch's time. A slower probe goes on in the background while its record is
// reported as failed. If that probe succeeds, the record will be written twice.
const probeWait = 100 * time.Millisecond

// probe is a write to a partition that is known to fail, to see whether it still does.
type probe struct {
	original *write
	sent     write // a copy, since it may outlive the call
	done     chan struct{}
}

// send gives each write its err and extent. Writes for a partition that is known to fail are not sent, apart from an
// occasional probe. ctx is caller with the target's time-out added.
func (s *Sink) send(caller, ctx context.Context, writes []*write) {
	var (
		queued = make([]*write, 0, len(writes))
		unsent []*write
		probes []*probe
	)
	for _, w := range writes {
		if errors.Is(w.err, errNotSent) {
			continue
		}
		if w.admitToQueue() {
			queued = append(queued, w)
			continue
		}
		w.keepBackRestOfKey()
		end := w.topic.faults.beginProbe(w.record.Partition)
		if end == nil {
			unsent = append(unsent, w)
			continue
		}
		probes = append(probes, s.startProbe(caller, w, end))
	}
	s.writeAndWait(caller, ctx, queued)
	if len(probes) > 0 {
		awaitProbes(ctx, probes)
		s.writeAndWait(caller, ctx, takeRepaired(unsent))
	}
}

// admitToQueue decides whether w is queued for its partition, and otherwise gives it the partition's known fault.
// A key's later records go wherever its first went, even if a fault has been noted since, so that none overtakes it.
func (w *write) admitToQueue() bool {
	if !w.followsQueued {
		w.copyKnownFault()
	}
	if w.err == nil && w.nextOfKey != nil {
		w.nextOfKey.followsQueued = true
	}
	return w.err == nil
}

// copyKnownFault gives w the fault of its partition, or clears its err if there is none.
func (w *write) copyKnownFault() {
	known := w.topic.faults.known(w.record.Partition)
	w.err = known.err
	w.extent = known.extent
}

// takeRepaired returns the unsent writes whose partition a probe has just written to, with their errors cleared.
func takeRepaired(unsent []*write) (writes []*write) {
	for _, w := range unsent {
		w.copyKnownFault()
		if w.err == nil {
			writes = append(writes, w)
		}
	}
	return writes
}

// writeAndWait queues writes and waits for them. After a failure it has their topic looked up again.
func (s *Sink) writeAndWait(caller, ctx context.Context, writes []*write) {
	s.queues.send(ctx, writes)
	for _, w := range writes {
		w.extent = extentOf(w.err)
		switch {
		case w.err == nil, errors.Is(w.err, errNotSent), dlq.IsContentRefusal(w.err), caller.Err() != nil:
		case errors.Is(w.err, kerr.UnknownTopicOrPartition), errors.Is(w.err, kerr.UnknownTopicID):
			w.topic.expire() // it is gone, or recreated
		case wasGivenUp(w.err): // at the time-out, of which the queue knows nothing
			w.topic.faults.note(w.record.Partition, unanswered, w.err)
			s.topics.lookUpSoon(w.topic.name)
		default:
			s.topics.lookUpSoon(w.topic.name)
		}
	}
	s.locateUnanswered(ctx, writes)
}

func (s *Sink) startProbe(caller context.Context, w *write, end func()) *probe {
	t := &probe{original: w, sent: *w, done: make(chan struct{})}
	ctx, cancel := context.WithTimeout(caller, s.settings.Timeout)
	s.queues.running.Go(func() {
		defer close(t.done)
		defer end()
		defer cancel()
		s.writeAndWait(caller, ctx, []*write{&t.sent})
	})
	return t
}

// awaitProbes copies each answer that comes in time to the probe's record. The other records keep the fault that was known.
func awaitProbes(ctx context.Context, probes []*probe) {
	ctx, cancel := context.WithTimeout(ctx, probeWait)
	defer cancel()
	for _, t := range probes {
		select {
		case <-t.done:
		case <-ctx.Done():
		}
		select {
		case <-t.done:
			t.original.err, t.original.extent = t.sent.err, t.sent.extent
		default:
		}
	}
}
