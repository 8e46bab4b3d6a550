package jq

import (
	"context"
	"runtime"
	"runtime/metrics"
	"time"
)

const (
	// Steps bound the memory that loops and recursion take, the same way on every machine.
	baseSteps, stepsPerByte = 1_000_000, 32
	stepsPerClockRead       = 8 // the clock is read only once in this many steps
	// A run's time and memory are checked this often. Most runs end before the first check, and so pay for none.
	checkEvery    = 2 * time.Millisecond
	maxHeapGrowth = 256 << 20
)

// longRuns is a semaphore for the runs that have lasted until their first check. More of them than there are processors
// would finish no sooner, and would all hold their memory at once.
var longRuns = make(chan struct{}, runtime.GOMAXPROCS(0))

var closedChannel = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// meter is the context of one run, and enforces its limits. gojq has no hook for counting steps, but it calls Done
// before each step, on the goroutine of the run. So Done does the counting.
type meter struct {
	context.Context
	stepsLeft int
	allowed   time.Duration
	lastCheck time.Time
	err       error

	hasSlot   bool // the run has a slot in longRuns, and its goroutine is locked to a thread
	startTime time.Duration
	startHeap uint64
}

func newMeter(ctx context.Context, allowed time.Duration, inputSize int) *meter {
	return &meter{Context: ctx, stepsLeft: baseSteps + stepsPerByte*inputSize, allowed: allowed, lastCheck: time.Now(), err: ctx.Err()}
}

func (m *meter) Err() error { return m.err }

func (m *meter) Done() <-chan struct{} {
	m.stepsLeft--
	switch {
	case m.err != nil:
	case m.stepsLeft < 0:
		m.err = ErrTooLong
	case m.stepsLeft%stepsPerClockRead == 0 && time.Since(m.lastCheck) >= checkEvery:
		m.err = m.enforceLimits()
		m.lastCheck = time.Now()
	}
	if m.err != nil {
		return closedChannel
	}
	return nil
}

// enforceLimits returns the limit that the run has passed, if any. The first call waits for a slot in longRuns, and
// starts to measure.
func (m *meter) enforceLimits() error {
	if !m.hasSlot {
		select {
		case longRuns <- struct{}{}:
		case <-m.Context.Done():
			return m.Context.Err()
		}
		runtime.LockOSThread()
		m.hasSlot = true
		m.startTime = threadTime()
		m.startHeap = liveHeap()
	}
	switch {
	case m.Context.Err() != nil:
		return m.Context.Err()
	case threadTime()-m.startTime > m.allowed:
		return ErrTooSlow
	case liveHeap() > m.startHeap+maxHeapGrowth:
		return ErrMemory
	}
	return nil
}

func (m *meter) release() {
	if !m.hasSlot {
		return
	}
	runtime.UnlockOSThread()
	if m.err != nil && liveHeap() > m.startHeap+maxHeapGrowth/4 {
		runtime.GC() // otherwise this run's garbage would raise the next run's baseline
	}
	<-longRuns
}

func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
