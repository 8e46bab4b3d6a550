package operate

import (
	"maps"
	"slices"
	"time"

	"reseek/dlq"
)

// StaleConfigLifetime is how long an instance's word about its config counts, since it may have been killed.
const StaleConfigLifetime = 90 * time.Second

// StaleConfig is an instance that does not run what its config files say.
type StaleConfig struct {
	Instance     string   `json:"instance"`
	Error        string   `json:"error,omitzero"` // why it refused them
	Since        dlq.Time `json:"since,omitzero"`
	NeedsRestart string   `json:"needs_restart,omitzero"`
}

// staleConfigs has the latest word of each such instance.
type staleConfigs map[string]dlq.StaleConfig

func (all staleConfigs) update(latest dlq.StaleConfig) {
	all[latest.By] = latest
	at := now()
	maps.DeleteFunc(all, func(_ string, s dlq.StaleConfig) bool { return s.Ended || at.Sub(s.At) > StaleConfigLifetime })
}

func (all staleConfigs) current(at dlq.Time) (standing []StaleConfig) {
	for _, by := range slices.Sorted(maps.Keys(all)) {
		if s := all[by]; at.Sub(s.At).Abs() <= StaleConfigLifetime {
			standing = append(standing, StaleConfig{Instance: by, Error: s.Error, Since: s.Since, NeedsRestart: s.NeedsRestart})
		}
	}
	return standing
}
