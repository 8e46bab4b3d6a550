package core

import (
	"slices"

	"reseek/config"
	"reseek/dlq"
)

// backlog stands in for the references of all the records of one key or destination, from some offset on. This file opens a
// backlog and passes records to it. cursor.go takes them out again.
//
// Records flow one way: from the reader to their destination's backlog if there is one, from there to
// their key's if there is one, and then to their key's queue. So each is in one place at a time.
//
// Invariant: the reader skips a record only while Kafka has acknowledged a backlog that covers the record, stored under this
// owner's epoch, and no tombstone of that backlog is being written.
type backlog struct {
	dlq.Backlog // as last acknowledged, or as it is first to be written
	id          dlq.BacklogID
	stream      *Stream

	stored    bool // Kafka has it under this owner's epoch
	inherited bool // Kafka has it only under an earlier owner's epoch
	ended     bool // its tombstone is acknowledged, and backlogsWritten is about to remove it from the list
	dirty     bool
	step      *step // a change that is not yet acknowledged

	last     int64    // no record above it has been passed to the backlog
	replaced []*entry // records that it took from the window; the commit cannot pass them until it is stored
	covered  []*entry // loaded references that wait for the cursor to reach them, in offset order
	cutAt    int64    // where its log was cut off, or notCut

	cursor     cursor
	advancedAt dlq.Time // when one of its references last closed, or it last passed a record to a key's backlog
}

const notCut = -1

// backlogs are those of a partition.
type backlogs struct {
	open     []*backlog // oldest first
	serial   int64
	obsolete []dlq.BacklogID // backlogs as earlier owners stored them, to be tombstoned
	mark     backlogMark

	wantedByStreams []*Stream
	wantedByQueues  []*queue

	due           bool  // some backlog may need a step
	scan          *Scan // under way
	scans         int64
	steps         int   // under way
	reservedBytes int64 // the size of the copies that the steps under way make
	commands      []dlq.Command
	receipts      []finalWrite // the receipts of the commands that the steps under way carry out
}

// Backlogs returns how many backlogs the partition has open.
func (p *Partition) Backlogs() int { return len(p.backlogs.open) }

func (p *Partition) mayOpenBacklog() bool {
	return p.usesBacklogs() && !p.draining && !p.isSwitchingLog() && len(p.loadedAhead) == 0
}

// backlogFor returns the backlog that a record goes to next, or nil.
func (s *Stream) backlogFor(offset int64, keyHash uint64) *backlog {
	if s.backlogs == 0 {
		return nil
	}
	if s.backlog != nil && offset >= s.backlog.From {
		return s.backlog
	}
	return s.keyBacklogFor(offset, keyHash)
}

func (s *Stream) keyBacklogFor(offset int64, keyHash uint64) *backlog {
	if b := s.keyBacklogs[keyHash]; b != nil && offset >= b.From {
		return b
	}
	return nil
}

// backlogCovering returns the backlog that stands for the record which r refers to, or nil.
func (p *Partition) backlogCovering(offset int64, r *dlq.Reference) *backlog {
	s := p.streamsByName[p.destinationOf(r)]
	if s == nil || r.TopicID != p.topicID {
		return nil
	}
	return s.backlogFor(offset, r.KeyHash)
}

// acceptsRecords reports whether the reader may pass a record to b. If not, the reader waits for a write or two.
func (b *backlog) acceptsRecords() bool {
	ending := b.step != nil && b.step.ends
	return b.stored && !ending && !b.cursor.finishing
}

// queueReference puts a reference that the reader or a cursor has reached in its key's queue. If earlier records of the key
// may still be in a backlog, the reference waits for that backlog's cursor instead.
func (p *Partition) queueReference(e *entry) {
	b := e.stream.backlogFor(e.offset, e.KeyHash)
	if b == nil || e.ofOldLog || e.Place > 0 || e.TopicID != p.topicID {
		p.enqueue(e)
		return
	}
	b.covered = append(b.covered, e)
	p.backlogs.due = true
}

