package connector

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"reseek/config"
	"reseek/connector/internal/group"
	"reseek/connector/internal/loop"
	"reseek/connector/internal/naming"
	"reseek/connector/internal/partition"
	"reseek/connector/internal/retry"
	"reseek/connector/internal/sharing"
	"reseek/connector/internal/sources"
	"reseek/connector/internal/stall"
	"reseek/connector/internal/startup"
	"reseek/dlq"
)

// session is one run of a connector, from joining its group to leaving it. It makes the parts under internal, and hands each
// what it needs of the others.
type session struct {
	// ctx lasts until a stop has drained the partitions. If the session fails, it ends at once, with the cause.
	ctx   context.Context
	fail  context.CancelCauseFunc
	tasks sync.WaitGroup

	ownerName string
	cluster   *dlq.Cluster
	retrier   *retry.Retrier
	stalls    stall.Watch
	sources   *sources.Watcher
	store     *dlq.Store
	member    *group.Member
	loop      *loop.Loop
}

func (c *Connector) runSession(stop context.Context) error {
	cluster, disconnect, err := sharing.Connect(c.config, c.hooks)
	if err != nil {
		return err
	}
	defer disconnect()
	s := &session{
		ownerName: ownerName(c.settings),
		cluster:   cluster,
		retrier:   &retry.Retrier{Log: c.log, Connection: c.config.Kafka.Connection},
	}
	s.sources = sources.New(sources.Options{Config: c.config, Settings: c.settings, Cluster: cluster, Log: c.log, Retry: s.retrier})
	s.ctx, s.fail = context.WithCancelCause(context.WithoutCancel(stop))
	defer s.fail(nil)

	if err := c.openStore(stop, s); err != nil {
		return err
	}
	defer s.store.Close()
	if err := c.startParts(s); err != nil {
		return err
	}
	defer c.running.Store(nil)

	// Releasing a partition ends its stalls without curing them, so reporting stops first.
	reporting, stopReporting := context.WithCancel(s.ctx)
	s.tasks.Go(func() { c.reportStalls(reporting, s) })
	stalls := s.awaitReasonToLeave(stop, c.settings.SessionTimeout)
	stopReporting()
	if stalls != nil {
		c.log.Error("giving up partitions", "error", stalls[0].Cause())
	}
	s.member.ReleaseAll()
	c.ready.Store(false)
	s.member.Leave()
	err = context.Cause(s.ctx)
	s.fail(nil)
	s.tasks.Wait()
	switch {
	case err != nil:
		s.storeFailure(stop, err)
	case stalls != nil:
		return leftGroupError{stalls}
	default:
		c.log.Info("connector stopped")
	}
	return err
}

func (c *Connector) openStore(stop context.Context, s *session) error {
	starter := startup.New(startup.Options{Config: c.config, Settings: c.settings, Cluster: s.cluster, Sources: s.sources, Log: c.log})
	c.log.Info("connector starting", "group", c.settings.Group)
	return s.retrier.Forever(stop, "cannot start", func() (err error) {
		s.store, err = starter.OpenStore(stop)
		return err
	})
}

// startParts starts the loop, the group's member and the watch on the sources.
func (c *Connector) startParts(s *session) error {
	references, deadLetters, copies := s.store.Topics()
	namer, err := naming.New(c.settings)
	if err != nil {
		return err
	}
	s.member, err = group.New(s.ctx, group.Options{
		Settings: c.settings, Kafka: &c.config.Kafka, Cluster: s.cluster, ReferenceTopicID: references.ID,
		Log: c.log, Retry: s.retrier, Stalls: &s.stalls, Tasks: &s.tasks, SetReady: c.ready.Store, Fail: s.fail,
	})
	if err != nil {
		return err
	}
	s.loop = loop.New(s.ctx, loop.Options{
		Settings: c.settings, Namer: namer, Target: c.target, Group: s.member, Sources: s.sources,
		Log: c.log, Stalls: &s.stalls, Tasks: &s.tasks, CountEvent: c.totals.count, CountWaits: c.totals.countWaits, Fail: s.fail,
	})
	partitions := partition.NewServer(partition.Options{
		Settings: c.settings, Namer: namer, OwnerName: s.ownerName, Cluster: s.cluster, Store: s.store,
		Group: s.member, Sources: s.sources, Loop: s.loop,
		Log: c.log, Retry: s.retrier, Stalls: &s.stalls, Tasks: &s.tasks, Fail: s.fail,
	})

	c.log.Info("connector started", "topics", c.settings.Topics, "group", c.settings.Group)
	c.running.Store(s)
	s.tasks.Go(func() { s.storeFailure(s.ctx, nil) })
	s.tasks.Go(s.loop.Run)
	s.member.Start(group.Handlers{Serve: partitions.Serve, RenewLease: s.loop.RenewLease, AllowBacklogs: s.loop.AllowBacklogs})
	s.tasks.Go(func() {
		s.sources.Watch(s.ctx, []dlq.Topic{references, deadLetters, copies}, sources.Handlers{
			Subscribe:       s.member.Subscribe,
			Refreshed:       s.loop.SourcesRefreshed,
			OwnTopicDeleted: func(name string) { s.fail(fmt.Errorf("%w: %q", errStartOver, name)) },
		})
	})
	return nil
}

// storeFailure stores the error for reseek status to show, or with nil removes it. The log has the error anyway, so the write
// is not retried.
func (s *session) storeFailure(ctx context.Context, failure error) {
	ctx, cancel := context.WithTimeout(ctx, group.CommitTimeout)
	defer cancel()
	if !errors.Is(context.Cause(s.ctx), errStartOver) { // else the topic may be gone
		_ = s.store.SetFailure(ctx, failure, s.ownerName)
	}
}

func ownerName(settings *config.Connector) string {
	if settings.InstanceID != "" {
		return settings.InstanceID
	}
	host, _ := os.Hostname() // the name is only for people to read
	return fmt.Sprintf("%s:%d", host, os.Getpid())
}
