package main

import (
	"context"
	"slices"
	"time"

	"reseek/test/bench/internal/target"
	"reseek/test/bench/internal/workload"
)

const (
	fewKeysCase    = "few-keys"
	thinStreamCase = "thin-stream"

	fewKeysBatch    = 500
	thinStreamBatch = 100

	// In one wait, two batches' worth of records arrive, but only one record in each partition.
	thinStreamRate = 1000
	thinStreamWait = 200 * time.Millisecond
	thinStreamTime = 30 * time.Second
)

// batchCases returns the cases of the batches set. Each measures one setting without which its batches would be nearly empty.
func batchCases(scale float64) []benchCase {
	fewKeys := workload.Workload{Records: int(400_000 * scale), Keys: 8, Partitions: 4, Size: 256}
	thinStream := workload.Workload{Keys: 10_000, Partitions: 200, Size: 256}
	alone := []string{reseekSink}
	return []benchCase{
		{
			name: fewKeysCase, sinks: alone, batch: fewKeysBatch, inOrder: true,
			script: target.Script{Workload: fewKeys, Batches: true}, measure: (*trial).deliverTopic,
		},
		{
			name: thinStreamCase, sinks: alone, batch: thinStreamBatch, batchWait: thinStreamWait, mixPartitions: true, ownTopic: true,
			script: target.Script{Workload: thinStream, Batches: true}, measure: (*trial).thinStream,
		},
	}
}

func (t *trial) thinStream(ctx context.Context) error {
	return t.measureAtHalfRate(ctx, 2*thinStreamRate, thinStreamTime)
}

// planBatches returns the chosen cases.
func planBatches(o options) []benchCase {
	if !slices.Contains(o.sinks, reseekSink) {
		return nil
	}
	return slices.DeleteFunc(batchCases(o.scale), func(c benchCase) bool { return !slices.Contains(o.cases, c.name) })
}

var batchGoals = []goal{
	{"8 keys with `in_order`: records in a request, to `max_records`", atLeast, 90, percent, percentFull(fewKeysCase, fewKeysBatch)},
	{"A thin stream in 200 partitions with `mix_partitions`: the same", atLeast, 90, percent, percentFull(thinStreamCase, thinStreamBatch)},
}

func percentFull(name string, maxRecords float64) func(*figureReader) float64 {
	return func(r *figureReader) float64 { return 100 * r.reseek(name, batchSize) / maxRecords }
}