// requestBacklog is for an unsent record that must leave the window. It asks for a new backlog if e should go in one, and
// reports whether it did. openBacklogs opens the backlog later, because opening takes records out of queues that the caller
// may be walking.
func (p *Partition) requestBacklog(e *entry) bool {
	s, q, wanted := e.stream, p.queueOf(e), &p.backlogs
	switch {
	case s.backlog != nil, !p.mayOpenBacklog(), p.AtCap():
		return false
	case e.offset > s.highestStarted && (s.wantsBacklog || p.destinationNeedsBacklog(s, q)):
		if !s.wantsBacklog {
			s.wantsBacklog = true
			wanted.wantedByStreams = append(wanted.wantedByStreams, s)
		}
	case q == nil || q.head == e || !p.keyNeedsBacklog(s, e.KeyHash) || e.precedesReference():
		return false
	case !q.wantsBacklog:
		q.wantsBacklog = true
		wanted.wantedByQueues = append(wanted.wantedByQueues, q)
	}
	p.changed = true
	return true
}

// destinationNeedsBacklog reports whether s should get a backlog. A delayed destination gets one before the cap is reached,
// since its waiting records are better left in the source topic.
func (p *Partition) destinationNeedsBacklog(s *Stream, q *queue) bool {
	waiting := s.references - s.failing
	switch {
	case s.name == "":
		return false
	case s.atCap(), s.destination.AllAreDown():
		return true
	case s.delay() != NotDelayed:
		return waiting >= p.instance.thresholds.BacklogStep || p.instance.deservesBacklog(waiting)
	}
	return p.instance.settings.Ordering == config.OrderPartition && p.queueIsStuck(q) && p.instance.deservesBacklog(waiting)
}

func (p *Partition) keyNeedsBacklog(s *Stream, keyHash uint64) bool {
	if p.instance.settings.Ordering != config.OrderKey {
		return false
	}
	q := s.queues[keyHash]
	return q != nil && p.queueIsStuck(q) && s.keyBacklogs[keyHash] == nil && p.instance.deservesBacklog(int(q.references))
}

// precedesReference reports whether a later record of e's key has a reference. A redrive or replay has no order to keep.
func (e *entry) precedesReference() bool {
	for later := e.behind; later != nil; later = later.behind {
		if later.hasReference && later.Place == 0 {
			return true
		}
	}
	return false
}

// openBacklogs opens the backlogs that were requested. Each begins just after the last of its records that was sent or got a
// reference, so its later records in the window need no references.
func (p *Partition) openBacklogs() {
	wanted := &p.backlogs
	if len(wanted.wantedByStreams)+len(wanted.wantedByQueues) == 0 {
		return
	}
	markCommitted := p.requestBacklogMark()
	if !markCommitted {
		return
	}
	streams, queues := wanted.wantedByStreams, wanted.wantedByQueues
	wanted.wantedByStreams, wanted.wantedByQueues = nil, nil
	untouched := map[*Stream][]*entry{}
	for _, e := range p.window.entries {
		if e.stream.wantsBacklog && e.offset > e.stream.highestStarted {
			untouched[e.stream] = append(untouched[e.stream], e)
		}
	}
	for _, s := range streams {
		s.wantsBacklog = false
		p.replaceWithBacklog(untouched[s], 0)
	}
	for _, q := range queues {
		q.wantsBacklog = false
		if tail := q.unreferencedTail(); len(tail) > 0 && tail[0].stream.backlog == nil {
			p.replaceWithBacklog(tail, tail[0].KeyHash)
		}
	}
}

// unreferencedTail returns the end of q: the records after its head, after its last reference and after any record in flight.
func (q *queue) unreferencedTail() (tail []*entry) {
	if q.head == nil {
		return nil
	}
	for e := q.head.behind; e != nil; e = e.behind {
		switch {
		case e.Place > 0, e.phase == finished && !e.hasReference:
		case e.hasReference, e.phase == sending:
			tail = tail[:0]
		default:
			tail = append(tail, e)
		}
	}
	return tail
}

