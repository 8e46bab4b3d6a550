package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"reseek/test/bench/internal/target"
	"reseek/test/bench/internal/usage"
	"reseek/test/internal/child"
	"reseek/test/internal/port"
)

const (
	stallTimeout = 2 * time.Minute // the longest wait for anything to make progress
	pollInterval = 50 * time.Millisecond
)

// trial is one sink's run through one case, with a target, a group and topics of its own.
type trial struct {
	*testbed
	benchCase
	name, sink string
	round      int
	topic      *topic
	log        *os.File

	target, process     *child.Process
	targetURL, adminURL string
	securedURL          string // where the sink finds the target, in a case with TLS
	deadPorts           []*port.Port
	stopSink            func() error // nil unless it is running

	figures      map[figure]float64
	stoppedEarly bool
}

func (tb *testbed) newTrial(c benchCase, sink string, round int) *trial {
	tb.trials++
	return &trial{
		testbed: tb, benchCase: c, name: fmt.Sprintf("trial%04d", tb.trials), sink: sink, round: round,
		topic: tb.topics[c.script.Workload], figures: map[figure]float64{},
	}
}

// runTrial runs one trial. A trial that fails, in its verification or otherwise, has no figures.
func (tb *testbed) runTrial(ctx context.Context, c benchCase, sink string, round int) trialResult {
	t := tb.newTrial(c, sink, round)
	result := trialResult{Case: c.name, Sink: sink, Round: round}
	var err error
	t.log, err = tb.createLog(fmt.Sprintf("%s-%s-%d", c.name, sink, round))
	if err == nil {
		defer t.log.Close()
		err = errors.Join(c.measure(t, ctx), t.finish(ctx))
	}
	if err != nil {
		result.Error = err.Error()
	} else {
		result.Figures = t.figures
		result.StoppedEarly = t.stoppedEarly
	}
	return result
}

// start starts the target, which answers nothing until it is released, and the sink.
func (t *trial) start(ctx context.Context) error {
	if t.ownTopic {
		t.topic = &topic{name: t.name + ".source"}
		if err := t.createTopic(ctx, t.topic.name, t.script.Workload.Partitions); err != nil {
			return err
		}
	}
	return t.startTargetAndSink(ctx)
}

func (t *trial) startTargetAndSink(ctx context.Context) error {
	if err := t.startTarget(); err != nil {
		return err
	}
	if t.script.Workload.Tenants > 0 {
		if err := t.writeTable(); err != nil {
			return err
		}
	}
	if t.referenced {
		if err := t.openReferences(ctx); err != nil {
			return fmt.Errorf("write the references: %w", err)
		}
	}
	if _, err := t.report(ctx); err != nil { // the target is ready
		return err
	}
	return t.startSink(ctx)
}

// releaseTarget lets the target start answering, and tells it which process's CPU to read.
func (t *trial) releaseTarget(ctx context.Context) error {
	_, err := get(ctx, fmt.Sprintf("%s%s?pid=%d", t.targetURL, target.ReleasePath, t.process.PID()))
	return err
}

func (t *trial) report(ctx context.Context) (r target.Report, err error) {
	body, err := get(ctx, t.targetURL+target.ReportPath)
	if err == nil {
		err = json.Unmarshal(body, &r)
	}
	return r, err
}

// deliver lets the target answer, and waits until every record has arrived or the time limit has passed. stopEarly,
// unless nil, can end the wait sooner. It is given the time since the last record arrived.
func (t *trial) deliver(ctx context.Context, stopEarly func(sinceLast time.Duration) (bool, error)) error {
	if err := t.releaseTarget(ctx); err != nil {
		return err
	}
	stopProfiling := t.startProfiling(ctx)
	defer stopProfiling()
	var r target.Report
	for progressed, before := time.Now(), 0; ; before = r.Accepted {
		err := errors.Join(sleep(ctx, 2*pollInterval), t.checkAlive())
		if err == nil {
			r, err = t.report(ctx)
		}
		if r.Accepted > before {
			progressed = time.Now()
		}
		t.stoppedEarly = t.limit > 0 && r.Elapsed >= t.limit && r.Accepted > 0 && !r.Complete()
		if err == nil && stopEarly != nil {
			t.stoppedEarly, err = stopEarly(time.Since(progressed))
		}
		switch {
		case err != nil:
			return err
		case r.Complete(), t.stoppedEarly, r.Damaged > 0, time.Since(progressed) > stallTimeout:
			return t.noteReport(r)
		}
	}
}

// noteReport verifies a report and takes its figures.
func (t *trial) noteReport(r target.Report) error {
	if err := r.Verify(t.ordered(), t.stoppedEarly); err != nil {
		return err
	}
	if r.Error != "" {
		return errors.New(r.Error)
	}
	t.figures[records] = float64(r.Accepted)
	t.figures[repeats] = float64(r.Repeats)
	t.figures[refused] = float64(r.Refused)
	t.figures[seconds] = r.Elapsed.Seconds()
	t.figures[rate] = float64(r.Measured) / r.Elapsed.Seconds()
	t.figures[cpu] = r.CPU.Seconds() * 1e6 / float64(r.Measured)
	if t.script.Batches {
		t.figures[batchSize] = float64(r.Accepted+r.Repeats) / float64(r.Requests)
	}
	if r.P50 > 0 {
		t.figures[p50], t.figures[p99] = r.P50.Seconds()*1e3, r.P99.Seconds()*1e3
	}
	return t.notePeakMemory()
}

func (t *trial) notePeakMemory() error {
	peak, err := usage.PeakMemory(t.process.PID())
	t.figures[memory] = float64(peak) / (1 << 20)
	return err
}

// finish ends what the trial started. What a sink sends after the last record is verified and counted too.
func (t *trial) finish(ctx context.Context) (err error) {
	if t.stopSink != nil {
		_ = t.releaseTarget(ctx) // in case the trial failed before it did so
		err = t.stopSink()
	}
	if _, delivered := t.figures[records]; delivered && err == nil && !t.stoppedEarly {
		var r target.Report
		r, err = t.report(ctx)
		if err == nil {
			t.figures[repeats] = float64(r.Repeats)
			err = r.Verify(t.ordered(), false)
		}
	}
	if t.target != nil {
		t.target.Kill()
	}
	for _, dead := range t.deadPorts {
		dead.Release()
	}
	client.CloseIdleConnections()
	return errors.Join(err, t.deleteOwnTopics(ctx))
}

func (t *trial) checkAlive() error {
	if state := t.process.State(); state != nil {
		return fmt.Errorf("%s ended by itself with %s", t.sink, state)
	}
	return nil
}

// await waits for a fact, for as long as the sink lives.
func (t *trial) await(ctx context.Context, what string, fact func() (bool, error)) error {
	return await(ctx, what, func() (bool, error) {
		if err := t.checkAlive(); err != nil {
			return false, err
		}
		return fact()
	})
}

// await polls until a condition holds. The longer a poll takes, the less often it polls, so as not to slow what it waits for.
func await(ctx context.Context, what string, fact func() (bool, error)) error {
	for deadline := time.Now().Add(stallTimeout); time.Now().Before(deadline); {
		asked := time.Now()
		if holds, err := fact(); holds || err != nil {
			return err
		}
		if err := sleep(ctx, min(max(pollInterval, 4*time.Since(asked)), 5*pollInterval)); err != nil {
			return err
		}
	}
	return fmt.Errorf("waited %s for %s", stallTimeout, what)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
