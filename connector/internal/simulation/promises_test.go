package simulation

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"reseek/config"
	"reseek/connector/internal/core"
	"reseek/dlq"
)

// fate is what has truly happened to one generation of a record.
type fate struct {
	value       []byte
	owed        bool   // a command that opened it was acknowledged as applied
	sentAt      int    // the number of its last request, or 0
	finished    bool   // accepted, dead-lettered, dropped, or replaced by an edit
	unsent      bool   // at least once it was finished without being accepted
	upsets      int    // the partition's, when it was last finished
	withdrawn   bool   // a discard or an edit of it was acknowledged as applied
	heldBy      *owner // that has applied a hold to it, and no retry since
	faults      int    // the failures that may count as attempts
	refused     bool   // at least once
	uncountedIn int    // the last outage of 500s in which a failure of it could not count

	delivered, filtered, edited bool // at least once
	hasOutcome                  bool // in the outcomes topic
}

func (o *owner) accepted(f *fate) { f.finished, f.upsets = true, o.partition.upsets }

// dropped notes that o finished f in some other way.
func (o *owner) dropped(f *fate) {
	o.accepted(f)
	f.unsent = true
	if o.owner != o || !o.rightful() || o.process.dead {
		f.upsets-- // it comes after the upset that allows a repeat
	}
}

func (p *partition) fateOf(offset int64, ref *dlq.Reference) (*record, *fate) {
	r := p.find(offset, ref.TopicID, ref.LeaderEpoch, ref.Timestamp)
	return r, r.fates[ref.Generation]
}

// done reports whether nothing more is owed to r's first generation.
func (p *partition) done(r *record) bool {
	droppedFromBacklog := r.namedLost || r.mayBeDiscarded
	return r.fates[0].finished || droppedFromBacklog || r.Value == nil && p.w.settings.OnNull == config.NullSkip
}

func (p *partition) reference(r *record) *dlq.Reference {
	ref := p.view.Open[r.ID.Offset]
	if ref != nil && ref.TopicID == r.TopicID && ref.LeaderEpoch == r.LeaderEpoch && ref.Timestamp == r.Timestamp {
		return ref
	}
	return nil
}

// original is reference, but not for a generation that an operator opened.
func (p *partition) original(r *record) *dlq.Reference {
	if ref := p.reference(r); ref != nil && ref.Generation == 0 {
		return ref
	}
	return nil
}

// vanished reports whether r went without anyone being able to tell: compacted
// away or cut off with its log, at a time when nothing referred to it.
func (p *partition) vanished(r *record) bool {
	cutOff := r.ID.Offset >= p.end() || p.log[r.ID.Offset] != r
	return (r.compacted || cutOff || r.beforeBeginning) && !r.referred && r.backloggedAt == 0
}

func (p *partition) setCommit(c dlq.Commit) {
	p.w.logf("%v is committed at %d, topic %d, epoch %d", p.id, c.Offset, c.TopicID[0], c.LeaderEpoch)
	p.commit = &c
	// The next owner would not skip a new record if it could tell that the commit is of the old log.
	resume, ofOldLog := c.Offset, p.era > 0 && c.LeaderEpoch >= 0 && c.LeaderEpoch < p.leaderEpoch
	if p.era > 0 {
		if cut := p.findCut(c.Trail); cut != nil {
			resume, ofOldLog = min(resume, cut.Resume), true
		}
	}
	for _, r := range p.history {
		if r.readAgain && !r.removed && r.ID.Offset >= resume {
			r.passed = false
		} else if r.TopicID == c.TopicID && r.ID.Offset < c.Offset && (r.era == 0 || !ofOldLog) {
			r.passed, r.passedBeforeCut = true, r.passedBeforeCut || p.era == 0
		}
	}
	p.checkNothingLost()
}

// checkNothingLost is promise 1.
func (p *partition) checkNothingLost() {
	for _, r := range p.history {
		if r.passed && !p.done(r) && p.original(r) == nil && !p.vanished(r) && !p.stateLost && !p.checkWaitsInBacklog(r) {
			p.w.broke("1/nothing-lost", "the commit has passed %v, which is neither finished nor referred to", r)
		}
	}
	p.checkOutcomesStored()
}

