package simulation

import (
	"slices"

	"reseek/connector/internal/core"
	"reseek/connector/internal/dispatch"
	"reseek/connector/sink"
)

// request is one that a process has made, with the truth about each item.
type request struct {
	*dispatch.Request
	owners  []*owner
	records []*record
	fates   []*fate
	ended   bool
}

func (p *process) send(made *dispatch.Request) {
	req := &request{Request: made}
	orderKeys := make([]int, len(req.Items))
	for i, item := range req.Items {
		o := p.ownerOf(item.Handle.Partition())
		r := o.partition.find(item.Record.ID.Offset, item.Record.TopicID, item.Record.LeaderEpoch, item.Record.Timestamp)
		req.owners, req.records, req.fates = append(req.owners, o), append(req.records, r), append(req.fates, r.fates[item.Generation])
		orderKeys[i] = item.OrderKey
	}
	p.checkBatch(req)
	reply := p.w.answerAll(req.records, orderKeys)
	p.inFlight++
	p.checkCeilings(reply.outcomes)
	for i, item := range req.Items {
		p.sending[req.records[i]] = req.owners[i]
		if p.w.trace != nil {
			p.w.logf("%v sends %v generation %d attempt %d: %+v after %d", p, req.records[i], item.Generation, item.Attempt, reply.outcomes[i], reply.delay)
		}
		if !reply.unreached[i] {
			req.owners[i].reach(item, reply.outcomes[i].Result)
		}
	}
	p.after(reply.delay, func() {
		if p.end(req) {
			p.noteFaults(req.records, req.fates, &reply)
			p.dispatcher.Answer(made, reply.outcomes)
		}
	})
	for _, o := range slices.Compact(slices.Clone(req.owners)) {
		o.abandons = append(o.abandons, func() { p.abandon(req) })
	}
}

// reach is the moment at which the target looks at an item.
func (o *owner) reach(item core.Item, result sink.Result) {
	f := o.checkItem(item)
	if result == sink.Delivered || result == sink.Filtered {
		o.accepted(f)
		f.delivered = f.delivered || result == sink.Delivered
		f.filtered = f.filtered || result == sink.Filtered
	}
}

// end reports whether req was still in flight.
func (p *process) end(req *request) bool {
	if req.ended {
		return false
	}
	req.ended = true
	p.inFlight--
	for _, r := range req.records {
		delete(p.sending, r)
	}
	return true
}

func (p *process) abandon(req *request) {
	if !p.end(req) {
		return
	}
	for _, o := range slices.Compact(slices.Clone(req.owners)) {
		o.partition.upsets++
	}
	p.dispatcher.Abandon(req.Request)
}

// checkBatch holds a request to its size, its destination and partitions that may send, and to one record of each key unless
// they are in order.
func (p *process) checkBatch(req *request) {
	w, settings := p.w, &p.w.settings.HTTP.Batch
	if len(req.records) > settings.MaxRecords {
		w.broke("7/batch-size", "a batch has %d records", len(req.records))
	}
	for i, r := range req.records {
		o := req.owners[i]
		if w.destinationOf(r) != req.Destination {
			w.broke("1/same-record", "%v is sent to %q", r, req.Destination)
		}
		if o.draining {
			w.broke("6/drain-starts-nothing", "%v is sent while its partition drains", r)
		}
		if o.core.Pausing() {
			w.broke("1/command-holds", "%v is sent while its partition is paused", r)
		}
		if o != req.owners[0] {
			w.tally["batch of several partitions"]++
			if !settings.MixPartitions || !slices.Contains(req.OtherPartitions(), o.core) {
				w.broke("3/one-sender", "%v is in the batch of another partition, which does not say so", r)
			}
		}
		for other, sender := range p.sending {
			if sender == o && o.partition.sameQueue(other, r) {
				w.broke("3/key-order", "%v is sent while another request has a record of its key", r)
			}
		}
		for j, other := range req.records[:i] {
			if req.owners[j] != o || !o.partition.sameQueue(other, r) {
				continue
			}
			w.tally["batch with two records of a key"]++
			if key := req.Items[i].OrderKey; !settings.InOrder || key == 0 || key != req.Items[j].OrderKey {
				w.broke("3/key-order", "%v shares a batch with another record of its key, and the sink is not told to keep their order", r)
			}
		}
	}
}
