package dlq

import (
	"cmp"
	"fmt"

	"reseek/config"
)

// Selector picks the records of one destination, or of one key within it.
type Selector struct {
	Destination string // empty for a connector that has no destinations
	KeyHash     uint64 // 0 picks every key
}

// Picks reports whether s picks the record that r refers to.
func (s Selector) Picks(r *Reference) bool {
	return s.Destination == r.Destination && (s.KeyHash == 0 || s.KeyHash == r.KeyHash)
}

// String describes s for people.
func (s Selector) String() string {
	switch {
	case s.KeyHash == 0:
		return fmt.Sprintf("destination %q", s.Destination)
	case s.Destination == "":
		return fmt.Sprintf("key hash %016x", s.KeyHash)
	}
	return fmt.Sprintf("key hash %016x of destination %q", s.KeyHash, s.Destination)
}

// Backlog says that every record which its Selector picks in one source partition, from an offset on, is waiting. Those
// records have no references, so a backlog costs the same however many it covers.
type Backlog struct {
	Selector
	From        int64 // the first offset that it covers
	LeaderEpoch int32 // of the record there, or -1
	Timestamp   Time  // of its oldest record, or of one shortly before that
	Through     int64 // the last offset that it was known to cover when it was stored
	TopicID     TopicID
	Opened      Time

	// The settings that decide which records it picks, and what they wait for.
	DestinationBy string
	Ordering      config.Ordering
}

// Covers reports whether the record at offset, which r refers to, waits in b.
func (b *Backlog) Covers(offset int64, r *Reference) bool {
	return offset >= b.From && r.TopicID == b.TopicID && b.Picks(r)
}

// BacklogID is the last part of a backlog's key. Each owner uses keys of its own, so that a former owner's late tombstone
// cannot delete a backlog that the next owner has added records to.
type BacklogID struct {
	Serial int64 // counts the backlogs of one owner
	Epoch  int64
}

func (id BacklogID) compare(other BacklogID) int {
	return cmp.Or(cmp.Compare(id.Epoch, other.Epoch), cmp.Compare(id.Serial, other.Serial))
}