// checkStored looks at each record that lands in the reference topic.
func (p *partition) checkStored(s *stored) {
	switch ref := p.view.Open[s.Offset]; {
	case s.stale, s.Kind == dlq.BacklogChange:
	case ref != nil && ref.State == dlq.Unreadable:
		p.w.broke("1/readable", "the reference of %v cannot be read", p.id.At(s.Offset))
	case s.Kind == dlq.CommandChange && s.Result == dlq.Applied:
		p.noteApplied(p.commands[s.Number])
	case s.Kind == dlq.ReferenceChange && ref != nil:
		r, f := p.fateOf(s.Offset, ref)
		r.referred = r.referred || ref.Generation == 0
		if int(ref.Attempts) > f.faults {
			p.w.broke("5/outage-is-free", "%v has %d attempts, and %d failures that were not an outage's", r, ref.Attempts, f.faults)
		}
		if ref.Null && ref.Generation == 0 && p.w.topic.Compacts && ref.Copy == nil && !r.oversized {
			p.w.broke("1/null-is-copied", "the null value %v has a reference and no copy on a compacted topic", r)
		}
		if ref.Copy != nil && p.copies[dlq.CopyOf{Offset: s.Offset, Copy: *ref.Copy}] == nil && !f.finished && !p.doubted {
			p.w.broke("1/copy-exists", "%v points to a copy that does not exist", r)
		}
	}
	if s.Kind == dlq.ReferenceChange || s.Kind == dlq.BacklogChange {
		p.checkNothingLost()
	}
}

// noteCommand is told what an owner has applied, as soon as it has.
func (o *owner) noteCommand(a *core.Applied) {
	if a.Result != dlq.Applied {
		return
	}
	switch c := &a.Command; c.Action {
	case dlq.Discard, dlq.Edit:
		f := o.partition.commanded[c.ID]
		o.dropped(f)
		f.edited = f.edited || c.Action == dlq.Edit
	case dlq.Redrive, dlq.Replay:
		o.checkNotReopenedEarly(c)
	case dlq.Hold:
		o.partition.commanded[c.ID].heldBy = o
	case dlq.Retry:
		o.partition.commanded[c.ID].heldBy = nil
	default:
	}
}

func (p *partition) noteApplied(c dlq.Command) {
	p.w.tally[string(c.Action)+" applied"]++
	if c.Opens != nil {
		_, f := p.fateOf(c.Offset, c.Opens)
		f.owed = true
	}
	if c.Action == dlq.Discard || c.Action == dlq.Edit {
		p.commanded[c.ID].withdrawn = true
	}
}

func (p *partition) sameQueue(a, b *record) bool {
	ordering := p.w.settings.Ordering
	if a.destination != b.destination || a.destination == "" && p.w.hadDestinations {
		return false
	}
	return ordering == config.OrderPartition || ordering == config.OrderKey && a.Key != nil && bytes.Equal(a.Key, b.Key)
}

// checkItem is promises 1, 3 and 6, at the moment of sending.
func (o *owner) checkItem(item core.Item) *fate {
	p, w := o.partition, o.w
	r := p.find(item.Record.ID.Offset, item.Record.TopicID, item.Record.LeaderEpoch, item.Record.Timestamp)
	f := r.fates[item.Generation]
	switch {
	case f == nil || !bytes.Equal(f.value, item.Record.Value) || (f.value == nil) != (item.Record.Value == nil):
		w.broke("1/same-record", "%v generation %d is sent with the value %q", r, item.Generation, item.Record.Value)
	case !o.rightful():
		w.broke("3/one-sender", "%v sends %v, which the group has taken from it", o.process, r)
	case p.doubted, r.readAgain && f.finished:
	case f.heldBy == o:
		w.broke("1/command-holds", "%v generation %d is sent while an operator holds it", r, item.Generation)
	case f.withdrawn:
		w.broke("1/command-holds", "%v generation %d is sent after it was discarded or edited", r, item.Generation)
	case f.finished && f.upsets == p.upsets:
		w.broke("6/no-needless-repeat", "%v is sent again, though every handover since it finished was clean", r)
	case item.Generation == 0 && f.sentAt == 0:
		for _, earlier := range p.history[:slices.Index(p.history, r)] {
			// Both are sent again, in order, once the owner has gone back to a cut whose place it knows only roughly.
			if p.sameQueue(earlier, r) && !p.done(earlier) && !earlier.readAgain && (!earlier.removed || p.original(earlier) != nil && earlier.era == r.era) {
				w.broke("3/key-order", "%v is first sent while %v is not finished", r, earlier)
			}
		}
	}
	if item.Generation == 0 {
		p.checkKey(r, item.ContentKey)
	}
	if f.finished {
		w.tally["repeat"]++
	}
	w.tally["request"]++
	f.sentAt = w.tally["request"]
	return f
}

