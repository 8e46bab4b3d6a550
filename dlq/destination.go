package dlq

import (
	"context"
	"encoding/json"

	"github.com/cespare/xxhash/v2"
)

// HashDestinationBy identifies a destinations.by setting. Only an empty one gives 0.
func HashDestinationBy(template string) uint32 {
	if template == "" {
		return 0
	}
	return max(uint32(xxhash.Sum64String(template)), 1)
}

// SetDestinationPaused is SetPaused for one destination.
func (s *Store) SetDestinationPaused(ctx context.Context, name string, paused bool, by string) error {
	return s.post(ctx, destinationPausePrefix+name, paused, Notice{By: by}, s.references.Partitions)
}

// DestinationState says what keeps a destination's records from being sent. The zero value is nothing.
type DestinationState string

// The states that an owner reports. Releases may add more.
const (
	DestinationDown      DestinationState = "down"      // it takes no records, and gets only probes
	DestinationHostDown  DestinationState = "host_down" // nor does anything else on its host
	DestinationUnknown   DestinationState = "unknown"   // the table lacks it, and on_unknown is wait
	DestinationThrottled DestinationState = "throttled" // it refuses requests beyond a quota
	DestinationSlow      DestinationState = "slow"      // its records come faster than it takes them, or than its limits allow
)

// DestinationCondition is how one destination is faring.
type DestinationCondition struct {
	Name  string           `json:"name"`
	State DestinationState `json:"state"`
	Since Time             `json:"since"`
	Cause string           `json:"cause,omitzero"` // of its last failure; it has none of the target's words
}

// Report is an owner's word on the destinations that are in trouble, of those with unfinished records in its partition.
type Report struct {
	V            int                    `json:"v"`
	At           Time                   `json:"at"`
	Destinations []DestinationCondition `json:"destinations"`
	More         int                    `json:"more,omitzero"` // how many were left out
}

// WriteReport replaces the partition's report, or with nil removes it. It may be called beside Write.
func (j *Journal) WriteReport(ctx context.Context, report *Report) error {
	var value []byte
	if report != nil {
		stored := *report
		stored.V = version
		value = marshal(stored)
	}
	record := j.store.referenceRecord(j.source, []byte(reportPrefix+j.source.String()), value)
	record.Headers = []Header{j.epochHeader()}
	_, err := j.store.writeOne(ctx, record)
	return err
}

func (l *Ledger) applyReport(c Change, stale bool) {
	l.ReportStored = c.Value != nil
	if !stale {
		l.Report = decodeReport(c.Value)
	}
}

// decodeReport returns nil for a tombstone, and for what it cannot read.
func decodeReport(value []byte) *Report {
	var report Report
	if json.Unmarshal(value, &report) != nil {
		return nil
	}
	return &report
}
