package loop

import (
	"time"

	"reseek/connector/internal/dispatch"
)

// waitState follows why the dispatcher is not sending.
type waitState struct {
	counted    waitTimes // the dispatcher's totals when they were last counted
	sampled    waitTimes // the totals when the last sample was taken
	nextSample time.Time

	held     holdBack
	heldLog  holdBackLog
	scopeLog scopeLog
	// explanation is the cause in the commits of the partitions that are running.
	explanation string
}

// reportWaits tells the metrics, the log and the commits why the dispatcher is not sending.
func (l *Loop) reportWaits(lapsed bool, now time.Time) {
	w, status := &l.waits, l.dispatcher.Status()
	waited := subtractWaits(status.Waited, w.counted)
	if lapsed { // an instance that lost its partitions with its lease is not idle
		waited[dispatch.Membership] += waited[dispatch.Idle]
		waited[dispatch.Idle] = 0
	}
	l.opts.CountWaits(waited)
	w.counted = status.Waited
	w.scopeLog.update(l.opts.Log, status.Parts, now)
	if now.Before(w.nextSample) {
		return
	}
	w.nextSample = now.Add(sampleInterval - reportInterval/2) // a little early, or it would often just miss a report
	w.held.add(sample{waited: subtractWaits(status.Waited, w.sampled), limit: status.Limit, rate: status.Rate})
	w.sampled = status.Waited
	if _, down := l.dispatcher.Outage(); down { // the refusals before an outage were not a quota
		w.held = holdBack{}
	}
	w.heldLog.update(l.opts.Log, &w.held, &status, explainHoldBack(&w.held, l.opts.Settings), now)
	w.explanation = joinReasons(
		explainWaiting(&l.reports.destinations.summary, l.openBacklogs()),
		explainRunning(&w.held, status.Parts, l.opts.Settings, now))
}

func (l *Loop) openBacklogs() (n int) {
	for p := range l.partitions {
		n += p.Backlogs()
	}
	return n
}

func subtractWaits(total, earlier waitTimes) waitTimes {
	for reason := range total {
		total[reason] -= earlier[reason]
	}
	return total
}
