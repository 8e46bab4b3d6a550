package simulation

import (
	"fmt"
	"slices"

	"reseek/dlq"
)

// planStorm schedules the traffic and the faults. Each schedule draws
// only some kinds of fault, so that no kind is always hidden by another.
func (w *world) planStorm() {
	for range 2 + w.IntN(5) {
		at := w.upTo(w.stormLasts - 2000)
		for range 1 + w.IntN(12) {
			w.after(at+w.upTo(choose(w, 0, 1500)), w.produce)
		}
	}
	if w.kind == manyKeys && w.oneIn(2) { // an outage that meets many keys, and then a change of owner
		at := w.upTo(w.stormLasts - 4000)
		w.after(at, w.outage)
		for range 12 {
			w.after(at+w.upTo(200), w.produce)
		}
		w.after(at+w.upTo(2000), choose(w, w.crash, w.rebalance))
	}
	kinds := slices.DeleteFunc([]func(){
		w.crash, w.crash, w.freeze, w.freeze, w.rebalance, w.rebalance, w.outage, w.kafkaOutage,
		w.refuseWrites, w.compactSource, w.compactJournal, w.operate, w.operate, w.operate, w.pause, w.pauseDestination,
	}, func(func()) bool { return w.oneIn(3) })
	for range min(len(kinds), 1) * w.IntN(24) {
		w.after(w.upTo(w.stormLasts-1), choose(w, kinds...))
	}
	if w.oneIn(2) { // traffic that goes on while backlogs drain and end
		at := w.upTo(w.stormLasts - 3000)
		w.after(at+w.upTo(1500), w.mendSickDestination)
		for range w.IntN(20) {
			w.after(at+w.upTo(2900), w.produce)
		}
	}
	switch at := w.upTo(w.stormLasts - 1); w.IntN(16) {
	case 0:
		w.after(at, w.recreate)
	case 1:
		w.after(at, w.truncate)
	case 2:
		w.after(at, w.loseState)
	case 3:
		w.after(at, w.goDark)
	case 4:
		w.after(at, w.removeDestinations)
	case 5, 6:
		w.after(at, w.restore)
	}
}

func (w *world) calmDown() {
	w.logf("calm")
	w.calm = true
	for _, p := range w.partitions {
		p.append(dlq.Change{Kind: dlq.PauseChange, Epoch: dlq.NoEpoch})
		p.append(dlq.Change{Kind: dlq.DestinationPauseChange, Destination: "d1", Epoch: dlq.NoEpoch})
		if !p.restored {
			p.regrow()
		}
	}
}

func (w *world) drawKey() []byte {
	if w.oneIn(12) {
		return nil
	}
	return fmt.Appendf(nil, "k%d", w.IntN(w.keys))
}

func (w *world) produce() {
	key := w.drawKey()
	choose(w, w.partitions...).produce(key, w.oneIn(6))
}

func (w *world) crash() {
	p := choose(w, w.processes...)
	w.logf("%v crashes", p)
	w.tally["crash"]++
	p.die()
	w.spawn()
	w.processes[len(w.processes)-1].frozenUntil = w.now + w.upTo(2000)
}

func (w *world) freeze() {
	p := choose(w, w.processes...)
	p.frozenUntil = max(p.frozenUntil, w.now+w.upTo(3*sessionTimeout))
	w.logf("%v freezes until %d", p, p.frozenUntil-dawn)
	w.tally["freeze"]++
}

func (w *world) rebalance() {
	if t := choose(w, w.partitions...).tenure; t != nil {
		w.logf("%v is revoked from %v", t.partition.id, t.process)
		t.process.after(0, t.revoke)
	}
}

func (w *world) outage() {
	w.target.downUntil, w.target.downAs = w.now+w.upTo(6000), choose(w, unreachable, unavailable, serverError, serverError, noToken)
	w.target.outages++
	w.logf("the target is down (%+v) until %d", w.target.downAs, w.target.downUntil-dawn)
}

func (w *world) kafkaOutage() {
	w.kafkaDownUntil = max(w.kafkaDownUntil, w.now+w.upTo(4000))
	w.logf("Kafka is down until %d", w.kafkaDownUntil-dawn)
}

func (w *world) refuseWrites() {
	w.refusingUntil = max(w.refusingUntil, w.now+w.upTo(2500))
	w.logf("reference writes are refused until %d", w.refusingUntil-dawn)
}

func (w *world) compactSource()  { choose(w, w.partitions...).compactSource() }
func (w *world) compactJournal() { choose(w, w.partitions...).compactJournal() }

// goDark is the worst case for fencing: one owner's writes land after its
// successor's, and then nobody runs until compaction has been over them.
func (w *world) goDark() {
	for _, p := range w.processes {
		p.frozenUntil = max(p.frozenUntil, w.now+sessionTimeout+2500)
	}
	w.spawn()
	w.after(sessionTimeout+2500+w.upTo(60), func() {
		for len(w.processes) > 0 {
			w.processes[0].die()
		}
		w.spawn()
		w.processes[0].frozenUntil = w.now + 2*compactionLag
		w.after(compactionLag+2000, w.compactJournal)
	})
}

func (w *world) recreate() {
	w.logf("the source topic is recreated")
	w.tally["recreation"]++
	for _, p := range w.partitions {
		p.recreate()
	}
}

func (w *world) truncate() {
	p := choose(w, w.partitions...)
	if w.topic.Retention == 0 && !w.topic.Compacts {
		w.tally["truncation"]++
		p.truncate(int64(w.IntN(len(p.log) + 1)))
	}
}

// loseState deletes the group's offsets or the reference topic while no instance runs.
func (w *world) loseState() {
	p := choose(w, w.partitions...)
	if p.view.Claim.TopicID != p.topicID {
		return
	}
	for len(w.processes) > 0 {
		w.processes[0].die()
	}
	w.agenda = nil
	w.after(0, w.tick)
	p.stateLost = true
	if w.oneIn(2) {
		p.commit = nil
	} else {
		p.journal = nil
		p.setView(dlq.NewLedger())
		p.journalID[0]++
	}
	w.logf("%v loses its offsets or its references", p.id)
	w.spawn()
}
