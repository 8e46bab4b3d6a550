package core

import (
	"slices"

	"reseek/dlq"
)

// maxRound bounds each kind of write in one round.
const maxRound = 2048

// writes tracks what a partition has asked Kafka to store. Writes go in rounds, and one round is under way at a time. A
// reference is written as it stands when its round begins, so several changes to it can cost one write.
type writes struct {
	dirty          []*entry     // whose references have changed
	finalWrites    []finalWrite // in the order in which they happened, which within a key is the order of its queue
	stale          []staleWrite // to be overwritten
	bareTombstones []int64      // offsets to tombstone that have no entry
	backlogs       []*backlog
	outcomes       outcomes

	writing          bool
	roundBacklogs    []backlogWrite
	roundObsolete    int
	roundValues      []*entry
	roundFinalWrites []finalWrite

	deadLetters map[int64]*entry
	copies      map[int64]*entry
	removals    map[int64]int // how many are under way, by offset
}

// finalWrite is the outcome and the tombstone of a finished entry or, if command is set, that command's receipt.
type finalWrite struct {
	entry    *entry
	outcome  *dlq.Outcome
	bytes    int64 // the memory that the outcome is counted as using
	command  *dlq.Command
	result   dlq.Result
	replaced *dlq.Copy // to remove once the receipt is acknowledged
}

// writesNothing reports whether end is there only to keep the commit from passing its entry before the earlier writes are
// stored.
func (end *finalWrite) writesNothing() bool { return end.command == nil && end.outcome == nil }

func (w *writes) idle() bool {
	pending := len(w.dirty) + len(w.finalWrites) + len(w.bareTombstones) + len(w.deadLetters) + len(w.copies) + len(w.removals)
	// A step that needs copies can wait for a seek, and a drain starts no seek. The step's records are still in their
	// backlog, so the step does not count as pending.
	return !w.writing && pending == 0 && !slices.ContainsFunc(w.backlogs, func(b *backlog) bool { return !b.step.awaitsCopies() })
}

// rewriteReference has e's reference written again, if it has one.
func (p *Partition) rewriteReference(e *entry) {
	if e.hasReference && !e.dirty && !e.copyFirst {
		e.dirty, p.changed = true, true
		p.writes.dirty = append(p.writes.dirty, e)
	}
}

// askToWrite starts the next round of writes, unless one is under way.
func (p *Partition) askToWrite() {
	w := &p.writes
	for more := true; more && !w.writing; more = len(w.dirty)+len(w.finalWrites)+len(w.bareTombstones) > 0 {
		p.writeRangeOutcomes()
		for _, offset := range takeRound(&w.bareTombstones) {
			if p.references[offset] == nil {
				p.write(dlq.Write{Offset: offset})
			}
		}
		for _, e := range takeRound(&w.dirty) {
			e.dirty = false
			if e.phase != finished {
				p.writeReference(e)
			}
		}
		p.writeBacklogs()
		w.roundFinalWrites = takeRound(&w.finalWrites)
		for _, end := range w.roundFinalWrites {
			p.writeFinal(end)
		}
	}
}

func (p *Partition) write(w dlq.Write) {
	p.actions.Writes = append(p.actions.Writes, w)
	p.writes.writing = true
}

func (p *Partition) writeReference(e *entry) {
	p.write(dlq.Write{Offset: e.offset, Reference: new(e.reference())})
	p.writes.roundValues = append(p.writes.roundValues, e)
}

// writeFinal adds a final write to the round. A command's effects go before its receipt, so that a crash can at worst have
// the command applied again. The reference is written even if the entry has finished since, because its tombstone comes after
// the receipt and may never be stored.
func (p *Partition) writeFinal(end finalWrite) {
	c := end.command
	if c == nil {
		p.writeFinished(end)
		return
	}
	if end.entry != nil {
		p.writeReference(end.entry)
	}
	if c.Resolves != nil && end.result == dlq.Applied {
		p.write(dlq.Write{Offset: c.Offset, Resolution: c.Resolves})
	}
	p.write(dlq.Write{Offset: c.Offset, Receipt: &dlq.Receipt{CommandID: c.ID, Result: end.result}})
}

// takeRound removes and returns as many of the pending items as one round may have.
func takeRound[T any](pending *[]T) []T {
	n := min(len(*pending), maxRound)
	if n == 0 {
		return nil
	}
	round := slices.Clone((*pending)[:n])
	clear((*pending)[:n])
	*pending = (*pending)[n:]
	return round
}

// WritesDone says that Kafka has acknowledged the whole round. The commit may then pass the records whose references it
// stored.
func (p *Partition) WritesDone() {
	w := &p.writes
	values, finalWrites := w.roundValues, w.roundFinalWrites
	w.roundValues, w.roundFinalWrites = nil, nil
	w.writing = false
	p.changed = true
	for len(w.finalWrites) > 0 && w.finalWrites[0].writesNothing() {
		finalWrites = append(finalWrites, w.finalWrites[0])
		w.finalWrites[0], w.finalWrites = finalWrite{}, w.finalWrites[1:]
	}
	for _, e := range values {
		p.window.markCommittable(e)
	}
	p.backlogsWritten()
	for _, end := range finalWrites {
		if end.command == nil {
			p.finishedWritten(end)
		} else if end.replaced != nil {
			p.askToRemoveCopy(end.command.Offset, *end.replaced)
		}
	}
}

// closeReference removes an entry whose tombstone is acknowledged, and its copy.
func (p *Partition) closeReference(e *entry) {
	e.hasReference = false
	delete(p.references, e.offset)
	e.stream.countReferences(-1, -e.failingCount())
	p.countReopened(e, -1)
	p.markFullyFinished(e)
	p.removeCopy(e)
	if q := p.queueOf(e); q != nil {
		q.tombstones--
		p.advanceQueue(e, q)
	}
	p.noteReferenceClosed(e)
}

// staleWrite is what a fenced owner wrote about an offset.
type staleWrite struct {
	offset int64
	ref    *dlq.Reference // nil for a tombstone
}

// Overwrite says that a fenced owner has written a value, or a tombstone, as the reference of an offset.
func (p *Partition) Overwrite(offset int64, value []byte) {
	stale := staleWrite{offset: offset}
	if ref, err := dlq.DecodeReference(value); err == nil {
		stale.ref = &ref
	}
	p.writes.stale = append(p.writes.stale, stale)
}

// overwriteStaleWrites replaces what fenced owners wrote with what this owner knows. It tombstones an offset only once the
// record is finished, because this owner may be fenced too without knowing it, and its tombstone may still be believed.
func (p *Partition) overwriteStaleWrites() {
	w := &p.writes
	w.stale = slices.DeleteFunc(w.stale, func(stale staleWrite) bool {
		offset := stale.offset
		switch e := p.references[offset]; {
		case p.commands.byOffset[offset] > 0: // the stale write may be this command's effect
			return false
		case e != nil && e.phase != finished:
			p.rewriteReference(e)
		case e == nil && offset < p.Commit().Offset && !p.mayBeInBacklog(offset, stale.ref):
			w.bareTombstones = append(w.bareTombstones, offset)
			p.changed = true
		default:
			return false
		}
		return true
	})
}

// RewriteAll says that Kafka may have lost any of the partition's references.
func (p *Partition) RewriteAll() {
	for _, e := range p.sortedReferences(func(*entry) bool { return true }) {
		p.rewriteReference(e)
	}
	for _, b := range p.backlogs.open {
		p.rewriteBacklog(b)
	}
}
