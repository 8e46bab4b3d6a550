package dispatch

import (
	"reseek/connector/internal/core"
	"reseek/connector/internal/health"
)

// Request is one attempt at some records of a partition: either first tries or retries, and at most one of each key.
type Request struct {
	Partition *core.Partition
	Items     []core.Item

	from    *partition
	retry   bool
	started health.Request
	single  [1]core.Item // backs Items when there are no batches
}

// choice is the record that would lead a request or, if there is none, what keeps each record back.
type choice struct {
	first core.Handle
	try   health.Try
	wait  Wait
}

// Next returns a request to send now, or nil. The caller must Answer or Abandon it.
func (d *Dispatcher) Next() *Request {
	if wait, full := d.waitForSlot(); full {
		d.waits.current = wait
		return nil
	}
	turn, c := d.chooseAmongPartitions()
	if c.first.IsZero() {
		d.waits.current = c.wait
		return nil
	}
	pace, ceiling := d.target.Pace(), d.rateCeiling()
	d.rate.set(d.now, min(pace, ceiling))
	delay := d.rate.delay(d.now)
	switch {
	case delay == 0:
		d.turn = turn
		return d.start(d.partitions[turn], c)
	case pace < ceiling:
		d.waits.current = Pace
		d.target.WaitedForPace()
	default:
		d.waits.current = RateLimit
	}
	d.core.WakeAt(d.now.Add(delay))
	return nil
}

// waitForSlot reports whether no request at all can start, and why.
func (d *Dispatcher) waitForSlot() (wait Wait, full bool) {
	switch {
	case len(d.partitions) == 0:
		return Idle, true
	case d.now >= d.lease:
		return Membership, true
	case d.inFlight < d.target.Limit():
		return Idle, false
	case d.target.Probing():
		return d.probingWait(), true
	case d.inFlight < d.settings.Concurrency:
		return TargetSlow, true
	}
	return Concurrency, true
}

func (d *Dispatcher) probingWait() Wait {
	if d.target.DownSince() != 0 {
		return TargetDown
	}
	return Throttled
}

// chooseAmongPartitions asks each in turn, starting after the one that had the last request.
func (d *Dispatcher) chooseAmongPartitions() (turn int, c choice) {
	var wait Wait
	turn = d.turn
	for range d.partitions {
		turn = (turn + 1) % len(d.partitions)
		c = d.choose(d.partitions[turn])
		if !c.first.IsZero() {
			return turn, c
		}
		wait = max(wait, c.wait)
	}
	return turn, choice{wait: wait}
}

func (d *Dispatcher) choose(p *partition) choice {
	switch {
	case p.Draining():
		return choice{wait: Draining}
	case p.Pausing():
		return choice{wait: Paused}
	case p.TombstonesBehind():
		return choice{wait: Commit}
	}
	p.Retries().ExpireFirst()
	p.FirstTries().ExpireFirst()
	if d.target.Probing() {
		return d.chooseProbe(p)
	}
	retry, first := d.chooseRetry(p), d.chooseFirstTry(p)
	switch {
	case !retry.first.IsZero() && (p.retryNext || first.first.IsZero()):
		return retry
	case !first.first.IsZero():
		return first
	}
	return choice{wait: max(retry.wait, first.wait)}
}

func (d *Dispatcher) chooseRetry(p *partition) choice {
	retry, limit := p.Retries().First(), d.target.Limit()
	switch {
	case retry.IsZero() && p.AwaitsPayloads():
		return choice{wait: Seek}
	case retry.IsZero() && p.BacksOff():
		return choice{wait: Backoff}
	case retry.IsZero():
		return choice{wait: Idle}
	case d.retriesInFlight >= limit-limit/4: // so that retries which hang cannot hold up other keys
		return choice{wait: Concurrency}
	}
	return choice{first: retry, try: health.Retry}
}

func (d *Dispatcher) chooseFirstTry(p *partition) choice {
	first := p.FirstTries().First()
	switch {
	case first.IsZero() && p.Orphans() > 0:
		return choice{wait: OldLog}
	case first.IsZero() && p.AtCap() && p.WindowFull():
		return choice{wait: AtCap}
	case first.IsZero() && p.AwaitsOnlyKafka():
		return choice{wait: Commit}
	case first.IsZero() && p.Unsettled():
		return choice{wait: Order}
	case first.IsZero():
		return choice{wait: Idle}
	case first.Capped():
		return choice{wait: AtCap}
	case first.TooFarAhead():
		return choice{wait: Commit}
	}
	d.endLingerIfDue(p)
	if !d.batchReady(p, first) {
		return choice{wait: Batch}
	}
	return choice{first: first, try: health.FirstTry}
}

// chooseProbe returns a record with which to ask whether the target takes records again.
func (d *Dispatcher) chooseProbe(p *partition) choice {
	oldest := p.FirstTries().First()
	if oldest.IsZero() || oldest.Capped() {
		oldest = core.Handle{}
	}
	for _, c := range [...]choice{{first: oldest, try: health.LookAhead}, d.chooseRetry(p), {first: oldest, try: health.FirstTry}} {
		if c.first.IsZero() {
			continue
		}
		if due := d.target.ProbeDue(c.try); due > d.now {
			d.core.WakeAt(due)
			continue
		}
		if c.try == health.LookAhead {
			c.first = d.lookAhead(p, oldest)
		}
		return c
	}
	return choice{wait: d.probingWait()}
}

// lookAhead returns the newest record in reach, which is the likeliest to lie beyond a run
// of bad ones. Half of the time it takes any, in case the newest are such a run too.
func (d *Dispatcher) lookAhead(p *partition, oldest core.Handle) core.Handle {
	ready := p.FirstTries()
	ahead := ready.At(d.random.IntN(ready.Len()))
	if d.lookAheads%2 == 0 {
		for h := range ready.All() {
			if h.Offset() > ahead.Offset() && !h.Probed() {
				ahead = h
			}
		}
	}
	if ahead.Capped() || ahead.Expired() {
		return oldest
	}
	return ahead
}

func (d *Dispatcher) start(p *partition, c choice) *Request {
	req := &Request{Partition: p.Partition, from: p, retry: c.try == health.Retry}
	p.retryNext = !req.retry
	if c.try == health.LookAhead {
		d.lookAheads++
	}
	d.count(req, 1)
	d.rate.charge(d.now, 1)
	probe := d.target.Probing()
	req.started = d.target.Start(c.try, d.inFlight)
	if probe || d.batch.MaxRecords == 1 { // a probe goes alone, so that each leaves at most one reference
		req.Items = append(req.single[:0], c.first.Send(probe))
	} else {
		req.Items = d.sendBatch(p, req.retry)
	}
	return req
}

func (d *Dispatcher) count(req *Request, delta int) {
	d.inFlight += delta
	req.from.inFlight += delta
	if req.retry {
		d.retriesInFlight += delta
	}
}
