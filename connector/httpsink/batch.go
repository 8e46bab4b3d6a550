package httpsink

import (
	"context"
	"sync"

	"reseek/connector/internal/fill"
	"reseek/connector/internal/keyorder"
	"reseek/connector/sink"
)

// requestGroup is the records of a batch that share a request.
type requestGroup struct {
	parts    requestParts
	members  []int // indexes in the batch
	isDelete bool  // the group is one tombstone, sent as the same DELETE as without batches
}

// groupByRequest divides a batch into groups of records that have the same method, URL and headers. For a record that
// can join no group, it sets the outcome instead.
func (t *requestTemplate) groupByRequest(batch []sink.Delivery, outcomes []sink.Outcome) []requestGroup {
	var (
		to      = t.currentAddress()
		groups  []requestGroup
		byName  = map[string]int{}
		routes  keyorder.Routes[int]
		stopped keyorder.Stopped
	)
	for i, d := range batch {
		if stopped.Has(d) {
			outcomes[i] = keyorder.NotSent
			continue
		}
		g, name, err := t.groupOf(to, d)
		if err != nil {
			outcomes[i] = fill.Outcome(err)
			stopped.Add(d)
			continue
		}
		at, known := byName[name]
		if !known || g.isDelete {
			at = len(groups)
		}
		inOrder := routes.Take(d, at)
		switch {
		case !inOrder: // an earlier record of its key is in another request
			outcomes[i] = keyorder.NotSent
			stopped.Add(d)
		case at == len(groups):
			g.members = []int{i}
			groups = append(groups, g)
			byName[name] = at
		default:
			groups[at].members = append(groups[at].members, i)
		}
	}
	return groups
}

// groupOf returns the empty group that d would begin, and a name that is equal for the records that can share it.
func (t *requestTemplate) groupOf(to *address, d sink.Delivery) (g requestGroup, name string, err error) {
	switch {
	case t.sendsDelete(d):
		return requestGroup{isDelete: true}, "delete", nil
	case !t.varies(to):
		return requestGroup{parts: requestParts{address: to, method: t.method, url: to.base}}, "", nil
	}
	parts, err := t.fillParts(to, d)
	if err != nil {
		return requestGroup{}, "", err
	}
	return requestGroup{parts: parts}, parts.key(), nil
}

// deliverBatch sends the groups side by side, as far as slots allows, so that a slow URL holds up no other. A group
// that gets no slot within http.timeout is not sent, so the whole call takes at most twice that long.
func (e *endpoint) deliverBatch(ctx context.Context, batch []sink.Delivery, outcomes []sink.Outcome, slots chan struct{}) {
	groups := e.template.groupByRequest(batch, outcomes)
	queued, cancel := context.WithTimeout(ctx, e.timeout)
	defer cancel()
	var sending sync.WaitGroup
	defer sending.Wait()
	for n, g := range groups {
		if !takeSlot(queued, slots) {
			unsent := sink.Outcome{Result: sink.Unavailable, Cause: "not sent: other requests took all of http.timeout", Shared: len(batch)}
			if ctx.Err() != nil {
				unsent.Cause = cancelled.Cause
			}
			setAll(outcomes, g.members, unsent)
			continue
		}
		send := func() {
			defer func() { <-slots }()
			e.deliverGroup(ctx, g, batch, outcomes)
		}
		if n == len(groups)-1 {
			send()
		} else {
			sending.Go(send)
		}
	}
}

func takeSlot(ctx context.Context, slots chan struct{}) bool {
	if ctx.Err() != nil {
		return false
	}
	select {
	case slots <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (e *endpoint) deliverGroup(ctx context.Context, g requestGroup, batch []sink.Delivery, outcomes []sink.Outcome) {
	if g.isDelete {
		first := g.members[0]
		outcomes[first] = e.deliver(ctx, batch[first])
		return
	}
	m, included := e.template.batchRequest(ctx, g, batch, outcomes)
	if len(included) == 0 {
		return
	}
	whole, each := e.exchange(m)
	if each == nil {
		whole.Shared = len(included)
		setAll(outcomes, included, whole)
	}
	for n, outcome := range each {
		outcomes[included[n]] = outcome
	}
}

func setAll(outcomes []sink.Outcome, places []int, outcome sink.Outcome) {
	for _, i := range places {
		outcomes[i] = outcome
	}
}
