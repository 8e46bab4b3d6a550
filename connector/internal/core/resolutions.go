package core

import (
	"slices"
	"unique"

	"reseek/dlq"
)

// Resolutions decides which redrives come too late. Of the redrives and discards of one dead letter,
// the first in the reference topic wins, unless it is a redrive that the owner refuses.
// The zero value is ready for use.
type Resolutions struct {
	resolved map[int64]coverage   // by Letter, for as long as Kafka keeps the dead letter
	redrives map[int64][]*redrive // those without a receipt, by Letter
	letters  map[int64]int64      // the Letter of each redrive without a receipt, by command ID
	epoch    int64                // the highest so far
}

// coverage says which repeats of a dead letter are resolved.
type coverage struct {
	topic   unique.Handle[dlq.TopicID]
	through int64
}

func coverageOf(r *dlq.Resolution) coverage { return coverage{unique.Make(r.TopicID), r.Offset} }

func (c coverage) covers(r *dlq.Resolution) bool {
	return c.topic == unique.Make(r.TopicID) && r.Offset <= c.through
}

// redrive is a command that would resolve a dead letter.
type redrive struct {
	commandID  int64
	resolution *dlq.Resolution
	late       bool
}

// Apply takes in the next change that a takeover reads.
func (rs *Resolutions) Apply(c dlq.Change) {
	rs.epoch = max(rs.epoch, c.Epoch)
	switch {
	case c.Kind == dlq.ResolutionChange:
		rs.resolve(new(dlq.DecodeResolution(c.Number, c.Value)))
	case c.Kind != dlq.CommandChange:
	case c.Value != nil:
		rs.addCommand(new(dlq.DecodeCommand(c.Offset, c.Number, c.Value)))
	case c.Epoch == dlq.NoEpoch || c.Epoch == rs.epoch: // a fenced owner's receipt may not end the command
		rs.remove(c.Number)
	}
}

// Resolved takes a resolution that someone else has written. It must come in its place among the commands.
func (p *Partition) Resolved(r dlq.Resolution) { p.commands.resolutions.resolve(&r) }

func (rs *Resolutions) init() {
	if rs.resolved == nil {
		rs.resolved, rs.redrives, rs.letters = map[int64]coverage{}, map[int64][]*redrive{}, map[int64]int64{}
	}
}

func (rs *Resolutions) resolve(r *dlq.Resolution) {
	rs.init()
	if r.Action == "" { // a tombstone, or unreadable
		delete(rs.resolved, r.Letter)
		return
	}
	if earlier, known := rs.resolved[r.Letter]; known && earlier.covers(r) && !r.Final() {
		return
	}
	covered := coverageOf(r)
	rs.resolved[r.Letter] = covered
	if !r.Final() {
		return
	}
	for _, other := range rs.redrives[r.Letter] {
		other.late = other.late || covered.covers(other.resolution) && !other.resolution.Is(r)
	}
}

// addCommand notes a redrive, and whether its dead letter was resolved before it. It ignores a command that it already has,
// or that resolves no dead letter.
func (rs *Resolutions) addCommand(c *dlq.Command) {
	if _, known := rs.letters[c.ID]; known || c.Resolves == nil {
		return
	}
	rs.init()
	letter := c.Resolves.Letter
	late := rs.resolved[letter].covers(c.Resolves)
	rs.redrives[letter] = append(rs.redrives[letter], &redrive{commandID: c.ID, resolution: c.Resolves, late: late})
	rs.letters[c.ID] = letter
}

func (rs *Resolutions) remove(commandID int64) {
	letter, known := rs.letters[commandID]
	if !known {
		return
	}
	delete(rs.letters, commandID)
	rs.redrives[letter] = slices.DeleteFunc(rs.redrives[letter], func(r *redrive) bool { return r.commandID == commandID })
	if len(rs.redrives[letter]) == 0 {
		delete(rs.redrives, letter)
	}
}

func (rs *Resolutions) isLate(c *dlq.Command) bool {
	return c.Resolves != nil && slices.ContainsFunc(rs.redrives[c.Resolves.Letter], func(r *redrive) bool { return r.commandID == c.ID && r.late })
}

// noteResult takes the result of a command as soon as it is applied, since the next command may be applied before this one's
// resolution is written.
func (rs *Resolutions) noteResult(c *dlq.Command, result dlq.Result) {
	rs.remove(c.ID)
	if c.Resolves != nil && result == dlq.Applied {
		rs.resolve(c.Resolves)
	}
}
