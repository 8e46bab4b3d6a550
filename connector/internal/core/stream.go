package core

import (
	"slices"

	"reseek/dlq"
)

// Stream is the records of one partition that go to one destination. Key order holds within a stream. Without destinations, a
// partition has one stream, with no name. With destinations, the stream with no name has the records that name none.
type Stream struct {
	partition   *Partition
	name        string
	destination Destination
	origin      *origin // shared by its ordinary entries
	queues      map[uint64]*queue

	readyFirst, readyRetry       entryHeap
	deferredFirst, deferredRetry entryHeap

	unreferenced        int // unfinished records that have no reference
	references          int
	failing             int // references whose state is not waiting
	loading             int // records whose payloads are being sought
	sending             int
	backingOff          int
	awaitingDeadLetters int // records whose dead letters are not yet acknowledged
	windowBytes         int64
	highestStarted      int64 // the highest offset that has been sent, has finished or has a reference
	pausedSince         dlq.Time
	prefetch            prefetch

	backlog      *backlog // the backlog of the whole destination, or nil
	keyBacklogs  map[uint64]*backlog
	backlogs     int // counts backlog, keyBacklogs and any backlogs of a deleted topic
	wantsBacklog bool
}

// Destination is what a stream needs to know of its destination, and what it tells it. Package dispatch implements it.
type Destination interface {
	DownSince() dlq.Time // 0 while it is up
	// These four are the methods of health.Target with the same names.
	MayBeRefusingRecords() bool
	Congested() bool
	MayOpenReference() bool
	CountOutageReference()
	// Delay says whether the destination is keeping up with its records.
	Delay() Delay
	// AllAreDown reports whether every destination seems to be down. Nothing is then gained by reading past this one's
	// records.
	AllAreDown() bool

	// Wake says that a record has become ready, or could be if Prefetch were called.
	Wake()
	// Admitted says that the reader has given the stream a record.
	Admitted(offset int64)
	// Close says that the stream is gone.
	Close()
}

// Delay says why a destination is not keeping up. A delayed destination's records leave the window, to make room for others.
type Delay uint8

// The delays. A connector without destinations has none.
const (
	NotDelayed     Delay = iota
	Slow                 // it takes records, but not as fast as they come
	Down                 // it gets only probes
	AwaitsOperator       // it gets nothing until an operator acts
)

func (s *Stream) delay() Delay {
	if s.pausedSince != 0 {
		return AwaitsOperator
	}
	return s.destination.Delay()
}

// mustLeaveWindow reports whether the stream's records get references as soon as they are read, so that other destinations go
// on.
func (s *Stream) mustLeaveWindow() bool {
	return s.delay() != NotDelayed && !s.destination.AllAreDown()
}

// ensureStream returns the stream for a destination, and makes it if need be.
func (p *Partition) ensureStream(name string) *Stream {
	if !p.instance.hasDestinations && len(p.streams) > 0 {
		return p.streams[0]
	}
	s := p.streamsByName[name]
	if s == nil {
		s = &Stream{partition: p, name: name, highestStarted: -1, pausedSince: p.pausedDestinations[name]}
		s.readyFirst.unindexed, s.readyRetry.byTime, s.deferredRetry.byTime = true, true, true
		p.streams = append(p.streams, s)
		p.streamsByName[name] = s
		s.destination = p.instance.sender.OpenStream(s)
	}
	return s
}

// closeIdleStreams keeps a destination with nothing unfinished from costing anything.
func (p *Partition) closeIdleStreams() {
	p.streams = slices.DeleteFunc(p.streams, func(s *Stream) bool {
		if s.Unfinished() {
			return false
		}
		delete(p.streamsByName, s.name)
		s.destination.Close()
		return true
	})
}

// Name returns the name of the stream's destination.
func (s *Stream) Name() string { return s.name }

// Partition returns the partition that the stream belongs to.
func (s *Stream) Partition() *Partition { return s.partition }

// Unfinished reports whether the stream has any unfinished record.
func (s *Stream) Unfinished() bool { return s.unreferenced+s.references+s.backlogs > 0 }

// References returns how many references the stream has open.
func (s *Stream) References() int { return s.references }

// Backlogs returns how many backlogs the stream has open.
func (s *Stream) Backlogs() int { return s.backlogs }

// Paused reports whether an operator has paused its destination.
func (s *Stream) Paused() bool { return s.pausedSince != 0 }

// WindowBytes returns the size of its payloads that were read and are not in flight.
func (s *Stream) WindowBytes() int64 { return s.windowBytes }

// Pending returns about how many records wait for a first try. It leaves out references that are behind others of their key.
func (s *Stream) Pending() int {
	return max(s.unreferenced-s.sending, s.readyFirst.Len()) + s.deferredFirst.Len() + s.loading
}

// SetDestinationPaused is SetPaused for one destination.
func (p *Partition) SetDestinationPaused(name string, paused bool) {
	switch {
	case !paused:
		delete(p.pausedDestinations, name)
	case p.pausedDestinations[name] == 0:
		p.pausedDestinations[name] = p.instance.now
	}
	if s := p.streamsByName[name]; s != nil {
		s.pausedSince = p.pausedDestinations[name]
		s.destination.Wake()
	}
	p.changed = true
}

// countReferences adds to the stream's open references, and to those of them that are failing.
func (s *Stream) countReferences(references, failing int) {
	in := s.partition.instance
	in.referringStreams += sign(s.references+references) - sign(s.references)
	in.failingStreams += sign(s.failing+failing) - sign(s.failing)
	s.references += references
	s.failing += failing
	in.references += references
	in.failing += failing
}

func sign(count int) int { return min(count, 1) }

// failingCount is 1 for an entry whose own failure, or an operator, keeps it open.
func (e *entry) failingCount() int {
	if e.State == dlq.Waiting {
		return 0
	}
	return 1
}

func (s *Stream) countPhase(of phase, delta int) {
	switch of {
	case due, dueInPass, seeking:
		s.loading += delta
	case sending:
		s.sending += delta
	case backingOff:
		s.backingOff += delta
	case awaitingDeadLetter, deadLettering:
		s.awaitingDeadLetters += delta
	default:
	}
}

// hasRecordToTry reports whether some record is being sent, or will be with no help from a cursor or an operator.
func (s *Stream) hasRecordToTry() bool {
	return s.readyFirst.Len()+s.readyRetry.Len()+s.loading+s.sending+s.backingOff > 0 || s.HasDeferred()
}

// noteEntered runs when e has entered a phase.
func (s *Stream) noteEntered(e *entry) {
	switch e.phase {
	case readyFirst, readyRetry, deferredFirst, deferredRetry:
		s.destination.Wake()
	case sending, deadLettering, finished:
		s.highestStarted = max(s.highestStarted, e.offset)
	default:
	}
	if e.phase == finished && !e.hasReference {
		s.unreferenced--
	}
}
