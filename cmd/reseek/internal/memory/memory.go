// Package memory has the garbage collector keep the process near what its settings need, and within its container.
package memory

import (
	"context"
	"log/slog"
	"math"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"reseek/config"
)

const (
	runtimeBytes   = 12 << 20 // the runtime's own, and the Kafka clients'
	codeBytes      = 32 << 20 // the mapped binary, which a container counts and the runtime does not
	referenceBytes = 200
	requestBytes   = 48 << 10 // a connection's buffers and three stacks
)

// budget is the memory that connectors can be expected to need when all their limits are reached.
func budget(connectors []*config.Connector) int64 {
	total := int64(runtimeBytes)
	for _, c := range connectors {
		request := int64(requestBytes)
		if batch := c.Batch(); batch.MaxRecords > 1 {
			request += min(batch.MaxBytes, c.MaxBufferBytes)
		}
		total += min(c.MaxBufferBytes, 1<<40) + int64(c.Retry.MaxReferences)*referenceBytes + int64(c.Concurrency)*request
	}
	return total
}

// limit gives way to what is live, since large records can need more than any
// budget, and a limit below that would have the collector running without a pause.
func limit(budget, live, container int64) int64 {
	return min(max(budget, live+live/4+runtimeBytes, 2*live-budget), max(container-container/10-codeBytes, container/2))
}

// growth is the percentage by which the heap may grow between collections. A busy process
// holds little and discards much, so it may use the spare part of its limit to collect less often.
func growth(limit, live int64) int {
	const usual, most, idleBytes, mostSpare = 100, 400, 6 << 20, 64 << 20
	if live < idleBytes {
		return usual
	}
	return int(min(max(100*min(limit-runtimeBytes-live, mostSpare)/live, usual), most))
}

// Govern tunes the collector until ctx ends, unless GOMEMLIMIT or GOGC does.
func Govern(ctx context.Context, connectors []*config.Connector, log *slog.Logger) {
	needed, container := budget(connectors), int64(math.MaxInt64)
	if allowed, err := memlimit.FromCgroup(); err == nil {
		container = int64(min(allowed, math.MaxInt64))
	}
	if needed+codeBytes > container {
		log.Warn("the settings allow more memory than the container has; raise its limit, or lower max_buffer_bytes and retry.max_references",
			"settings_mib", (needed+codeBytes)>>20, "container_mib", container>>20)
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for percent, tick := 0, time.Tick(time.Second/4); ; {
		metrics.Read(live)
		held := int64(live[0].Value.Uint64())
		bytes := limit(needed, held, container)
		if os.Getenv("GOMEMLIMIT") == "" {
			debug.SetMemoryLimit(bytes)
		}
		if next := growth(bytes, held); next != percent && os.Getenv("GOGC") == "" {
			percent = next
			debug.SetGCPercent(percent)
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}
