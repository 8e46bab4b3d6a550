package kafkasink

import (
	"sync"
	"time"
)

const (
	// probeInterval is the time between probes of a partition that cannot be written. A repair is noticed within it.
	probeInterval = time.Second
	// everyPartition stands for a topic as a whole.
	everyPartition = -1
)

// faults remembers which partitions of a topic could not be written. Finding that out takes the client's retries or a whole
// time-out, and a batch waits for its slowest record. So such a partition gets only probes, of one record each.
type faults struct {
	mu          sync.Mutex
	byPartition map[int32]*fault
}

type fault struct {
	err       error
	extent    extent // oneTopic or onePartition
	nextProbe time.Time
	probing   bool
}

// find returns nil if the partition is not known to fail. The caller holds mu.
func (f *faults) find(partition int32) *fault {
	if whole := f.byPartition[everyPartition]; whole != nil {
		return whole
	}
	return f.byPartition[partition]
}

// known returns why a partition cannot be written. The fault's err is nil if none is known.
func (f *faults) known(partition int32) fault {
	f.mu.Lock()
	defer f.mu.Unlock()
	if found := f.find(partition); found != nil {
		return *found
	}
	return fault{}
}

// beginProbe returns nil unless the partition is due for a probe. Otherwise the caller writes one record, and then calls
// end.
func (f *faults) beginProbe(partition int32) (end func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	found := f.find(partition)
	if found == nil || found.probing || time.Now().Before(found.nextProbe) {
		return nil
	}
	found.probing = true
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		found.probing = false
	}
}

// note records how a write to a partition ended. Any other result than a fault of the topic or the partition clears the
// fault.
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
	found.err = err
	found.extent = failed
	found.nextProbe = time.Now().Add(probeInterval)
}
