package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"reseek/test/bench/internal/workload"
)

const (
	referencesMetric = "reseek_references"
	partitionsMetric = "reseek_partitions"
)

// deliverTopic measures the delivery of a full topic from its start.
func (t *trial) deliverTopic(ctx context.Context) error {
	if t.stopsPeers && slices.Contains(peerSinks, t.sink) {
		t.limit = t.shorten(4 * time.Second)
	}
	if err := t.start(ctx); err != nil {
		return err
	}
	if err := t.deliver(ctx, nil); err != nil {
		return err
	}
	return t.checkReferences(ctx)
}

// checkReferences waits until reseek has a reference for each record that was not accepted, and no others.
func (t *trial) checkReferences(ctx context.Context) error {
	if t.sink != reseekSink || t.stoppedEarly {
		return nil
	}
	return t.awaitMetric(ctx, referencesMetric, "", t.script.Workload.Records-int(t.figures[records]))
}

// measureStorage measures what a sink writes to Kafka in order to retry.
func (t *trial) measureStorage(ctx context.Context) error {
	if err := t.start(ctx); err != nil {
		return err
	}
	if err := t.deliver(ctx, nil); err != nil {
		return err
	}
	if err := t.checkReferences(ctx); err != nil {
		return err
	}
	size, err := t.storedBytes(ctx)
	t.figures[stored] = float64(size) / (1 << 10)
	return err
}

// retryAll starts reseek with a reference for every record. While the target withholds its answers, it measures the
// takeover and the heap. Then it measures the retries.
func (t *trial) retryAll(ctx context.Context) error {
	if err := t.start(ctx); err != nil {
		return err
	}
	if err := t.awaitAssignment(ctx); err != nil {
		return err
	}
	assigned := time.Now()
	if err := t.await(ctx, "the first retry", func() (bool, error) {
		r, err := t.report(ctx)
		return r.Requests > 0, err
	}); err != nil {
		return err
	}
	if err := t.awaitMetric(ctx, referencesMetric, "", t.script.Workload.Records); err != nil {
		return err
	}
	t.figures[takeover] = time.Since(assigned).Seconds()
	t.figures[references] = float64(t.script.Workload.Records)
	if t.canProfile {
		size, err := t.liveHeap(ctx)
		if err != nil {
			return err
		}
		t.figures[heap] = size / (1 << 20)
	}
	if err := t.deliver(ctx, nil); err != nil {
		return err
	}
	return t.checkReferences(ctx)
}

// pastTheCap runs until the healthy records have passed the failing ones or, for a build without backlogs, every partition waits at the cap.
func (t *trial) pastTheCap(ctx context.Context) error {
	if err := t.start(ctx); err != nil {
		return err
	}
	if err := t.deliver(ctx, func(sinceLast time.Duration) (bool, error) {
		if sinceLast < time.Second {
			return false, nil
		}
		waiting, _ := t.metric(ctx, partitionsMetric, `condition="at_cap"`) // reseek may not be listening yet
		return int(waiting) == t.script.Workload.Partitions, nil
	}); err != nil {
		return err
	}
	if t.stoppedEarly {
		delete(t.figures, rate) // much of the time was spent waiting
		delete(t.figures, cpu)
	}
	var err error
	t.figures[references], err = t.metric(ctx, referencesMetric, "")
	if err == nil && t.figures[references] < float64(t.maxReferences)/2 {
		return errors.New("the references are far from the cap")
	}
	return err
}

// measureLatency times records from their producer to the target, at half the rate of this round's slowest sink.
func (t *trial) measureLatency(ctx context.Context) error {
	var slowest float64
	for _, sink := range allSinks {
		reached := t.results.figure("single", sink, t.round, rate)
		if reached > 0 && (slowest == 0 || reached < slowest) {
			slowest = reached
		}
	}
	return t.measureAtHalfRate(ctx, slowest, 6*time.Second)
}

// measureAtHalfRate produces records at half of the rate full, and measures their latency.
func (t *trial) measureAtHalfRate(ctx context.Context, full float64, length time.Duration) error {
	if full == 0 {
		return errors.New("the sink's full rate is unknown")
	}
	const untimed = 1000 // the first records only show that the sink is reading, and open its connections
	load := &t.script.Workload
	load.Records = untimed + max(int(full/2*t.shorten(length).Seconds()), 1)
	if err := t.start(ctx); err != nil {
		return err
	}
	producer, err := t.newProducer(t.topic.name, kgo.ManualFlushing(), kgo.MaxBufferedRecords(load.Records))
	if err != nil {
		return err
	}
	defer producer.Close()
	if err := errors.Join(t.releaseTarget(ctx), send(ctx, producer, *load, 0, untimed, time.Now())); err != nil {
		return err
	}
	healthy := t.script.ExpectedAmong(untimed)
	if err := t.await(ctx, "the first records", func() (bool, error) {
		r, err := t.report(ctx)
		return r.Accepted+r.Damaged >= healthy, err
	}); err != nil {
		return err
	}

	var producing errgroup.Group
	var slowest time.Duration
	producing.Go(func() (err error) {
		slowest, err = produceAtRate(ctx, producer, *load, untimed, full/2)
		return err
	})
	if err := errors.Join(t.deliver(ctx, nil), producing.Wait()); err != nil {
		return err
	}
	t.figures[rate] = full / 2
	t.figures[produced] = slowest.Seconds() * 1e3
	delete(t.figures, cpu) // it includes the wait for the timed records
	return nil
}

// produceAtRate produces the records from an ID on, and returns the longest that Kafka took to acknowledge one. A
// record is timed from the tick at which it was due, so a producer that falls behind hides no delay.
func produceAtRate(ctx context.Context, producer *kgo.Client, load workload.Workload, from int, perSecond float64) (slowest time.Duration, err error) {
	const tick = 10 * time.Millisecond
	began := time.Now()
	due := func(id int) time.Time {
		return began.Add(time.Duration(float64(id-from) / perSecond * float64(time.Second)).Truncate(tick))
	}
	for id := from; id < load.Records; {
		first := due(id)
		time.Sleep(time.Until(first))
		promise := kgo.AbortingFirstErrPromise(producer)
		for now := time.Now(); id < load.Records && !due(id).After(now); id++ {
			producer.Produce(ctx, newRecord(load, id, due(id)), promise.Promise())
		}
		if err := errors.Join(producer.Flush(ctx), promise.Err()); err != nil {
			return 0, err
		}
		slowest = max(slowest, time.Since(first))
	}
	return slowest, nil
}
