package loop

import (
	"fmt"
	"time"

	"reseek/connector/internal/group"
	"reseek/connector/internal/retry"
	"reseek/connector/internal/wait"
	"reseek/dlq"
)

const (
	commitInterval = 250 * time.Millisecond
	// renewInterval is how often a commit is repeated if nothing changes. See dlq.Commit.Outdated.
	renewInterval = 10 * time.Second
)

type commitState struct {
	inFlight bool
	next     time.Time
	renewed  time.Time // when the last request for all partitions that succeeded began
	retries  retry.State
}

// commit sends the commits that have changed, one request at a time. It does so every commitInterval, and at once for a
// partition that has drained or is waiting to open a backlog.
func (l *Loop) commit(now time.Time) {
	due := !now.Before(l.commits.next) || l.dispatcher.AwaitsBacklogMark() && !l.commits.retries.Failing()
	if !due && !l.dispatcher.Draining() {
		return
	}
	for _, p := range l.partitions {
		switch {
		case p.owner.Ended():
			l.remove(p.owner)
		case !p.owner.Draining() || !p.core.Drained():
		case !l.needsCommit(p):
			p.owner.FinishDrain()
		case !l.commits.retries.Failing():
			due = true
		}
	}
	if due && !l.commits.inFlight {
		l.commits.next = wait.NextTick(now, commitInterval)
		l.startCommit(now)
	}
}

func (l *Loop) startCommit(now time.Time) {
	renew := now.Sub(l.commits.renewed) >= renewInterval
	var partitions []*ownedPartition
	var commits []*group.PendingCommit
	for _, p := range l.partitions {
		if l.needsCommit(p) || renew && !p.owner.SourceDeleted() {
			commit := l.wantedCommit(p)
			commit.Reported = dlq.TimeOf(now)
			partitions = append(partitions, p)
			commits = append(commits, &group.PendingCommit{Owned: p.owner.Context(), Partition: p.owner.Partition(), Commit: commit})
		}
	}
	if len(commits) == 0 {
		return
	}
	l.commits.inFlight = true
	l.opts.Tasks.Go(func() {
		l.opts.Group.Commit(commits)
		l.Do(func() {
			l.finishCommit(partitions, commits)
			if renew && !l.commits.retries.Failing() {
				l.commits.renewed = now
			}
		})
	})
}

func (l *Loop) finishCommit(partitions []*ownedPartition, commits []*group.PendingCommit) {
	var failure error
	for i, c := range commits {
		switch p := partitions[i]; {
		case p.owner.Ended():
		case c.Err != nil:
			failure = fmt.Errorf("commit %s to group %q: %w", c.Partition, l.opts.Settings.Group, c.Err)
		default:
			p.committed = c.Commit
			p.committed.Reported = 0
			p.core.Committed(c.Commit)
		}
	}
	l.commits.inFlight = false
	l.commits.retries.Record(l.opts.Log, "cannot commit", failure)
}

func (l *Loop) needsCommit(p *ownedPartition) bool {
	return !p.owner.SourceDeleted() && l.wantedCommit(p) != p.committed
}

// wantedCommit returns what the group should hold for the partition.
func (l *Loop) wantedCommit(p *ownedPartition) dlq.Commit {
	commit := p.core.Commit()
	commit.Condition, commit.Delivered = p.condition, p.delivered
	if p.condition.State == dlq.Running && !p.owner.Draining() { // a drain's commit stays after this instance's reasons have ended
		commit.Condition.Cause = l.waits.explanation
	}
	return commit
}
