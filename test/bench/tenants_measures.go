package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/bench/internal/target"
	"reseek/test/bench/internal/usage"
)

// lateRecords is how many of a workload's last records are produced between two runs of reseek. They are enough to
// include healthy records for every partition.
const lateRecords = 1200

// deliverHealthy delivers a topic until the healthy tenants have all their records.
func (t *trial) deliverHealthy(ctx context.Context) error {
	if err := t.start(ctx); err != nil {
		return err
	}
	return t.deliver(ctx, nil)
}

// deliverAroundPile measures the healthy records of a topic that also has undeliverable ones (see workload.Pile), and
// then a takeover.
func (t *trial) deliverAroundPile(ctx context.Context) error {
	load := t.script.Workload
	early := load.Records - lateRecords
	if err := t.provideOwnTopic(ctx, early); err != nil {
		return err
	}
	if err := t.startTargetAndSink(ctx); err != nil {
		return err
	}
	if err := t.releaseTarget(ctx); err != nil {
		return err
	}
	stopProfiling := t.startProfiling(ctx)
	_, halfway, halfwayErr := t.footprintAfter(ctx, early/2)
	r, end, err := t.footprintAfter(ctx, early)
	stopProfiling()
	if err := errors.Join(halfwayErr, err); err != nil {
		return err
	}
	t.figures[records] = float64(r.Accepted)
	t.figures[seconds] = r.Elapsed.Seconds()
	t.figures[rate] = float64(r.Accepted) / r.Elapsed.Seconds()
	t.figures[cpu] = r.CPU.Seconds() * 1e6 / float64(r.Accepted)
	t.figures[memory] = float64(end.peakMemory) / (1 << 20)
	t.figures[memoryGrowth] = 100 * float64(end.peakMemory-halfway.peakMemory) / float64(halfway.peakMemory)
	t.figures[writesPer1000] = 1000 * float64(end.writes-halfway.writes) / float64(load.Pile.Records/2)
	t.figures[references], err = t.metric(ctx, referencesMetric, "")
	if err != nil {
		return err
	}
	return t.takeOverPile(ctx)
}

// footprint is what must stop growing once reseek is at the cap on references.
type footprint struct {
	peakMemory int64
	writes     int64 // to the reference topic
}

// footprintAfter waits until the target has as many records as are healthy among the first n.
func (t *trial) footprintAfter(ctx context.Context, n int) (target.Report, footprint, error) {
	healthy := t.script.ExpectedAmong(n)
	r, err := t.awaitReport(ctx, fmt.Sprint(healthy, " healthy records"), func(r target.Report) bool { return r.Accepted >= healthy })
	if err != nil {
		return r, footprint{}, err
	}
	var s footprint
	s.peakMemory, err = usage.PeakMemory(t.process.PID())
	ends, endsErr := t.admin.ListEndOffsets(ctx, t.name+".refs")
	for _, end := range ends[t.name+".refs"] {
		s.writes += end.Offset
	}
	return r, s, errors.Join(err, endsErr, ends.Error())
}

// takeOverPile restarts reseek, and times it from its assignment until every partition has delivered new records.
func (t *trial) takeOverPile(ctx context.Context) error {
	stop := t.stopSink
	t.stopSink = nil
	if err := stop(); err != nil {
		return err
	}
	load := t.script.Workload
	producer, err := t.newProducer(t.topic.name, kgo.ManualFlushing())
	if err != nil {
		return err
	}
	defer producer.Close()
	if err := send(ctx, producer, load, load.Records-lateRecords, load.Records, time.Now()); err != nil {
		return err
	}
	if err := t.startSink(ctx); err != nil {
		return err
	}
	if err := t.awaitAssignment(ctx); err != nil {
		return err
	}
	assigned := time.Now()
	_, err = t.awaitReport(ctx, "the records after the takeover", target.Report.Complete)
	t.figures[takeover] = time.Since(assigned).Seconds()
	return err
}

// pileAndRecovery goes on to let the pile be delivered, and times that from its first record.
func (t *trial) pileAndRecovery(ctx context.Context) error {
	if err := t.deliverAroundPile(ctx); err != nil {
		return err
	}
	if _, err := get(ctx, t.targetURL+target.RecoverPath); err != nil {
		return err
	}
	first, err := t.awaitReport(ctx, "the first record of the pile", func(r target.Report) bool { return r.Drained > 0 })
	if err != nil {
		return err
	}
	began := time.Now()
	last, err := t.awaitReport(ctx, "the pile to drain", func(r target.Report) bool {
		return r.Drained == t.script.Workload.Pile.Records || time.Since(began) >= recoveryTime
	})
	t.figures[drained] = float64(last.Drained)
	t.figures[drainRate] = float64(last.Drained-first.Drained) / time.Since(began).Seconds()
	return err
}

// awaitReport waits until the target's report meets a condition. It times out only if records stop arriving.
func (t *trial) awaitReport(ctx context.Context, what string, fact func(target.Report) bool) (r target.Report, err error) {
	for holds := false; !holds && err == nil; {
		before := r.Accepted + r.Drained
		err = t.await(ctx, what, func() (bool, error) {
			var err error
			r, err = t.report(ctx)
			holds = fact(r)
			return holds || r.Accepted+r.Drained > before, err
		})
		if !holds && err == nil {
			err = sleep(ctx, pollInterval)
		}
	}
	return r, err
}
