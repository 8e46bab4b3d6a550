package dlq

import (
	"context"
	"encoding/json"
)

// Activity says how far an operator's bulk action has got. It is only for other operators to see, and binds nobody.
// All share one key, so one whose sender dies leaves nothing to remove.
type Activity struct {
	V      int    `json:"v"`
	Token  int64  `json:"token"`
	Action Action `json:"action"`
	By     string `json:"by"`
	At     Time   `json:"at"`
	Done   int64  `json:"done"`
	Count  int64  `json:"count"`
	Ended  bool   `json:"ended,omitzero"`
}

// DecodeActivity returns one that has ended for a value that this release cannot read.
func DecodeActivity(value []byte) Activity {
	var a Activity
	if json.Unmarshal(value, &a) != nil || a.V != version {
		return Activity{Ended: true}
	}
	return a
}

// PostActivity stores a.
func (s *Store) PostActivity(ctx context.Context, a Activity) error {
	a.V = version
	return s.writeToFirstPartition(ctx, activityKey, marshal(a))
}
