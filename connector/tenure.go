package connector

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"reseek/dlq"
)

// tenure is the time for which the group assigns a partition to this instance.
// It has one owner at a time, and a new one whenever the partition must be loaded afresh.
type tenure struct {
	partition dlq.Partition
	assigned  context.Context // ends when the group asks for the partition back
	revoke    context.CancelFunc
	owned     context.Context // ends when nothing more may be done for it
	lose      context.CancelFunc
	ended     chan struct{}
}

func (s *session) assign(partitions []dlq.Partition) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping {
		return
	}
	s.ready.Store(true)
	for _, p := range partitions {
		if s.tenures[p] != nil {
			continue // the client announces a recreated topic's partitions again
		}
		t := &tenure{partition: p, ended: make(chan struct{})}
		t.owned, t.lose = context.WithCancel(s.ctx)
		t.assigned, t.revoke = context.WithCancel(t.owned)
		s.tenures[p] = t
		s.tasks.Go(func() { s.serve(t) })
	}
}

// release ends the tenures of partitions, after a drain if they are still this instance's, and waits for that.
func (s *session) release(partitions []dlq.Partition, drain bool) {
	var ending []*tenure
	s.mu.Lock()
	for _, p := range partitions {
		if t := s.tenures[p]; t != nil {
			if t.revoke(); !drain {
				t.lose()
			}
			ending = append(ending, t)
		}
	}
	s.mu.Unlock()
	for _, t := range ending {
		<-t.ended
	}
}

func (s *session) assignedTopics() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	topics := map[string]bool{}
	for p := range s.tenures {
		topics[p.Topic] = true
	}
	return slices.Collect(maps.Keys(topics))
}

func (s *session) releaseAll() {
	s.mu.Lock()
	s.stopping = true
	all := slices.Collect(maps.Keys(s.tenures))
	s.mu.Unlock()
	s.release(all, true)
}

func (s *session) serve(t *tenure) {
	defer func() {
		t.lose()
		s.mu.Lock()
		delete(s.tenures, t.partition)
		s.mu.Unlock()
		close(t.ended)
	}()
	for t.assigned.Err() == nil {
		o, err := s.takeOver(t)
		if err != nil {
			if errors.As(err, new(dlq.NeedsOperator)) {
				s.fail(err)
			}
			return
		}
		select {
		case <-t.assigned.Done():
		case <-o.outdated:
		case <-o.ctx.Done():
		}
		drained := o.drain(s.settings.DrainTimeout)
		o.end()
		level := slog.LevelInfo
		if !drained { // the next owner may repeat the last deliveries
			level = slog.LevelWarn
		}
		s.log.limited(level, "partition released", slog.String("partition", t.partition.String()), slog.Bool("drained", drained))
	}
}

// drain lets requests in flight finish, and reports whether the commit then covers all that was sent.
func (o *owner) drain(timeout time.Duration) bool {
	o.do(func() {
		o.draining = true
		o.core.Drain()
	})
	// Requests are cut short in time to write and commit what the others achieved.
	cutShort := time.AfterFunc(timeout-min(timeout/4, 2*time.Second), o.abandon)
	defer cutShort.Stop()
	select {
	case <-o.drained:
		return true
	case <-o.ctx.Done():
	case <-time.After(timeout):
	}
	return false
}