// replaceWithBacklog opens a backlog and moves entries into it. They must be all the records of the key or destination that
// have been read, from the first entry on.
func (p *Partition) replaceWithBacklog(entries []*entry, keyHash uint64) {
	if len(entries) == 0 || !p.mayOpenBacklog() {
		return
	}
	first := entries[0]
	b := p.openBacklog(first.stream, keyHash, first.offset, first.LeaderEpoch, first.Timestamp)
	b.last, b.replaced = entries[len(entries)-1].offset, entries
	for _, e := range slices.Backward(entries) { // so that none becomes the head of its queue
		p.move(e, finished)
		p.clearPayload(e)
		p.dequeue(e)
	}
}

func (p *Partition) openBacklog(s *Stream, keyHash uint64, from int64, leaderEpoch int32, timestamp dlq.Time) *backlog {
	b := p.addBacklog(s, dlq.Backlog{
		Selector: dlq.Selector{Destination: s.name, KeyHash: keyHash},
		From:     from, LeaderEpoch: leaderEpoch, Timestamp: timestamp, TopicID: p.topicID, Opened: p.instance.now,
		DestinationBy: p.instance.settings.Destinations.By, Ordering: p.instance.settings.Ordering,
	})
	b.last = from
	p.reportBacklog(BacklogOpened, b, from, "")
	return b
}

func (p *Partition) addBacklog(s *Stream, stored dlq.Backlog) *backlog {
	p.backlogs.serial++
	b := &backlog{Backlog: stored, id: dlq.BacklogID{Serial: p.backlogs.serial, Epoch: p.epoch}, stream: s, cutAt: notCut}
	p.backlogs.open = append(p.backlogs.open, b)
	p.instance.backlogs++
	s.backlogs++
	switch {
	case b.TopicID != p.topicID:
	case b.KeyHash == 0:
		s.backlog = b
	case s.keyBacklogs == nil:
		s.keyBacklogs = map[uint64]*backlog{b.KeyHash: b}
	default:
		s.keyBacklogs[b.KeyHash] = b
	}
	p.rewriteBacklog(b)
	return b
}

// inheritBacklogs loads the backlogs of earlier owners. Any record below the commit may be in one.
func (p *Partition) inheritBacklogs(t *Takeover) {
	for _, stored := range t.Backlogs {
		p.addBacklog(p.ensureStream(stored.Destination), stored).inherited = true
	}
	for _, b := range p.backlogs.open {
		b.last = p.passedBelow(b) - 1
		if b.TopicID != p.topicID {
			b.last, b.cutAt = max(b.From, b.Through, t.FormerCommit-1), 0
		}
	}
	p.backlogs.obsolete = t.Ledger.BacklogIDs()
	if t.Commit.Backlogs {
		p.backlogs.mark.stage = markCommitted
	}
	if len(t.Backlogs) > 0 {
		p.requestBacklogMark()
	}
}

// passedBelow returns the offset below which b has been passed every record that belongs in it.
func (p *Partition) passedBelow(b *backlog) int64 {
	if outer := b.stream.backlog; outer != nil && outer != b {
		return min(outer.From, p.position)
	}
	return p.position
}

// removeBacklog removes a backlog whose tombstone is acknowledged.
func (p *Partition) removeBacklog(b *backlog) {
	s := b.stream
	b.ended = true
	p.instance.backlogs--
	s.backlogs--
	if s.backlog == b {
		s.backlog = nil
	}
	if s.keyBacklogs[b.KeyHash] == b {
		delete(s.keyBacklogs, b.KeyHash)
	}
	p.reportBacklog(BacklogEnded, b, b.From, "")
}

func (p *Partition) reportBacklog(kind EventKind, b *backlog, lastOffset int64, cause string) {
	p.actions.Events = append(p.actions.Events, Event{
		Kind: kind, ID: p.id.At(b.From), LastOffset: lastOffset, Cause: cause,
		Reference: dlq.Reference{TopicID: b.TopicID, Destination: b.Destination, KeyHash: b.KeyHash, Timestamp: b.Timestamp, Opened: b.Opened},
	})
	p.changed = true
}
