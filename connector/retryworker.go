package connector

import (
	"log/slog"

	"reseek/connector/internal/core"
	"reseek/dlq"
)

// The retry worker has three parts. takeOver reads the partition's references, the core says
// when each is due, and this file seeks their records and keeps following the reference topic.

// seek makes one try. What it does not find the core asks for again, along with what has come due since.
func (o *owner) seek(seek *core.Seek) {
	found, err := o.session.store.Seek(o.ctx, o.partition, seek.TopicID, seek.Wants, seek.MaxBytes)
	if o.ctx.Err() != nil {
		return
	}
	o.seeking.note(o.session.log, "cannot seek referenced records", o.noticeTopicChange(err))
	if len(found) > 0 || o.seeking.wait(o.ctx) {
		o.do(func() { o.core.Sought(found) })
	}
}

// follow watches for what others write to the partition's references.
func (o *owner) follow() {
	for o.ctx.Err() == nil {
		_ = o.session.persist(o.ctx, "cannot follow the reference topic", func() error {
			return o.noticeTopicChange(o.journal.Follow(o.ctx, o.foreignChange))
		})
	}
}

func (o *owner) foreignChange(c dlq.Change) {
	switch {
	case c.Epoch > o.journal.Epoch():
		o.fenced()
	case c.Claim != nil:
	case c.Epoch == dlq.NoEpoch: // made by hand, and honoured by loading the partition again
		signal(o.outdated)
	default:
		o.session.log.limited(slog.LevelWarn, "stale write overwritten", slog.String("id", o.partition.At(c.Offset).String()))
		o.do(func() { o.core.Overwrite(c.Offset) })
	}
}

func (o *owner) fenced() {
	if o.ctx.Err() == nil {
		o.session.log.limited(slog.LevelWarn, "partition claimed by another instance", slog.String("partition", o.partition.String()))
		o.cancel()
	}
}
