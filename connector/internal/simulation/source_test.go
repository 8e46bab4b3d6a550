package simulation

import (
	"bytes"
	"fmt"
	"slices"

	"reseek/connector/internal/core"
	"reseek/dlq"
)

// partition is all that Kafka holds about one source partition.
type partition struct {
	w  *world
	id dlq.Partition

	topicID     dlq.TopicID
	leaderEpoch int32
	cutAt       int64     // where leader epoch 0 ends, once there is a later one
	formerEnd   int64     // before the log was cut there
	era         int       // 1 once it has been cut
	restored    bool      // and the leader epoch stayed
	start       int64     // of the log
	log         []*record // by offset; nil where there is a transaction marker
	history     []*record // all that were ever produced

	journalID    dlq.TopicID
	journal      []*stored
	view         *dlq.Ledger   // what an owner would load from it
	openBacklogs []dlq.Backlog // the view's
	copies       map[dlq.CopyOf]*dlq.Record
	letters      []dlq.DeadLetter
	commit       *dlq.Commit
	tenure       *tenure // nil while the group assigns it to nobody

	// What the checks need to know.
	commands  map[int64]dlq.Command
	commanded map[int64]*fate // what each command was aimed at
	upsets    int             // how often an owner has ended without a drain
	troubleAt dlq.Time        // when it last lacked a working owner
	doubted   bool            // an unrepaired stale write has grown too old to be ignored
	stateLost bool
}

// record is a source record and what has truly become of it.
type record struct {
	dlq.Record
	destination     string
	era             int  // the partition's
	readAgain       bool // an owner could not tell that a cut had spared it
	passedBeforeCut bool
	contentKey      bool     // as it was last sent
	backloggedAt    dlq.Time // when the commit first passed it in a backlog
	mayBeDiscarded  bool     // an owner has begun to discard it from a backlog
	namedLost       bool     // by the dead letter for a range of a backlog
	removed         bool
	compacted       bool
	beforeBeginning bool // gone before anything showed that its partition was to be read
	passed          bool // by a commit
	referred        bool // a reference to it has been stored
	oversized       bool // Kafka refuses its copy and its dead letter until the target is fixed
	script          script
	fates           map[int64]*fate // by generation
}

func (r *record) String() string {
	return fmt.Sprintf("%v (key %s/%s, topic %d, epoch %d, era %d)", r.ID, r.destination, r.Key, r.TopicID[0], r.LeaderEpoch, r.era)
}

func newPartition(w *world, number int32) *partition {
	return &partition{
		w: w, id: dlq.Partition{Topic: "t", Number: number}, topicID: dlq.TopicID{1}, journalID: dlq.TopicID{1},
		view: dlq.NewLedger(), copies: map[dlq.CopyOf]*dlq.Record{},
		commands: map[int64]dlq.Command{}, commanded: map[int64]*fate{},
		commit: &dlq.Commit{LeaderEpoch: -1, TopicID: dlq.TopicID{1}, ReferenceTopicID: dlq.TopicID{1}},
	}
}

func (p *partition) end() int64 { return int64(len(p.log)) }

func (p *partition) produce(key []byte, null bool) {
	r := &record{
		Record:    dlq.Record{ID: p.id.At(p.end()), TopicID: p.topicID, LeaderEpoch: p.leaderEpoch, Timestamp: p.w.now, Key: key},
		oversized: p.w.oneIn(40), script: p.w.newScript(), destination: p.w.drawDestination(), era: p.era,
	}
	if !null {
		r.Value = fmt.Appendf(nil, "v%d", len(p.history))
	}
	r.fates = map[int64]*fate{0: {value: r.Value}}
	p.log, p.history = append(p.log, r), append(p.history, r)
	p.w.logf("produced %v null=%t %+v", r, null, r.script)
	if p.w.oneIn(10) {
		p.log = append(p.log, nil)
	}
}

