package core

import (
	"cmp"
	"slices"
	"time"

	"reseek/config"
	"reseek/dlq"
)

// This file takes records out of backlogs. A scan reads the source from a backlog's first offset. A step then gives the
// records that the scan found ordinary references, and moves the backlog's first offset past them. A partition has one scan,
// or the steps that follow from one scan, under way at a time.

// cursor is what an owner remembers of a backlog between scans.
type cursor struct {
	scannedAt dlq.Time
	turn      int64 // the number of its last scan
	stalled   bool  // the last scan made no progress, so the next waits for a tick
	searching bool  // the record at From may not be the backlog's, so its age is not known
	caughtUp  bool  // the last scan reached the reader, which had moved on by its end
	finishing bool  // the scan under way should be the last, so the reader waits if it meets a record of the backlog

	nextBytes int64 // the size of the record at From, if known
	warnedAt  dlq.Time
}

// step is a change to a backlog. The step's new references are written first, but join their queues only once the change is
// acknowledged too. A crash in between leaves references that the backlog still covers, and none of them has been sent.
type step struct {
	to        dlq.Backlog
	ends      bool
	entries   []*entry
	awaitLoss bool // its dead letter must be acknowledged first
}

func (s *step) awaitsCopies() bool {
	return s != nil && slices.ContainsFunc(s.entries, func(e *entry) bool { return e.copyFirst })
}

// longestFinish is how long the reader waits for a backlog's last scan.
const longestFinish = 3 * TickInterval

func (b *backlogs) busy() bool { return b.scan != nil || b.steps > 0 }

// advanceBacklogs starts the next piece of work on the backlogs: the steps that a cut or an empty backlog needs, else
// commands, else a scan.
func (p *Partition) advanceBacklogs() {
	all := &p.backlogs
	if !all.due || all.busy() {
		return
	}
	if slices.ContainsFunc(all.open, func(b *backlog) bool { return b.inherited }) {
		return
	}
	all.due = false
	for _, b := range all.open {
		switch {
		case !b.stored, !p.cutIsStored():
		case b.cutAt != notCut:
			p.applyCut(b)
		case b.From > b.last:
			p.beginStep(b, &step{to: b.Backlog})
		}
	}
	if !all.busy() {
		p.applyBacklogCommands()
	}
	if !all.busy() && p.newLog == nil {
		p.askToScan()
	}
}

func (p *Partition) tickBacklogs() {
	for _, b := range p.backlogs.open {
		b.cursor.stalled = false
		if since := p.instance.now.Sub(b.cursor.scannedAt); since >= longestFinish || since < 0 {
			b.cursor.finishing = false
		}
		p.warnIfAtRisk(b)
	}
	if len(p.backlogs.open)+len(p.backlogs.commands) > 0 {
		p.backlogs.due, p.changed = true, true
	}
	p.removeBacklogMarkIfUnneeded()
}

// stepSize returns how many records b's next step gives references. A backlog has up to three steps' worth open, and all
// backlogs together should stay within half of the cap. But a step takes a few round trips however small it is. So a backlog
// that is making progress gets a worthwhile size, even if other records have taken the references past the cap.
func (b *backlog) stepSize() int {
	const worthwhile, beyondCap = 32, 2000
	in := b.stream.partition.instance
	size := max(in.referenceCap()/6/max(in.backlogs, 1), 1)
	if in.references < 2*in.referenceCap()+beyondCap && in.now.Sub(b.advancedAt) < time.Second {
		size = max(size, worthwhile)
	}
	return min(size, in.thresholds.BacklogStep)
}

// noteReferenceClosed asks for a scan if closing e's reference leaves its key or destination with too few to send.
func (p *Partition) noteReferenceClosed(e *entry) {
	if e.stream.backlogs == 0 {
		return
	}
	for _, b := range [...]*backlog{e.stream.backlog, e.stream.keyBacklogs[e.KeyHash]} {
		if b != nil {
			b.advancedAt = p.instance.now
			p.backlogs.due = p.backlogs.due || p.runsLow(b, b.stepSize())
		}
	}
}

// runsLow reports whether b's key or destination has fewer than size references to send.
func (p *Partition) runsLow(b *backlog, size int) bool {
	s := b.stream
	if b.KeyHash != 0 {
		q := s.queues[b.KeyHash]
		return q == nil || q.head == nil || int(q.references) < size && (q.head.State == dlq.Waiting || q.head.hasOneAttemptOnly())
	}
	waiting, delay := s.references-s.failing, s.delay()
	// Its references may all be behind keys that fail or hang, which must not hold up its other keys.
	allBlocked := p.instance.settings.Ordering == config.OrderKey && s.readyFirst.Len()+s.deferredFirst.Len()+s.loading == 0 &&
		(s.sending == 0 || p.instance.now.Sub(b.cursor.scannedAt) >= time.Second)
	// Take no more if many references only await their dead letters, or if the stuck keys can get no backlog of their own.
	// Nothing else would bound those references.
	if s.awaitingDeadLetters >= size || !p.usesBacklogs() && p.overShareOfCap() {
		allBlocked = false
	}
	switch {
	case delay == AwaitsOperator, s.atCap() && s.references > 0:
		return false
	case delay != Down:
		return waiting < size || allBlocked
	case s.references == 0, (waiting == 0 || allBlocked) && !s.hasRecordToTry(): // nothing else would ever be probed
		return true
	}
	// The destination is down, and its probes need records. If it may be refusing only those tried so far, they need new
	// ones.
	otherRecordsMayPass := s.destination.MayBeRefusingRecords() && p.instance.references < p.instance.referenceCap()
	return (waiting == 0 || allBlocked || otherRecordsMayPass) && s.destination.MayOpenReference()
}

