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
	in      *Instance
	id      dlq.Partition
	topicID dlq.TopicID
	epoch   int64 // this owner's
	source  Source
	removed bool

	// Reading: see read.go and retire.go.
	position    int64    // every record below it has been admitted
	leaderEpoch int32    // of the record before position
	chunk       Chunk    // read and not yet admitted
	chunkBytes  int64    // the size that it came with
	chunkAt     dlq.Time // when it did
	slowBytes   int64    // in requests that have outlasted a loan
	reading     bool     // a chunk has been asked for
	askedBytes  int64    // for that one
	toAdopt     []*entry
	gaps        map[*entry]int64 // the last offset of each lost range
	orphans     int
	trail       dlq.Trail // of all that was read, and of the old log until the switch to its successor
	storedTrail dlq.Trail // of the last commit that was acknowledged
	contentKeys dlq.ContentKeys
	cut         *cut // from when it is found until that switch
	successor   *dlq.Position
	// rewinding stops reading until the commit is back at the successor. The next owner
	// would otherwise take the references of new records for those of the truncated ones.
	rewinding bool

	window        window
	references    map[int64]*entry // the parked entries, by offset
	mostOpen      int              // the most references that the present map has held at a beat
	streams       []*Stream
	streamsByName map[string]*Stream
	backlogs      backlogs
	promoting     *queue
	heaps         [phases]*entryHeap
	buffered      [pools]int64
	share         share
	sending       int // records in flight
	sweep         sweep
	sought        *seekInFlight
	prefetched    []*entry // those that a seek gave a payload, if there are destinations

	// Parking: see park.go and progress.go.
	highestParked   int64
	highestFinished int64
	parkLater       []*queue // those whose records could not be parked when they should have been
	progress        progress
	beat            uint8
	draining        bool

	commands           commands
	reopened           int // references of redrives and replays
	pausedSince        dlq.Time
	pausedDestinations map[string]dlq.Time

	rescue    rescue
	copyBytes int64

	writes  writes
	actions Actions
	changed bool // something happened since the last Take
}

// Takeover is what a new owner found in Kafka.
type Takeover struct {
	Partition dlq.Partition
	Commit    dlq.Commit // where to read from, which the group has acknowledged
	Ledger    *dlq.Ledger
	Source    Source
	Epoch     int64
	Backlogs  []dlq.Backlog // the ledger's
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
		in: in, id: t.Partition, topicID: t.Commit.TopicID, epoch: t.Epoch, source: t.Source,
		position: t.Commit.Offset, leaderEpoch: t.Commit.LeaderEpoch, trail: t.Commit.Trail, storedTrail: t.Commit.Trail, contentKeys: t.Commit.ContentKeys,
		references: make(map[int64]*entry, len(t.Ledger.Open)), streamsByName: map[string]*Stream{}, gaps: map[*entry]int64{},
		pausedDestinations: map[string]dlq.Time{}, heaps: newHeaps(), highestParked: -1, highestFinished: -1,
		progress: newProgress(t.Commit.Offset, in.now), rescue: rescue{oldest: math.MinInt64}, changed: true,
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
		p.stream("")
	}
	p.inheritBacklogs(&t)
	for _, c := range t.Ledger.Commands() {
		p.Command(c)
	}

	entries := make([]*entry, 0, len(t.Ledger.Open))
	for _, offset := range slices.Sorted(maps.Keys(t.Ledger.Open)) {
		e := p.newEntry(offset, t.Ledger.Open[offset])
		e.parked, e.settled, entries = true, true, append(entries, e)
	}
	slices.SortFunc(entries, func(a, b *entry) int { return a.queuePosition().Compare(b.queuePosition()) })
	for _, e := range entries {
		// The records between the commit and a reference are read again,
		// and those of its key must go first. So it waits for the reader.
		p.register(e)
		if e.orphan || e.offset < p.position {
			p.adopt(e)
		} else {
			p.toAdopt = append(p.toAdopt, e)
		}
	}
	slices.SortFunc(p.toAdopt, func(a, b *entry) int { return cmp.Compare(a.offset, b.offset) })
	for _, offset := range slices.Sorted(maps.Keys(t.Ledger.Stale)) {
		p.Overwrite(offset, t.Ledger.StaleValue(offset))
	}
	for _, offset := range t.Relabelled {
		p.rewrite(p.references[offset])
	}
	return p
}

