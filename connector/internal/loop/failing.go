package loop

import (
	"cmp"
	"log/slog"
	"time"

	"reseek/connector/internal/core"
	"reseek/connector/internal/logging"
	"reseek/connector/sink"
	"reseek/dlq"
)

const (
	// An instance is failing once minFailures tries have failed, the first of them failingAfter ago, and none has succeeded
	// since. Anything less is routine, and retries deal with it.
	minFailures  = 2
	failingAfter = 10 * time.Second
	// failureRunTimeout ends a run of failures that has left nothing to retry.
	failureRunTimeout = time.Minute
	// failingCheckInterval spares the loop, since a check can visit every reference.
	failingCheckInterval = time.Second
)

// failureRun is the tries that have failed since this instance last delivered a record.
type failureRun struct {
	count       int
	first, last dlq.Time
	cause       string // of the last
}

// add takes a request's outcomes, and reports whether a record was delivered.
func (r *failureRun) add(outcomes []sink.Outcome, now dlq.Time) (delivered bool) {
	for i := range outcomes {
		switch outcomes[i].Result {
		case sink.Delivered:
			*r = failureRun{}
			return true
		case sink.Filtered, sink.NotSent:
		default:
			r.count++
			r.first = cmp.Or(r.first, now)
			r.last = now
			r.cause = outcomes[i].Cause
		}
	}
	return false
}

// failing reports whether the run is long enough to report, and still matters: records await a retry, or more keep failing.
func (r *failureRun) failing(retrying bool, now dlq.Time) bool {
	lasting := r.count >= minFailures && now.Sub(r.first) >= failingAfter
	return lasting && (retrying || now.Sub(r.last) < failingAfter/2)
}

// failingState follows whether records are failing while none is delivered.
type failingState struct {
	run       failureRun
	delivered dlq.Time      // when this instance last delivered a record
	condition dlq.Condition // zero unless it is failing
	nextCheck time.Time
	loggedAt  time.Time
}

func (l *Loop) noteOutcomes(a *answer, now dlq.Time) {
	if !l.failing.run.add(a.outcomes, now) {
		return
	}
	l.failing.delivered = now
	var last *core.Partition
	for i := range a.outcomes {
		from := a.request.Items[i].Handle.Partition()
		if from == last || a.outcomes[i].Result != sink.Delivered {
			continue
		}
		last = from
		if p := l.partitions[from]; p != nil {
			p.delivered = now
		}
	}
}

// inheritFailures continues the run of failures that a partition's last owner reported, unless this instance has delivered
// since.
func (l *Loop) inheritFailures(reported dlq.Condition) {
	state := &l.failing
	if reported.State != dlq.Failing || state.delivered > reported.Since || state.condition.State == dlq.Failing {
		return
	}
	state.run = failureRun{count: minFailures, first: reported.Since, last: state.run.last, cause: reported.Cause}
	state.nextCheck = time.Time{}
}

// reportFailing decides whether the instance is failing, and logs when that begins, lasts and ends.
func (l *Loop) reportFailing(now time.Time) {
	state, at := &l.failing, dlq.TimeOf(now)
	if state.run.count > 0 && now.Before(state.nextCheck) {
		return
	}
	state.nextCheck = now.Add(failingCheckInterval)
	retrying := state.run.count > 0 && at.Sub(state.run.first) >= failingAfter && l.hasRetryingRecords()
	was := state.condition
	state.condition = dlq.Condition{}
	switch {
	case state.run.failing(retrying, at):
		state.condition = dlq.Condition{State: dlq.Failing, Cause: dlq.ErrorLine(state.run.cause), Since: state.run.first}
		l.logFailing(was.State != dlq.Failing, now)
	case was.State == dlq.Failing:
		l.opts.Log.Limited(slog.LevelInfo, "no longer failing", slog.Bool("delivered", state.delivered >= was.Since),
			slog.String("after", at.Sub(was.Since).Round(time.Millisecond).String()))
	case !retrying && at.Sub(state.run.last) > failureRunTimeout:
		state.run = failureRun{}
	}
}

func (l *Loop) logFailing(began bool, now time.Time) {
	state := &l.failing
	_, down := l.dispatcher.Outage() // an outage has log lines of its own
	if down || !began && now.Sub(state.loggedAt) < logging.MaxGap {
		return
	}
	state.loggedAt = now
	l.opts.Log.Limited(slog.LevelWarn, "failing", slog.String("cause", state.condition.Cause), slog.Time("since", state.condition.Since.Std()))
}

func (l *Loop) hasRetryingRecords() bool {
	for p := range l.partitions {
		if p.Census().States[dlq.Retrying] > 0 {
			return true
		}
	}
	return false
}
