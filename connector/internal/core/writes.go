package core

import (
	"slices"

	"reseek/dlq"
)

// maxRound bounds the references, and the tombstones, in one round of writes.
const maxRound = 2048

// writes tracks what a partition has asked Kafka to store. References are written
// in rounds, one at a time, each as it stands when its round begins.
type writes struct {
	dirty      []*entry
	tombstones []*entry // in the order in which they finished, which for a key is its queue's
	round      []written
	stale      []int64 // offsets that a fenced owner wrote, to be overwritten
	bare       []int64 // those of them that are finished, for the next round

	deadLetters map[int64]*entry
	copies      map[int64]*entry
	removals    int
}

type written struct {
	entry     *entry // nil for a bare tombstone
	tombstone bool
}

func (w *writes) idle() bool {
	return len(w.dirty)+len(w.tombstones)+len(w.round)+len(w.bare)+len(w.deadLetters)+len(w.copies)+w.removals == 0
}

// rewrite has e's reference written again, if it has one.
func (p *Partition) rewrite(e *entry) {
	if e.parked && !e.dirty && !e.copyFirst {
		e.dirty, p.changed = true, true
		p.writes.dirty = append(p.writes.dirty, e)
	}
}

func (p *Partition) askToWrite() {
	w := &p.writes
	if len(w.round) > 0 {
		return
	}
	add := func(write dlq.Write, e *entry) {
		p.actions.Writes = append(p.actions.Writes, write)
		w.round = append(w.round, written{entry: e, tombstone: write.Reference == nil})
	}
	for _, offset := range takeRound(&w.bare) {
		if p.references[offset] == nil {
			add(dlq.Write{Offset: offset}, nil)
		}
	}
	for _, e := range takeRound(&w.dirty) {
		if e.dirty = false; e.phase != finished {
			add(dlq.Write{Offset: e.offset, Reference: new(e.Reference)}, e)
		}
	}
	for _, e := range takeRound(&w.tombstones) {
		add(dlq.Write{Offset: e.offset}, e)
	}
	if len(w.round) == 0 && len(w.dirty)+len(w.bare) > 0 {
		p.askToWrite()
	}
}

func takeRound[T any](pending *[]T) []T {
	n := min(len(*pending), maxRound)
	round := slices.Clone((*pending)[:n])
	clear((*pending)[:n])
	*pending = (*pending)[n:]
	return round
}

// Written says that Kafka has acknowledged the whole round of Writes.
func (p *Partition) Written() {
	round := p.writes.round
	p.writes.round, p.changed = nil, true
	for _, w := range round {
		switch {
		case w.entry == nil:
		case w.tombstone:
			p.close(w.entry)
		default:
			p.window.settle(w.entry)
		}
	}
}

// close lets go of an entry whose tombstone is acknowledged.
func (p *Partition) close(e *entry) {
	e.parked = false
	delete(p.references, e.offset)
	p.in.references--
	p.forget(e)
	p.removeCopy(e)
	if q := p.queueOf(e); q != nil {
		q.tombstones--
		p.free(e, q)
	}
}

// Overwrite says that a fenced owner has written the reference of an offset.
func (p *Partition) Overwrite(offset int64) { p.writes.stale = append(p.writes.stale, offset) }

// repair writes the truth over stale writes. It tombstones an offset only once that is
// finished, because this owner too may be stale, and its tombstone may be believed.
func (p *Partition) repair() {
	w := &p.writes
	w.stale = slices.DeleteFunc(w.stale, func(offset int64) bool {
		switch e := p.references[offset]; {
		case e != nil && e.phase != finished:
			p.rewrite(e)
		case e == nil && offset < p.Commit().Offset:
			w.bare, p.changed = append(w.bare, offset), true
		default:
			return false
		}
		return true
	})
}
