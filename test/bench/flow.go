package main

import (
	"context"
	"log"
	"slices"
	"sync"
	"syscall"
	"time"

	"reseek/test/bench/internal/peers"
)

// measureFlow runs the flow cases once. They run in waves, and the trials of one wave run side by side.
func measureFlow(ctx context.Context, o options) (*results, error) {
	began := time.Now()
	tb, err := newTestbed(o)
	if err != nil {
		return nil, err
	}
	defer tb.close()
	tb.results.FlowSeconds = int(o.duration / time.Second)
	tb.results.Rounds = 1
	tb.results.Profiled = false
	waves := planFlow(o)
	if err := tb.prepareFlow(ctx, slices.Concat(waves...)); err != nil {
		return nil, err
	}
	for _, wave := range waves {
		finished := tb.runSideBySide(ctx, wave)
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, t := range finished {
			log.Printf("%-18s %-8s %s", t.Case, t.Sink, t.summary())
		}
		tb.results.Trials = append(tb.results.Trials, finished...)
		if err := tb.results.save(o.out); err != nil {
			return nil, err
		}
	}
	log.Printf("took %s; the results are in %s", time.Since(began).Round(time.Second), o.out)
	return tb.results, nil
}

func (tb *testbed) prepareFlow(ctx context.Context, runs []flowRun) error {
	if err := tb.findBinary(ctx); err != nil {
		return err
	}
	if err := tb.startKafka(); err != nil {
		return err
	}
	for _, run := range runs {
		if err := tb.provideTopic(ctx, run.benchCase); err != nil {
			return err
		}
		if !slices.Contains(peerSinks, run.sink) || tb.jvms[run.sink] != nil {
			continue
		}
		log.Printf("building %s", run.sink)
		if err := tb.launchPeer(ctx, run.sink, peers.Defaults, false); err != nil {
			return err
		}
	}
	syscall.Sync() // or the kernel writes the topics out during the first trials
	return nil
}

func (tb *testbed) runSideBySide(ctx context.Context, wave []flowRun) []trialResult {
	if len(wave) > 1 {
		log.Printf("running %d trials side by side", len(wave))
	}
	finished := make([]trialResult, len(wave))
	var running sync.WaitGroup
	for i, run := range wave {
		t := &flowTrial{trial: tb.newTrial(run.benchCase, run.sink, run.slice), run: run}
		running.Go(func() { finished[i] = t.result(ctx) })
	}
	running.Wait()
	return finished
}
