package simulation

import (
	"slices"

	"reseek/connector/internal/core"
	"reseek/dlq"
)

// tenure is one process's assignment of one partition.
type tenure struct {
	process   *process
	partition *partition
	owner     *owner // nil during a takeover
	revoked   bool
	ended     bool
}

// rightful reports whether the group would accept the tenure's commit.
func (t *tenure) rightful() bool { return t.partition.tenure == t && t.process.member }

// takeOver follows the steps of the real one, any of which can be the last.
func (t *tenure) takeOver() {
	part, w := t.partition, t.process.w
	o := &owner{tenure: t, w: w}
	var claim dlq.Claim
	steps := []func() bool{
		func() bool {
			claim = part.view.Claim
			o.epoch = int64(len(part.journal))
			part.append(epochChange)
			return true
		},
		func() bool { return t.rightful() && o.resume(claim) },
		func() bool {
			own := dlq.Claim{TopicID: o.committed.TopicID, ContentKeys: o.committed.ContentKeys}
			part.append(dlq.Change{Kind: dlq.ClaimChange, Epoch: o.epoch, Value: own.Encode()})
			return true
		},
	}
	var next func()
	next = func() {
		switch {
		case t.ended:
		case len(steps) == 0:
			o.start()
		default:
			t.process.atKafka(func() {
				if steps[0]() {
					steps = steps[1:]
					t.process.after(w.latency(), next)
				}
			})
		}
	}
	next()
}

func (o *owner) resume(claim dlq.Claim) bool {
	part := o.partition
	start, err := core.Resume(core.Evidence{
		Commit: part.commit, Claim: claim, TopicID: part.topicID, ReferenceTopicID: part.journalID, LogStart: part.start,
	})
	if (err != nil) != part.stateLost {
		o.w.broke("1/no-quiet-restart", "%v has lost state: %t, and resuming gave: %v", part.id, part.stateLost, err)
	}
	if err != nil {
		o.w.tally["refused to resume"]++
		o.w.over = true
		return false
	}
	if part.commit == nil && claim.TopicID == (dlq.TopicID{}) {
		for _, r := range part.history {
			r.beforeBeginning = r.removed
		}
	}
	start.Backlogs = start.Backlogs || len(part.view.BacklogIDs()) > 0
	o.committed = start
	part.setCommit(start)
	return true
}

func (o *owner) start() {
	part := o.partition
	ledger := part.load()
	part.setView(part.load()) // the same writes have grown old for every later owner too
	if ledger.Epoch > o.epoch {
		return // fenced already; the process will find that it is out of the group
	}
	backlogs, err := core.LoadBacklogs(ledger, &o.w.settings)
	if err != nil {
		o.w.tally["refused other settings"]++
		o.w.over = true
		return
	}
	inUse := ledger.CopiesInUse()
	for c := range part.copies {
		if !inUse(c) && !c.Copy.ByOperator() && c.Copy.Epoch < o.epoch {
			delete(part.copies, c)
		}
	}
	o.w.logf("%v owns %v from %d with epoch %d and %d references", o.process, part.id, o.committed.Offset, o.epoch, len(ledger.Open))
	o.noteInherited(ledger)
	o.followed, o.owner = len(part.journal), o
	takeover := core.Takeover{
		Partition: part.id, Commit: o.committed, Ledger: ledger, Source: core.Source{TopicSettings: o.w.topic},
		Epoch: o.epoch, Backlogs: backlogs, Resolutions: part.loadResolutions(),
	}
	if want, beyond := takeover.BeyondTrail(); beyond {
		found, _ := part.seek(want, want.TopicID)
		takeover.SoughtBeyondTrail(want, found.Absence)
	}
	o.core = o.process.dispatcher.Add(takeover)
	marked := o.committed.Backlogs
	o.committed = o.core.Commit()
	o.committed.Backlogs = marked
}

func (t *tenure) revoke() {
	t.revoked = true
	if t.owner == nil {
		t.end()
	} else {
		t.owner.drain()
	}
}

func (t *tenure) end() {
	if t.owner != nil {
		t.owner.stop()
	}
	t.ended = true
	t.process.tenures = slices.DeleteFunc(t.process.tenures, func(other *tenure) bool { return other == t })
	if t.partition.tenure == t {
		t.partition.tenure = nil
	}
}

func (o *owner) drain() {
	if o.draining {
		return
	}
	o.draining = true
	o.core.Drain()
	o.later(drainTimeout*3/4, o.abandon)
	o.later(drainTimeout, o.handOver)
}

// handOver ends the owner, and its tenure too if that was revoked.
func (o *owner) handOver() {
	o.stop()
	if o.revoked {
		o.end()
	} else {
		o.takeOver()
	}
}

func (o *owner) stop() {
	o.w.logf("%v lets go of %v, drained: %t", o.process, o.partition.id, o.drained())
	if o.drained() {
		o.w.tally["clean handover"]++
	} else {
		o.partition.upsets++
	}
	o.process.dispatcher.Remove(o.core)
	o.abandon()
	o.owner = nil
}

func (o *owner) abandon() {
	for _, abandon := range o.abandons {
		abandon()
	}
	o.abandons = nil
}

func (o *owner) drained() bool {
	return o.core.Drained() && (o.deleted || o.committed == o.core.Commit())
}