// find returns the record with an identity, which may be long gone from the log.
func (p *partition) find(offset int64, topicID dlq.TopicID, leaderEpoch int32, timestamp dlq.Time) *record {
	for _, r := range p.history {
		if r.ID.Offset == offset && r.TopicID == topicID && r.LeaderEpoch == leaderEpoch && r.Timestamp == timestamp {
			return r
		}
	}
	p.w.broke("1/same-record", "there never was a record %v in topic %d at epoch %d", p.id.At(offset), topicID[0], leaderEpoch)
	return nil
}

func (p *partition) epochAt(offset int64) int32 {
	if offset < p.cutAt {
		return 0
	}
	return p.leaderEpoch
}

func (p *partition) chunk(from int64) core.Chunk {
	chunk := core.Chunk{Next: min(from+1+int64(p.w.IntN(10)), p.end())}
	chunk.LeaderEpoch = p.epochAt(chunk.Next - 1)
	for _, r := range p.log[from:chunk.Next] {
		if r != nil && !r.removed {
			chunk.Records = append(chunk.Records, &r.Record)
			chunk.Destinations = append(chunk.Destinations, p.w.destinationOf(r))
		}
	}
	return chunk
}

// seek reports false if the answer is not known yet.
func (p *partition) seek(want dlq.Want, topicID dlq.TopicID) (dlq.Found, bool) {
	found := dlq.Found{Offset: want.Offset}
	if want.Copy != nil {
		found.Record = p.copies[dlq.CopyOf{Offset: want.Offset, Copy: *want.Copy}]
		if found.Record == nil {
			found.Absence = dlq.CopyGone
		}
		if found.Record != nil || want.Copy.ByOperator() {
			return found, true
		}
	}
	switch {
	case want.TopicID != topicID:
		found.Absence = dlq.Replaced
	case topicID != p.topicID:
		return found, false
	case want.Offset >= p.end():
		found.Absence = dlq.Replaced
	case want.Offset < p.start:
		found.Absence = dlq.BeforeStart
	case p.log[want.Offset] == nil || p.log[want.Offset].removed:
		found.Absence = dlq.Skipped
	case !want.Matches(&p.log[want.Offset].Record):
		found.Absence = dlq.Replaced
	default:
		found.Record = &p.log[want.Offset].Record
	}
	return found, true
}

func (p *partition) applyRetention() {
	if p.tenure == nil || p.tenure.owner == nil || !p.tenure.process.running() || p.tenure.owner.draining || p.w.now < max(p.w.kafkaDownUntil, p.w.refusingUntil) {
		p.troubleAt = p.w.now
	}
	for retention := p.w.topic.Retention; retention > 0 && p.start < p.end(); p.start++ {
		if r := p.log[p.start]; r != nil && !r.removed {
			if p.w.now.Sub(r.Timestamp) <= retention {
				return
			}
			p.checkCopiedInTime(r)
			p.checkBacklogCopiedInTime(r)
			r.removed = true
			p.w.logf("retention removes %v", r)
		}
	}
}

func (p *partition) compactSource() {
	if !p.w.topic.Compacts {
		return
	}
	for i, r := range p.log {
		if r == nil || r.removed || r.Key == nil {
			continue
		}
		newer := slices.ContainsFunc(p.log[i+1:], func(n *record) bool { return n != nil && bytes.Equal(n.Key, r.Key) })
		if newer || r.Value == nil && p.w.now.Sub(r.Timestamp) > p.w.topic.TombstoneRetention {
			r.removed, r.compacted = true, true
			p.w.logf("compaction removes %v", r)
		}
	}
}

func (p *partition) cut(offset int64) {
	for _, r := range p.log[offset:] {
		if r != nil {
			r.removed = true
		}
	}
	p.log = slices.Clip(p.log[:offset])
}

func (p *partition) recreate() {
	p.cut(0)
	p.topicID[0]++
	p.start = 0
	if p.w.oneIn(2) { // Kafka deletes a topic's offsets, but a commit under way can bring them back
		p.commit = nil
	}
}

func (p *partition) truncate(offset int64) {
	p.w.logf("%v is truncated to %d", p.id, offset)
	p.formerEnd = p.end()
	p.cut(offset)
	p.leaderEpoch, p.era, p.cutAt = 1, 1, offset
	p.upsets++
}
