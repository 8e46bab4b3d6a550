package simulation

import (
	"reseek/connector/internal/core"
	"reseek/dlq"
)

// owner carries out what the core asks for one partition.
type owner struct {
	*tenure
	w     *world
	core  *core.Partition
	epoch int64

	followed   int // how much of the journal it has seen
	read       *core.Read
	logEnd     int64
	committed  dlq.Commit
	committing bool
	scanning   bool
	draining   bool
	deleted    bool
	abandons   []func()
}

// later runs do in the owner's process, unless the owner has ended by then.
func (o *owner) later(delay dlq.Time, do func()) {
	o.process.after(delay, func() {
		if o.owner == o {
			do()
		}
	})
}

// ask makes a request of Kafka. The answer is lost if the owner ends, but the request is not taken back.
func (o *owner) ask(atKafka, then func()) {
	o.process.atKafka(func() {
		atKafka()
		o.later(o.w.latency(), then)
	})
}

func (o *owner) step() {
	o.readSource()
	if o.core.AtCap() {
		o.w.tally["at the cap"] = 1
	}
	if o.drained() {
		o.handOver()
	} else if commit := o.core.Commit(); commit != o.committed && !o.committing && !o.deleted {
		o.committing = true
		o.later(o.w.upTo(250), o.commit)
	}
}

func (o *owner) commit() {
	commit, accepted := o.core.Commit(), false
	o.ask(func() {
		// One connection carries a process's commits, so an owner's last never follows the next one's first.
		accepted = o.rightful() && (o.owner == o || o.process.dead)
		if accepted {
			commit.ReferenceTopicID = o.partition.journalID
			o.partition.setCommit(commit)
			o.checkBacklogsCounted()
			commit.ReferenceTopicID = dlq.TopicID{}
		}
	}, func() {
		o.committing = false
		if accepted {
			o.committed = commit
			o.core.Committed(commit)
		}
	})
}

// follow passes on what others have written, often late, and reports false once the owner is fenced.
func (o *owner) follow() bool {
	part := o.partition
	if o.w.now < o.w.kafkaDownUntil || o.w.oneIn(2) {
		return true
	}
	for ; o.followed < len(part.journal); o.followed++ {
		switch c := part.journal[o.followed]; {
		case c.Epoch == o.epoch:
		case c.Epoch > o.epoch:
			return false
		case c.Kind == dlq.PauseChange:
			o.core.SetPaused(c.Value != nil)
		case c.Kind == dlq.DestinationPauseChange:
			o.core.SetDestinationPaused(c.Destination, c.Value != nil)
		case c.Kind == dlq.BacklogChange && c.Value != nil:
			o.core.OverwriteBacklog(dlq.BacklogID{Serial: c.Offset, Epoch: c.Number})
		case c.Kind == dlq.CommandChange && c.Value != nil:
			o.core.Command(dlq.DecodeCommand(c.Offset, c.Number, c.Value))
		case c.Kind == dlq.ResolutionChange:
			o.core.Resolved(dlq.DecodeResolution(c.Number, c.Value))
		case c.Kind == dlq.ReferenceChange:
			o.core.Overwrite(c.Offset, c.Value)
		}
	}
	if o.committed.TopicID != part.topicID && !o.deleted && o.w.oneIn(4) {
		o.deleted, o.read = true, nil
		o.core.Deleted(o.logEnd)
		o.later(o.w.upTo(1000), o.drain)
	}
	return true
}

func (o *owner) readSource() {
	part, read := o.partition, o.read
	if read == nil || read.At.TopicID != part.topicID || o.w.now < o.w.kafkaDownUntil {
		return
	}
	var answer func()
	switch offset, cut := read.At.Offset, part.cutBefore(read); {
	case cut != nil:
		answer = func() { o.core.Truncated(*cut, o.logEnd) }
	case offset == part.end():
		return
	case offset < part.start:
		start := part.start
		answer = func() { o.core.ReadBelowLogStart(start) }
	default:
		chunk, end := part.chunk(offset), part.end()
		answer = func() {
			o.logEnd = end
			o.core.ReadDone(chunk)
		}
	}
	o.read = nil
	o.later(o.w.latency(), func() {
		if !o.deleted {
			answer()
		}
	})
}

func (o *owner) act(a core.Actions) {
	part, w := o.partition, o.w
	for i := range a.Events {
		o.checkEvent(&a.Events[i])
	}
	for i := range a.Commands {
		o.noteCommand(&a.Commands[i])
	}
	if a.Read != nil {
		o.read = a.Read
	}
	if a.Seek != nil {
		o.seek(a.Seek)
	}
	if a.Scan != nil {
		o.scan(a.Scan)
	}
	for _, loss := range a.Losses {
		o.ask(func() { o.checkLoss(loss.Letter) }, func() { o.core.LossWritten(&loss) })
	}
	if len(a.Outcomes)+len(a.Writes) > 0 {
		o.writeRound(a.Outcomes, a.Writes)
	}
	for _, letter := range a.DeadLetters {
		refused := letter.Record != nil && o.refuses(letter.Record)
		o.ask(func() {
			if !refused {
				o.checkDeadLetter(letter)
				part.letters = append(part.letters, letter)
			}
		}, func() { o.core.DeadLettered(letter.ID.Offset, refused) })
	}
	for _, r := range a.Copies {
		part.checkCopy(r)
		w.tally["copy"]++
		at, refused := dlq.Copy{Offset: int64(w.tally["copy"]), Epoch: o.epoch, Bytes: r.Size()}, o.refuses(r)
		o.ask(func() {
			if !refused {
				part.copies[dlq.CopyOf{Offset: r.ID.Offset, Copy: at}] = r
			}
		}, func() { o.core.Copied(r.ID.Offset, at, refused) })
	}
	for _, c := range a.Removals {
		o.ask(func() { delete(part.copies, c) }, func() { o.core.CopiesRemoved(c) })
	}
}

func (o *owner) refuses(r *dlq.Record) bool {
	return !o.w.target.fixed && o.partition.find(r.ID.Offset, r.TopicID, r.LeaderEpoch, r.Timestamp).oversized
}

func (o *owner) seek(seek *core.Seek) {
	var found []dlq.Found
	o.process.atKafka(func() {
		if o.w.holdsReadAhead && !o.w.calm {
			o.partition.holdReadAhead(seek.Wants)
		}
		room := seek.MaxBytes
		for _, want := range seek.Wants {
			if f, known := o.partition.seek(want, seek.TopicID); known && room > 0 {
				found = append(found, f)
				if f.Record != nil {
					room -= f.Record.Size()
				}
			}
		}
		delay := o.w.latency()
		if len(found) == 0 {
			delay += tickEvery
		}
		o.later(delay, func() { o.core.SeekDone(found) })
	})
}

// write lands a round in pieces, so that a crash or a stall can come between any two writes.
func (o *owner) write(writes []dlq.Write) {
	o.process.atKafka(func() {
		if wait := o.w.refusingUntil - o.w.now; wait > 0 {
			o.w.tally["refused write"]++
			o.later(wait, func() { o.write(writes) })
			return
		}
		for more := true; more && len(writes) > 0; more, writes = !o.w.oneIn(4), writes[1:] {
			o.partition.append(writes[0].Change(o.partition.id, o.epoch))
		}
		if len(writes) > 0 {
			if !o.w.calm && o.w.oneIn(10) {
				o.w.refuseWrites()
			}
			o.write(writes)
		} else {
			o.later(o.w.latency(), o.core.WritesDone)
		}
	})
}
