package operate

import (
	"maps"
	"slices"
	"time"

	"reseek/dlq"
)

// StaleConfigLifetime is how long an instance's report of a stale config is believed. It has to be renewed, since the instance may have been killed.
const StaleConfigLifetime = 90 * time.Second

// StaleConfig is an instance that does not run what its config files say.
type StaleConfig struct {
	Instance     string   `json:"instance"`
	Error        string   `json:"error,omitzero"` // why it refused them
	Since        dlq.Time `json:"since,omitzero"`
	NeedsRestart string   `json:"needs_restart,omitzero"`
}

// staleConfigs has the latest report of each instance whose config is stale.
type staleConfigs map[string]dlq.StaleConfig

func (all staleConfigs) update(latest dlq.StaleConfig) {
	all[latest.By] = latest
	at := now()
	maps.DeleteFunc(all, func(_ string, s dlq.StaleConfig) bool { return s.Ended || at.Sub(s.At) > StaleConfigLifetime })
}

func (all staleConfigs) current(at dlq.Time) (current []StaleConfig) {
	for _, by := range slices.Sorted(maps.Keys(all)) {
		if s := all[by]; at.Sub(s.At).Abs() <= StaleConfigLifetime {
			current = append(current, StaleConfig{Instance: by, Error: s.Error, Since: s.Since, NeedsRestart: s.NeedsRestart})
		}
	}
	return current
}