// checkNewestLast is the rest of promise 3, once everything is finished.
func (w *world) checkNewestLast() {
	for _, p := range w.partitions {
		for i, newer := range p.history {
			f := newer.fates[0]
			if p.doubted || f.sentAt == 0 || f.unsent || newer.mayBeDiscarded || newer.removed {
				continue // a repeat that is expired, discarded or gone cannot be sent
			}
			for _, older := range p.history[:i] {
				if p.sameQueue(older, newer) && older.era == newer.era && older.fates[0].sentAt > f.sentAt {
					w.broke("3/newest-last", "%v was sent after the last request for %v", older, newer)
				}
			}
		}
	}
}

func (o *owner) checkEvent(e *core.Event) {
	p := o.partition
	if e.Kind == core.IllegalMove {
		p.w.broke("legal-moves", "%v moves %s", e.ID, e.Cause)
	}
	if e.Kind >= core.BacklogOpened {
		o.noteBacklogEvent(e)
	}
	if e.Kind != core.Discarded && e.Kind != core.Superseded {
		return
	}
	r, f := p.fateOf(e.ID.Offset, &e.Reference)
	retry := &p.w.settings.Retry
	allowed := (e.Reference.Reason == dlq.Rejected || e.Reference.Reason == dlq.Invalid) && retry.OnRejected == config.Discard ||
		e.Reference.Reason == dlq.Exhausted && retry.OnExhausted == config.Discard
	for id, aimedAt := range p.commanded {
		allowed = allowed || aimedAt == f && p.commands[id].Action == dlq.Discard
	}
	if e.Kind == core.Superseded {
		allowed = r.compacted && r.Value != nil
		p.w.tally["superseded"]++
	}
	if !allowed {
		p.w.broke("1/dropped-by-rule", "%v is dropped (event %d) and no rule says so", r, e.Kind)
	}
	o.dropped(f)
}

func (o *owner) checkDeadLetter(letter dlq.DeadLetter) {
	p, w, ref := o.partition, o.w, &letter.Reference
	w.logf("dead letter %v to %d generation %d: %v", letter.ID, letter.LastOffset, ref.Generation, ref.Reason)
	w.tally["dead letter "+ref.Reason.String()]++
	if ref.Timestamp == 0 { // a range
		for _, r := range p.history {
			if r.TopicID == ref.TopicID && r.era == 0 && !r.readAgain && letter.ID.Offset <= r.ID.Offset && r.ID.Offset <= letter.LastOffset {
				if !r.removed {
					w.broke("1/lost-is-gone", "%v is called lost and is in the log", r)
				}
				o.dropped(r.fates[0])
			}
		}
		return
	}
	r, f := p.fateOf(letter.ID.Offset, ref)
	switch {
	case ref.Reason == dlq.Lost && !f.finished && o.rightful() && !p.doubted && (!r.removed || ref.Copy != nil):
		w.broke("1/lost-is-gone", "%v is called lost, and is in the log or was copied", r)
	case ref.Reason != dlq.Lost && !bytes.Equal(letter.Record.Value, f.value):
		w.broke("1/same-record", "%v is dead-lettered with the value %q", r, letter.Record.Value)
	case ref.Reason == dlq.Rejected && f.faults == 0:
		w.broke("2/own-fault-only", "%v is rejected for another record of its batch", r)
	case ref.Reason == dlq.Exhausted && int(ref.Attempts) > f.faults:
		w.broke("5/outage-is-free", "%v is exhausted by an outage", r)
	}
	o.dropped(f)
}

