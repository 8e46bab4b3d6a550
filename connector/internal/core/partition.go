package core

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"reseek/dlq"
)

// Partition is the state of one source partition while this instance owns it.
type Partition struct {
	instance *Instance
	id       dlq.Partition
	topicID  dlq.TopicID
	epoch    int64 // this owner's epoch, which fences the writes of earlier owners
	source   Source
	removed  bool

	// Reading: see read.go and oldlog.go.
	position      int64            // every record below it has been admitted
	leaderEpoch   int32            // of the record before position
	chunk         Chunk            // read and not yet admitted
	chunkBytes    int64            // the chunk's size when it arrived
	chunkAt       dlq.Time         // when the chunk arrived
	slowBytes     int64            // payload bytes that have been in flight for longer than LoanTime
	reading       bool             // a chunk has been asked for
	askedBytes    int64            // the size that was asked for
	loadedAhead   []*entry         // references from the takeover that the reader has not reached, in offset order
	gaps          map[*entry]int64 // the last offset of each lost range
	oldLogRecords int              // unfinished entries with ofOldLog set
	trail         dlq.Trail        // of all that was read; it includes the old log until switchToNewLog
	storedTrail   dlq.Trail        // of the last commit that was acknowledged
	contentKeys   dlq.ContentKeys
	cut           *cut          // set from when a cut is found until switchToNewLog
	newLog        *dlq.Position // where reading goes on once the old log's records are finished
	// rewinding stops reading until the commit is back at the start of the new log. The next owner would otherwise take the
	// references of new records for those of the truncated ones.
	rewinding bool

	window           window
	references       map[int64]*entry // the entries that have a reference, by offset
	mostOpen         int              // the largest size that the present references map was seen to have
	streams          []*Stream
	streamsByName    map[string]*Stream
	backlogs         backlogs
	schedulingHeadOf *queue
	heaps            [phases]*entryHeap
	buffered         [pools]int64
	memory           memoryShare
	sending          int // records in flight
	pass             seekPass
	sought           *seekInFlight
	prefetched       []*entry // entries that a seek gave a payload; kept only if there are destinations

	// Opening references: see openreference.go and progress.go.
	highestReferenced int64
	highestFinished   int64
	queuesToReference []*queue // queues whose records should have got references, and could not yet
	progress          progress
	progressChecks    uint8 // how many there have been; it wraps
	draining          bool

	commands           commands
	reopened           int // references of redrives and replays
	pausedSince        dlq.Time
	pausedDestinations map[string]dlq.Time

	copies    copyState
	copyBytes int64

	writes  writes
	actions Actions
	changed bool // something has happened since the last PlanActions
}

// Takeover is what a new owner found in Kafka.
type Takeover struct {
	Partition dlq.Partition
	Commit    dlq.Commit // where to read from, which the group has acknowledged
	Ledger    *dlq.Ledger
	Source    Source
	Epoch     int64
	Backlogs  []dlq.Backlog // those that Ledger has open
	// Resolutions has been given the same changes as Ledger.
	Resolutions Resolutions
	// FormerCommit is where the group had got to in a topic that has since been recreated, or 0.
	FormerCommit int64
	// Relabelled has the offsets of the references whose stored destination is out of date.
	Relabelled []int64
}

// Add takes over a partition.
func (in *Instance) Add(t Takeover) *Partition {
	p := &Partition{
		instance: in, id: t.Partition, topicID: t.Commit.TopicID, epoch: t.Epoch, source: t.Source,
		position: t.Commit.Offset, leaderEpoch: t.Commit.LeaderEpoch, trail: t.Commit.Trail, storedTrail: t.Commit.Trail, contentKeys: t.Commit.ContentKeys,
		references: make(map[int64]*entry, len(t.Ledger.Open)), streamsByName: map[string]*Stream{}, gaps: map[*entry]int64{},
		pausedDestinations: map[string]dlq.Time{}, heaps: newHeaps(), highestReferenced: -1, highestFinished: -1,
		progress: newProgress(t.Commit.Offset, in.now), copies: copyState{oldest: math.MinInt64}, changed: true,
	}
	p.writes.deadLetters, p.writes.copies = map[int64]*entry{}, map[int64]*entry{}
	p.writes.removals = map[int64]int{}
	in.partitions = append(in.partitions, p)

	p.commands.byOffset = map[int64]int{}
	p.commands.resolutions = t.Resolutions
	p.SetPaused(t.Ledger.Pause != nil)
	for name := range t.Ledger.PausedDestinations {
		p.SetDestinationPaused(name, true)
	}
	if !in.hasDestinations {
		p.ensureStream("")
	}
	p.inheritBacklogs(&t)
	for _, c := range t.Ledger.Commands() {
		p.Command(c)
	}

	entries := make([]*entry, 0, len(t.Ledger.Open))
	for _, offset := range slices.Sorted(maps.Keys(t.Ledger.Open)) {
		e := p.newEntry(offset, t.Ledger.Open[offset])
		e.hasReference, e.committable = true, true
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b *entry) int { return a.queuePosition().Compare(b.queuePosition()) })
	for _, e := range entries {
		// The records between the commit and a reference are read again, and those of the same key must go first. So a
		// reference at or above the commit waits until the reader reaches it.
		p.registerReference(e)
		if e.ofOldLog || e.offset < p.position {
			p.queueReference(e)
		} else {
			p.loadedAhead = append(p.loadedAhead, e)
		}
	}
	slices.SortFunc(p.loadedAhead, func(a, b *entry) int { return cmp.Compare(a.offset, b.offset) })
	for _, offset := range slices.Sorted(maps.Keys(t.Ledger.Stale)) {
		p.Overwrite(offset, t.Ledger.StaleValue(offset))
	}
	for _, offset := range t.Relabelled {
		p.rewriteReference(p.references[offset])
	}
	return p
}

