package dispatch

import (
	"reseek/connector/internal/core"
	"reseek/dlq"
)

// linger times how long new records wait for a batch to fill. It runs from when they
// were read, so that those of a busy key, which go one to a batch, do not each wait again.
type linger struct {
	ends  dlq.Time // 0 while no record is waiting
	next  int64    // the position that the partition had reached by then
	below int64    // the records under this offset have waited long enough
	// used says that a batch has since gone unfilled. Under a backlog every record has waited, so
	// while several requests are out, whose answers will bring more, the next is left to fill.
	used bool
}

// startLinger runs when p has read further.
func (d *Dispatcher) startLinger(p *partition) {
	if d.batch.MaxRecords == 1 || d.batch.Wait == 0 || p.WindowBytes() == 0 {
		return
	}
	d.endLingerIfDue(p)
	if p.linger.ends == 0 {
		p.linger.ends = d.now.Add(d.batch.Wait)
	}
	p.linger.next = p.Position()
}

func (d *Dispatcher) endLingerIfDue(p *partition) {
	switch left := p.linger.ends.Sub(d.now); {
	case p.linger.ends == 0:
	case left <= 0 || left > d.batch.Wait: // the latter if the clock was set back
		p.linger = linger{below: p.linger.next}
	default:
		d.core.WakeAt(p.linger.ends)
	}
}

// batchReady reports whether the batch that first would lead has nothing more to wait for.
func (d *Dispatcher) batchReady(p *partition, first core.Handle) bool {
	ready := p.FirstTries()
	switch {
	case p.linger.ends == 0, first.Parked(), first.BatchLimit() > 0, ready.Len() >= d.batch.MaxRecords:
		return true
	case first.Offset() < p.linger.below && (p.inFlight < 2 || !p.linger.used):
		return true
	case p.inFlight == 0 && p.WindowFull():
		return true
	case p.WindowBytes() < d.batch.MaxBytes:
		return false
	}
	size := int64(0)
	for h := range ready.All() {
		size += h.ValueBytes()
	}
	return size >= d.batch.MaxBytes
}

// sendBatch puts p's next ready record in flight, and as many of those after it as fit.
func (d *Dispatcher) sendBatch(p *partition, retry bool) []core.Item {
	ready := p.FirstTries()
	if retry {
		ready = p.Retries()
	}
	limit, room := d.batch.MaxRecords, d.batch.MaxBytes
	items := make([]core.Item, 0, min(limit, ready.Len()))
	for h := ready.First(); !h.IsZero(); h = ready.First() {
		if h.BatchLimit() > 0 {
			limit = min(limit, h.BatchLimit())
		}
		room -= h.ValueBytes()
		if len(items) > 0 && (len(items) >= limit || room < 0 || !retry && (h.Capped() || h.TooFarAhead())) {
			break
		}
		items = append(items, h.Send(false))
		ready.ExpireFirst()
	}
	p.linger.used = p.linger.used || !retry && len(items) < limit
	if p.WindowBytes() == 0 {
		p.linger.ends = 0
	}
	return items
}
