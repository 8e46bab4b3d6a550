package partition

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"time"

	"reseek/connector/internal/core"
	"reseek/connector/internal/group"
	"reseek/connector/internal/stall"
	"reseek/dlq"
)

// takeOver loads a partition's references, fences its earlier owners and starts a new one.
func (s *Server) takeOver(a group.Assignment) (*Owner, error) {
	ctx, began := a.Assigned, time.Now()
	journal := s.opts.Store.Journal(a.Partition)
	takeover := core.Takeover{Partition: a.Partition, Ledger: dlq.NewLedger()}
	fetches := s.opts.Stalls.Call(ctx, stall.Fetch, a.Partition)
	writes := s.opts.Stalls.Call(ctx, stall.Produce, a.Partition)
	apply := func(c dlq.Change) {
		takeover.Ledger.Apply(c)
		takeover.Resolutions.Apply(c)
	}
	catchUp := func() error { return fetches.Record(journal.CatchUp(ctx, apply)) }
	newEpoch := func() error { return journal.NewEpoch(ctx) }
	claim := func() error {
		return journal.Claim(ctx, dlq.Claim{Owner: s.opts.OwnerName, TopicID: takeover.Commit.TopicID, ContentKeys: takeover.Commit.ContentKeys})
	}
	steps := []func() error{
		catchUp,
		func() error { return writes.Try(newEpoch) },
		func() error { return s.confirmStart(a, &takeover) },
		func() error { return writes.Try(claim) },
		catchUp,
		func() (err error) {
			takeover.Backlogs, err = core.LoadBacklogs(takeover.Ledger, s.opts.Settings)
			return err
		},
		func() error { return fetches.Record(s.identifyUnreadable(ctx, &takeover)) },
		func() error { return fetches.Record(s.seekBeyondTrail(ctx, &takeover)) },
		func() error { return fetches.Record(s.labelLedger(ctx, &takeover)) },
	}
	for _, step := range steps {
		err := s.opts.Retry.Forever(ctx, "cannot take over a partition", func() error {
			if err := step(); err != nil {
				return fmt.Errorf("%s: %w", a.Partition, err)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	takeover.Epoch = journal.Epoch()
	takeover.Source = s.opts.Sources.Source(a.Partition.Topic)
	s.opts.Log.Limited(slog.LevelInfo, "partition taken over", slog.String("partition", a.Partition.String()),
		slog.Int64("offset", takeover.Commit.Offset), slog.Int("references", len(takeover.Ledger.Open)), slog.Int("backlogs", len(takeover.Backlogs)))
	return s.startOwner(a, journal, takeover, began), nil
}

// confirmStart finds where to resume, and commits that. The group accepts a commit only from a member, which proves that this
// instance still owned the partition when it drew its epoch.
func (s *Server) confirmStart(a group.Assignment, t *core.Takeover) error {
	ctx, p := a.Assigned, a.Partition
	// Asked afresh: another instance may know of a recreation that this one's last refresh missed.
	catalog, err := s.catalog.get(func() (dlq.Catalog, error) { return s.opts.Cluster.Describe(ctx, s.opts.Group.AssignedTopics()...) })
	if err != nil {
		return err
	}
	topic := catalog.Topics[p.Topic]
	if p.Number >= topic.Partitions {
		return errors.Join(errors.New("the partition does not exist"), catalog.Errors[p.Topic])
	}
	references, _, _ := s.opts.Store.Topics()
	evidence := core.Evidence{Claim: t.Ledger.Claim, TopicID: topic.ID, ReferenceTopicID: references.ID}
	commits, err := s.commits.get(func() (map[dlq.Partition]dlq.Commit, error) {
		return s.opts.Cluster.Commits(ctx, s.opts.Settings.Group)
	})
	if err != nil {
		return err
	}
	if commit, ok := commits[p]; ok {
		evidence.Commit = &commit
	} else {
		evidence.LogStart, _, err = s.opts.Cluster.Bounds(ctx, p)
		if err != nil {
			return err
		}
	}

	start, err := core.Resume(evidence)
	switch {
	case errors.Is(err, core.ErrOffsetsLost):
		// Deleting a topic deletes its offsets too, and may have done so since it was described.
		if _, err := s.opts.Cluster.Fetch(ctx, dlq.Position{Partition: p, TopicID: topic.ID, Offset: evidence.LogStart}, 1); err != nil {
			return err
		}
		return offsetsLost(s.opts.Settings, p)
	case errors.Is(err, core.ErrReferencesLost):
		return ReferencesLost(s.opts.Settings)
	}
	if c := evidence.Commit; c != nil && c.TopicID != topic.ID {
		t.FormerCommit = c.Offset
	}
	if !start.ContentKeys.Decided() {
		leaderEpoch, err := catalog.LeaderEpoch(p)
		if err != nil {
			return err
		}
		start.ContentKeys = dlq.ContentKeysAfter(leaderEpoch)
	}
	start.Backlogs = start.Backlogs || len(t.Ledger.BacklogIDs()) > 0
	start.Reported = dlq.TimeOf(time.Now())
	if c := evidence.Commit; c != nil { // the target's trouble outlasts a change of owner
		start.Delivered = c.Delivered
		if c.Condition.State == dlq.Failing {
			start.Condition = c.Condition
		}
	}
	pending := &group.PendingCommit{Owned: ctx, Partition: p, Commit: start}
	s.opts.Group.Commit([]*group.PendingCommit{pending})
	if pending.Err != nil {
		return fmt.Errorf("commit to group %q: %w", s.opts.Settings.Group, pending.Err)
	}
	if c := evidence.Commit; c != nil && c.SetBy != "" {
		s.opts.Log.Info("offset set", "partition", p.String(), "offset", c.Offset, "by", c.SetBy)
	}
	t.Commit = start
	return nil
}

// seekBeyondTrail finds out about a cut that only a reference can show.
func (s *Server) seekBeyondTrail(ctx context.Context, t *core.Takeover) error {
	want, beyond := t.BeyondTrail()
	if !beyond {
		return nil
	}
	found, err := s.opts.Store.Seek(ctx, t.Partition, want.TopicID, []dlq.Want{want}, math.MaxInt64)
	if len(found) == 1 {
		t.SoughtBeyondTrail(want, found[0].Absence)
	}
	if errors.Is(err, dlq.ErrNotYet) {
		return nil
	}
	return err
}

// identifyUnreadable reads from the source which key each unreadable reference holds up. A reference whose record is gone
// holds up no key, so the core is not told of it.
func (s *Server) identifyUnreadable(ctx context.Context, t *core.Takeover) error {
	for offset, problem := range t.Ledger.Unreadable {
		if ref := t.Ledger.Open[offset]; ref == nil || ref.TopicID == t.Commit.TopicID {
			continue // an earlier call did this one, before it failed
		}
		want := dlq.Want{Offset: offset, TopicID: t.Commit.TopicID, LeaderEpoch: dlq.AnyEpoch}
		found, err := s.opts.Store.Seek(ctx, t.Partition, want.TopicID, []dlq.Want{want}, math.MaxInt64)
		if err != nil && !errors.Is(err, dlq.ErrNotYet) {
			return err
		}
		if len(found) == 1 && found[0].Record != nil {
			ref, identity := t.Ledger.Open[offset], dlq.Refer(found[0].Record)
			ref.TopicID, ref.LeaderEpoch, ref.KeyHash = identity.TopicID, identity.LeaderEpoch, identity.KeyHash
			s.opts.Namer.Label(ref, found[0].Record)
		} else {
			delete(t.Ledger.Open, offset)
		}
		s.opts.Log.Limited(slog.LevelError, "reference unreadable", slog.String("id", t.Partition.At(offset).String()),
			slog.String("error", problem.Error()+"; its key waits until it is corrected or tombstoned"))
	}
	return nil
}
