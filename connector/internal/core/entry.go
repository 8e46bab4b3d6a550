package core

import (
	"reseek/connector/internal/health"
	"reseek/dlq"
)

// entry is a record that is not finished, or whose tombstone is not yet acknowledged.
// There is one for each open reference, so its fields are laid out to fit 128 bytes.
type entry struct {
	*origin

	// These fields and origin make up the record's reference. They are kept up to date even if it has none.
	KeyHash                              uint64
	Timestamp, Opened, FirstFailed, Next dlq.Time
	Error                                string
	Attempts, Failures                   int32
	Status                               int16
	State                                dlq.State
	Reason                               dlq.Reason
	Null                                 bool

	phase      phase
	batchLimit uint16 // the largest batch that it may go in, once one has failed; otherwise 0
	offset     int64
	record     *dlq.Record // nil unless the payload is in memory
	behind     *entry      // the next in its key's queue
	history    health.History
	index      int32 // in the heap that its phase puts it in
	pool       pool  // which budget record counts against
	phaseSince uint8 // the partition's progressChecks when it entered its phase

	hasReference  bool // its reference is stored, or is about to be written
	dirty         bool // its reference must be written
	committable   bool // the commit may pass it
	probed        bool // it has been sent as a probe, perhaps far ahead of its turn
	ofOldLog      bool // its offset has passed to another record; see oldlog.go
	copying       bool // a copy has been asked for and is not yet acknowledged
	copyFirst     bool // its reference must not be written before the copy is acknowledged
	uncopyable    bool // Kafka refused the copy
	missing       dlq.Absence
	failureSerial uint8 // changes at each try and each reset of its attempts; see FailureID
}

// firstInPhase returns the entry at the top of the partition's heap for a phase, or nil.
func (p *Partition) firstInPhase(in phase) *entry { return p.heaps[in].first() }
