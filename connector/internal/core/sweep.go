package core

import (
	"slices"

	"reseek/dlq"
)

// This file chooses the records that the next seek looks for.
//
// A sweep is one pass up the log, through the records that were due when it began. One that comes due
// meanwhile waits for the next sweep, so that low offsets cannot starve high ones. Along the way a seek also
// reads ahead: it takes the records that wait behind those being sent, so that each batch of the log is read once.

// maxWants bounds the records that one seek looks for, whether they are needed now or soon.
const maxWants = 4096

// sweep is what the last seeks leave for the next.
type sweep struct {
	at    dlq.Time // when the last one began
	found int      // how many records it brought
	// upcoming has, for each key of which a seek has brought a record, the first record that is not in memory.
	upcoming []*entry
}

func (p *Partition) hasDue() bool { return p.first(sweeping) != nil || p.first(due) != nil }

// maySweep puts a seek off, for a tick at most, while what the last one read
// ahead is still being sent. It could bring only the few records that are due.
func (p *Partition) maySweep() bool {
	since := p.in.now.Sub(p.sweep.at)
	return p.hasRoom(sendPool) && (p.hasRoom(aheadPool) || since >= TickInterval || since < 0)
}

// takeEntriesToSend returns the lowest offsets that will be needed soon: those of the present sweep, and those that are read ahead.
// It leaves out no key that is on the move. Such a key would fall behind the rest, and its batches be read again for it alone.
func (p *Partition) takeEntriesToSend() (ofSweep, ahead []*entry) {
	if p.first(sweeping) == nil {
		for e := p.first(due); e != nil; e = p.first(due) {
			p.move(e, sweeping)
		}
	}
	p.sweep.at = p.in.now
	if !p.in.hasDestinations && p.streams[0].target.DownSince() != 0 {
		return p.takeToSeek(sweeping), nil
	}

	candidates := p.upcomingNear(p.first(sweeping).offset)
	limit := min(max(p.sweep.found*3/2, maxHeads), maxWants)
	for len(ofSweep)+len(ahead) < limit {
		e, candidate := p.first(sweeping), candidates.first()
		if candidate != nil && (e == nil || candidate.offset < e.offset) {
			e = candidates.takeFirst()
		}
		switch {
		case e == nil:
			return ofSweep, ahead
		case e.phase == sweeping:
			p.move(e, seeking)
			ofSweep = append(ofSweep, e)
		case e.phase == due:
			p.move(e, seeking)
			ahead = append(ahead, e)
		case e.awaitsItsTurn() && p.hasRoom(aheadPool) && e.stream.mayReadAhead():
			e.stream.prefetch.ahead--
			ahead = append(ahead, e)
		default:
			continue
		}
		if next := e.followerToSeek(); next != nil {
			candidates.add(next)
		}
	}
	return ofSweep, ahead
}

// upcomingNear returns the upcoming records that are still worth reading ahead, and forgets the others. Those that lie
// far below the sweep are left for the next one, or a retry at a high offset would wait for all of them.
func (p *Partition) upcomingNear(sweepAt int64) *entryHeap {
	p.sweep.upcoming = slices.DeleteFunc(p.sweep.upcoming, func(e *entry) bool {
		needed := e.phase == due || e.awaitsItsTurn() && p.headOf(e).isOnFirstTry()
		return !needed || e.offset < sweepAt-maxWants
	})
	near := &entryHeap{unindexed: true, slots: make([]slot, 0, len(p.sweep.upcoming))}
	for _, e := range p.sweep.upcoming {
		near.add(e)
	}
	return near
}

// noteUpcoming takes the entries that a seek has looked for.
func (p *Partition) noteUpcoming(sought []*entry) {
	for _, e := range sought {
		if next := e.followerToSeek(); next != nil && e.record != nil {
			p.sweep.upcoming = append(p.sweep.upcoming, next)
		}
	}
}

// followerToSeek returns the next record of e's key if that needs a seek. It returns nil if e has failed, since it will probably fail again.
func (e *entry) followerToSeek() *entry {
	next := e.next()
	if next == nil || e.State != dlq.Waiting || !next.awaitsItsTurn() {
		return nil
	}
	return next
}

func (e *entry) awaitsItsTurn() bool {
	return e.phase == queued && e.record == nil && e.missing == 0 && e.State == dlq.Waiting
}

// isOnFirstTry reports whether e is ready for its first try, or in it.
func (e *entry) isOnFirstTry() bool {
	return e.State == dlq.Waiting && (e.phase == readyFirst || e.phase == sending)
}
