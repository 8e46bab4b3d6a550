package dispatch

import (
	"reseek/connector/internal/core"
	"reseek/connector/internal/health"
)

// candidate is the record that would be first in the next request or, if there is none, the reason why.
type candidate struct {
	first core.Handle
	try   health.Try
	turn  int // the index of its stream
	wait  Wait
}

// prepareNext returns the record that the destination would send now, given its health and its limits. It sends nothing, but
// on the way it expires old records, starts seeks and sets timers.
func (to *destination) prepareNext() candidate {
	d := to.dispatcher
	to.wakeAt = 0
	switch {
	case to.awaitsRow():
		return candidate{wait: Destinations}
	case to.waitsForHost() && to.host.ProbeDue() > d.now:
		d.wakeAt(to, to.host.ProbeDue())
		return candidate{wait: TargetDown}
	}
	state := to.ensureHealth()
	if wait, full := to.waitForSlot(); full {
		return candidate{wait: wait}
	}
	c := to.prepareAmongStreams()
	if c.first.IsZero() {
		return c
	}
	pace, ceiling := state.Pace(), to.rateCeiling()
	state.rate.set(d.now, min(pace, ceiling))
	delay := state.rate.delay(d.now)
	if delay == 0 {
		return c
	}
	d.wakeAt(to, d.now.Add(delay))
	if pace < ceiling {
		state.WaitedForPace()
		return candidate{wait: Pace}
	}
	return candidate{wait: RateLimit}
}

// waitForSlot reports whether the destination has as many requests in flight as it may, and which limit it has reached.
func (to *destination) waitForSlot() (wait Wait, full bool) {
	switch {
	case to.inFlight < to.health.Limit() && to.mayTakeSlot():
		return Idle, false
	case to.inFlight < to.health.Limit():
		return Concurrency, true
	case to.probing():
		return to.probingWait(), true
	case to.inFlight < to.dispatcher.settings.Concurrency:
		return TargetSlow, true
	}
	return Concurrency, true
}

func (to *destination) probingWait() Wait {
	if to.downSince() != 0 {
		return TargetDown
	}
	return Throttled
}

// prepareAmongStreams asks each stream in turn, starting after the one that had the last request.
func (to *destination) prepareAmongStreams() candidate {
	var wait Wait
	clear(to.dispatcher.fullTopics)
	turn := to.turn
	for range to.streams {
		turn = (turn + 1) % len(to.streams)
		c := to.streams[turn].prepareNext()
		if !c.first.IsZero() {
			c.turn = turn
			return c
		}
		wait = max(wait, c.wait)
	}
	return candidate{wait: wait}
}

// stopped reports whether none of the stream's records may be sent, and why.
func (s *stream) stopped() (Wait, bool) {
	switch p := s.Partition(); {
	case p.Draining():
		return Draining, true
	case p.Pausing():
		return Paused, true
	case s.Paused():
		return Destinations, true
	case p.TombstonesBehind():
		return Commit, true
	}
	return Idle, false
}

// prepareNext returns the stream's next record. Retries and first tries take turns.
func (s *stream) prepareNext() candidate {
	if wait, stopped := s.stopped(); stopped {
		return candidate{wait: wait}
	}
	s.Retries().ExpireAndPostpone()
	s.FirstTries().ExpireAndPostpone()
	if s.to.probing() || s.to.waitsForHost() {
		return s.prepareProbe()
	}
	s.Prefetch()
	retry, first := s.nextRetry(), s.prepareFirstTry()
	switch {
	case !retry.first.IsZero() && (s.retryNext || first.first.IsZero()):
		return retry
	case !first.first.IsZero():
		return first
	}
	return candidate{wait: max(retry.wait, first.wait)}
}

func (s *stream) nextRetry() candidate {
	retry, limit := s.Retries().First(), s.to.health.Limit()
	if s.to.dispatcher.soleDestination == nil {
		limit = min(limit, s.to.allowance())
	}
	switch {
	case retry.IsZero() && s.AwaitsPayloads():
		return candidate{wait: Seek}
	case retry.IsZero() && s.Partition().BacksOff():
		return candidate{wait: Backoff}
	case retry.IsZero():
		return candidate{wait: Idle}
	case s.to.retriesInFlight >= limit-limit/4: // so that retries which hang cannot hold up other keys
		return candidate{wait: Concurrency}
	}
	return candidate{first: retry, try: health.Retry}
}

func (s *stream) prepareFirstTry() candidate {
	p, first := s.Partition(), s.FirstTries().First()
	switch {
	case first.IsZero() && p.OldLogRecords() > 0:
		return candidate{wait: OldLog}
	case first.IsZero() && p.AtCap() && p.WindowFull():
		return candidate{wait: AtCap}
	case first.IsZero() && s.AwaitsOnlyKafka():
		return candidate{wait: Commit}
	case first.IsZero() && p.HasUncommittable():
		return candidate{wait: Order}
	case first.IsZero():
		return candidate{wait: Idle}
	case first.BlockedByCap():
		return candidate{wait: AtCap}
	case first.TooFarAhead():
		return candidate{wait: Commit}
	}
	d := s.to.dispatcher
	d.endLingerIfDue(s)
	if !d.batchReady(s, first) {
		return candidate{wait: Batch}
	}
	return candidate{first: first, try: health.FirstTry}
}

// prepareProbe returns a record to send as a probe of the destination or its host, if a probe is due.
func (s *stream) prepareProbe() candidate {
	to, d := s.to, s.to.dispatcher
	oldest := s.FirstTries().First()
	if oldest.IsZero() || oldest.BlockedByCap() {
		oldest = core.Handle{}
	}
	probes := [...]candidate{
		{first: oldest, try: health.LookAhead},
		{first: s.nextRetry().first, try: health.Retry},
		{first: oldest, try: health.FirstTry},
	}
	// A host's probes come so seldom that a retry is always due, and would go before a good record that has never been
	// tried. So after a retry an untried record goes first, if that costs no new reference.
	if to.waitsForHost() && !s.retryNext && !oldest.IsZero() && oldest.HasReference() {
		probes[1], probes[2] = probes[2], probes[1]
	}
	for _, c := range probes {
		due := to.health.ProbeDue(c.try)
		if !to.probing() && c.try != health.LookAhead { // only the host is being probed, and its probe is due
			due = d.now
		}
		switch {
		case due == health.Never:
		case due > d.now && (!c.first.IsZero() || s.HasDeferred()):
			d.wakeAt(to, due)
		case due > d.now:
		case c.first.IsZero():
			s.PrefetchProbe()
			to.wakeAt = d.now // so that each tick asks again
		case c.try == health.LookAhead:
			c.first = s.lookAhead(oldest)
			return c
		default:
			return c
		}
	}
	return candidate{wait: to.probingWait()}
}

// lookAhead returns the newest ready record, which is the likeliest to lie beyond a run of bad records. Every second time it
// returns a random one, in case the newest are such a run too.
func (s *stream) lookAhead(oldest core.Handle) core.Handle {
	d, ready := s.to.dispatcher, s.FirstTries()
	ahead := ready.At(d.random.IntN(ready.Len()))
	if d.lookAheads%2 == 0 {
		for h := range ready.All() {
			if h.Offset() > ahead.Offset() && !h.Probed() {
				ahead = h
			}
		}
	}
	// A backlog cannot begin below a record that has been sent, so every record before this one would need a reference.
	wouldReachCap := d.soleDestination == nil && !ahead.HasReference() && !s.Partition().RoomForWindow()
	if wouldReachCap || ahead.BlockedByCap() || ahead.Expired() {
		return oldest
	}
	return ahead
}
