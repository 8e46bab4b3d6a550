package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"reseek/connector/internal/core"
	"reseek/connector/internal/dispatch"
	"reseek/dlq"
)

// process stands in for the code around the core: the loop, the senders and the group's client.
type process struct {
	w           *world
	name        int
	dispatcher  *dispatch.Dispatcher
	tenures     []*tenure // as the process sees them, which can be out of date
	dead        bool
	frozenUntil dlq.Time
	member      bool // as the group sees it
	heardAt     dlq.Time
	wakeAt      dlq.Time

	// What the checks need to know.
	witnesses  map[string]*witness // by destination
	inFlight   int
	sending    map[*record]*owner // the records in flight
	rateDebt   float64
	rateDebtAt dlq.Time
}

func (p *process) String() string { return fmt.Sprint("process ", p.name) }

func (w *world) spawn() {
	w.tally["process"]++
	random := rand.New(rand.NewPCG(w.Uint64(), 0))
	dispatcher := dispatch.New(new(w.settings), w.thresholds, random, w.now)
	dispatcher.SetRoutes(w.routes)
	dispatcher.AllowBacklogs(!w.earlierRelease)
	w.processes = append(w.processes, &process{
		w: w, name: w.tally["process"], dispatcher: dispatcher,
		witnesses: map[string]*witness{}, sending: map[*record]*owner{},
	})
}

func (p *process) running() bool { return !p.dead && p.w.now >= p.frozenUntil }

func (p *process) die() {
	p.dead = true
	p.w.processes = slices.DeleteFunc(p.w.processes, func(other *process) bool { return other == p })
	if p.w.oneIn(2) { // as with static membership, where the restart takes its place at once
		p.heardAt = 0
	}
}

// after runs do in the process, once it is not frozen, and then lets the core act.
func (p *process) after(delay dlq.Time, do func()) {
	p.w.after(delay, func() {
		switch {
		case p.dead:
		case !p.running():
			p.after(p.frozenUntil-p.w.now+p.w.upTo(5), do)
		default:
			p.dispatcher.Advance(p.w.now)
			do()
			p.step()
		}
	})
}

// atKafka runs do at the broker, once that is up. What a stalled process had
// buffered leaves it only when it thaws, and what a dead one had may never leave.
func (p *process) atKafka(do func()) {
	w := p.w
	w.after(max(w.kafkaDownUntil-w.now, 0)+w.latency(), func() {
		switch {
		case p.dead && w.oneIn(2):
		case w.now < w.kafkaDownUntil:
			w.tally["refused write"]++
			p.atKafka(do)
		case w.now < p.frozenUntil && !w.oneIn(3):
			w.after(p.frozenUntil-w.now, func() { p.atKafka(do) })
		default:
			do()
		}
	})
}

func (p *process) heartbeat() {
	if p.w.now < p.w.kafkaDownUntil {
		return
	}
	if !p.member {
		for len(p.tenures) > 0 {
			p.tenures[0].end()
		}
	}
	p.member, p.heardAt = true, p.w.now
	p.dispatcher.Renew(p.w.now + sessionTimeout*9/10)
}

// coordinate is the group's coordinator.
func (w *world) coordinate() {
	expire := func(p *process) {
		if p.member && w.now-p.heardAt > sessionTimeout {
			w.logf("%v is out of the group", p)
			p.member = false
		}
	}
	for _, p := range w.processes {
		expire(p)
	}
	for _, part := range w.partitions {
		if t := part.tenure; t != nil {
			expire(t.process)
			if t.process.member {
				continue
			}
			part.tenure = nil
			part.upsets++
		}
		if p := choose(w, w.processes...); p.member && p.running() {
			w.logf("%v is assigned to %v", part.id, p)
			part.tenure = &tenure{process: p, partition: part}
			p.tenures = append(p.tenures, part.tenure)
			part.tenure.takeOver()
		}
	}
}

func (p *process) step() {
	p.dispatcher.Advance(p.w.now)
	for _, t := range slices.Clone(p.tenures) {
		if t.owner != nil && !t.owner.follow() {
			t.owner.stop()
		}
	}
	for partition, actions := range p.dispatcher.PlanActions() {
		p.ownerOf(partition).act(actions)
	}
	for _, t := range slices.Clone(p.tenures) {
		if t.owner != nil {
			t.owner.step()
		}
	}
	for req := p.dispatcher.StartRequest(); req != nil; req = p.dispatcher.StartRequest() {
		p.send(req)
	}
	p.noteStatus()
}

// noteStatus sets a timer where a request is waiting for one. Anything else can wait for the next tick.
func (p *process) noteStatus() {
	w := p.w
	if w.kind == fewKeys {
		return
	}
	status := p.dispatcher.Status()
	if len(status.Parts) > 0 {
		w.tally["scope down"] = 1
	}
	w.waits[status.Wait] = true
	timed := status.Rate < 1000 || w.kind == steady
	if wake := p.dispatcher.Wake(); timed && (p.wakeAt <= w.now || wake < p.wakeAt) {
		p.wakeAt = wake
		p.after(wake-w.now, func() {})
	}
}

func (p *process) ownerOf(partition *core.Partition) *owner {
	return p.tenures[slices.IndexFunc(p.tenures, func(t *tenure) bool { return t.owner != nil && t.owner.core == partition })].owner
}
