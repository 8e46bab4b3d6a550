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
	stepsPerGlance          = 8
	// A run is looked at this often. Most end before the first look, and pay for none.
	lookEvery     = 2 * time.Millisecond
	maxHeapGrowth = 256 << 20
)

// longRuns has a slot for each run that has outlasted its first look. More than there
// are processors would finish no sooner, and would all hold their memory at once.
var longRuns = make(chan struct{}, runtime.GOMAXPROCS(0))

var stopped = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// meter is the context of one run. gojq calls Done before each step, on the
// goroutine of the run, and that is the only hook it has for counting them.
type meter struct {
	context.Context
	steps   int
	allowed time.Duration
	looked  time.Time
	err     error

	long      bool // it holds a slot, and its goroutine has a thread to itself
	startTime time.Duration
	startHeap uint64
}

func newMeter(ctx context.Context, allowed time.Duration, inputSize int) *meter {
	return &meter{Context: ctx, steps: baseSteps + stepsPerByte*inputSize, allowed: allowed, looked: time.Now(), err: ctx.Err()}
}

func (m *meter) Err() error { return m.err }

func (m *meter) Done() <-chan struct{} {
	m.steps--
	switch {
	case m.err != nil:
	case m.steps < 0:
		m.err = ErrTooLong
	case m.steps%stepsPerGlance == 0 && time.Since(m.looked) >= lookEvery:
		m.err = m.look()
		m.looked = time.Now()
	}
	if m.err != nil {
		return stopped
	}
	return nil
}

func (m *meter) look() error {
	if !m.long {
		select {
		case longRuns <- struct{}{}:
		case <-m.Context.Done():
			return m.Context.Err()
		}
		runtime.LockOSThread()
		m.long, m.startTime, m.startHeap = true, threadTime(), liveHeap()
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
	if !m.long {
		return
	}
	runtime.UnlockOSThread()
	if m.err != nil && liveHeap() > m.startHeap+maxHeapGrowth/4 {
		runtime.GC() // or the next run would be measured from what this one left
	}
	<-longRuns
}

func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