// wantOf returns what b needs of a scan, or nil.
func (p *Partition) wantOf(b *backlog) *scanWant {
	if !b.stored || b.cursor.stalled || b.From >= p.passedBelow(b) {
		return nil
	}
	want, size := &scanWant{backlog: b, from: b.From, below: p.passedBelow(b)}, b.stepSize()
	if p.backlogNeedsCopies(b) && p.copyObstacle(b.cursor.nextBytes) == "" {
		want.limit = copyStepSize
	}
	switch {
	case len(b.covered) > 0, p.runsLow(b, size):
		want.toSend = size
	case want.limit > 0, b.cursor.searching:
	case p.runsLow(b, 2*size):
		want.toSend, want.optional = size, true
	default:
		return nil
	}
	want.limit = max(want.limit, want.toSend)
	return want
}

// askToScan asks for one scan that serves many backlogs. It begins at the lowest backlog, so that the backlogs converge.
// Every second scan begins at the backlog that has waited longest instead, so that one far behind does not delay the rest.
func (p *Partition) askToScan() {
	var wants []*scanWant
	for _, b := range p.backlogs.open {
		if want := p.wantOf(b); want != nil {
			wants = append(wants, want)
		}
	}
	if !slices.ContainsFunc(wants, func(w *scanWant) bool { return !w.optional }) {
		return
	}
	all := &p.backlogs
	all.scans++
	slices.SortStableFunc(wants, func(a, b *scanWant) int { return cmp.Compare(a.from, b.from) })
	if all.scans%2 == 0 {
		longest := slices.MinFunc(wants, func(a, b *scanWant) int { return cmp.Compare(a.backlog.cursor.turn, b.backlog.cursor.turn) })
		wants = wants[slices.Index(wants, longest):]
	}
	wants = wants[:min(len(wants), maxScanWants)]
	all.scan = newScan(dlq.Position{Partition: p.id, TopicID: p.topicID, Offset: wants[0].from}, wants, p.instance.settings.OnNull == config.NullSkip)
	for _, want := range wants {
		c := &want.backlog.cursor
		c.scannedAt = p.instance.now
		c.finishing = c.caughtUp && wants[0].backlog.cursor.caughtUp
		all.scan.Urgent = all.scan.Urgent || c.finishing
	}
	all.scan.Trail = p.intactTrail()
	p.actions.Scan = all.scan
}

// ScanDone takes the result of the Scan, however far it got.
func (p *Partition) ScanDone() {
	scan := p.backlogs.scan
	p.backlogs.scan = nil
	p.backlogs.due, p.changed = true, true
	// The scan covers offsets that the reader has passed, so a later leader epoch there means that the log was truncated. The
	// reader's next read finds out where.
	truncated := scan.distrusted || p.leaderEpoch >= 0 && max(scan.leaderEpoch, scan.latestEpoch) > p.leaderEpoch
	if truncated {
		p.chunk = Chunk{}
	}
	// A destination's backlog goes first, since it passes records to the backlogs of its keys.
	slices.SortStableFunc(scan.wants, func(a, b *scanWant) int { return cmp.Compare(min(a.backlog.KeyHash, 1), min(b.backlog.KeyHash, 1)) })
	for _, want := range scan.wants {
		b := want.backlog
		b.cursor.finishing = false
		switch {
		case truncated, p.draining, b.cutAt != notCut:
			b.cursor.stalled = true
		case scan.logStart > b.From:
			p.skipRemoved(b, scan.logStart)
		case scan.next > b.From:
			p.beginStepFromScan(want, scan)
		default: // it was not reached, or the scan failed
			b.cursor.stalled = scan.next == scan.At.Offset
		}
	}
}

