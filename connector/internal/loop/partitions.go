package loop

import (
	"time"

	"reseek/connector/internal/core"
	"reseek/connector/internal/partition"
	"reseek/dlq"
)

// ownedPartition is what the loop keeps for a partition that has an owner.
type ownedPartition struct {
	owner     *partition.Owner
	core      *core.Partition
	committed dlq.Commit // what the group holds, apart from when it was reported
	delivered dlq.Time   // when a record of it was last delivered, by any owner

	condition         dlq.Condition // as last reported
	conditionSeenAt   time.Time
	conditionLoggedAt time.Time

	report storedReport
}

// Add gives the core a partition that has been taken over.
func (l *Loop) Add(owner *partition.Owner, takeover core.Takeover) {
	l.Do(func() {
		report := storedReport{inherited: takeover.Ledger.ReportStored}
		added := l.dispatcher.Add(takeover)
		l.countSourcePartitions()
		owner.Attach(added)
		committed := added.Commit()
		committed.Backlogs = takeover.Commit.Backlogs
		committed.Condition, committed.Delivered = takeover.Commit.Condition, takeover.Commit.Delivered
		l.partitions[added] = &ownedPartition{
			owner: owner, core: added, committed: committed, report: report,
			delivered: committed.Delivered, condition: committed.Condition,
		}
		l.inheritFailures(committed.Condition)
		l.checkSource(owner) // it may have been deleted during the takeover
		if l.leaseLapse(time.Now()) != nil {
			// The takeover's commit has wiped the condition. Report it again at once, since the partition may soon be lost.
			l.reports.next, l.commits.next = time.Time{}, time.Time{}
		}
	})
}

// Remove takes an owner's partition out of the core, if it is there.
func (l *Loop) Remove(owner *partition.Owner) {
	l.Do(func() { l.remove(owner) })
}

func (l *Loop) remove(owner *partition.Owner) {
	if p := l.partitions[owner.Core()]; p != nil {
		delete(l.partitions, p.core)
		l.dispatcher.Remove(p.core)
	}
}

// SourcesRefreshed passes a refresh of the sources on to the owners.
func (l *Loop) SourcesRefreshed(deleted []dlq.Topic) {
	l.Do(func() {
		for _, topic := range deleted {
			l.deletedTopics[topic.ID] = true
		}
		for _, topic := range l.opts.Sources.All() {
			delete(l.deletedTopics, topic.ID)
		}
		l.countSourcePartitions()
		for _, p := range l.partitions {
			l.checkSource(p.owner)
		}
	})
}

func (l *Loop) countSourcePartitions() {
	total := 0
	for _, topic := range l.opts.Sources.All() {
		total += int(topic.Partitions)
	}
	l.dispatcher.SetSourcePartitions(total)
}

func (l *Loop) checkSource(owner *partition.Owner) {
	if !owner.SourceDeleted() && l.deletedTopics[owner.TopicID()] {
		owner.MarkSourceDeleted()
	}
	if !owner.SourceDeleted() {
		owner.UpdateSource()
	} else if l.opts.Sources.Exists(owner.Partition().Topic) { // it has been created again
		owner.Reload()
	}
}

// AllowBacklogs says whether every member of the group knows of backlogs.
func (l *Loop) AllowBacklogs(allowed bool) {
	l.Do(func() {
		l.reports.earlierRelease = !allowed
		l.dispatcher.AllowBacklogs(allowed)
	})
}
