//go:build linux || darwin || freebsd

package jq

import (
	"time"

	"golang.org/x/sys/unix"
)

// threadTime is how long the calling thread has been on a processor.
func threadTime() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &t) // without it, the limit on steps still ends a run
	return time.Duration(t.Nano())
}
