package connector

import (
	"fmt"
	"log/slog"
	"time"
)

const reportInterval = 250 * time.Millisecond

// condition is why a partition waits, as it was last logged.
type condition struct {
	why      string
	loggedAt time.Time
}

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
		// A partition at the cap goes on and stops with each reference that closes, so only waiting is logged.
		if why := o.whyWaiting(); why != "" && (why != o.waiting.why || now.Sub(o.waiting.loggedAt) > maxLogGap) {
			o.waiting = condition{why: why, loggedAt: now}
			log.limited(slog.LevelWarn, "partition waiting", slog.String("partition", o.partition.String()),
				slog.String("cause", why), slog.Int("references", o.core.References()))
		}
	}
}

func (o *owner) whyWaiting() string {
	retry := &o.session.settings.Retry
	_, down := o.session.loop.core.Outage()
	switch {
	case o.core.Orphans() > 0:
		return "the source topic was deleted or its log truncated, and the references to its old records must finish first"
	case o.core.AtCap():
		return fmt.Sprintf("open references have reached retry.max_references (%d); fix what fails, or raise it", retry.MaxReferences)
	case down && o.core.RescueBudgetSpent():
		return fmt.Sprintf("unread records near the end of their retention, and copies have reached retry.max_rescue_bytes (%d); "+
			"raise it, or the source topic's retention", retry.MaxRescueBytes)
	}
	return ""
}
