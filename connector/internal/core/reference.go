package core

import "reseek/dlq"

// origin holds the fields of a reference that are the same for most entries of a stream. To save memory, entries share one
// origin, so a field is set only through [entry.ownOrigin].
type origin struct {
	stream                          *Stream
	TopicID                         dlq.TopicID
	LeaderEpoch                     int32
	Generation, Place, LastTryBelow int64
	Copy                            *dlq.Copy
	Pace                            *dlq.Pace
	Foreign                         *string
}

// ownOrigin gives e an origin that no other entry has, to be changed at once.
func (e *entry) ownOrigin() *origin {
	e.origin = new(*e.origin)
	return e.origin
}

// destinationOf returns the destination that r names, or "" if the connector has no destinations, whatever r says.
func (p *Partition) destinationOf(r *dlq.Reference) string {
	if !p.instance.hasDestinations {
		return ""
	}
	return r.Destination
}

func (p *Partition) newEntry(offset int64, r *dlq.Reference) *entry {
	return p.ensureStream(p.destinationOf(r)).newEntry(offset, r)
}

func (s *Stream) newEntry(offset int64, r *dlq.Reference) *entry {
	o := origin{s, r.TopicID, r.LeaderEpoch, r.Generation, r.Place, r.LastTryBelow, r.Copy, r.Pace, r.Foreign}
	shared := s.origin
	if shared == nil || *shared != o {
		shared = new(o)
		if o == (origin{stream: s, TopicID: r.TopicID, LeaderEpoch: r.LeaderEpoch}) {
			s.origin = shared
		}
	}
	return &entry{
		origin: shared, offset: offset, KeyHash: r.KeyHash,
		Timestamp: r.Timestamp, Opened: r.Opened, FirstFailed: r.FirstFailed, Next: r.Next, Error: r.Error,
		Attempts: r.Attempts, Failures: r.Failures, Status: r.Status, State: r.State, Reason: r.Reason, Null: r.Null,
	}
}

func (e *entry) reference() dlq.Reference {
	return dlq.Reference{
		TopicID: e.TopicID, LeaderEpoch: e.LeaderEpoch, Generation: e.Generation, Place: e.Place,
		LastTryBelow: e.LastTryBelow, Copy: e.Copy, Pace: e.Pace, Foreign: e.Foreign, KeyHash: e.KeyHash,
		Timestamp: e.Timestamp, Opened: e.Opened, FirstFailed: e.FirstFailed, Next: e.Next, Error: e.Error,
		Attempts: e.Attempts, Failures: e.Failures, Status: e.Status, State: e.State, Reason: e.Reason, Null: e.Null,
		Destination: e.stream.name, DestinationBy: e.stream.partition.instance.destinationBy,
	}
}

// cause describes e's last failure. It has none of the target's words, so it is safe to log.
func (e *entry) cause() string { return (&dlq.Reference{Status: e.Status, Error: e.Error}).Cause() }

func (e *entry) want() dlq.Want {
	return dlq.Want{Offset: e.offset, TopicID: e.TopicID, LeaderEpoch: e.LeaderEpoch, Timestamp: e.Timestamp, KeyHash: e.KeyHash, Copy: e.Copy}
}

// refersTo reports whether r is about e's record, and not another that has had its offset.
func (e *entry) refersTo(r *dlq.Reference) bool {
	return e.TopicID == r.TopicID && e.LeaderEpoch == r.LeaderEpoch && e.want().MatchesContent(r.Timestamp, r.KeyHash)
}
