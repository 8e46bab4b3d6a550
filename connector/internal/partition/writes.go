package partition

import (
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"reseek/connector/internal/core"
	"reseek/connector/internal/logging"
	"reseek/connector/internal/stall"
	"reseek/connector/internal/wait"
	"reseek/dlq"
)

// silentFor is how long Kafka may leave a write unanswered before that is logged.
const silentFor = 15 * time.Second

// retryWrite tries a write until it succeeds. The Kafka client never gives up on a write that may have been stored, so a
// timer logs when Kafka stays silent.
func (o *Owner) retryWrite(message string, try func() error) error {
	write := o.opts.Stalls.Call(o.ctx, stall.Produce, o.partition)
	return o.opts.Retry.Forever(o.ctx, message, func() error {
		answered := make(chan struct{})
		defer close(answered)
		watchdog := time.AfterFunc(silentFor, func() {
			for {
				o.opts.Log.Limited(slog.LevelError, message, slog.String("partition", o.partition.String()),
					slog.String("error", "Kafka has not answered; check the leaders and replicas of the connector's own topics"))
				select {
				case <-answered:
					return
				case <-time.After(logging.MaxGap):
				}
			}
		})
		defer watchdog.Stop()
		return write.Try(try)
	})
}

// writeRound stores a round of writes. Its outcomes go first, since its tombstones must not land without them.
func (o *Owner) writeRound(outcomes []*dlq.Outcome, keyless []core.KeylessOutcome, writes []dlq.Write) {
	if len(keyless) > 0 {
		o.findKeys(keyless)
	}
	if len(outcomes) > 0 {
		if err := o.writeOutcomes(outcomes); err != nil {
			return
		}
	}
	if len(writes) > 0 {
		if err := o.writeReferences(writes); err != nil {
			return
		}
	}
	o.onLoop(func() { o.core.WritesDone() })
}

func (o *Owner) writeReferences(writes []dlq.Write) error {
	return o.retryWrite("cannot write references", func() error {
		n, err := o.journal.Write(o.ctx, writes)
		writes = writes[n:]
		return o.refreshIfTopicChanged(err)
	})
}

func (o *Owner) writeDeadLetters(letters []dlq.DeadLetter) {
	_ = o.retryWrite("cannot write dead letters", func() (failure error) {
		tried := letters
		errs := o.opts.Store.WriteDeadLetters(o.ctx, tried)
		letters = nil
		for i, err := range errs {
			// A lost record's dead letter has no payload, so if even that is refused it is the topic's fault.
			if errors.Is(err, dlq.ErrRefused) && tried[i].Record != nil || err == nil {
				o.onLoop(func() { o.core.DeadLettered(tried[i].ID.Offset, err != nil) })
			} else {
				letters = append(letters, tried[i])
				failure = err
			}
		}
		return o.refreshIfTopicChanged(failure)
	})
}

func (o *Owner) writeCopies(records []*dlq.Record) {
	_ = o.retryWrite("cannot write copies", func() (failure error) {
		tried := records
		copies, errs := o.opts.Store.WriteCopies(o.ctx, o.journal.Epoch(), tried)
		records = nil
		for i, err := range errs {
			if errors.Is(err, dlq.ErrRefused) || err == nil {
				o.onLoop(func() { o.core.Copied(tried[i].ID.Offset, copies[i], err != nil) })
			} else {
				records = append(records, tried[i])
				failure = err
			}
		}
		return o.refreshIfTopicChanged(failure)
	})
}

func (o *Owner) removeCopies(copies []dlq.CopyOf) error {
	return o.retryWrite("cannot remove copies", func() error {
		return o.opts.Store.RemoveCopies(o.ctx, o.partition, copies)
	})
}

// removeFinishedCopies removes the copies that the core has finished with.
func (o *Owner) removeFinishedCopies(copies []dlq.CopyOf) {
	if err := o.removeCopies(copies); err == nil {
		o.onLoop(func() { o.core.CopiesRemoved(copies...) })
	}
}

// removeUnusedCopies removes the copies that no reference points to, which an earlier owner left behind when it crashed.
func (o *Owner) removeUnusedCopies(inUse func(dlq.CopyOf) bool, began time.Time, readingCopies *sync.Mutex) {
	var copies []dlq.CopyOf
	err := o.opts.Retry.Forever(o.ctx, "cannot read copies", func() (err error) {
		readingCopies.Lock()
		defer readingCopies.Unlock()
		copies, err = o.opts.Store.EarlierCopies(o.ctx, o.partition, o.journal.Epoch(), began)
		return err
	})
	if err == nil {
		_ = o.removeCopies(slices.DeleteFunc(copies, inUse))
	}
}

// removeOutlivedResolutions keeps resolutions from outlasting their dead letters.
func (o *Owner) removeOutlivedResolutions() {
	for !o.Ended() {
		_ = o.opts.Retry.Forever(o.ctx, "cannot remove the markers of deleted dead letters", func() error {
			return o.opts.Store.RemoveOutlivedResolutions(o.ctx, o.partition)
		})
		wait.Sleep(o.ctx, time.Hour)
	}
}
