package group

import (
	"context"
	"maps"
	"slices"

	"reseek/dlq"
)

// Assignment is the time for which the group assigns a partition to this instance.
type Assignment struct {
	Partition dlq.Partition
	Assigned  context.Context // ends when the group asks for the partition back
	Owned     context.Context // ends when nothing more may be done for it
}

// assignment is an Assignment with the means to end it.
type assignment struct {
	Assignment
	revoke context.CancelFunc // ends Assigned
	lose   context.CancelFunc // ends Owned, and so Assigned too
	ended  chan struct{}      // closed when Serve has returned
}

func (m *Member) assign(partitions []dlq.Partition) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.stopping {
		return
	}
	m.opts.SetReady(true)
	for _, p := range partitions {
		if m.assignments[p] != nil {
			continue // a partition can be announced again
		}
		if m.subscribed[p.Topic].Name == "" {
			continue // a static member gets its old partitions back, even of topics that it has stopped reading
		}
		a := &assignment{Assignment: Assignment{Partition: p}, ended: make(chan struct{})}
		a.Owned, a.lose = context.WithCancel(m.ctx)
		a.Assigned, a.revoke = context.WithCancel(a.Owned)
		m.assignments[p] = a
		m.opts.Tasks.Go(func() { m.serve(a) })
	}
}

func (m *Member) serve(a *assignment) {
	m.handlers.Serve(a.Assignment)
	a.lose()
	m.mu.Lock()
	delete(m.assignments, a.Partition)
	m.mu.Unlock()
	close(a.ended)
	m.heartbeatWanted.Raise()
}

type revokeMode uint8

const (
	afterDrain revokeMode = iota // the partitions are still this instance's
	atOnce                       // another instance may have them already
)

// revokeAndWait ends the assignments of partitions, and waits until they have ended.
func (m *Member) revokeAndWait(partitions []dlq.Partition, mode revokeMode) {
	for _, a := range m.revoke(partitions, mode) {
		<-a.ended
	}
}

// revoke starts to end the assignments of partitions, and returns those assignments.
func (m *Member) revoke(partitions []dlq.Partition, mode revokeMode) (ending []*assignment) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, p := range partitions {
		a := m.assignments[p]
		if a == nil {
			continue
		}
		a.revoke()
		if mode == atOnce {
			a.lose()
		}
		ending = append(ending, a)
	}
	return ending
}

func (m *Member) serves(p dlq.Partition) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.assignments[p] != nil
}

// ReleaseAll drains every partition and waits for that. The member takes no new ones afterwards.
func (m *Member) ReleaseAll() {
	m.mu.Lock()
	m.stopping = true
	all := slices.Collect(maps.Keys(m.assignments))
	m.mu.Unlock()
	m.revokeAndWait(all, afterDrain)
}

// AssignedTopics returns the topics of which this instance has a partition.
func (m *Member) AssignedTopics() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	topics := map[string]bool{}
	for p := range m.assignments {
		topics[p.Topic] = true
	}
	return slices.Collect(maps.Keys(topics))
}
