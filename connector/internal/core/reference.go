package core

import "reseek/dlq"

// origin holds the fields of a reference that most entries have in common.
// Entries share one, so a field is set only through [entry.ownOrigin].
type origin struct {
	TopicID                         dlq.TopicID
	LeaderEpoch                     int32
	Generation, Place, LastTryBelow int64
	Copy                            *dlq.Copy
	Foreign                         *string
}

// ownOrigin gives e an origin that no other entry has, to be changed at once.
func (e *entry) ownOrigin() *origin {
	e.origin = new(*e.origin)
	return e.origin
}

func (p *Partition) newEntry(offset int64, r *dlq.Reference) *entry {
	o := origin{r.TopicID, r.LeaderEpoch, r.Generation, r.Place, r.LastTryBelow, r.Copy, r.Foreign}
	shared := p.origins[r.LeaderEpoch]
	if shared == nil || *shared != o {
		if shared = new(o); o == (origin{TopicID: p.topicID, LeaderEpoch: r.LeaderEpoch}) {
			p.origins[r.LeaderEpoch] = shared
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
		LastTryBelow: e.LastTryBelow, Copy: e.Copy, Foreign: e.Foreign, KeyHash: e.KeyHash,
		Timestamp: e.Timestamp, Opened: e.Opened, FirstFailed: e.FirstFailed, Next: e.Next, Error: e.Error,
		Attempts: e.Attempts, Failures: e.Failures, Status: e.Status, State: e.State, Reason: e.Reason, Null: e.Null,
	}
}

// cause is safe to log.
func (e *entry) cause() string { return (&dlq.Reference{Status: e.Status, Error: e.Error}).Cause() }

func (e *entry) want() dlq.Want {
	return dlq.Want{Offset: e.offset, TopicID: e.TopicID, LeaderEpoch: e.LeaderEpoch, Timestamp: e.Timestamp, Copy: e.Copy}
}
