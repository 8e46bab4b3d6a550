package kafkasink

import (
	"sync"
	"time"
)

const (
	// trialPause is the time between trials of a place that cannot be written, and so how late a repair is noticed.
	trialPause = time.Second
	// everyPartition stands for a topic as a whole.
	everyPartition = -1
)

// faults remembers where a topic could not be written. Finding that out takes the client's retries, or
// a whole time-out, and a batch waits for its slowest record. So only one record at a time is put to it.
type faults struct {
	mu          sync.Mutex
	byPartition map[int32]*fault
}

type fault struct {
	err       error
	extent    extent // oneTopic or onePartition
	nextTrial time.Time
	onTrial   bool
}

// find returns nil if the partition is not known to fail. The caller holds mu.
func (f *faults) find(partition int32) *fault {
	if whole := f.byPartition[everyPartition]; whole != nil {
		return whole
	}
	return f.byPartition[partition]
}

// known returns why a partition cannot be written. Its err is nil if nothing speaks against it.
func (f *faults) known(partition int32) fault {
	f.mu.Lock()
	defer f.mu.Unlock()
	if found := f.find(partition); found != nil {
		return *found
	}
	return fault{}
}

// beginTrial returns nil unless the partition is due for a trial. The caller then writes one record, and calls end.
func (f *faults) beginTrial(partition int32) (end func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	found := f.find(partition)
	if found == nil || found.onTrial || time.Now().Before(found.nextTrial) {
		return nil
	}
	found.onTrial = true
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		found.onTrial = false
	}
}

// note takes in how a write ended.
func (f *faults) note(partition int32, failed extent, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch failed {
	case oneTopic:
		f.put(everyPartition, oneTopic, err)
	case onePartition, unanswered:
		delete(f.byPartition, everyPartition)
		f.put(partition, onePartition, err)
	default:
		delete(f.byPartition, everyPartition)
		delete(f.byPartition, partition)
	}
}

func (f *faults) put(partition int32, failed extent, err error) {
	if f.byPartition == nil {
		f.byPartition = map[int32]*fault{}
	}
	if f.byPartition[partition] == nil {
		f.byPartition[partition] = new(fault)
	}
	found := f.byPartition[partition]
	found.err, found.extent = err, failed
	found.nextTrial = time.Now().Add(trialPause)
}
