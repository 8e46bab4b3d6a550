package connector

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"reseek/connector/internal/core"
	"reseek/dlq"
)

// owner does the I/O of one partition, from a takeover until it is released.
type owner struct {
	session   *session
	partition dlq.Partition
	topicID   dlq.TopicID
	journal   *dlq.Journal
	seeker    dlq.Seeker

	ctx      context.Context // ends with the owner
	cancel   context.CancelFunc
	requests context.Context // ends when its requests are to be cut short
	abandon  context.CancelFunc
	reading  context.Context // ends when its source is deleted
	stopRead context.CancelFunc

	reads      chan core.Read // the core asks for one at a time
	logEnd     atomic.Int64   // the end of the source at the last read
	crowded    atomic.Int64   // see core.Source
	unfinished atomic.Bool    // it has references or is waiting, so that retention matters
	outdated   chan struct{}  // signalled when the partition must be loaded afresh
	drained    chan struct{}

	// These belong to the loop.
	core                           *core.Partition
	committed                      dlq.Commit
	seeking                        trouble // belongs to the one seek under way
	draining                       bool
	deleted                        bool
	condition                      dlq.Condition
	conditionSeen, conditionLogged time.Time
}

func (s *session) startOwner(t *tenure, journal *dlq.Journal, takeover core.Takeover, began time.Time) *owner {
	o := &owner{
		session: s, partition: t.partition, topicID: takeover.Commit.TopicID, journal: journal, seeker: dlq.Seeker{Store: s.store},
		reads: make(chan core.Read, 1), outdated: make(chan struct{}, 1), drained: make(chan struct{}, 1),
	}
	o.ctx, o.cancel = context.WithCancel(t.owned)
	o.requests, o.abandon = context.WithCancel(o.ctx)
	o.reading, o.stopRead = context.WithCancel(o.ctx)
	if takeover.Ledger.Epoch > journal.Epoch() {
		o.fenced()
		return o
	}
	inUse := takeover.Ledger.CopiesInUse()
	s.loop.do(func() { s.loop.add(o, takeover) })
	s.tasks.Go(o.read)
	s.tasks.Go(o.follow)
	s.tasks.Go(o.gauge)
	s.tasks.Go(func() { o.removeUnusedCopies(inUse, began) })
	s.tasks.Go(o.removeOutlivedResolutions)
	return o
}

// end stops all of the owner's work. A write that Kafka has been given may still land, and is fenced.
func (o *owner) end() {
	o.cancel()
	o.session.loop.do(func() { o.session.loop.remove(o) })
}

// do runs f on the loop, unless the owner has ended by then.
func (o *owner) do(f func()) {
	o.session.loop.do(func() {
		if o.ctx.Err() == nil {
			f()
		}
	})
}

// act starts the I/O that the core asked for. It runs on the loop, so it must not wait.
func (o *owner) act(a core.Actions) {
	s := o.session
	for i := range a.Events {
		s.log.event(&a.Events[i])
		s.totals.count(&a.Events[i])
	}
	for i := range a.Commands {
		s.log.command(&a.Commands[i])
	}
	if a.Read != nil {
		o.reads <- *a.Read
	}
	if a.Seek != nil {
		s.tasks.Go(func() { o.seek(a.Seek) })
	}
	if len(a.Writes) > 0 {
		s.tasks.Go(func() { o.writeReferences(a.Writes) })
	}
	if len(a.DeadLetters) > 0 {
		s.tasks.Go(func() { o.writeDeadLetters(a.DeadLetters) })
	}
	if len(a.Copies) > 0 {
		s.tasks.Go(func() { o.writeCopies(a.Copies) })
	}
	if len(a.Removals) > 0 {
		s.tasks.Go(func() {
			if o.removeCopies(a.Removals) {
				o.do(func() { o.core.Removed(a.Removals...) })
			}
		})
	}
}

// noticeTopicChange has the sources looked up if err suggests that a topic was deleted.
func (o *owner) noticeTopicChange(err error) error {
	if errors.Is(err, kerr.UnknownTopicID) || errors.Is(err, kerr.UnknownTopicOrPartition) || errors.Is(err, kerr.InconsistentTopicID) {
		o.session.sources.poke()
	}
	return err
}
