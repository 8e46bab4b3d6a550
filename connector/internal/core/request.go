package core

import (
	"math"

	"reseek/connector/sink"
	"reseek/dlq"
)

// Request is one attempt at some records of a partition: either first tries or retries, and at most one of each key.
type Request struct {
	Partition *Partition
	Items     []Item

	retry   bool
	started uint64  // on the target's clock
	single  [1]Item // backs Items when there are no batches
}

// Item is one record of a request.
type Item struct {
	Record     *dlq.Record
	Attempt    int
	Generation int64

	entry *entry
	pool  pool // where the payload goes back to
}

// Next returns a request to send now, or nil. The caller must Answer or Abandon it.
func (in *Instance) Next() *Request {
	if in.now >= in.lease || in.inFlight >= in.target.limit(in.now) {
		return nil
	}
	if in.limiter != nil {
		if short := 1 - in.limiter.TokensAt(in.now.Std()); short > 0 {
			in.wakeAt(in.now + dlq.Time(min(math.Ceil(1000*short/in.settings.RateLimit), 1000)))
			return nil
		}
	}
	pick := (*Partition).pick
	if in.target.down() {
		pick = (*Partition).pickProbe
	}
	for range in.partitions {
		in.turn = (in.turn + 1) % len(in.partitions)
		p := in.partitions[in.turn]
		if e := pick(p); e != nil {
			return in.start(p, e)
		}
	}
	return nil
}

func (in *Instance) start(p *Partition, first *entry) *Request {
	req := &Request{Partition: p, retry: first.phase == readyRetry}
	req.started = in.target.start(in.now, req.retry)
	if in.limiter != nil {
		in.limiter.AllowN(in.now.Std(), 1)
	}
	in.count(req, 1)
	// A probe goes alone, so that each leaves at most one reference.
	if in.batch.MaxRecords == 1 || in.target.down() {
		req.Items = append(req.single[:0], p.take(first))
	} else {
		req.Items = p.takeBatch(first)
	}
	return req
}

func (p *Partition) take(e *entry) Item {
	item := Item{Record: e.record, Attempt: int(e.Attempts) + 1, Generation: e.Generation, entry: e, pool: e.pool}
	e.probed = p.in.target.down()
	p.move(e, sending)
	p.keep(e, e.record, flightPool)
	return item
}

func (in *Instance) count(req *Request, delta int) {
	in.inFlight += delta
	req.Partition.inFlight += delta
	if req.retry {
		in.retriesInFlight += delta
	}
}

// mayRetry keeps a quarter of the requests for first tries, so that retries
// which hang until they time out cannot hold up other keys.
func (in *Instance) mayRetry() bool {
	return in.retriesInFlight < in.settings.Concurrency-in.settings.Concurrency/4
}

// Answer takes the outcome of each of a request's items.
func (in *Instance) Answer(req *Request, outcomes []sink.Outcome) {
	in.count(req, -1)
	in.settleCost(req, outcomes)
	if p := req.Partition; !p.removed {
		p.answer(req, outcomes)
	}
}

// settleCost corrects what a request was charged when it started. The target
// may have been asked nothing, or asked once for each URL that a batch led to.
func (in *Instance) settleCost(req *Request, outcomes []sink.Outcome) {
	if in.limiter == nil && !in.target.down() {
		return
	}
	asked, shares := false, 0.0
	for i := range outcomes {
		o := &outcomes[i]
		asked = asked || o.Result != sink.Invalid && o.Result != sink.Filtered
		if o.Shared > 0 {
			shares += 1 / float64(o.Shared)
		}
	}
	if !asked {
		in.target.unasked(in.now, req.retry)
	}
	if in.limiter == nil {
		return
	}
	if !asked {
		in.limiter.AllowN(in.now.Std(), -1)
	}
	for range int(math.Round(shares)) - 1 {
		in.limiter.ReserveN(in.now.Std(), 1)
	}
}

// Abandon takes back a request that was cut short or never made. It says nothing about the records or the target.
func (in *Instance) Abandon(req *Request) {
	in.count(req, -1)
	if p := req.Partition; !p.removed {
		for _, item := range req.Items {
			p.keep(item.entry, item.Record, item.pool)
			p.schedule(item.entry)
		}
	}
}
