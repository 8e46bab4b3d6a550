// Package dispatch decides which records an instance sends, and when. It gives its partitions
// turns, makes batches, keeps to the limits, shares out memory and can always say why it is not
// sending. It does no I/O and reads no clock. Its caller uses it from one goroutine.
package dispatch

import (
	"iter"
	"math/rand/v2"
	"slices"

	"reseek/config"
	"reseek/connector/internal/core"
	"reseek/connector/internal/health"
	"reseek/dlq"
)

// Thresholds are those of the packages that a dispatcher drives.
type Thresholds struct {
	Core   core.Thresholds
	Health health.Thresholds
}

// Defaults returns the thresholds that reseek runs with.
func Defaults() Thresholds { return Thresholds{Core: core.Defaults(), Health: health.Defaults()} }

// Dispatcher is one process's share of a connector.
type Dispatcher struct {
	settings *config.Connector
	batch    config.Batch
	random   *rand.Rand
	now      dlq.Time
	lease    dlq.Time // until when the group is sure to count this instance as a member

	core       *core.Instance
	partitions []*partition
	lookAheads int // how many probes have looked ahead
	turn       int // the partition that had the last request

	target   *health.Target
	parts    parts
	verdicts []openVerdict // oldest first
	rate     rateLimiter
	waits    waitClock

	inFlight        int
	retriesInFlight int
}

// partition adds to the core's what only sending needs.
type partition struct {
	*core.Partition
	inFlight  int  // requests
	retryNext bool // first tries and retries take turns
	busy      bool // memory is lent to it
	linger    linger
}

// New returns a dispatcher with no partitions. It draws its jitter from random.
func New(settings *config.Connector, thresholds Thresholds, random *rand.Rand, now dlq.Time) *Dispatcher {
	d := &Dispatcher{settings: settings, batch: settings.Batch(), random: random, now: now}
	d.batch.MaxRecords = max(d.batch.MaxRecords, 1)
	flow := health.Settings{Concurrency: settings.Concurrency, Adaptive: !settings.NoPacing}
	if !settings.Kafka.IsSet() {
		flow.Timeout = settings.HTTP.Timeout
	}
	d.target = health.NewTarget(flow, thresholds.Health, now)
	d.parts = newParts(d.target)
	d.core = core.NewInstance(settings, thresholds.Core, d.target, now)
	return d
}

// Add takes over a partition.
func (d *Dispatcher) Add(t core.Takeover) *core.Partition {
	for _, status := range excusedStatuses(t.Ledger) {
		d.target.Inherit(status)
	}
	p := &partition{Partition: d.core.Add(t)}
	d.partitions = append(d.partitions, p)
	d.lendMemory()
	return p.Partition
}

// excusedStatuses returns, in order, the last statuses of the references whose last failure did not count.
func excusedStatuses(ledger *dlq.Ledger) (statuses []int) {
	for _, ref := range ledger.Open {
		if ref.State == dlq.Retrying && ref.Failures > ref.Attempts && !slices.Contains(statuses, int(ref.Status)) {
			statuses = append(statuses, int(ref.Status))
		}
	}
	slices.Sort(statuses)
	return statuses
}

// Remove forgets p. Its requests in flight must still be answered.
func (d *Dispatcher) Remove(p *core.Partition) {
	d.partitions = slices.DeleteFunc(d.partitions, func(other *partition) bool { return other.Partition == p })
	d.core.Remove(p)
	d.parts.forgetFinished()
	d.lendMemory()
}

// Advance sets the time, and does what has come due.
func (d *Dispatcher) Advance(now dlq.Time) {
	if now == d.now && now < d.core.Wake() {
		return
	}
	if now < d.now { // the clock was set back, and the limiter would wait for it to catch up
		d.rate.limiter = nil
	}
	d.waits.advance(d.now, now)
	d.now = now
	d.target.Advance(now, d.inFlight >= d.target.Limit())
	ticked := d.core.Advance(now)
	if ticked {
		d.parts.probe(now)
		d.lendMemory()
	}
}

// Wake returns when to call Advance if nothing happens sooner. Ask after Next has returned nil.
func (d *Dispatcher) Wake() dlq.Time { return d.core.Wake() }

// Renew says until when the group cannot have given this instance's partitions away.
// Nothing is sent after that.
func (d *Dispatcher) Renew(until dlq.Time) { d.lease = until }

// Draining reports whether any partition is.
func (d *Dispatcher) Draining() bool {
	return slices.ContainsFunc(d.partitions, func(p *partition) bool { return p.Draining() })
}

// TakeActions lets each partition to which something has happened act on it, and visits the I/O that it then needs.
func (d *Dispatcher) TakeActions() iter.Seq2[*core.Partition, core.Actions] {
	return func(yield func(*core.Partition, core.Actions) bool) {
		if slices.ContainsFunc(d.partitions, (*partition).becameBusy) {
			d.lendMemory()
		}
		for _, p := range d.partitions {
			if !p.Changed() {
				continue
			}
			position := p.Position()
			actions := p.Take()
			if p.Position() != position {
				d.startLinger(p)
			}
			if !yield(p.Partition, actions) {
				return
			}
		}
	}
}
