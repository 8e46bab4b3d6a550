package operate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"reseek/config"
	"reseek/dlq"
)

// Move is a new commit for one partition.
type Move struct {
	Offset
	To int64 `json:"to"`
}

// Skips returns how many offsets will never be read, or if negative, how many are read again.
func (m *Move) Skips() int64 { return max(m.To, m.Start) - m.next() }

// MovePlan is a change to where the connector reads from that has not yet been made.
type MovePlan struct {
	Moves    []Move
	Warnings []string
	o        *Operator
	backlogs map[dlq.Partition][]Backlog // as of the last check
}

// ReadFrom says where to read from. The zero value is the earliest record.
type ReadFrom struct {
	Latest bool
	Time   time.Time // if set, the first record at or after it
	IDs    []dlq.ID  // if set, the next record of each of their partitions
}

// PlanSetOffsets plans to move the partitions that f picks.
func (o *Operator) PlanSetOffsets(ctx context.Context, to ReadFrom, f Filter) (*MovePlan, error) {
	offsets, err := o.Offsets(ctx)
	if err != nil {
		return nil, err
	}
	plan := &MovePlan{o: o}
	for _, id := range to.IDs {
		p, err := o.offsetOf(offsets, id.Partition)
		switch {
		case err != nil:
			return nil, err
		case id.Offset < p.Start || id.Offset > p.End:
			return nil, fmt.Errorf("%s is outside its partition; give an offset from %d to %d", id, p.Start, p.End)
		}
		plan.Moves = append(plan.Moves, Move{Offset: *p, To: id.Offset})
	}
	for _, p := range offsets {
		if len(to.IDs) == 0 && f.picksPartition(p.Partition) {
			plan.Moves = append(plan.Moves, Move{Offset: p, To: p.Start})
		}
	}
	if len(plan.Moves) == 0 {
		return nil, fmt.Errorf("no source partition matches; the connector reads %s, and reseek offsets show lists what exists",
			strings.Join(o.settings.Topics, ", "))
	}
	if to.Latest || !to.Time.IsZero() {
		if err := plan.moveTo(ctx, config.Start{Latest: to.Latest, Time: to.Time}); err != nil {
			return nil, err
		}
	}
	return plan, plan.checkAndWarn(ctx)
}

// moveTo has each move end where a first run with this start setting would begin.
func (p *MovePlan) moveTo(ctx context.Context, start config.Start) error {
	var partitions []dlq.Partition
	for _, m := range p.Moves {
		partitions = append(partitions, m.Partition)
	}
	return retryKafka(ctx, func() error {
		offsets, err := p.o.cluster.StartOffsets(ctx, partitions, start)
		for i := range p.Moves {
			p.Moves[i].To = offsets[p.Moves[i].Partition]
		}
		return err
	})
}

// PlanCopyOffsets plans to read on from where another group has got to, in the partitions that f picks.
func (o *Operator) PlanCopyOffsets(ctx context.Context, group string, f Filter) (*MovePlan, error) {
	if group == o.settings.Group {
		return nil, fmt.Errorf("%q is the connector's own group; name the group whose place it is to take", group)
	}
	theirs, err := o.commits(ctx, group) // before the ends, so that a group that is moving stays within them
	if err != nil {
		return nil, err
	}
	offsets, err := o.Offsets(ctx)
	if err != nil {
		return nil, err
	}
	plan := &MovePlan{o: o}
	for _, p := range offsets {
		commit, ok := theirs[p.Partition]
		to := committedIn(commit, p.topicID)
		switch {
		case !f.picksPartition(p.Partition):
		case !ok:
			plan.warn("group %q has no offset for %s, which is left as it is", group, p.Partition)
		case to > p.End:
			return nil, fmt.Errorf("group %q is at %s, beyond the end at %d, so it read an earlier topic of that name; use offsets set",
				group, p.Partition.At(to), p.End)
		default:
			plan.Moves = append(plan.Moves, Move{Offset: p, To: to})
			if to < p.Start {
				plan.warn("Kafka has removed %s to %d, which group %q never read; they will be dead-lettered as lost", p.Partition.At(to), p.Start-1, group)
			}
		}
	}
	if len(plan.Moves) == 0 {
		return nil, fmt.Errorf("group %q has no offsets for %s; check its name, which for a Kafka Connect sink is connect-NAME",
			group, strings.Join(o.settings.Topics, ", "))
	}
	members, err := o.members(ctx, group)
	if err != nil {
		return nil, err
	}
	if len(members) > 0 {
		plan.warn("group %q still has members, so what they read from now on is delivered by both", group)
	}
	return plan, plan.checkAndWarn(ctx)
}