// checkCopy is promise 4.
func (p *partition) checkCopy(copied *dlq.Record) {
	r, topic := p.find(copied.ID.Offset, copied.TopicID, copied.LeaderEpoch, copied.Timestamp), p.w.topic
	aging := topic.Retention > 0 && p.w.now.Sub(r.Timestamp) >= topic.Retention/2
	if !aging && !r.removed && p.era == 0 && (!topic.Compacts || r.Value != nil) {
		p.w.broke("4/no-needless-copy", "%v is copied, and nothing threatens it", r)
	}
}

// checkCopiedInTime runs as retention removes r. A working owner has had half the retention to copy it.
func (p *partition) checkCopiedInTime(r *record) {
	ref, half := p.reference(r), p.w.topic.Retention/2
	if ref != nil && ref.Copy == nil && !p.done(r) && !r.oversized && !p.doubted &&
		p.w.now.Sub(max(p.troubleAt, ref.Opened)) > half {
		p.w.broke("1/copied-in-time", "retention removes %v, which has a reference and no copy", r)
	}
}

// waitingNeedlessly is promise 2: it returns an unfinished record that nothing should be holding up.
func (w *world) waitingNeedlessly() *record {
	if w.hadDestinations && !w.hasDestinations() { // the queues are no longer those that sameQueue knows
		return nil
	}
	for _, p := range w.partitions {
		var at *core.Partition
		if t := p.tenure; t != nil && t.owner != nil {
			at = t.owner.core
		}
		if at != nil && at.OldLogRecords() > 0 {
			continue
		}
		stuck := func(r *record) bool {
			ref := p.reference(r)
			return ref != nil && ref.State == dlq.Held || w.target.badKey != "" && string(r.Key) == w.target.badKey || w.target.needsMissingSchema(r) ||
				w.destinationIsStuck(r)
		}
		for _, r := range p.history {
			if !p.done(r) && !r.removed && !stuck(r) &&
				!slices.ContainsFunc(p.history, func(other *record) bool { return p.sameQueue(other, r) && stuck(other) }) &&
				(at == nil || !w.capExplainsWait(r, at)) {
				return r
			}
		}
	}
	return nil
}

// unfinished describes something that is still to be done, or returns "".
func (w *world) unfinished() string {
	for _, p := range w.partitions {
		switch {
		case len(p.view.Open) > 0, len(p.view.Commands()) > 0:
			return fmt.Sprintf("%v has %d references and %d commands open", p.id, len(p.view.Open), len(p.view.Commands()))
		case len(p.openBacklogs) > 0 && !p.doubted, p.commit != nil && p.commit.Backlogs:
			return fmt.Sprintf("%v has the backlogs %+v, and the commit %+v", p.id, p.openBacklogs, p.commit)
		case p.commit == nil || p.commit.Offset != p.end() || p.commit.TopicID != p.topicID:
			return fmt.Sprintf("%v ends at %d and is committed at %+v", p.id, p.end(), p.commit)
		case p.tenure == nil || p.tenure.owner == nil || p.tenure.owner.core.References() > 0:
			return fmt.Sprintf("%v has no owner, or one with references", p.id)
		case len(p.view.Stale) > 0 && slices.Min(slices.Collect(maps.Keys(p.view.Stale))) < p.commit.Offset && !p.doubted:
			return fmt.Sprintf("%v has stale writes that nobody overwrote", p.id)
		}
		for _, r := range p.history {
			if !p.done(r) && !p.vanished(r) {
				return fmt.Sprintf("%v is not finished", r)
			}
			for generation, f := range r.fates {
				if f.owed && !f.finished && !p.doubted && (f.value != nil || w.settings.OnNull != config.NullSkip) {
					return fmt.Sprintf("generation %d of %v is not finished", generation, r)
				}
			}
		}
	}
	return ""
}