func (e *entry) queuePosition() dlq.QueuePosition {
	return dlq.QueuePosition{Offset: e.offset, Place: e.Place, Opened: e.Opened}
}

// registerReference adds a reference whose record is not in the window: one from a takeover, a backlog or a command.
func (p *Partition) registerReference(e *entry) {
	p.references[e.offset] = e
	e.stream.countReferences(1, e.failingCount())
	p.countReopened(e, 1)
	if e.Copy != nil {
		p.countCopy(e.Copy.Bytes)
	}
	p.highestReferenced = max(p.highestReferenced, e.Place-1)
	if e.TopicID == p.topicID {
		p.highestReferenced = max(p.highestReferenced, e.offset)
		e.stream.highestStarted = max(e.stream.highestStarted, e.offset)
	} else if e.offset >= p.position {
		p.markOfOldLog(e)
	}
}

// Commit returns how far the group may commit.
func (p *Partition) Commit() dlq.Commit {
	c := dlq.Commit{
		Offset: p.position, LeaderEpoch: p.leaderEpoch, TopicID: p.topicID, Backlogs: p.backlogs.mark.inCommit(),
		Trail: p.trail, ContentKeys: p.contentKeys,
	}
	if len(p.window.entries) > 0 {
		c.Offset, c.LeaderEpoch = p.window.entries[0].offset, p.window.entries[0].LeaderEpoch
	}
	return c
}

// Committed says that the group has acknowledged a commit.
func (p *Partition) Committed(c dlq.Commit) {
	p.backlogs.mark.noteCommitted(c)
	p.storedTrail = c.Trail
	if p.cut != nil {
		p.backlogs.due, p.changed = true, true
	}
	p.changed = p.changed || len(p.backlogs.wantedByStreams)+len(p.backlogs.wantedByQueues) > 0
	if p.rewinding {
		if c.Offset != p.position || c.Trail != p.trail {
			return // it was made before the rewind
		}
		p.rewinding, p.changed = false, true
	}
	p.progress.committed = c.Offset
	p.recheckCommands()
}

// Topic returns the name of the source topic.
func (p *Partition) Topic() string { return p.id.Topic }

// References returns how many references the partition has open.
func (p *Partition) References() int { return len(p.references) }

// AtRest reports whether the partition only waits for new records.
func (p *Partition) AtRest() bool {
	return p.reading && !p.changed && !p.draining && p.window.uncommittable+len(p.references)+len(p.backlogs.open)+len(p.commands.pending) == 0
}

// Drain stops the partition from starting anything new.
func (p *Partition) Drain() { p.draining, p.changed = true, true }

// Drained reports whether the next owner, starting from Commit, would repeat nothing.
func (p *Partition) Drained() bool {
	return p.draining && p.sending == 0 && p.writes.idle() && len(p.backlogs.obsolete) == 0 && p.Commit().Offset > p.highestFinished
}

// tick does the checks that no single event triggers.
func (p *Partition) tick() {
	if p.progressCheckDue() {
		p.startProgressCheck()
		p.keepCommitClose()
		p.tidyStreams()
		p.shrinkReferences()
	}
	p.overwriteStaleWrites()
	p.expireLoan()
	if !p.draining {
		p.changed = p.changed || p.hasDue()
		p.recheckCommands()
		p.openPendingReferences()
		p.expireReady()
		p.copyReferencesAtRisk()
		p.copyWindowAtRisk()
		p.unloadDelayed()
		p.tickBacklogs()
	}
}

func (p *Partition) tidyStreams() {
	if p.instance.hasDestinations && !p.draining {
		if p.pausedSince == 0 {
			p.moveDelayedOutOfWindow()
		}
		p.expireDeferred()
		p.closeIdleStreams()
	}
}

// shrinkReferences replaces the map of references once it is mostly empty, because a Go map never gives memory back.
func (p *Partition) shrinkReferences() {
	const worthwhile = 4096
	p.mostOpen = max(p.mostOpen, len(p.references))
	if p.mostOpen > 2*len(p.references)+worthwhile {
		p.references = maps.Collect(maps.All(p.references))
		p.mostOpen = len(p.references)
	}
}
