package core

import (
	"slices"
	"time"

	"reseek/config"
	"reseek/dlq"
)

// TickInterval paces the checks that no single event triggers.
const TickInterval = 100 * time.Millisecond

// Thresholds are the figures that a partition's decisions turn on. The simulation shrinks them.
type Thresholds struct {
	// Window is how many records in a partition's window may hold the commit back, unless concurrency and batches need more.
	// It is also how far a probe can look past a run of bad records without giving any a reference.
	Window int
	// LongQueue is how many references a key must have for its new records to get references too, when none of its records is
	// failing. Behind fewer they wait in memory, so that a busy key returns to needing no references.
	LongQueue int32
	// MaxFinalWrites is how many tombstones and outcomes may wait to be written before sending stops. It bounds the
	// deliveries that a crash would repeat while Kafka takes no writes.
	MaxFinalWrites int
	// CongestionWait is how long a record that a congested target refused, and the records behind it, may go without a
	// reference. It allows for two refusals with Retry-After: 1.
	CongestionWait time.Duration
	// BacklogStep is how many records a backlog's cursor gives references at a time,
	// and how many references a delayed destination has in a partition before it gets a backlog.
	BacklogStep int
	// MaxReferencesForCopies is how many references may be open while records are copied out of backlogs, however low the cap
	// is.
	MaxReferencesForCopies int
}

// Defaults returns the thresholds that reseek runs with.
func Defaults() Thresholds {
	return Thresholds{
		Window: 2048, LongQueue: 64, MaxFinalWrites: 4096,
		CongestionWait: 2500 * time.Millisecond, BacklogStep: 1000, MaxReferencesForCopies: 400_000,
	}
}

// Sender is what the core needs of the dispatcher.
type Sender interface {
	// OpenStream is told of each new stream, and returns the stream's view of its destination.
	OpenStream(*Stream) Destination
	// HasSpareCapacity reports whether more could be sent if other records had been read.
	HasSpareCapacity() bool
}

// Instance is what the partitions of one connector have in common within a process.
type Instance struct {
	settings   *config.Connector
	thresholds Thresholds
	window     int
	sender     Sender
	partitions []*Partition

	inOrder         bool
	hasDestinations bool
	destinationBy   uint32 // the setting's hash
	backlogsAllowed bool

	now      dlq.Time
	wake     dlq.Time // nothing is due before it
	nextTick dlq.Time

	// These count in all partitions.
	references                       int
	failing                          int // references whose state is not waiting
	referringStreams, failingStreams int // streams with any references, and with any failing ones
	backlogs                         int
	reopened                         int // references of redrives and replays
	copyBytes, reservedBytes         int64
}

// NewInstance returns an instance with no partitions.
func NewInstance(settings *config.Connector, thresholds Thresholds, sender Sender, now dlq.Time) *Instance {
	window := max(thresholds.Window, 4*settings.Concurrency, 2*settings.Concurrency*settings.Batch().MaxRecords)
	return &Instance{
		settings: settings, thresholds: thresholds, window: window, sender: sender, now: now, inOrder: settings.Batch().InOrder,
		hasDestinations: settings.Destinations.By != "", destinationBy: dlq.HashDestinationBy(settings.Destinations.By),
	}
}

// Advance sets the time, and does what has come due. It reports whether that included a tick.
func (in *Instance) Advance(now dlq.Time) (ticked bool) {
	if now < in.now { // the clock was set back; keep ticking
		in.nextTick, in.wake = now, now
	}
	in.now = now
	if now < in.wake {
		return false
	}
	ticked = now >= in.nextTick
	if ticked {
		in.nextTick = now.Add(TickInterval)
	}
	in.wake = in.nextTick
	for _, p := range in.partitions {
		p.scheduleDue()
		if ticked {
			p.tick()
		}
	}
	return ticked
}

// Wake returns when to call Advance if nothing happens sooner.
func (in *Instance) Wake() dlq.Time { return in.wake }

// WakeAt asks for a call of Advance at t or sooner.
func (in *Instance) WakeAt(t dlq.Time) { in.wake = min(in.wake, max(t, in.now+1)) }

// Remove takes p out of the instance. No method of p may be called afterwards.
func (in *Instance) Remove(p *Partition) {
	in.partitions = slices.DeleteFunc(in.partitions, func(other *Partition) bool { return other == p })
	for _, s := range p.streams {
		s.countReferences(-s.references, -s.failing)
		s.destination.Close()
	}
	in.backlogs -= len(p.backlogs.open)
	in.reopened -= p.reopened
	in.copyBytes -= p.copyBytes
	in.reservedBytes -= p.backlogs.reservedBytes
	p.removed = true
}
