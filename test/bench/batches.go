package main

import (
	"context"
	"log"
	"time"
)

// measureBatches runs the batches cases once, one trial at a time.
func measureBatches(ctx context.Context, o options) (*results, error) {
	began := time.Now()
	tb, err := newTestbed(o)
	if err != nil {
		return nil, err
	}
	defer tb.close()
	tb.results.Set = batchesSet
	tb.results.Rounds = 1
	planned := planBatches(o)
	if err := tb.prepare(ctx, planned); err != nil {
		return nil, err
	}
	for _, c := range planned {
		t := tb.runTrial(ctx, c, reseekSink, 1)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		tb.results.Trials = append(tb.results.Trials, t)
		log.Printf("%-18s %-8s %s", c.name, reseekSink, t.summary())
		if err := tb.results.save(o.out); err != nil {
			return nil, err
		}
	}
	log.Printf("took %s; the results are in %s", time.Since(began).Round(time.Second), o.out)
	return tb.results, nil
}