// beginStepFromScan begins a step that gives references to the records which a scan found for one backlog.
func (p *Partition) beginStepFromScan(want *scanWant, scan *Scan) {
	b, passedBelow := want.backlog, p.passedBelow(want.backlog)
	if b.stream.delay() == Down && len(b.covered) == 0 && !p.runsLow(b, want.toSend) {
		want.toSend = 0 // earlier backlogs of this scan have used up the references that an outage allows
	}
	next := &step{to: b.Backlog}
	next.to.From = max(min(scan.next, passedBelow), b.From)
	if scan.leaderEpoch >= 0 && scan.next <= passedBelow {
		next.to.LeaderEpoch, next.to.Timestamp = scan.leaderEpoch, scan.timestamp
	}
	b.cursor = cursor{scannedAt: p.instance.now, turn: p.backlogs.scans, searching: true, caughtUp: scan.next >= want.below, warnedAt: b.cursor.warnedAt}

	for i := range want.matches {
		m := &want.matches[i]
		if m.offset >= passedBelow {
			break
		}
		toCopy := p.unsafeInSource(m.ref.Timestamp, m.offset) && p.copyObstacle(p.instance.reservedBytes+m.bytes) == ""
		enough := i == want.limit || i >= want.toSend && !toCopy
		if !enough {
			moved := p.moveOutOfBacklog(b, m, next)
			if moved {
				continue
			}
		}
		// This record stays, and is the backlog's first.
		next.to.From, next.to.LeaderEpoch, next.to.Timestamp = m.offset, m.ref.LeaderEpoch, m.ref.Timestamp
		b.cursor.searching, b.cursor.caughtUp = false, false
		b.cursor.nextBytes = m.bytes
		break
	}
	b.cursor.stalled = next.to.From == b.From
	if next.to != b.Backlog {
		p.beginStep(b, next)
	}
}

// moveOutOfBacklog gives a record of b a reference, or passes it to its key's backlog. It reports false if the record must
// stay in b for now.
func (p *Partition) moveOutOfBacklog(b *backlog, m *match, next *step) bool {
	s := b.stream
	if other := p.references[m.offset]; other != nil {
		if other.refersTo(&m.ref) {
			return true
		}
		// The other reference is to a record that a truncation removed. References are stored by offset, so it must finish
		// first.
		p.queueCovered(func(e *entry) bool { return e == other })
		return false
	}
	if b.KeyHash == 0 {
		if len(b.covered) == 0 && p.usesBacklogs() && p.keyNeedsBacklog(s, m.ref.KeyHash) {
			p.openBacklog(s, m.ref.KeyHash, m.offset, m.ref.LeaderEpoch, m.ref.Timestamp)
		}
		if inner := s.keyBacklogFor(m.offset, m.ref.KeyHash); inner != nil {
			inner.last = max(inner.last, m.offset)
			if s.delay() == NotDelayed { // a stuck key's records must not shrink the steps towards the others
				b.advancedAt = p.instance.now
			}
			return true
		}
	}
	e := s.newEntry(m.offset, &m.ref)
	e.hasReference, e.committable, e.Opened = true, true, p.instance.now
	p.registerReference(e)
	p.watchRetention(e)
	p.rewriteReference(e)
	if e.copyFirst {
		p.reserveCopy(m.bytes)
	}
	if s.destination.DownSince() != 0 {
		s.destination.CountOutageReference()
	}
	next.entries = append(next.entries, e)
	return true
}

// queueCovered queues the covered references that match, without waiting for a cursor to reach them.
func (p *Partition) queueCovered(match func(*entry) bool) {
	for _, b := range p.backlogs.open {
		b.covered = slices.DeleteFunc(b.covered, func(e *entry) bool {
			if !match(e) {
				return false
			}
			p.enqueue(e)
			return true
		})
	}
}

// beginStep asks for a step to be written. The step ends the backlog if nothing is left in it, unless the step needs copies:
// the reader may wait while a backlog ends, and copies take too long.
func (p *Partition) beginStep(b *backlog, next *step) {
	next.ends = next.to.From > b.last && !next.awaitsCopies()
	b.step = next
	p.backlogs.steps++
	p.rewriteBacklog(b)
}

// finishStep runs when Kafka has acknowledged b's step. It queues the references that the step has moved past.
func (p *Partition) finishStep(b *backlog) {
	done, all := b.step, &p.backlogs
	b.step = nil
	b.Backlog = done.to
	all.steps--
	if done.ends {
		p.removeBacklog(b)
	}
	passed := len(b.covered)
	if !done.ends {
		passed, _ = slices.BinarySearchFunc(b.covered, b.From, func(e *entry, from int64) int { return cmp.Compare(e.offset, from) })
	}
	reached := slices.Concat(done.entries, b.covered[:passed])
	b.covered = slices.Delete(b.covered, 0, passed)
	slices.SortFunc(reached, func(a, b *entry) int { return cmp.Compare(a.offset, b.offset) })
	for _, e := range reached {
		p.queueReference(e)
	}
	if all.steps == 0 {
		p.reserveCopy(-all.reservedBytes)
		p.writeBacklogReceipts()
	}
	p.recheckCommands()
}

// skipTo returns a step that leaves out the records below an offset.
func (b *backlog) skipTo(offset int64) *step {
	next := &step{to: b.Backlog}
	next.to.From = offset
	b.cursor.searching, b.cursor.nextBytes = true, 0
	return next
}
