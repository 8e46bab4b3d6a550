package connector

import (
	"errors"
	"log/slog"
	"slices"
	"time"

	"reseek/dlq"
)

// silentFor is how long Kafka may leave a write unanswered before that is logged.
const silentFor = 15 * time.Second

// write is persist for a write. The client cannot give up one whose outcome it does not know, so that needs a watchdog.
func (o *owner) write(message string, try func() error) error {
	return o.session.persist(o.ctx, message, func() error {
		answered := make(chan struct{})
		defer close(answered)
		watchdog := time.AfterFunc(silentFor, func() {
			for {
				o.session.log.limited(slog.LevelError, message, slog.String("partition", o.partition.String()),
					slog.String("error", "Kafka has not answered; check the leaders and replicas of the connector's own topics"))
				select {
				case <-answered:
					return
				case <-time.After(maxLogGap):
				}
			}
		})
		defer watchdog.Stop()
		return try()
	})
}

func (o *owner) writeReferences(writes []dlq.Write) {
	if o.write("cannot write references", func() error {
		n, err := o.journal.Write(o.ctx, writes)
		writes = writes[n:]
		return o.noticeTopicChange(err)
	}) == nil {
		o.do(func() { o.core.Written() })
	}
}

func (o *owner) writeDeadLetters(letters []dlq.DeadLetter) {
	_ = o.write("cannot write dead letters", func() (failure error) {
		tried, errs := letters, o.session.store.WriteDeadLetters(o.ctx, letters)
		letters = nil
		for i, err := range errs {
			// A lost record's dead letter has no payload, so if even that is refused it is the topic's fault.
			if errors.Is(err, dlq.ErrRefused) && tried[i].Record != nil || err == nil {
				o.do(func() { o.core.DeadLettered(tried[i].ID.Offset, err != nil) })
			} else {
				letters, failure = append(letters, tried[i]), err
			}
		}
		return o.noticeTopicChange(failure)
	})
}

func (o *owner) writeCopies(records []*dlq.Record) {
	_ = o.write("cannot write copies", func() (failure error) {
		tried := records
		copies, errs := o.session.store.WriteCopies(o.ctx, o.journal.Epoch(), tried)
		records = nil
		for i, err := range errs {
			if errors.Is(err, dlq.ErrRefused) || err == nil {
				o.do(func() { o.core.Copied(tried[i].ID.Offset, copies[i], err != nil) })
			} else {
				records, failure = append(records, tried[i]), err
			}
		}
		return o.noticeTopicChange(failure)
	})
}

func (o *owner) removeCopies(copies []dlq.CopyOf) bool {
	return o.write("cannot remove copies", func() error {
		return o.session.store.RemoveCopies(o.ctx, o.partition, copies)
	}) == nil
}

// removeUnusedCopies removes what an earlier owner copied and crashed before pointing to or removing.
func (o *owner) removeUnusedCopies(inUse func(dlq.CopyOf) bool, began time.Time) {
	var copies []dlq.CopyOf
	if o.session.persist(o.ctx, "cannot read copies", func() (err error) {
		o.session.sweeping.Lock()
		defer o.session.sweeping.Unlock()
		copies, err = o.session.store.EarlierCopies(o.ctx, o.partition, o.journal.Epoch(), began)
		return err
	}) == nil {
		o.removeCopies(slices.DeleteFunc(copies, inUse))
	}
}

// removeOutlivedResolutions keeps resolutions from outlasting their dead letters.
func (o *owner) removeOutlivedResolutions() {
	for owned := true; owned; owned = sleep(o.ctx, time.Hour) {
		_ = o.session.persist(o.ctx, "cannot remove the markers of deleted dead letters", func() error {
			return o.session.store.RemoveOutlivedResolutions(o.ctx, o.partition)
		})
	}
}
