package dispatch

import (
	"reseek/connector/internal/core"
	"reseek/connector/internal/health"
	"reseek/dlq"
)

// Request is one try of some records of a destination. They are all first tries or all retries, apart from any followers.
type Request struct {
	Partition   *core.Partition // of the first item
	Destination string
	Items       []core.Item

	from      *stream
	mixed     []*stream // the streams of other partitions that have an item
	retry     bool
	hostProbe bool
	sequence  uint64
	health    *destinationHealth // the destination's health when the request started
	started   health.Request

	at            dlq.Time
	chargedMillis int64
	single        [1]core.Item // backs Items when there are no batches
}

// OtherPartitions returns those besides Partition that have an item.
func (req *Request) OtherPartitions() []*core.Partition {
	var partitions []*core.Partition
	for _, s := range req.mixed {
		partitions = append(partitions, s.Partition())
	}
	return partitions
}

// StartRequest puts the next records in flight and returns their request, or returns nil if nothing may be sent now. The
// caller must Answer or Abandon the request.
func (d *Dispatcher) StartRequest() *Request {
	var req *Request
	switch {
	case len(d.partitions) == 0:
		d.waits.current = Idle
	case d.now >= d.lease:
		d.waits.current = Membership
	case d.soleDestination != nil:
		req = d.startRequestOf(d.soleDestination)
	default:
		req = d.startRequestInTurn()
	}
	return req
}

func (d *Dispatcher) startRequestOf(to *destination) *Request {
	c := to.prepareNext()
	if c.first.IsZero() {
		d.waits.current = c.wait
		return nil
	}
	return d.start(to, c)
}

func (d *Dispatcher) startRequestInTurn() *Request {
	if d.inFlight >= d.settings.Concurrency {
		d.waits.current = Concurrency
		return nil
	}
	d.rate.set(d.now, d.ownPartOf(d.settings.RateLimit))
	for from := d.prepareNextTurn(); from != nil; from = d.prepareNextTurn() {
		next := (*from)[0]
		c := next.to.prepareNext()
		if c.first.IsZero() {
			takeTurn(from)
			next.to.wait = c.wait
			continue
		}
		if delay := d.rate.delay(d.now); delay > 0 {
			d.waits.current = RateLimit
			d.core.WakeAt(d.now.Add(delay))
			return nil
		}
		d.turns.clock = max(d.turns.clock, next.usedMillis)
		return d.startInTurn(from, next.to, c)
	}
	d.waits.current = d.idleReason
	return nil
}

// startInTurn takes the destination from the top of its heap, and has it wait for another turn.
func (d *Dispatcher) startInTurn(from *turnHeap, to *destination, c candidate) *Request {
	takeTurn(from)
	to.queued = true // start can wake the destination, which must not be queued again before it has been charged
	req := d.start(to, c)
	to.queued = false
	d.enqueue(to)
	return req
}

func (d *Dispatcher) start(to *destination, c candidate) *Request {
	s := to.streams[c.turn]
	d.started++
	req := &Request{
		Partition: s.Partition(), Destination: to.name,
		from: s, retry: c.try == health.Retry, hostProbe: to.waitsForHost(), sequence: d.started, health: to.health,
	}
	to.turn = c.turn
	to.usedAt = d.now
	s.retryNext = !req.retry
	if c.try == health.LookAhead {
		d.lookAheads++
	}
	if req.hostProbe {
		to.host.Probed(d.now)
	}
	to.takeSlot(req)
	d.countInFlight(req, 1)
	d.charge(req, 1)
	probe := to.probing() || req.hostProbe
	req.started = to.health.Start(c.try, to.inFlight)
	if probe || d.batch.MaxRecords == 1 { // a probe goes alone, so that each leaves at most one reference
		req.Items = append(req.single[:0], c.first.Send(probe))
	} else {
		d.fillBatch(req)
	}
	return req
}

func (d *Dispatcher) countInFlight(req *Request, delta int) {
	to := req.from.to
	d.inFlight += delta
	to.inFlight += delta
	req.from.inFlight += delta
	for _, s := range req.mixed {
		s.inFlight += delta
	}
	if req.retry {
		to.retriesInFlight += delta
	}
	if to.slots.slow {
		d.pool.slowInFlight += delta
	}
}

// charge takes some requests off the rates that req counts against, or gives them back.
func (d *Dispatcher) charge(req *Request, requests int) {
	req.health.rate.charge(d.now, requests)
	d.rate.charge(d.now, requests)
}
