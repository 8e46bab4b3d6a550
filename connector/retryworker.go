package connector

import (
	"errors"
	"log/slog"

	"reseek/connector/internal/core"
	"reseek/dlq"
)

// The retry worker has three parts. takeOver reads the partition's references, the core says
// when each is due, and this file seeks their records and keeps following the reference topic.

// seek makes one try. What it does not find the core asks for again, along with what has come due since.
func (o *owner) seek(seek *core.Seek) {
	found, err := o.seeker.Seek(o.ctx, o.partition, seek.TopicID, seek.Wants, seek.MaxBytes)
	if o.ctx.Err() != nil {
		return
	}
	o.seeking.note(o.session.log, "cannot seek referenced records", o.noticeTopicChange(err))
	if len(found) > 0 || o.seeking.wait(o.ctx) {
		o.do(func() { o.core.Sought(found) })
	}
}

// follow watches for what others write to the partition's share of the reference topic.
func (o *owner) follow() {
	for o.ctx.Err() == nil {
		_ = o.session.persist(o.ctx, "cannot follow the reference topic", func() error {
			err := o.journal.Follow(o.ctx, o.changed)
			if errors.Is(err, dlq.ErrJournalTruncated) {
				o.restore(err)
				return nil
			}
			return o.noticeTopicChange(err)
		})
	}
}

func (o *owner) changed(c dlq.Change) {
	switch {
	case c.Epoch == o.journal.Epoch():
	case c.Epoch > o.journal.Epoch():
		o.fenced()
	case c.Kind == dlq.PauseChange:
		paused, message := c.Value != nil, "resume requested"
		if paused {
			message = "pause requested"
		}
		o.session.log.limited(slog.LevelInfo, message, slog.String("partition", o.partition.String()), slog.String("by", c.By))
		o.do(func() { o.core.SetPaused(paused) })
	case c.Kind == dlq.CommandChange && c.Value != nil:
		command := dlq.DecodeCommand(c.Offset, c.Number, c.Value)
		o.do(func() { o.core.Command(command) })
	case c.Kind != dlq.ReferenceChange:
	case c.Epoch == dlq.NoEpoch: // made by hand, and honoured by loading the partition again
		signal(o.outdated)
	default:
		offset := c.Offset
		o.session.log.limited(slog.LevelWarn, "stale write overwritten", slog.String("id", o.partition.At(offset).String()))
		o.do(func() { o.core.Overwrite(offset) })
	}
}

// restore writes every open reference again, from memory, and has the partition loaded afresh.
func (o *owner) restore(cause error) {
	o.session.log.limited(slog.LevelError, "references written again",
		slog.String("partition", o.partition.String()), slog.String("error", cause.Error()))
	o.do(func() { o.core.RewriteAll() })
	signal(o.outdated)
	<-o.ctx.Done()
}

func (o *owner) fenced() {
	if o.ctx.Err() == nil {
		o.session.log.limited(slog.LevelWarn, "partition claimed by another instance", slog.String("partition", o.partition.String()))
		o.cancel()
	}
}
