package core

import (
	"slices"

	"reseek/dlq"
)

// backlogWrite is a backlog's part in a round of writes.
type backlogWrite struct {
	backlog *backlog
	isStep  bool
}

func (p *Partition) rewriteBacklog(b *backlog) {
	if !b.dirty {
		b.dirty = true
		p.changed = true
		p.writes.backlogs = append(p.writes.backlogs, b)
	}
}

// writeBacklogs adds the changed backlogs to the round, after its references. They keep their order, so that a key's backlog
// is stored before the step of the destination's backlog that passes records to it.
func (p *Partition) writeBacklogs() {
	w, all := &p.writes, &p.backlogs
	w.backlogs = slices.DeleteFunc(w.backlogs, func(b *backlog) bool {
		if b.step != nil && !b.step.mayBeWritten() {
			return false
		}
		b.dirty = false
		p.write(dlq.Write{Backlog: &dlq.BacklogWrite{ID: b.id, Backlog: b.toStore()}})
		w.roundBacklogs = append(w.roundBacklogs, backlogWrite{backlog: b, isStep: b.step != nil})
		return true
	})
	// An inherited backlog is dirty from the start, so it is written under this owner's epoch before the old one is
	// tombstoned.
	w.roundObsolete = len(all.obsolete)
	for _, id := range all.obsolete {
		p.write(dlq.Write{Backlog: &dlq.BacklogWrite{ID: id}})
	}
}

// mayBeWritten reports whether everything that must be stored before the step is acknowledged, or is earlier in the same
// round.
func (s *step) mayBeWritten() bool {
	return !s.awaitLoss && !slices.ContainsFunc(s.entries, func(e *entry) bool { return e.dirty || e.copyFirst })
}

// toStore returns the value to write for b, or nil for a tombstone.
func (b *backlog) toStore() *dlq.Backlog {
	stored := b.Backlog
	if b.step != nil {
		stored = b.step.to
	}
	if b.ended || b.step != nil && b.step.ends {
		return nil
	}
	stored.Through = max(b.last, stored.From)
	return &stored
}

func (p *Partition) backlogsWritten() {
	w, all := &p.writes, &p.backlogs
	written := w.roundBacklogs
	all.obsolete = all.obsolete[w.roundObsolete:]
	w.roundBacklogs, w.roundObsolete = nil, 0
	for _, write := range written {
		b := write.backlog
		b.stored, b.inherited = true, false
		all.due = true
		for _, e := range b.replaced {
			p.window.markCommittable(e)
		}
		b.replaced = nil
		if write.isStep {
			p.finishStep(b)
		}
	}
	if len(written) > 0 {
		all.open = slices.DeleteFunc(all.open, func(b *backlog) bool { return b.ended })
	}
}

// OverwriteBacklog says that a fenced owner has written one of its backlogs.
func (p *Partition) OverwriteBacklog(id dlq.BacklogID) {
	p.backlogs.obsolete = append(p.backlogs.obsolete, id)
	p.changed = true
}

// mayBeInBacklog reports whether the record at an offset could be in a backlog. With no usable ref to give its key and
// destination, any backlog that begins at or below the offset could have it.
func (p *Partition) mayBeInBacklog(offset int64, ref *dlq.Reference) bool {
	if ref != nil && ref.TopicID == p.topicID && ref.DestinationBy == p.instance.destinationBy {
		return p.backlogCovering(offset, ref) != nil
	}
	return slices.ContainsFunc(p.backlogs.open, func(b *backlog) bool { return b.From <= offset })
}
