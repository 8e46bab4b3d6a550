package dispatch

import (
	"cmp"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"time"

	"reseek/config"
	"reseek/connector/internal/core"
	"reseek/connector/internal/health"
	"reseek/dlq"
)

// Thresholds are the dispatcher's, and those of the packages that it drives.
type Thresholds struct {
	Core   core.Thresholds
	Health health.Thresholds
	// BehindBy is how much work a destination must have waiting, and for how long, to count as slow.
	BehindBy time.Duration
	// Tracked is how many destinations may have a health of their own.
	Tracked int
}

// Defaults returns the thresholds that reseek runs with.
func Defaults() Thresholds {
	return Thresholds{Core: core.Defaults(), Health: health.Defaults(), BehindBy: 500 * time.Millisecond, Tracked: 20_000}
}

// Dispatcher is one process's share of a connector.
type Dispatcher struct {
	settings   *config.Connector
	thresholds Thresholds
	batch      config.Batch
	random     *rand.Rand
	now        dlq.Time
	lease      dlq.Time // until when the group is sure to count this instance as a member

	core             *core.Instance
	partitions       []*partition
	sourcePartitions int

	soleDestination *destination   // nil if the connector has destinations
	destinations    []*destination // oldest first
	byName          map[string]*destination
	tracked         int // how many destinations have a health
	routes          Routes
	hosts           map[string]*host
	reviewedAt      dlq.Time

	turns      turns
	fullTopics map[string]bool // see batchReady
	pool       slotPool
	rate       rateLimiter // of all destinations together
	parts      parts
	waits      waitClock
	idleReason Wait // the reason when no destination has anything to send

	inFlight   int
	started    uint64 // how many requests have been started
	lookAheads int    // how many probes have looked ahead
}

// partition adds to a core.Partition what only the sharing of memory needs.
type partition struct {
	*core.Partition
	busy bool // it gets an extra share of memory
}

// New returns a dispatcher with no partitions. It draws its jitter from random.
func New(settings *config.Connector, thresholds Thresholds, random *rand.Rand, now dlq.Time) *Dispatcher {
	d := &Dispatcher{
		settings: settings, thresholds: thresholds, batch: settings.Batch(), random: random, now: now, reviewedAt: now,
		byName: map[string]*destination{}, routes: settings.Destinations.Table(), hosts: map[string]*host{},
		fullTopics: map[string]bool{},
	}
	d.batch.MaxRecords = max(d.batch.MaxRecords, 1)
	d.parts = newParts(&d.thresholds.Health)
	d.core = core.NewInstance(settings, thresholds.Core, d, now)
	if settings.Destinations.By == "" {
		d.soleDestination = d.ensureDestination("")
		d.soleDestination.ensureHealth()
	}
	return d
}

// Add takes over a partition.
func (d *Dispatcher) Add(t core.Takeover) *core.Partition {
	for _, e := range uncountedFailures(t.Ledger) {
		to := d.soleDestination
		if to == nil {
			to = d.ensureDestination(e.destination)
		}
		to.ensureHealth().InheritOutage(e.status)
	}
	p := &partition{Partition: d.core.Add(t)}
	d.partitions = append(d.partitions, p)
	d.shareMemory()
	return p.Partition
}

type uncountedFailure struct {
	destination string
	status      int
}

// uncountedFailures returns the destination and status of each reference whose last failure did not count, sorted and without
// repeats.
func uncountedFailures(ledger *dlq.Ledger) []uncountedFailure {
	found := map[uncountedFailure]bool{}
	for _, ref := range ledger.Open {
		if ref.State == dlq.Retrying && ref.Failures > ref.Attempts {
			found[uncountedFailure{ref.Destination, int(ref.Status)}] = true
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b uncountedFailure) int {
		return cmp.Or(cmp.Compare(a.destination, b.destination), cmp.Compare(a.status, b.status))
	})
}

// Remove takes p out of the instance. Its requests in flight must still be answered.
func (d *Dispatcher) Remove(p *core.Partition) {
	d.partitions = slices.DeleteFunc(d.partitions, func(other *partition) bool { return other.Partition == p })
	d.core.Remove(p)
	d.parts.pruneAll()
	d.clearOutagesWithoutRecords()
	d.shareMemory()
}

// Advance sets the time, and does what has come due.
func (d *Dispatcher) Advance(now dlq.Time) {
	if now == d.now && now < d.core.Wake() {
		return
	}
	if now < d.now {
		d.restartRates()
	}
	d.waits.advance(d.now, now)
	d.now = now
	if d.soleDestination != nil {
		d.soleDestination.advance()
	}
	ticked := d.core.Advance(now)
	if ticked {
		d.parts.probe(now)
		d.shareMemory()
	}
	if d.soleDestination != nil {
		return
	}
	if ticked {
		d.reviewDestinations()
	}
	d.enqueueDue()
}

// restartRates resets the rate limiters after the clock was set back. They would otherwise wait for it to catch up.
func (d *Dispatcher) restartRates() {
	d.rate.limiter = nil
	for _, to := range d.destinations {
		to.wakeAt = 0
		if to.health != nil {
			to.health.rate.limiter = nil
		}
	}
}

// Wake returns when to call Advance if nothing happens sooner. Call it after StartRequest has returned nil.
func (d *Dispatcher) Wake() dlq.Time { return d.core.Wake() }

// Renew says until when the group cannot have given this instance's partitions away.
// Nothing is sent after that.
func (d *Dispatcher) Renew(until dlq.Time) { d.lease = until }

// Draining reports whether any partition is draining.
func (d *Dispatcher) Draining() bool {
	return slices.ContainsFunc(d.partitions, func(p *partition) bool { return p.Draining() })
}

// InFlight returns how many requests are in flight.
func (d *Dispatcher) InFlight() int { return d.inFlight }

// AtRest reports whether no partition has anything unfinished, so that nothing depends on the time.
func (d *Dispatcher) AtRest() bool {
	return d.inFlight == 0 && !slices.ContainsFunc(d.partitions, func(p *partition) bool { return !p.AtRest() })
}

// AwaitsBacklogMark reports whether any partition cannot open a backlog until its next commit.
func (d *Dispatcher) AwaitsBacklogMark() bool {
	return slices.ContainsFunc(d.partitions, func(p *partition) bool { return p.AwaitsBacklogMark() })
}

// PlanActions lets each partition to which something has happened act on it, and visits the I/O that it then needs.
func (d *Dispatcher) PlanActions() iter.Seq2[*core.Partition, core.Actions] {
	return func(yield func(*core.Partition, core.Actions) bool) {
		if slices.ContainsFunc(d.partitions, (*partition).becameBusy) {
			d.shareMemory()
		}
		for _, p := range d.partitions {
			if !p.Changed() {
				continue
			}
			if !yield(p.Partition, p.PlanActions()) {
				return
			}
		}
	}
}
