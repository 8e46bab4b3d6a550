// Package wait has the two ways in which a connector's goroutines wait: for a time, and for a signal.
package wait

import (
	"context"
	"time"
)

// Sleep waits for d, and reports false if ctx ends first.
func Sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

var processStart = time.Now()

// Tick waits until the process's age is a multiple of interval, and reports false if ctx ends first. The periodic work
// of all connectors thus shares one wake-up of the process, which costs more than the work itself. Other processes have
// other ages, so instances do not all call Kafka at once.
func Tick(ctx context.Context, interval time.Duration) bool {
	now := time.Now()
	return Sleep(ctx, NextTick(now, interval).Sub(now))
}

// NextTick returns when a Tick that began at t would end.
func NextTick(t time.Time, interval time.Duration) time.Time {
	return t.Add(interval - t.Sub(processStart)%interval)
}

// Signal wakes the goroutine that receives from it. Raising it again before that has no effect.
type Signal chan struct{}

// NewSignal returns a signal that has not been raised.
func NewSignal() Signal { return make(Signal, 1) }

// Raise never blocks.
func (s Signal) Raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