func (p *MovePlan) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

// checkAndWarn checks a plan, and warns of the backlogs that the move does not end.
func (p *MovePlan) checkAndWarn(ctx context.Context) error {
	if err := p.check(ctx); err != nil {
		return err
	}
	for _, m := range p.Moves {
		if open := len(p.backlogs[m.Partition]); open > 0 {
			p.warn("%s keeps its open backlogs (%d), whose records are delivered wherever it reads from; reseek refs list --backlogs shows them", m.Partition, open)
		}
	}
	return nil
}

// check refuses to move the offsets while an instance runs, or while the partitions have open references or backlogs.
func (p *MovePlan) check(ctx context.Context) error {
	o := p.o
	members, err := o.members(ctx, o.settings.Group)
	if err != nil {
		return err
	}
	if len(members) > 0 {
		return fmt.Errorf("group %q has members (%d), so its offsets cannot be set; stop every instance first, "+
			"and if one was killed or has an instance_id, wait out session_timeout (%s)", o.settings.Group, len(members), o.settings.SessionTimeout)
	}
	referenceTopic, err := o.topicID(ctx, o.settings.Storage.ReferenceTopic)
	if err != nil || referenceTopic == (dlq.TopicID{}) {
		return err
	}
	s, err := o.readReferences(ctx)
	if err != nil {
		return err
	}
	p.backlogs = s.backlogs
	for _, m := range p.Moves {
		// An owner cannot start on a partition whose commit is lost, so it could never finish the references there.
		// Moving is safe for them: the owner retries those below the new commit, and meets the others as it reads.
		// It is safe for a backlog too, which covers its records wherever the reader is.
		if m.Committed == nil || m.referencesLost(referenceTopic) {
			continue
		}
		if open := len(s.backlogs[m.Partition]); open > 0 {
			return fmt.Errorf("%s has open backlogs (%d), which reseek refs list --backlogs shows; run the connector until they "+
				"are finished, or discard them with reseek refs discard while it runs, and then stop it", m.Partition, open)
		}
		if open := len(s.openIn(m.Partition)); open > 0 {
			return fmt.Errorf("%s has open references (%d), which would be sent out of order; run the connector until they "+
				"are finished, or discard them with reseek refs discard while it runs, and then stop it", m.Partition, open)
		}
	}
	return nil
}

// referencesLost reports whether the commit was made with another reference topic than the one with this ID.
func (p *Offset) referencesLost(referenceTopic dlq.TopicID) bool {
	return !slices.Contains([]dlq.TopicID{{}, referenceTopic}, p.commit.ReferenceTopicID)
}

// Apply commits the new offsets.
func (p *MovePlan) Apply(ctx context.Context) error {
	if err := p.check(ctx); err != nil { // an instance may have come and gone while a person thought
		return err
	}
	commits := map[dlq.Partition]dlq.Commit{}
	for _, m := range p.Moves {
		// The commit names no reference topic, which tells the next owner to accept whichever exists.
		commit := dlq.Commit{Offset: m.To, LeaderEpoch: -1, TopicID: m.topicID, SetBy: p.o.by}
		commit.Backlogs = len(p.backlogs[m.Partition]) > 0 // so that a release from before backlogs still refuses to run
		if m.commit.TopicID == m.topicID {                 // so that what is read again keeps its idempotency keys
			commit.ContentKeys = m.commit.ContentKeys
		}
		commits[m.Partition] = commit
	}
	if err := retryKafka(ctx, func() error { return p.o.cluster.SetCommits(ctx, p.o.settings.Group, commits) }); err != nil {
		return err
	}
	p.o.log.Info("operator command", "action", "set offsets", "partitions", len(commits))
	return nil
}
