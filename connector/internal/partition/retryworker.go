package partition

import (
	"bytes"
	"errors"
	"log/slog"

	"reseek/connector/internal/core"
	"reseek/connector/internal/stall"
	"reseek/dlq"
)

// The retry worker has three parts. takeOver reads the partition's references, the core says when each is due, and this file
// reads their records again and keeps following the reference topic.

// seek reads the payloads that the core asks for. It does not retry: the core asks again for those that were not found, along
// with any that have come due since.
func (o *Owner) seek(seek *core.Seek) {
	var found []dlq.Found
	err := o.seeks.TryWhileWanted(func() (err error) {
		found, err = o.seeker.Seek(o.ctx, o.partition, seek.TopicID, seek.Wants, seek.MaxBytes)
		return err
	})
	if o.ctx.Err() != nil {
		return
	}
	o.seekRetries.Record(o.opts.Log, "cannot seek referenced records", o.refreshIfTopicChanged(err))
	if len(found) == 0 {
		o.seekRetries.Pause(o.ctx)
	}
	o.onLoop(func() { o.core.SeekDone(found) })
}

// followReferences watches for what others write to the partition's share of the reference topic.
func (o *Owner) followReferences() {
	fetches := o.opts.Stalls.Call(o.ctx, stall.Fetch, o.partition)
	for o.ctx.Err() == nil {
		_ = o.opts.Retry.Forever(o.ctx, "cannot follow the reference topic", func() error {
			err := o.journal.Follow(o.ctx, o.applyChange)
			if errors.Is(err, dlq.ErrJournalTruncated) {
				o.rewriteReferences(err)
				return nil
			}
			return o.refreshIfTopicChanged(fetches.Record(err))
		})
	}
}

// applyChange takes a change to the reference topic. The owner's own writes are ignored.
func (o *Owner) applyChange(c dlq.Change) {
	switch {
	case c.Epoch == o.journal.Epoch():
	case c.Epoch > o.journal.Epoch():
		o.stopAsFenced()
	case c.Kind == dlq.PauseChange, c.Kind == dlq.DestinationPauseChange:
		o.applyPause(&c)
	case c.Kind == dlq.CommandChange && c.Value != nil:
		o.passCommand(dlq.DecodeCommand(c.Offset, c.Number, c.Value))
	case c.Kind == dlq.ResolutionChange:
		resolution := dlq.DecodeResolution(c.Number, c.Value)
		o.onLoop(func() { o.core.Resolved(resolution) })
	case c.Kind != dlq.ReferenceChange && c.Kind != dlq.BacklogChange:
	case c.Epoch == dlq.NoEpoch: // an operator wrote it by hand, and loading the partition again applies it
		o.Reload()
	case c.Kind == dlq.ReferenceChange:
		offset, value := c.Offset, bytes.Clone(c.Value)
		o.opts.Log.Limited(slog.LevelWarn, "stale write overwritten", slog.String("id", o.partition.At(offset).String()))
		o.onLoop(func() { o.core.Overwrite(offset, value) })
	case c.Value != nil:
		id := dlq.BacklogID{Serial: c.Offset, Epoch: c.Number}
		o.onLoop(func() { o.core.OverwriteBacklog(id) })
	}
}

func (o *Owner) applyPause(c *dlq.Change) {
	paused, destination := c.Value != nil, c.Destination
	message := "resume requested"
	if paused {
		message = "pause requested"
	}
	attrs := []slog.Attr{slog.String("partition", o.partition.String()), slog.String("by", c.By)}
	if destination == "" {
		o.onLoop(func() { o.core.SetPaused(paused) })
	} else {
		attrs = append(attrs, slog.String("destination", destination))
		o.onLoop(func() { o.core.SetDestinationPaused(destination, paused) })
	}
	o.opts.Log.Limited(slog.LevelInfo, message, attrs...)
}

func (o *Owner) passCommand(command dlq.Command) {
	seeks := o.opts.Stalls.Call(o.ctx, stall.Fetch, o.partition)
	err := o.opts.Retry.Forever(o.ctx, "cannot seek referenced records", func() error {
		topicID := o.topicID
		if o.reading.Err() != nil { // the topic is gone
			topicID = dlq.TopicID{}
		}
		err := o.opts.labelCommand(o.ctx, o.partition, topicID, &command)
		return o.refreshIfTopicChanged(seeks.Record(err))
	})
	if err == nil {
		o.onLoop(func() { o.core.Command(command) })
	}
}

// rewriteReferences writes every open reference again, from memory, and has the partition loaded afresh.
func (o *Owner) rewriteReferences(cause error) {
	o.opts.Log.Limited(slog.LevelError, "references written again",
		slog.String("partition", o.partition.String()), slog.String("error", cause.Error()))
	o.onLoop(func() { o.core.RewriteAll() })
	o.Reload()
	<-o.ctx.Done()
}

func (o *Owner) stopAsFenced() {
	if o.ctx.Err() == nil {
		o.opts.Log.Limited(slog.LevelWarn, "partition claimed by another instance", slog.String("partition", o.partition.String()))
		o.cancel()
	}
}
