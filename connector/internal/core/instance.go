// Package core keeps a partition's records safe: it decides when to read, park, seek,
// dead-letter, tombstone and commit. What to send, and when, is for package dispatch.
// It does no I/O and reads no clock. Its caller tells it the time and what
// happened, asks it for work, and uses it from one goroutine.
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
	// Window is how many unsettled records a partition may hold, unless concurrency and batches need
	// more. It is also how far a probe can look past a run of bad records without parking any.
	Window int
	// LongQueue is how many references a key must have for its new records to be parked though none is
	// failing. Behind fewer they wait in memory, so that a busy key does not stay parked for ever.
	LongQueue int32
	// Endings bounds the retries that a crash would repeat while Kafka takes no writes.
	Endings int
	// CongestionWait is how long a record that congestion turned away, and those behind
	// it, may go without a reference. It allows for two refusals with Retry-After: 1.
	CongestionWait time.Duration
}

// Defaults returns the thresholds that reseek runs with.
func Defaults() Thresholds {
	return Thresholds{
		Window: 2048, LongQueue: 64, Endings: 4096,
		CongestionWait: 2500 * time.Millisecond,
	}
}

// Target is what a partition needs to know of the target's health, so as to leave a backlog in the source topic.
type Target interface {
	DownSince() dlq.Time // 0 while it is up
	MayBeRefusingRecords() bool
	Congested() bool
	MayPark() bool
	CountParked()
}

// Instance is what the partitions of one connector have in common within a process.
type Instance struct {
	settings   *config.Connector
	thresholds Thresholds
	window     int
	target     Target
	partitions []*Partition

	now      dlq.Time
	wake     dlq.Time // nothing is due before it
	nextTick dlq.Time

	references int   // open, in all partitions
	copyBytes  int64 // of their copies
}

// NewInstance returns an instance with no partitions.
func NewInstance(settings *config.Connector, thresholds Thresholds, target Target, now dlq.Time) *Instance {
	window := max(thresholds.Window, 4*settings.Concurrency, 2*settings.Concurrency*settings.Batch().MaxRecords)
	return &Instance{settings: settings, thresholds: thresholds, window: window, target: target, now: now}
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

// Remove forgets p. Nothing more may be asked of it.
func (in *Instance) Remove(p *Partition) {
	in.partitions = slices.DeleteFunc(in.partitions, func(other *Partition) bool { return other == p })
	in.references -= len(p.references)
	in.copyBytes -= p.copyBytes
	p.removed = true
}
