package partition

import (
	"errors"
	"log/slog"

	"reseek/connector/internal/core"
	"reseek/dlq"
)

// The retry worker has three parts. takeOver reads the partition's references, the core says
// when each is due, and this file seeks their records and keeps following the reference topic.

// seek makes one try. What it does not find the core asks for again, along with what has come due since.
func (o *Owner) seek(seek *core.Seek) {
	found, err := o.seeker.Seek(o.ctx, o.partition, seek.TopicID, seek.Wants, seek.MaxBytes)
	if o.ctx.Err() != nil {
		return
	}
	o.seekRetries.Record(o.opts.Log, "cannot seek referenced records", o.refreshIfTopicChanged(err))
	if len(found) == 0 {
		o.seekRetries.Pause(o.ctx)
	}
	o.onLoop(func() { o.core.Sought(found) })
}

// followReferences watches for what others write to the partition's share of the reference topic.
func (o *Owner) followReferences() {
	for o.ctx.Err() == nil {
		_ = o.opts.Retry.Forever(o.ctx, "cannot follow the reference topic", func() error {
			err := o.journal.Follow(o.ctx, o.applyChange)
			if errors.Is(err, dlq.ErrJournalTruncated) {
				o.rewriteReferences(err)
				return nil
			}
			return o.refreshIfTopicChanged(err)
		})
	}
}

func (o *Owner) applyChange(c dlq.Change) {
	switch {
	case c.Epoch == o.journal.Epoch():
	case c.Epoch > o.journal.Epoch():
		o.stopAsFenced()
	case c.Kind == dlq.PauseChange:
		paused, message := c.Value != nil, "resume requested"
		if paused {
			message = "pause requested"
		}
		o.opts.Log.Limited(slog.LevelInfo, message, slog.String("partition", o.partition.String()), slog.String("by", c.By))
		o.onLoop(func() { o.core.SetPaused(paused) })
	case c.Kind == dlq.CommandChange && c.Value != nil:
		command := dlq.DecodeCommand(c.Offset, c.Number, c.Value)
		o.onLoop(func() { o.core.Command(command) })
	case c.Kind != dlq.ReferenceChange:
	case c.Epoch == dlq.NoEpoch: // made by hand, and honoured by loading the partition again
		o.Reload()
	default:
		offset := c.Offset
		o.opts.Log.Limited(slog.LevelWarn, "stale write overwritten", slog.String("id", o.partition.At(offset).String()))
		o.onLoop(func() { o.core.Overwrite(offset) })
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
