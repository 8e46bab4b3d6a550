package dlq

import (
	"encoding/json"
	"errors"
)

// OutcomeKind says how a record ended.
type OutcomeKind string

// The ways in which a record can end.
const (
	OutcomeDelivered  OutcomeKind = "delivered"
	OutcomeDeadLetter OutcomeKind = "dead_letter"
	OutcomeDiscarded  OutcomeKind = "discarded"  // by a rule, a setting or an operator
	OutcomeFiltered   OutcomeKind = "filtered"   // by mapping.filter or on_null
	OutcomeSuperseded OutcomeKind = "superseded" // compaction removed it in favour of a newer value
)

// Outcome is what became of one generation of a record, or of a range of records that were never read.
type Outcome struct {
	ID ID
	// LastOffset is the ID's offset, or the end of a range. Of a range, only the records that Destination
	// and KeyHash pick are meant, and of those only the ones that have no outcome of their own.
	LastOffset  int64
	TopicID     TopicID
	Generation  int64
	Kind        OutcomeKind
	At          Time
	Key         []byte // nil if it is null, gone or kept out
	KeyHash     uint64
	Destination string
	Response    string
	Attempts    int32 // those that count towards max_attempts, and the one that succeeded
	Status      int16 // of the last answer, or 0
	Reason      Reason
	Range       bool
	Edited      bool // this generation is known to be an edit of the reference
}

// Encode returns the outcome's stored value.
func (o *Outcome) Encode() []byte {
	line := beginLine(220+len(o.ID.Partition.Topic)+len(o.Destination)+len(o.Response)).
		recordID("id", o.ID).
		text("outcome", string(o.Kind)).
		number("attempts", int64(o.Attempts)).
		number("status", int64(o.Status)).
		time("at", o.At).
		optionalText("response", o.Response).
		number("generation", o.Generation).
		topicID("topic_id", o.TopicID).
		optionalText("destination", o.Destination).
		optionalText("reason", o.Reason.String())
	if o.Range {
		line = line.number("last_offset", o.LastOffset)
	}
	if o.Key == nil {
		line = line.optionalKeyHash("key_hash", o.KeyHash)
	}
	return line.optionalFlag("edited", o.Edited).end()
}

type outcomeJSON struct {
	V           int         `json:"v"`
	ID          string      `json:"id"`
	Kind        OutcomeKind `json:"outcome"`
	Attempts    int32       `json:"attempts"`
	Status      int16       `json:"status"`
	At          Time        `json:"at"`
	Response    string      `json:"response"`
	Generation  int64       `json:"generation"`
	TopicID     TopicID     `json:"topic_id"`
	Destination string      `json:"destination"`
	Reason      Reason      `json:"reason"`
	LastOffset  *int64      `json:"last_offset"`
	KeyHash     keyHash     `json:"key_hash"`
	Edited      bool        `json:"edited"`
}

// DecodeOutcome reads a record of the outcomes topic, or with no key the header of a tombstone.
func DecodeOutcome(key, value []byte) (Outcome, error) {
	var stored outcomeJSON
	if err := json.Unmarshal(value, &stored); err != nil {
		return Outcome{}, err
	}
	id, err := ParseID(stored.ID)
	if err != nil || stored.V != version || stored.Kind == "" {
		return Outcome{}, errors.New("it is not an outcome that this release can read")
	}
	o := Outcome{
		ID: id, LastOffset: id.Offset, TopicID: stored.TopicID, Generation: stored.Generation, Kind: stored.Kind, At: stored.At,
		Key: key, KeyHash: uint64(stored.KeyHash), Destination: stored.Destination, Response: stored.Response,
		Attempts: stored.Attempts, Status: stored.Status, Reason: stored.Reason, Edited: stored.Edited,
	}
	if key != nil {
		o.KeyHash = HashKey(key)
	}
	if stored.LastOffset != nil {
		o.LastOffset, o.Range = *stored.LastOffset, true
	}
	return o, nil
}

// encodeForTombstone leaves out the key and the response, which the reference topic must not hold.
func (o *Outcome) encodeForTombstone() []byte {
	short := *o
	short.Key = nil
	short.Response = ""
	return short.Encode()
}
