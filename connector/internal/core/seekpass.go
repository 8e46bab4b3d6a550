package core

import (
	"slices"

	"reseek/dlq"
)

// This file chooses the records that the next seek looks for.
//
// Seeks work in passes. A pass goes up the log once, through the records that were due when it began. A record that comes due
// meanwhile waits for the next pass, so that low offsets cannot starve high ones. Along the way a seek also reads ahead: it
// takes the records that wait behind those being sent, so that each record batch is fetched only once.

// maxWants bounds the records that one seek looks for, whether they are needed now or soon.
const maxWants = 4096

// seekPass is what the last seeks leave for the next.
type seekPass struct {
	at    dlq.Time // when the last seek began
	found int      // how many records the last seek brought
	// upcoming has, for each key of which a seek has brought a record, the first record that is not in memory.
	upcoming []*entry
}

func (p *Partition) hasDue() bool {
	return p.firstInPhase(dueInPass) != nil || p.firstInPhase(due) != nil
}

// maySeekToSend reports whether there is memory for a seek. While the records that the last seek read ahead are still being
// sent, a new seek could bring only the few that are due, so it is put off for up to a tick.
func (p *Partition) maySeekToSend() bool {
	since := p.instance.now.Sub(p.pass.at)
	return p.hasRoom(sendPool) && (p.hasRoom(aheadPool) || since >= TickInterval || since < 0)
}

// takeEntriesToSend returns the lowest offsets that will be needed soon: records of the present pass, and records that are
// read ahead. It reads ahead for every key that is being sent. A key that was left out would fall behind the rest, and the
// same record batches would be fetched again for that key alone.
func (p *Partition) takeEntriesToSend() (ofPass, ahead []*entry) {
	if p.firstInPhase(dueInPass) == nil {
		for e := p.firstInPhase(due); e != nil; e = p.firstInPhase(due) {
			p.move(e, dueInPass)
		}
	}
	p.pass.at = p.instance.now
	if !p.instance.hasDestinations && p.streams[0].destination.DownSince() != 0 {
		return p.takeToSeek(dueInPass), nil
	}

	candidates := p.pruneUpcoming(p.firstInPhase(dueInPass).offset)
	limit := min(max(p.pass.found*3/2, maxDuePerSeek), maxWants)
	for len(ofPass)+len(ahead) < limit {
		e, candidate := p.firstInPhase(dueInPass), candidates.first()
		if candidate != nil && (e == nil || candidate.offset < e.offset) {
			e = candidates.removeFirst()
		}
		switch {
		case e == nil:
			return ofPass, ahead
		case e.phase == dueInPass:
			p.move(e, seeking)
			ofPass = append(ofPass, e)
		case e.phase == due:
			p.move(e, seeking)
			ahead = append(ahead, e)
		case e.awaitsItsTurn() && p.hasRoom(aheadPool) && e.stream.mayReadAhead():
			e.stream.prefetch.ahead--
			ahead = append(ahead, e)
		default:
			continue
		}
		if next := e.nextToReadAhead(); next != nil {
			candidates.add(next)
		}
	}
	return ofPass, ahead
}

// pruneUpcoming removes the upcoming records that are not worth reading ahead, and returns a heap of the rest. A record far
// below the pass is removed too, and is sought when it comes due. Otherwise a retry at a high offset would wait for it.
func (p *Partition) pruneUpcoming(passAt int64) *entryHeap {
	p.pass.upcoming = slices.DeleteFunc(p.pass.upcoming, func(e *entry) bool {
		needed := e.phase == due || e.awaitsItsTurn() && p.headOf(e).isOnFirstTry()
		return !needed || e.offset < passAt-maxWants
	})
	near := &entryHeap{unindexed: true, items: make([]heapItem, 0, len(p.pass.upcoming))}
	for _, e := range p.pass.upcoming {
		near.add(e)
	}
	return near
}

// noteUpcoming remembers, for each entry that a seek has brought, the next record of its key.
func (p *Partition) noteUpcoming(sought []*entry) {
	for _, e := range sought {
		if next := e.nextToReadAhead(); next != nil && e.record != nil {
			p.pass.upcoming = append(p.pass.upcoming, next)
		}
	}
}

// nextToReadAhead returns the next record of e's key, if that record needs a seek. It returns nil if e has failed, since e
// will probably fail again.
func (e *entry) nextToReadAhead() *entry {
	next := e.nextInKey()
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
