package httpsink

import (
	"context"
	"sync"

	"reseek/connector/sink"
)

// group is the records of a batch that share a request.
type group struct {
	destination destination
	members     []int // places in the batch
	delete      bool  // of one record, which goes as it would without batches
}

// groups divides a batch by destination, and sets the outcome of each record that has none.
func (t *template) groups(batch []sink.Delivery, outcomes []sink.Outcome) []group {
	to := t.currentAddress()
	shared := group{destination: destination{address: to, method: t.method, url: to.base}}
	varies := t.varies(to)
	if !varies {
		shared.members = make([]int, 0, len(batch))
	}
	var groups []group
	byKey := map[string]int{}
	for i, d := range batch {
		if t.deletes(d) {
			groups = append(groups, group{members: []int{i}, delete: true})
			continue
		}
		if !varies {
			shared.members = append(shared.members, i)
			continue
		}
		r, err := t.destination(to, d)
		if err != nil {
			outcomes[i] = invalid(err)
			continue
		}
		key := r.key()
		at, known := byKey[key]
		if !known {
			at, byKey[key], groups = len(groups), len(groups), append(groups, group{destination: r})
		}
		groups[at].members = append(groups[at].members, i)
	}
	if len(shared.members) > 0 {
		groups = append(groups, shared)
	}
	return groups
}

// deliverBatch sends the groups side by side, so that a slow URL holds up no other, as far as
// concurrency allows. Those that get no turn within one timeout are not sent, so it takes two at most.
func (s *Sink) deliverBatch(ctx context.Context, batch []sink.Delivery, outcomes []sink.Outcome) {
	groups := s.template.groups(batch, outcomes)
	queued, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	var sending sync.WaitGroup
	defer sending.Wait()
	for n, g := range groups {
		if !s.takeSlot(queued) {
			unsent := sink.Outcome{Result: sink.Unavailable, Cause: "not sent: other requests took all of http.timeout", Shared: len(batch)}
			if ctx.Err() != nil {
				unsent.Cause = cancelled.Cause
			}
			setAll(outcomes, g.members, unsent)
			continue
		}
		send := func() {
			defer func() { <-s.slots }()
			s.deliverGroup(ctx, g, batch, outcomes)
		}
		if n == len(groups)-1 {
			send()
		} else {
			sending.Go(send)
		}
	}
}

func (s *Sink) takeSlot(ctx context.Context) bool {
	if ctx.Err() != nil {
		return false
	}
	select {
	case s.slots <- struct{}{}:
		return true
	case <-ctx.Done():
		return false
	}
}

func (s *Sink) deliverGroup(ctx context.Context, g group, batch []sink.Delivery, outcomes []sink.Outcome) {
	if first := g.members[0]; g.delete {
		outcomes[first] = s.deliver(ctx, batch[first])
		return
	}
	timed, abort := s.deadlines.begin(ctx)
	defer s.deadlines.end(timed)
	m, held := s.template.frame(timed, g, batch, outcomes)
	if len(held) == 0 {
		return
	}
	whole, each := s.exchange(ctx, m, abort)
	if each == nil {
		whole.Shared = len(held)
		setAll(outcomes, held, whole)
	}
	for n, outcome := range each {
		outcomes[held[n]] = outcome
	}
}

func setAll(outcomes []sink.Outcome, places []int, outcome sink.Outcome) {
	for _, i := range places {
		outcomes[i] = outcome
	}
}
