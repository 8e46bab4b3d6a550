package kafkasink

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"reseek/dlq"
)

// trialWait is the most that trials add to a batch's time. One that takes longer goes on
// alone and its record fails, so a repair that it finds repeats that one record.
const trialWait = 100 * time.Millisecond

// trial is a write to a place that is known to fail, to see whether it still does.
type trial struct {
	original *write
	sent     write // a copy, since it may outlive the call
	done     chan struct{}
}

// send gives each write its err and extent. Those for a place that is known to fail are not sent,
// apart from a trial now and then. ctx is caller with the time-out.
func (s *Sink) send(caller, ctx context.Context, writes []*write) {
	var (
		sound  = make([]*write, 0, len(writes))
		held   []*write
		trials []*trial
	)
	for _, w := range writes {
		if errors.Is(w.err, errNotSent) {
			continue
		}
		if w.joinsQueue() {
			sound = append(sound, w)
			continue
		}
		w.keepBackFollowers()
		end := w.topic.faults.beginTrial(w.record.Partition)
		if end == nil {
			held = append(held, w)
			continue
		}
		trials = append(trials, s.startTrial(caller, w, end))
	}
	s.write(caller, ctx, sound)
	if len(trials) > 0 {
		awaitTrials(ctx, trials)
		s.write(caller, ctx, mended(held))
	}
}

// joinsQueue decides whether w is queued for its partition, and otherwise gives it the partition's known fault.
// A key's later records go wherever its first went, even if a fault has been noted since, so that none overtakes it.
func (w *write) joinsQueue() bool {
	if !w.followsQueued {
		w.takeKnownFault()
	}
	if w.err == nil && w.follower != nil {
		w.follower.followsQueued = true
	}
	return w.err == nil
}

// takeKnownFault gives w the fault of its place, or clears its err if there is none.
func (w *write) takeKnownFault() {
	known := w.topic.faults.known(w.record.Partition)
	w.err, w.extent = known.err, known.extent
}

// mended returns those of held whose place has just been written.
func mended(held []*write) (writes []*write) {
	for _, w := range held {
		w.takeKnownFault()
		if w.err == nil {
			writes = append(writes, w)
		}
	}
	return writes
}

// write sends writes, waits for them, and learns from those that fail.
func (s *Sink) write(caller, ctx context.Context, writes []*write) {
	s.lanes.send(ctx, writes)
	for _, w := range writes {
		w.extent = extentOf(w.err)
		switch {
		case w.err == nil, errors.Is(w.err, errNotSent), dlq.IsContentRefusal(w.err), caller.Err() != nil:
		case errors.Is(w.err, kerr.UnknownTopicOrPartition), errors.Is(w.err, kerr.UnknownTopicID):
			w.topic.expire() // it is gone, or recreated
		case givenUp(w.err): // at the time-out, which the lane does not see
			w.topic.faults.note(w.record.Partition, unanswered, w.err)
			s.topics.doubt(w.topic.name)
		default:
			s.topics.doubt(w.topic.name)
		}
	}
	s.locateSilence(ctx, writes)
}

func (s *Sink) startTrial(caller context.Context, w *write, end func()) *trial {
	t := &trial{original: w, sent: *w, done: make(chan struct{})}
	ctx, cancel := context.WithTimeout(caller, s.settings.Timeout)
	s.lanes.running.Go(func() {
		defer close(t.done)
		defer end()
		defer cancel()
		s.write(caller, ctx, []*write{&t.sent})
	})
	return t
}

// awaitTrials passes on the answers that come in time. The other records keep the fault that was known.
func awaitTrials(ctx context.Context, trials []*trial) {
	ctx, cancel := context.WithTimeout(ctx, trialWait)
	defer cancel()
	for _, t := range trials {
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
