package dispatch

import (
	"cmp"
	"slices"
	"time"

	"reseek/config"
	"reseek/connector/internal/core"
	"reseek/connector/internal/health"
	"reseek/dlq"
)

// destination is where some of the records go. A connector without destinations has one, with no name.
// It exists while it has unfinished records, and for a short while after.
type destination struct {
	dispatcher *Dispatcher
	name       string
	route      config.Route
	host       *host // nil if its requests go to none, or the connector has no destinations

	streams []*stream
	turn    int // the stream that had the last request

	health *destinationHealth // nil until it is first tried

	inFlight        int
	retriesInFlight int
	slots           slotShare
	wait            Wait     // why it last sent nothing
	wakeAt          dlq.Time // when the wait may end by itself, or 0
	queued, timed   bool     // whether it is in a heap of turns, and whether it is in turns.timed

	progress progress
	failure  failure
	usedAt   dlq.Time
}

// destinationHealth is what a destination's answers have shown.
type destinationHealth struct {
	*health.Target
	provisional []provisionalFailure // oldest first
	rate        rateLimiter
}

// failure describes a destination's failures since its last success. The zero value is none.
type failure struct {
	since         dlq.Time
	cause         string
	hostSuccesses uint64 // the host's Successes at the first failure
}

// stream adds to a core.Stream what only sending needs. It implements core.Destination.
type stream struct {
	*core.Stream
	to        *destination
	inFlight  int  // requests
	retryNext bool // first tries and retries take turns
	linger    linger
}

// OpenStream implements core.Sender.
func (d *Dispatcher) OpenStream(opened *core.Stream) core.Destination {
	to := d.ensureDestination(opened.Name())
	s := &stream{Stream: opened, to: to}
	to.streams = append(to.streams, s)
	return s
}

func (d *Dispatcher) ensureDestination(name string) *destination {
	to := d.byName[name]
	if to == nil {
		to = &destination{dispatcher: d, name: name, usedAt: d.now}
		d.destinations = append(d.destinations, to)
		d.byName[name] = to
		to.setRoute()
	}
	return to
}

// ensureHealth returns the destination's health, brought up to the present. It makes one if there is none.
func (to *destination) ensureHealth() *destinationHealth {
	d := to.dispatcher
	if to.health == nil {
		flow := health.Settings{
			Concurrency: min(cmp.Or(to.route.Concurrency, d.settings.Concurrency), d.settings.Concurrency),
			Adaptive:    !d.settings.NoPacing, OneOfMany: d.soleDestination == nil,
		}
		if !d.settings.Kafka.IsSet() {
			flow.Timeout = cmp.Or(to.route.Timeout, d.settings.HTTP.Timeout)
		}
		to.health = &destinationHealth{Target: health.NewTarget(flow, d.thresholds.Health, d.now)}
		d.tracked++
	}
	if d.soleDestination == nil {
		to.advance()
	}
	return to.health
}

func (to *destination) advance() {
	to.health.Advance(to.dispatcher.now, to.inFlight >= to.health.Limit())
}

func (to *destination) clearHealth() {
	if to.health != nil {
		to.health = nil
		to.dispatcher.tracked--
	}
}

// awaitsRow reports whether the destination waits for a row in the table.
func (to *destination) awaitsRow() bool {
	return to.route.Unknown && to.dispatcher.settings.Destinations.OnUnknown == config.UnknownWait
}

func (to *destination) probing() bool { return to.health != nil && to.health.Probing() }

func (to *destination) downSince() dlq.Time {
	switch {
	case to.awaitsRow():
		return to.usedAt
	case to.waitsForHost():
		return to.host.Outage().Since
	case to.health != nil:
		return to.health.DownSince()
	}
	return 0
}

// removeIdleDestinations removes the destinations that have had nothing to do for a while. If a flood of names leaves too
// many with a health, the newest lose theirs, and start afresh when they are next tried.
func (d *Dispatcher) removeIdleDestinations() {
	const keepHealthy, keepTroubled = 10 * time.Second, time.Minute
	most := d.thresholds.Tracked
	for _, to := range slices.Backward(d.destinations) {
		if d.tracked > most && to.inFlight == 0 {
			to.clearHealth()
		}
	}
	d.destinations = slices.DeleteFunc(d.destinations, func(to *destination) bool {
		keep := keepHealthy
		if to.health != nil && to.health.HasSeenTrouble() {
			keep = keepTroubled
		}
		if len(to.streams)+to.inFlight > 0 || to.queued || to.health != nil && d.now.Sub(to.usedAt).Abs() < keep {
			return false
		}
		to.clearHealth()
		to.leaveHost()
		delete(d.byName, to.name)
		return true
	})
}

// clearOutagesWithoutRecords runs when a partition has been removed. An outage ends when a record succeeds, which never
// happens if another instance has all the records. The next bad record's failures would then never count.
func (d *Dispatcher) clearOutagesWithoutRecords() {
	inUse := map[*host]bool{}
	for _, to := range d.destinations {
		if slices.ContainsFunc(to.streams, (*stream).Unfinished) {
			inUse[to.host] = true
			continue
		}
		to.failure = failure{}
		if to.health != nil {
			to.health.ClearOutage()
		}
	}
	for _, h := range d.hosts {
		if !inUse[h] {
			h.ClearOutage()
		}
	}
}

// The remaining methods implement core.Destination.

func (s *stream) DownSince() dlq.Time { return s.to.downSince() }

func (s *stream) MayBeRefusingRecords() bool {
	return s.to.health != nil && s.to.health.MayBeRefusingRecords()
}

func (s *stream) Congested() bool { return s.to.health != nil && s.to.health.Congested() }

func (s *stream) MayOpenReference() bool {
	if s.to.waitsForHost() {
		return s.to.host.MayOpenReference(s.to.dispatcher.now)
	}
	return s.to.health == nil || s.to.health.MayOpenReference()
}

func (s *stream) CountOutageReference() {
	if s.to.waitsForHost() {
		s.to.host.CountOutageReference()
	}
	if s.to.health != nil {
		s.to.health.CountOutageReference()
	}
}

func (s *stream) AllAreDown() bool { return s.to.waitsForHost() && s.to.dispatcher.routes.Hosts() == 1 }

func (s *stream) Delay() core.Delay     { return s.to.delay() }
func (s *stream) Wake()                 { s.to.dispatcher.enqueue(s.to) }
func (s *stream) Admitted(offset int64) { s.to.dispatcher.startLinger(s, offset) }

func (s *stream) Close() {
	s.to.streams = slices.DeleteFunc(s.to.streams, func(other *stream) bool { return other == s })
}
