package connector

import (
	"fmt"
	"log/slog"
	"time"

	"reseek/dlq"
)

const reportInterval = 250 * time.Millisecond

// report logs the start and end of what makes the connector wait, and repeats it while it lasts.
func (l *loop) report(now time.Time) {
	if now.Before(l.nextReport) {
		return
	}
	l.nextReport = now.Add(reportInterval)
	log := l.session.log
	if !now.Before(l.nextSummary) {
		l.nextSummary = now.Add(summaryInterval)
		log.summarise()
	}

	switch outage, down := l.core.Outage(); {
	case down && (l.outage.Since == 0 || now.Sub(l.outageLoggedAt) > maxLogGap):
		l.outage, l.outageLoggedAt = outage, now
		log.limited(slog.LevelError, "target down", slog.String("cause", outage.Cause), slog.Time("since", outage.Since.Std()))
	case !down && l.outage.Since != 0:
		log.limited(slog.LevelInfo, "target up", slog.String("after", now.Sub(l.outage.Since.Std()).Round(time.Millisecond).String()))
		l.outage.Since = 0
	}

	for _, o := range l.owners {
		o.reportCondition(now)
	}
}

// capMemory is how long a partition counts as at the cap after it last was.
// It goes on and stops again with each reference that closes.
const capMemory = 2 * time.Second

func (o *owner) reportCondition(now time.Time) {
	current, log := o.currentCondition(), o.session.log
	o.unfinished.Store(o.core.References() > 0 || current.State != dlq.Running)
	if current.State == dlq.Running && o.condition.State == dlq.AtCap && now.Sub(o.conditionSeen) < capMemory {
		return
	}
	changed := current.State != o.condition.State
	if o.conditionSeen = now; !changed && (current.State == dlq.Running || now.Sub(o.conditionLogged) < maxLogGap) {
		return
	}
	if current.Since = o.condition.Since; changed {
		current.Since = dlq.TimeOf(now)
	}
	partition := slog.String("partition", o.partition.String())
	switch {
	case current.State == dlq.AtCap || current.State == dlq.Blocked:
		log.limited(slog.LevelWarn, "partition waiting", partition, slog.String("cause", current.Cause), slog.Int("references", o.core.References()))
	case current.State == dlq.Paused && changed:
		log.limited(slog.LevelInfo, "partition paused", partition)
	case current.State == dlq.Running && o.condition.State != dlq.TargetDown:
		log.limited(slog.LevelInfo, "partition going on", partition)
	}
	if o.condition, o.conditionLogged = current, now; current.State == dlq.Running {
		o.condition = dlq.Condition{}
	}
}

func (o *owner) currentCondition() dlq.Condition {
	retry := &o.session.settings.Retry
	outage, down := o.session.loop.core.Outage()
	switch {
	case o.core.Paused():
		return dlq.Condition{State: dlq.Paused}
	case down && o.core.RescueBudgetSpent():
		return dlq.Condition{State: dlq.Blocked, Cause: fmt.Sprintf("the target is down, unread records near the end of their retention, "+
			"and copies have reached retry.max_rescue_bytes (%d); raise it, or the source topic's retention", retry.MaxRescueBytes)}
	case down:
		return dlq.Condition{State: dlq.TargetDown, Cause: outage.Cause}
	case o.core.Orphans() > 0:
		return dlq.Condition{State: dlq.Blocked, Cause: "the source topic was deleted or its log truncated, " +
			"and the references to its old records must finish first"}
	case o.core.AtCap():
		return dlq.Condition{State: dlq.AtCap, Cause: fmt.Sprintf("open references have reached retry.max_references (%d); "+
			"fix what fails, or raise it", retry.MaxReferences)}
	}
	return dlq.Condition{}
}
