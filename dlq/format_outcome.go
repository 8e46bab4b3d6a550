package dlq

import (
	"encoding/json"
	"errors"
)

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

// encodeForTombstone leaves out the key and the response, which the reference topic must not hold.
func (o *Outcome) encodeForTombstone() []byte {
	short := *o
	short.Key = nil
	short.Response = ""
	return short.Encode()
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

// DecodeOutcome reads a record of the outcomes topic. With a nil key it also reads the header of a reference's tombstone.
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
		o.LastOffset = *stored.LastOffset
		o.Range = true
	}
	return o, nil
}
