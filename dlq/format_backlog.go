package dlq

import (
	"encoding/json"
	"errors"
	"fmt"

	"reseek/config"
)

// backlogVersion is the "v" of a backlog, and of a commit that is made while one is open.
const backlogVersion = 2

type backlogJSON struct {
	V             int             `json:"v"`
	Destination   string          `json:"destination,omitzero"`
	KeyHash       keyHash         `json:"key_hash,omitzero"`
	From          *int64          `json:"from"`
	Through       int64           `json:"through"`
	Opened        Time            `json:"opened"`
	Timestamp     int64           `json:"timestamp"`
	TopicID       TopicID         `json:"topic_id"`
	LeaderEpoch   int32           `json:"leader_epoch"`
	DestinationBy string          `json:"destination_by,omitzero"`
	Ordering      config.Ordering `json:"ordering"`
}

func (b *Backlog) encode() []byte {
	if b == nil {
		return nil
	}
	return marshal(backlogJSON{
		V: backlogVersion, Destination: b.Destination, KeyHash: keyHash(b.KeyHash), From: &b.From, Through: b.Through,
		Opened: b.Opened, Timestamp: int64(b.Timestamp), TopicID: b.TopicID, LeaderEpoch: b.LeaderEpoch,
		DestinationBy: b.DestinationBy, Ordering: b.Ordering,
	})
}

func decodeBacklog(value []byte) (Backlog, error) {
	var stored backlogJSON
	err := json.Unmarshal(value, &stored)
	switch {
	case stored.V != backlogVersion && stored.V != 0:
		return Backlog{}, fmt.Errorf("has version %d, and this release reads version %d", stored.V, backlogVersion)
	case err != nil:
		return Backlog{}, errors.New("is not the JSON of a backlog") // the parser's own text can quote the value
	case stored.V == 0 || stored.From == nil || *stored.From < 0 || stored.TopicID == TopicID{}:
		return Backlog{}, errors.New("lacks v, from or topic_id")
	case stored.Destination == "" && stored.KeyHash == 0:
		return Backlog{}, errors.New("has neither destination nor key_hash")
	}
	return Backlog{
		Selector: Selector{Destination: stored.Destination, KeyHash: uint64(stored.KeyHash)},
		From:     *stored.From, Through: stored.Through, Opened: stored.Opened, Timestamp: Time(stored.Timestamp),
		TopicID: stored.TopicID, LeaderEpoch: stored.LeaderEpoch, DestinationBy: stored.DestinationBy, Ordering: stored.Ordering,
	}, nil
}
