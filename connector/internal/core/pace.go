package core

import (
	"time"

	"reseek/dlq"
)

// beatInterval is the unit in which the commit's distance from the deliveries is measured.
const beatInterval = time.Second

// pace keeps the commit close behind the deliveries, because a crash repeats all that lies between.
//
// A record that was overtaken a beat ago and is stuck gets a reference. One whose key is merely
// behind makes the other keys wait, and gets a reference only if that does not help. While
// Kafka takes no reference or commit, the partition sends nothing further.
type pace struct {
	front     int64    // the highest offset that finished in its turn
	fronts    [5]int64 // the front at the last beats, latest first
	lagging   int64    // keys that are ahead wait until the window has passed this offset
	committed int64
	nextBeat  dlq.Time
}

func newPace(committed int64, now dlq.Time) pace {
	return pace{
		front: -1, fronts: [...]int64{-1, -1, -1, -1, -1}, lagging: -1,
		committed: committed, nextBeat: now.Add(beatInterval),
	}
}

// keepPace runs at every tick.
func (p *Partition) keepPace() {
	pace := &p.pace
	if wait := pace.nextBeat.Sub(p.in.now); wait > 0 && wait <= beatInterval {
		return
	}
	pace.nextBeat = p.in.now.Add(beatInterval)
	p.beat++
	copy(pace.fronts[1:], pace.fronts[:])
	pace.fronts[0], pace.lagging = pace.front, -1

	for _, e := range p.window.unparked(pace.fronts[1]) {
		head := p.headOf(e)
		stuck := head.parked || (head.phase == sending || head.phase == deadLettering) && p.beat-head.beat > 1
		if stuck || e.offset <= pace.fronts[3] {
			p.parkUnsent(e)
		} else {
			pace.lagging = e.offset
		}
	}
}

// tooFarAhead reports whether e must wait for the commit to catch up.
func (p *Partition) tooFarAhead(e *entry) bool {
	pace := &p.pace
	if e.parked || e.orphan || e.offset < pace.front {
		return false
	}
	return pace.committed <= pace.fronts[len(pace.fronts)-1] || p.Commit().Offset <= pace.lagging
}
