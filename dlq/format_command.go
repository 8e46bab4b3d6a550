package dlq

import "encoding/json"

type commandJSON struct {
	V           int             `json:"v"`
	Action      Action          `json:"action"`
	By          string          `json:"by"`
	At          Time            `json:"at"`
	TopicID     TopicID         `json:"topic_id"`
	LeaderEpoch int32           `json:"leader_epoch"`
	Timestamp   int64           `json:"timestamp,omitzero"`
	Generation  int64           `json:"generation"`
	Opens       json.RawMessage `json:"opens,omitzero"`
	Resolves    *Resolution     `json:"resolves,omitzero"`
	Destination string          `json:"destination,omitzero"`
	KeyHash     keyHash         `json:"key_hash,omitzero"`
}

// Encode returns the command's stored value. Its key holds the offset and the ID.
func (c *Command) Encode() []byte {
	stored := commandJSON{
		V: version, Action: c.Action, By: c.By, At: c.At,
		TopicID: c.TopicID, LeaderEpoch: c.LeaderEpoch, Generation: c.Generation, Resolves: c.Resolves,
		Timestamp: int64(c.Timestamp), Destination: c.Backlog.Destination, KeyHash: keyHash(c.Backlog.KeyHash),
	}
	if c.Opens != nil {
		stored.Opens = c.Opens.Encode()
	}
	return marshal(stored)
}

// DecodeCommand reads what Encode writes. A command that this release cannot carry out comes back with no Action.
func DecodeCommand(offset, id int64, value []byte) Command {
	unsupported := Command{ID: id, Offset: offset}
	var stored commandJSON
	if json.Unmarshal(value, &stored) != nil || stored.V != version {
		return unsupported
	}
	c := Command{
		ID: id, Offset: offset, Action: stored.Action, By: stored.By, At: stored.At,
		TopicID: stored.TopicID, LeaderEpoch: stored.LeaderEpoch, Generation: stored.Generation, Resolves: stored.Resolves,
		Timestamp: Time(stored.Timestamp),
	}
	switch c.Action {
	case Retry, Hold, Discard, Confirm:
	case DiscardBacklog:
		c.Backlog = Selector{Destination: stored.Destination, KeyHash: uint64(stored.KeyHash)}
	case Edit, Redrive, Replay:
		opens, err := DecodeReference(stored.Opens)
		if err != nil || c.Action == Edit && opens.Copy == nil {
			return unsupported
		}
		c.Opens = &opens
	default:
		return unsupported
	}
	return c
}

func (r Resolution) encode() []byte {
	r.V = version
	return marshal(r)
}

// DecodeResolution reads a stored resolution. If this release cannot read the value, the result has only its Letter.
func DecodeResolution(letter int64, value []byte) Resolution {
	var r Resolution
	if json.Unmarshal(value, &r) != nil || r.V != version {
		r = Resolution{}
	}
	r.Letter = letter
	return r
}
