package loop

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"reseek/connector/internal/logging"
	"reseek/connector/internal/stall"
	"reseek/dlq"
)

// capMemory is how long a partition is still reported as at the cap after it last was. Without it the report would flap,
// since the partition goes on and stops again with each reference that closes.
const capMemory = 2 * time.Second

// reportCondition logs why a partition waits, and sets the condition that its commit carries.
func (l *Loop) reportCondition(p *ownedPartition, current dlq.Condition, now time.Time) {
	p.owner.SetUnfinished(p.core.References()+p.core.Backlogs() > 0 || current.State != dlq.Running)
	moving := current.State == dlq.Running || current.State == dlq.Failing
	if moving && p.condition.State == dlq.AtCap && now.Sub(p.conditionSeenAt) < capMemory {
		return
	}
	p.conditionSeenAt = now
	changed := current.State != p.condition.State
	otherCause := (current.State == dlq.Blocked || current.State == dlq.AtCap) && current.Cause != p.condition.Cause
	if !changed && !otherCause && (current.State == dlq.Running || now.Sub(p.conditionLoggedAt) < logging.MaxGap) {
		return
	}
	if !changed {
		current.Since = p.condition.Since
	}
	current.Since = cmp.Or(current.Since, dlq.TimeOf(now))
	log := l.opts.Log
	partition := slog.String("partition", p.owner.Partition().String())
	switch {
	case current.State == dlq.AtCap || current.State == dlq.Blocked:
		log.Limited(slog.LevelWarn, "partition waiting", partition, slog.String("cause", current.Cause), slog.Int("references", p.core.References()))
	case current.State == dlq.Paused && changed:
		log.Limited(slog.LevelInfo, "partition paused", partition)
	case moving && slices.Contains([]dlq.RunState{dlq.Paused, dlq.AtCap, dlq.Blocked}, p.condition.State):
		log.Limited(slog.LevelInfo, "partition going on", partition)
	}
	p.condition = current
	p.conditionLoggedAt = now
	if current.State == dlq.Running {
		p.condition = dlq.Condition{}
	}
}

// leaseLapse returns why heartbeats fail, once the lease has run out and the dispatcher has stopped sending. It returns nil
// while the lease lasts, and before the first heartbeat has been answered.
func (l *Loop) leaseLapse(now time.Time) error {
	if now.UnixMilli() < l.senders.lease.Load() {
		return nil
	}
	return l.opts.Group.HeartbeatFailure()
}

// stalledPartitions returns the oldest stall of each partition that has one.
func (l *Loop) stalledPartitions(now time.Time) map[dlq.Partition]*stall.Stall {
	oldest := map[dlq.Partition]*stall.Stall{}
	for _, s := range slices.Backward(l.opts.Stalls.Stalls(now)) {
		oldest[s.Partition] = &s
	}
	return oldest
}

func (l *Loop) currentCondition(p *ownedPartition, lapse error, stalled *stall.Stall) dlq.Condition {
	limits := &l.opts.Settings.Retry
	outage, down := l.dispatcher.Outage()
	switch {
	case p.core.Paused():
		return dlq.Condition{State: dlq.Paused}
	case lapse != nil:
		return dlq.Condition{State: dlq.Blocked, Cause: "nothing is sent until the group confirms this instance as a member: " + lapse.Error()}
	case stalled != nil:
		return dlq.Condition{State: dlq.Blocked, Cause: stalled.Cause(), Since: dlq.TimeOf(stalled.Since)}
	case down && p.core.CopyBudgetSpent():
		return dlq.Condition{State: dlq.Blocked, Cause: fmt.Sprintf("the target is down, unread records near the end of their retention, "+
			"and copies have reached retry.max_rescue_bytes (%d); raise it, or the source topic's retention", limits.MaxRescueBytes)}
	case down:
		return dlq.Condition{State: dlq.TargetDown, Cause: outage.Cause}
	case p.core.OldLogRecords() > 0:
		return dlq.Condition{State: dlq.Blocked, Cause: "the source topic was deleted or its log truncated, " +
			"and the references to its old records must finish first"}
	case p.core.AtCap():
		return dlq.Condition{State: dlq.AtCap, Cause: l.explainCap(p)}
	}
	return l.failing.condition
}

// explainCap says that the cap is reached and, if no backlog may be opened to make room, why not.
func (l *Loop) explainCap(p *ownedPartition) string {
	reached := fmt.Sprintf("open references have reached retry.max_references (%d)", l.opts.Settings.Retry.MaxReferences)
	source := l.opts.Sources.Source(p.owner.Partition().Topic)
	switch {
	case source.Compacts:
		return reached + ", and a compacted topic gets no backlog; fix what fails, or raise it"
	case source.Unknown:
		return reached + ", and no backlog is opened while the topic's settings cannot be read; " +
			"allow DescribeConfigs on it, fix what fails, or raise it"
	case l.reports.earlierRelease:
		return reached + ", and no backlog is opened while the group has an instance of an earlier release; " +
			"upgrade that instance, fix what fails, or raise it"
	}
	return reached + "; fix what fails, or raise it"
}
