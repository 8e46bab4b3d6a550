package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"

	"reseek/test/bench/internal/target"
	"reseek/test/internal/nginx"
	kept "reseek/test/internal/stored"
)

// flowTrial is a trial of fixed length. It shares only the broker, the source topic and a peer's JVM with those beside it.
type flowTrial struct {
	*trial
	run       flowRun
	proxy     *nginx.Server // or nil
	instances []*trial      // copies of the trial, each with a running sink
}

// result runs the trial.
func (t *flowTrial) result(ctx context.Context) trialResult {
	result := trialResult{Case: t.run.name, Sink: t.sink, Round: t.round}
	timeline, err := t.measureTimeline(ctx)
	err = errors.Join(err, t.cleanUp(ctx))
	switch {
	case errors.Is(err, nginx.ErrNotInstalled):
		result.Skipped = nginx.ErrNotInstalled.Error()
	case err != nil:
		result.Error = err.Error()
	default:
		result.Figures = t.figures
		result.Timeline = timeline
	}
	return result
}

func (t *flowTrial) measureTimeline(ctx context.Context) ([]target.Second, error) {
	if err := t.startAll(ctx); err != nil {
		return nil, err
	}
	report, err := t.awaitEnd(ctx)
	if err != nil {
		return nil, err
	}
	timeline := report.Seconds[:t.run.length]
	if err := t.addProxyRefusals(timeline, report.Began); err != nil {
		return nil, err
	}
	t.figures = flowFigures(t.run.flowCase, timeline)
	if slices.Contains(peerSinks, t.sink) {
		return timeline, t.finishPeer(report)
	}
	return timeline, t.finishReseek(ctx, report)
}

func (t *flowTrial) startAll(ctx context.Context) error {
	var err error
	t.log, err = t.createLog(fmt.Sprintf("%s-%s-%d", t.run.name, t.sink, t.round))
	if err != nil {
		return err
	}
	if err := t.startTarget(); err != nil {
		return err
	}
	if _, err := t.report(ctx); err != nil { // the target is ready
		return err
	}
	url := t.targetURL
	if t.run.nginx {
		if err := t.startProxy(); err != nil {
			return err
		}
		url = "http://" + t.proxy.Addr
	}
	for range max(t.run.instances, 1) {
		instance := *t.trial
		instance.targetURL = url
		if err := instance.startSink(ctx); err != nil {
			return err
		}
		t.instances = append(t.instances, &instance)
	}
	return nil
}

func (t *flowTrial) startProxy() error {
	prefix, err := os.MkdirTemp(t.dir, "nginx-")
	if err != nil {
		return err
	}
	t.proxy, err = nginx.StartQuota(prefix, strings.TrimPrefix(t.targetURL, "http://"), t.run.capacity, quotaBurst, t.log)
	return err
}

// awaitEnd returns a report with at least the run's length of whole seconds.
func (t *flowTrial) awaitEnd(ctx context.Context) (target.Report, error) {
	var report target.Report
	err := t.instances[0].await(ctx, "the first request", func() (bool, error) {
		var err error
		report, err = t.report(ctx)
		return !report.Began.IsZero(), err
	})
	end := report.Began.Add(time.Duration(t.run.length) * time.Second)
	for err == nil && len(report.Seconds) <= t.run.length {
		err = sleep(ctx, max(time.Until(end), pollInterval))
		if err == nil {
			report, err = t.report(ctx)
		}
	}
	for _, instance := range t.instances {
		err = errors.Join(err, instance.checkAlive())
	}
	return report, err
}

func (t *flowTrial) addProxyRefusals(timeline []target.Second, began time.Time) error {
	if t.proxy == nil {
		return nil
	}
	refusals, err := t.proxy.Refusals()
	for _, at := range refusals {
		second := max(int(at.Sub(began)/time.Second), 0) // nginx can refuse before the target has its first request
		if second < len(timeline) {
			timeline[second].Refused++
		}
	}
	return err
}

// finishPeer verifies a peer's deliveries. It does not check their order, since a peer that skips a record breaks the order.
func (t *flowTrial) finishPeer(report target.Report) error {
	count, err := t.jvms[t.sink].GivenUp(t.name)
	t.figures[givenUp] = float64(count)
	t.figures[left] = float64(max(report.Expected-report.Accepted-count, 0))
	if report.Accepted+report.Damaged == 0 { // a short turn can go by in waiting to retry the first record
		return err
	}
	return errors.Join(err, report.Verify(false, true))
}

func (t *flowTrial) finishReseek(ctx context.Context, report target.Report) error {
	// Near its end, a backlog has too few keys left to keep a sink busy.
	if report.Accepted > report.Expected*9/10 {
		return fmt.Errorf("the backlog of %d records did not outlast the run; raise -scale", report.Expected)
	}
	if err := t.checkSharing(ctx); err != nil {
		return err
	}
	if err := t.stopInstances(); err != nil {
		return err
	}
	if err := t.countStored(ctx); err != nil {
		return err
	}
	ordered := t.figures[givenUp] == 0 // a dead letter lets the rest of its key go on
	return report.Verify(ordered, true)
}

// checkSharing fails if one of several instances took no part.
func (t *flowTrial) checkSharing(ctx context.Context) error {
	if len(t.instances) == 1 {
		return nil
	}
	for i, instance := range t.instances {
		owned, err := instance.metric(ctx, partitionsMetric, "")
		if err != nil {
			return err
		}
		if owned == 0 {
			return fmt.Errorf("instance %d owned no partition at the end, so the quota was not shared; raise -duration", i+1)
		}
	}
	return nil
}

// countStored counts the dead letters, and the records that ever had a reference: one that is resolved leaves its tombstone.
func (t *flowTrial) countStored(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stallTimeout)
	defer cancel()
	kafka, err := kgo.NewClient(kgo.SeedBrokers(t.cluster.Addrs()...))
	if err != nil {
		return err
	}
	defer kafka.Close()
	read := func(topic string) ([]*kgo.Record, error) {
		if _, err := kept.Describe(ctx, kafka, topic); err != nil { // a Tail would take a missing topic for an empty one
			return nil, fmt.Errorf("describe topic %q: %w", topic, err)
		}
		return kept.NewTail(kafka, topic).Read(ctx)
	}
	written, err := read(t.name + ".dlq")
	if err != nil {
		return err
	}
	letters, err := kept.ParseDeadLetters(written)
	if err != nil {
		return err
	}
	t.figures[givenUp] = float64(len(letters))
	if t.run.runsAlone() { // such a case may write millions of references, and has no goal for them
		return nil
	}
	written, err = read(t.name + ".refs")
	t.figures[references] = float64(len(kept.ParseReferences(written)))
	return err
}

// stopInstances stops all at once, so that none takes over from another.
func (t *flowTrial) stopInstances() error {
	var stopping errgroup.Group
	for _, instance := range t.instances {
		stopping.Go(instance.stopSink)
	}
	t.instances = nil
	return stopping.Wait()
}

func (t *flowTrial) cleanUp(ctx context.Context) error {
	err := t.stopInstances()
	if t.proxy != nil {
		t.proxy.Close()
	}
	if t.target != nil {
		t.target.Kill()
	}
	t.log.Close()
	return errors.Join(err, t.deleteOwnTopics(ctx))
}
