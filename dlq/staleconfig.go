package dlq

import (
	"context"
	"encoding/json"
)

// StaleConfig says that an instance does not run what its config files say. It is only for operators to see.
// The instance repeats it while that lasts, and all share one key, so one that dies leaves nothing to remove.
type StaleConfig struct {
	V            int    `json:"v"`
	By           string `json:"by"`
	At           Time   `json:"at"`
	Since        Time   `json:"since,omitzero"`         // when the files were first refused
	Error        string `json:"error,omitzero"`         // why, with a line for each problem
	NeedsRestart string `json:"needs_restart,omitzero"` // the settings that do, with commas between them
	Ended        bool   `json:"ended,omitzero"`
}

// DecodeStaleConfig returns one that has ended for a value that this release cannot read.
func DecodeStaleConfig(value []byte) StaleConfig {
	var s StaleConfig
	if json.Unmarshal(value, &s) != nil || s.V != version {
		return StaleConfig{Ended: true}
	}
	return s
}

// PostStaleConfig stores stale.
func (s *Store) PostStaleConfig(ctx context.Context, stale StaleConfig) error {
	stale.V = version
	return s.writeToFirstPartition(ctx, staleConfigKey, marshal(stale))
}
