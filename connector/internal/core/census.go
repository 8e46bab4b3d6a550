package core

import "reseek/dlq"

// Census counts a partition's unfinished records. Taking one visits every reference.
type Census struct {
	States [dlq.Unreadable + 1]int // open references, by state
	Opened dlq.Time                // when the oldest was opened, or 0
	// OldestUncopied is the timestamp of the oldest unfinished record that has been read and has no copy, or 0.
	OldestUncopied dlq.Time

	Backlogs int
	// BacklogOffsets is how far behind the reader the lowest backlog begins. Not every record in that span is in a backlog.
	BacklogOffsets int64
	BacklogOpened  dlq.Time // when the oldest was opened, or 0
}

// Census counts the partition's unfinished records.
func (p *Partition) Census() (c Census) {
	earliest := func(known *dlq.Time, t dlq.Time) {
		if t > 0 && (*known == 0 || t < *known) {
			*known = t
		}
	}
	for _, e := range p.references {
		if e.phase == finished {
			continue
		}
		c.States[e.State]++
		earliest(&c.Opened, e.Opened)
		if e.Copy == nil {
			earliest(&c.OldestUncopied, e.Timestamp)
		}
	}
	for _, e := range p.window.entries {
		if !e.committable && !e.hasReference {
			earliest(&c.OldestUncopied, e.Timestamp)
		}
	}
	c.Backlogs = len(p.backlogs.open)
	for _, b := range p.backlogs.open {
		c.BacklogOffsets = max(c.BacklogOffsets, p.position-b.From)
		earliest(&c.BacklogOpened, b.Opened)
		earliest(&c.OldestUncopied, b.Timestamp)
	}
	return c
}
