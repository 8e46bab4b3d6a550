package connector

import (
	"context"
	"errors"
	"sync"

	"reseek/config"
	"reseek/dlq"
)

// session is a connector's time with one set of its own topics.
type session struct {
	*Connector
	cluster *dlq.Cluster
	store   *dlq.Store
	sources *sources
	group   *group
	loop    *loop
	start   config.Start

	// Takeovers come in crowds, and share these.
	commits  shared[map[dlq.Partition]dlq.Commit]
	catalog  shared[dlq.Catalog]
	sweeping sync.Mutex // held while an owner reads the copy topic

	// ctx outlasts the drain of a stop. It ends at once, with the cause, when the session fails.
	ctx   context.Context
	fail  context.CancelCauseFunc
	tasks sync.WaitGroup

	mu       sync.Mutex
	tenures  map[dlq.Partition]*tenure
	stopping bool
}

func (c *Connector) runSession(stop context.Context) error {
	cluster, err := dlq.Connect(c.config.Kafka, c.hooks...)
	if err != nil {
		return err
	}
	defer cluster.Close()
	s := &session{Connector: c, cluster: cluster, start: c.settings.Start, tenures: map[dlq.Partition]*tenure{}}
	s.sources = newSources(s)
	s.ctx, s.fail = context.WithCancelCause(context.WithoutCancel(stop))
	defer s.fail(nil)

	if err := s.persist(stop, "cannot start", func() error { return s.prepare(stop) }); err != nil {
		return err
	}
	defer s.store.Close()
	s.loop = newLoop(s)
	if s.group, err = newGroup(s); err != nil {
		return err
	}
	c.log.Info("connector started", "topics", c.settings.Topics, "group", c.settings.Group)
	c.running.Store(s.loop)
	defer c.running.Store(nil)
	s.tasks.Go(func() { s.noteFailure(s.ctx, nil) })
	s.tasks.Go(s.loop.run)
	s.tasks.Go(s.group.keepLease)
	s.tasks.Go(s.group.reportErrors)
	s.tasks.Go(s.sources.watch)

	select {
	case <-stop.Done():
	case <-s.ctx.Done():
	}
	s.releaseAll()
	c.ready.Store(false)
	s.group.leave()
	err = context.Cause(s.ctx)
	s.fail(nil)
	s.tasks.Wait()
	if err == nil {
		c.log.Info("connector stopped")
	} else {
		s.noteFailure(stop, err)
	}
	return err
}

// noteFailure leaves word for reseek status, or takes it back. The log has the error anyway, so one try will do.
func (s *session) noteFailure(ctx context.Context, failure error) {
	ctx, cancel := context.WithTimeout(ctx, commitTimeout)
	defer cancel()
	if !errors.Is(context.Cause(s.ctx), errStartOver) { // else the topic may be gone
		_ = s.store.SetFailure(ctx, failure, s.ownerName())
	}
}