func (e *entry) queuePosition() dlq.QueuePosition {
	return dlq.QueuePosition{Offset: e.offset, Place: e.Place, Opened: e.Opened}
}

// register counts a reference that did not come from the window.
func (p *Partition) register(e *entry) {
	p.references[e.offset] = e
	e.stream.count(1, e.failingCount())
	p.countReopened(e, 1)
	if e.Copy != nil {
		p.countCopy(e.Copy.Bytes)
	}
	p.highestParked = max(p.highestParked, e.Place-1)
	if e.TopicID == p.topicID {
		p.highestParked = max(p.highestParked, e.offset)
		e.stream.touched = max(e.stream.touched, e.offset)
	} else if e.offset >= p.position {
		p.orphan(e)
	}
}

// Commit returns how far the group may commit.
func (p *Partition) Commit() dlq.Commit {
	c := dlq.Commit{
		Offset: p.position, LeaderEpoch: p.leaderEpoch, TopicID: p.topicID, Backlogs: p.backlogs.guard.inCommit(),
		Trail: p.trail, ContentKeys: p.contentKeys,
	}
	if len(p.window.entries) > 0 {
		c.Offset, c.LeaderEpoch = p.window.entries[0].offset, p.window.entries[0].LeaderEpoch
	}
	return c
}

// Committed says that the group has acknowledged a commit.
func (p *Partition) Committed(c dlq.Commit) {
	p.backlogs.guard.noteCommitted(c)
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

// Topic returns the name of the partition's.
func (p *Partition) Topic() string { return p.id.Topic }

// References returns how many are open.
func (p *Partition) References() int { return len(p.references) }

// AtRest reports whether the partition only waits for new records.
func (p *Partition) AtRest() bool {
	return p.reading && !p.changed && !p.draining && p.window.unsettled+len(p.references)+len(p.backlogs.open)+len(p.commands.pending) == 0
}

// Drain stops the partition from starting anything new.
func (p *Partition) Drain() { p.draining, p.changed = true, true }

// Drained reports whether the next owner, starting from Commit, would repeat nothing.
func (p *Partition) Drained() bool {
	return p.draining && p.sending == 0 && p.writes.idle() && len(p.backlogs.obsolete) == 0 && p.Commit().Offset > p.highestFinished
}

func (p *Partition) tick() {
	if p.startBeat() {
		p.keepCommitClose()
		p.beatStreams()
		p.shrinkReferences()
	}
	p.repair()
	p.endLoan()
	if !p.draining {
		p.changed = p.changed || p.hasDue()
		p.recheckCommands()
		p.parkPending()
		p.expireReady()
		p.rescueReferences()
		p.rescueUnread()
		p.unloadDelayed()
		p.tickBacklogs()
	}
}

func (p *Partition) beatStreams() {
	if p.in.hasDestinations && !p.draining {
		if p.pausedSince == 0 {
			p.parkDelayed()
		}
		p.expireDeferred()
		p.closeIdleStreams()
	}
}

// shrinkReferences gives back the room of references that have closed, which a map keeps for ever.
func (p *Partition) shrinkReferences() {
	const worthwhile = 4096
	p.mostOpen = max(p.mostOpen, len(p.references))
	if p.mostOpen > 2*len(p.references)+worthwhile {
		p.references = maps.Collect(maps.All(p.references))
		p.mostOpen = len(p.references)
	}
}
