//go:build !linux && !darwin && !freebsd

package jq

import "time"

var processStart = time.Now()

// threadTime falls back on the time that has passed.
func threadTime() time.Duration { return time.Since(processStart) }
