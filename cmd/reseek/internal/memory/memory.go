// Package memory tunes the garbage collector, to keep the process near what its settings need and within its container's limit.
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
	// destinationsBytes is for the queues and health of about a thousand destinations, and the references of those that are
	// down. Without it the collector has so little room that it takes half of the CPU while one destination is down.
	destinationsBytes = 40 << 20
	requestBytes      = 48 << 10 // a connection's buffers and three stacks
)

// budget is the memory that connectors can be expected to need at full speed, including their garbage.
func budget(connectors []*config.Connector) int64 {
	total := int64(runtimeBytes)
	for _, c := range connectors {
		request := int64(requestBytes)
		if batch := c.Batch(); batch.MaxRecords > 1 {
			request += min(batch.MaxBytes, c.MaxBufferBytes)
		}
		total += min(c.MaxBufferBytes, 1<<40)*3/2 + int64(c.Concurrency)*request
		if c.Destinations.By != "" {
			total += destinationsBytes
		}
	}
	return total
}

// worstCase is the memory that the process can be expected to need when all the connectors' limits are reached.
func worstCase(connectors []*config.Connector) int64 {
	total := codeBytes + budget(connectors)
	for _, c := range connectors {
		total += int64(c.Retry.MaxReferences)*referenceBytes - min(c.MaxBufferBytes, 1<<40)/2
	}
	return total
}

// memoryLimit returns the runtime's soft memory limit. That is the budget, unless more than the budget is live. Large
// records can cause that, and a limit below what is live would keep the collector running without a pause.
//
// Live memory far beyond the budget is mostly references, and each collection walks them all. So the headroom grows
// with the excess, until it equals what is live.
func memoryLimit(budget, live, container int64) int64 {
	headroom := max(live/4, min(2*(live-budget), live))
	wanted := max(budget, runtimeBytes+live+headroom)
	return min(wanted, max(container-container/10-codeBytes, container/2))
}

// gcPercent returns by how much the heap may grow between collections: by about what the process allocates in a few
// seconds. So a busy process collects less often, as far as its limit allows, and an idle one stays small.
func gcPercent(live, allocatedPerSecond int64) int {
	const usual, step, largest, smallBytes, spareBytes = 100, 25, 400, 6 << 20, 64 << 20
	if live < smallBytes {
		return usual
	}
	percent := 100 * min(4*allocatedPerSecond, max(live, spareBytes)) / live
	return int(min(max(percent/step*step, step), largest))
}

// Tune tunes the collector until ctx ends, unless GOMEMLIMIT or GOGC does.
func Tune(ctx context.Context, connectors []*config.Connector, log *slog.Logger) {
	needed := worstCase(connectors)
	container := int64(math.MaxInt64)
	if allowed, err := memlimit.FromCgroup(); err == nil {
		container = int64(min(allowed, math.MaxInt64))
	}
	if needed > container {
		log.Warn("the settings allow more memory than the container has; raise its limit, or lower max_buffer_bytes and retry.max_references",
			"settings_mib", needed>>20, "container_mib", container>>20)
	}
	const ticksPerSecond = 4
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	var allocated, rate int64
	percent := 0
	tick := time.Tick(time.Second / ticksPerSecond)
	for {
		metrics.Read(samples)
		live := int64(samples[0].Value.Uint64() + samples[1].Value.Uint64())
		total := int64(samples[2].Value.Uint64())
		rate = max((total-allocated)*ticksPerSecond, rate-rate/8) // it falls slowly, since work comes in bursts
		allocated = total
		bytes := memoryLimit(budget(connectors), live, container)
		if os.Getenv("GOMEMLIMIT") == "" {
			debug.SetMemoryLimit(bytes)
		}
		if next := gcPercent(live, rate); next != percent && os.Getenv("GOGC") == "" {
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
