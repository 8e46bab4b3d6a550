package dlq

import "github.com/cespare/xxhash/v2"

// HashDestinationBy identifies a destinations.by setting. Only an empty setting gives 0. It is for reseek's own use.
func HashDestinationBy(template string) uint32 {
	if template == "" {
		return 0
	}
	return max(uint32(xxhash.Sum64String(template)), 1)
}

// DestinationState says what keeps a destination's records from being sent. It is empty if nothing does.
type DestinationState string

// The states that an owner reports. Releases may add more.
const (
	DestinationDown      DestinationState = "down"      // it takes no records, and gets only probes
	DestinationHostDown  DestinationState = "host_down" // every destination on its host is down
	DestinationUnknown   DestinationState = "unknown"   // the table lacks it, and on_unknown is wait
	DestinationThrottled DestinationState = "throttled" // it refuses requests beyond a quota
	DestinationSlow      DestinationState = "slow"      // its records come faster than it takes them, or than its limits allow
)

// DestinationCondition is the state of one destination, with its start and its cause.
type DestinationCondition struct {
	Name  string           `json:"name"`
	State DestinationState `json:"state"`
	Since Time             `json:"since"`
	Cause string           `json:"cause,omitzero"` // of its last failure; it never quotes the target
}

// Report is an owner's list of the destinations that are in trouble and have unfinished records in its partition.
type Report struct {
	V            int                    `json:"v"`
	At           Time                   `json:"at"`
	Destinations []DestinationCondition `json:"destinations"`
	More         int                    `json:"more,omitzero"` // how many were left out
}
