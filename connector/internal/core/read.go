package core

import (
	"reseek/config"
	"reseek/dlq"
)

// Read asks for the records at a position.
type Read struct {
	At          dlq.Position
	LeaderEpoch int32     // of the record before it, or -1
	Trail       dlq.Trail // which the log must still match
	MaxBytes    int64
	// Room is how large a chunk may be. Kafka's batches are read whole, so a larger one needs a loan; see LoanTime.
	Room int64
}

// Chunk is a stretch of the source partition.
type Chunk struct {
	Records      []*dlq.Record
	Destinations []string // one for each record, or nil if the connector has none
	Next         int64    // the offset after the stretch, which may end in offsets that hold no record
	LeaderEpoch  int32    // at its end
}

// below returns the part of c that comes before an offset.
func (c Chunk) below(offset int64) Chunk {
	for len(c.Records) > 0 && c.Records[len(c.Records)-1].ID.Offset >= offset {
		c.Records = c.Records[:len(c.Records)-1]
	}
	if c.Next > offset {
		c.Next, c.LeaderEpoch = offset, -1
	}
	return c
}

func (p *Partition) askToRead() {
	if p.reading || len(p.chunk.Records) > 0 || p.isSwitchingLog() || p.waitsForMemory() {
		return
	}
	p.reading, p.askedBytes = true, p.readBytes()
	p.actions.Read = &Read{
		At:          dlq.Position{Partition: p.id, TopicID: p.topicID, Offset: p.position},
		LeaderEpoch: p.leaderEpoch, Trail: p.intactTrail(), MaxBytes: p.askedBytes, Room: p.chunkRoom(),
	}
}

// ReadDone takes the chunk that was asked for. The next PlanActions moves its records into the window.
func (p *Partition) ReadDone(chunk Chunk) {
	if p.cut == nil {
		p.trail = p.trail.Extend(p.position, chunk.Next, chunk.Records)
	} else {
		chunk = chunk.below(p.cut.Resume)
	}
	p.reading, p.changed = false, true
	p.chunk, p.chunkAt = chunk, p.instance.now
	p.chunkBytes = 0
	for _, r := range chunk.Records {
		p.chunkBytes += r.Size()
	}
}

// Position returns the offset below which every record has been read.
func (p *Partition) Position() int64 { return p.position }

// WindowBytes returns the size of the payloads that were read and are not in flight.
func (p *Partition) WindowBytes() int64 { return p.buffered[readPool] }

// WindowFull reports whether the partition reads no further until some record leaves the window or leaves memory.
func (p *Partition) WindowFull() bool {
	return p.window.uncommittable >= p.instance.window || !p.hasRoom(readPool)
}

// admit moves records from the chunk into the window while there is room.
func (p *Partition) admit() {
	p.switchToNewLog()
	for len(p.chunk.Records) > 0 {
		r := p.chunk.Records[0]
		if p.WindowFull() || p.isSwitchingLog() || p.outcomesBehind() {
			return
		}
		p.queueLoadedBelow(r.ID.Offset)
		switch loaded := p.nextLoaded(); {
		case loaded == nil || loaded.offset != r.ID.Offset:
			admitted := p.admitRecord(r)
			if !admitted {
				return
			}
		case loaded.want().Matches(r):
			p.queueLoadedBelow(r.ID.Offset + 1)
		default: // the log was truncated, and these references are to records that it no longer has
			p.position = r.ID.Offset // the references just queued may be waiting for the commit to pass them
			p.markOldLogFrom(r.ID.Offset)
			return
		}
		p.position, p.leaderEpoch = r.ID.Offset+1, r.LeaderEpoch
		p.chunk.Records[0], p.chunk.Records = nil, p.chunk.Records[1:]
		if len(p.chunk.Destinations) > 0 {
			p.chunk.Destinations = p.chunk.Destinations[1:]
		}
	}
	if p.chunk.Next > p.position {
		p.queueLoadedBelow(p.chunk.Next)
		p.position, p.leaderEpoch = p.chunk.Next, p.chunk.LeaderEpoch
	}
	p.chunk = Chunk{}
	p.beginLogSwitchAtCut()
}

// admitRecord puts r in the window and in its key's queue, or passes it to its backlog. It reports false if r must wait for a
// backlog to be stored or to end.
func (p *Partition) admitRecord(r *dlq.Record) bool {
	skipped := r.Value == nil && p.instance.settings.OnNull == config.NullSkip
	if skipped && !p.instance.settings.Outcomes.Enabled {
		return true
	}
	ref := dlq.Refer(r)
	if len(p.chunk.Destinations) > 0 {
		ref.Destination = p.chunk.Destinations[0]
	}
	if skipped {
		p.skipNull(r, &ref)
		return true
	}
	s := p.ensureStream(ref.Destination)
	if b := s.backlogFor(r.ID.Offset, ref.KeyHash); b != nil {
		if !b.acceptsRecords() {
			return false
		}
		b.last = r.ID.Offset
		return true
	}
	e := s.newEntry(r.ID.Offset, &ref)
	p.addToWindow(e)
	p.keepPayload(e, r, readPool)
	p.enqueue(e)
	s.destination.Admitted(e.offset)
	// If its destination's earlier records have references, the next tick would give it one anyway.
	if s.references > s.failing && e.isUnsent() && s.mustLeaveWindow() {
		p.tryMoveOutOfWindow(e)
	}
	return true
}

func (p *Partition) addToWindow(e *entry) {
	p.window.add(e)
	e.stream.unreferenced++
}

func (p *Partition) nextLoaded() *entry {
	if len(p.loadedAhead) == 0 {
		return nil
	}
	return p.loadedAhead[0]
}

// queueLoadedBelow queues the references from the takeover that lie below an offset. They keep their attempts and due times.
func (p *Partition) queueLoadedBelow(offset int64) {
	for e := p.nextLoaded(); e != nil && e.offset < offset; e = p.nextLoaded() {
		p.loadedAhead[0], p.loadedAhead = nil, p.loadedAhead[1:]
		p.queueReference(e)
	}
}

// ReadBelowLogStart answers a Read whose position Kafka has deleted. start is where the log now begins.
func (p *Partition) ReadBelowLogStart(start int64) {
	p.reading, p.changed, p.leaderEpoch = false, true, -1
	if p.source.Compacts && !p.source.Deletes {
		p.chunk = Chunk{Next: start, LeaderEpoch: -1}
		return
	}
	p.deadLetterUnread(start)
}

// deadLetterUnread dead-letters the offsets from the position up to end as lost. It leaves out those with a reference, which
// may have a copy.
func (p *Partition) deadLetterUnread(end int64) {
	for p.position < end {
		next := end
		if loaded := p.nextLoaded(); loaded != nil {
			next = min(loaded.offset, end)
		}
		if next > p.position {
			gap := p.newEntry(p.position, &dlq.Reference{TopicID: p.topicID, LeaderEpoch: p.leaderEpoch})
			gap.missing = dlq.BeforeStart
			p.gaps[gap] = next - 1
			p.addToWindow(gap)
			p.deadLetterLost(gap, "Kafka removed the records before they were read")
		}
		p.position = min(next+1, end)
		p.queueLoadedBelow(p.position)
	}
}

func (p *Partition) lastOffset(e *entry) int64 {
	if last, isGap := p.gaps[e]; isGap {
		return last
	}
	return e.offset
}
