package dlq

import "fmt"

// Resolution marks a dead letter as redriven or discarded. A crash can write a dead letter twice, so a resolution covers
// every dead letter that has the same Letter, up to its Offset.
type Resolution struct {
	V      int    `json:"v"`
	Action Action `json:"action"` // Redrive or Discard
	By     string `json:"by"`
	At     Time   `json:"at"`
	Letter int64  `json:"letter"`
	// Where the dead letter is. The resolution is removed once Kafka has deleted the dead letter.
	TopicID   TopicID `json:"topic_id"`
	Partition int32   `json:"partition"`
	Offset    int64   `json:"offset"`

	Token    int64 `json:"token"`    // tells two resolutions of one dead letter apart; 0 if an earlier release wrote it
	Edited   bool  `json:"edited"`   // the redrive has a new value
	Restated bool  `json:"restated"` // written again, because a later discard had overwritten it
}

// Final reports whether r is known to be the dead letter's first resolution, even if compaction has removed the others. A
// redrive's always is, since an owner writes it only after it has applied the command.
func (r Resolution) Final() bool { return r.Action == Redrive || r.Restated }

// Is reports whether r and other stand for one action of one operator.
func (r Resolution) Is(other *Resolution) bool {
	if r.Token == 0 || other.Token == 0 {
		return r.Action == other.Action && r.By == other.By && r.At == other.At
	}
	return r.Token == other.Token
}

// Letter identifies a dead letter: it is the same for those that repeat one
// failure, and differs for each generation of each record, in every topic.
func (d *DeadLetter) Letter() int64 {
	ref := &d.Reference
	text := fmt.Appendf(nil, "%s %s %d %d", d.ID, ref.TopicID, ref.LeaderEpoch, ref.Generation)
	if d.Reused {
		text = fmt.Appendf(text, " %d", int64(ref.Timestamp))
	}
	return tokenOf(text)
}

// Resolved is a Resolution and the record whose dead letter it is about.
type Resolved struct {
	ID         ID
	Resolution Resolution
}
