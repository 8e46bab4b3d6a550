package connector

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"time"

	"reseek/connector/internal/core"
	"reseek/dlq"
)

// takeOver loads a partition's references, fences its earlier owners and starts a new one.
func (s *session) takeOver(t *tenure) (*owner, error) {
	ctx, began := t.assigned, time.Now()
	journal := s.store.Journal(t.partition)
	takeover := core.Takeover{Partition: t.partition, Ledger: dlq.NewLedger()}
	for _, step := range []func() error{
		func() error { return journal.CatchUp(ctx, takeover.Ledger.Apply) },
		func() error { return journal.NewEpoch(ctx) },
		func() (err error) {
			takeover.Commit, err = s.confirm(t, takeover.Ledger.Claim)
			return err
		},
		func() error {
			return journal.Claim(ctx, dlq.Claim{Owner: s.ownerName(), TopicID: takeover.Commit.TopicID})
		},
		func() error { return journal.CatchUp(ctx, takeover.Ledger.Apply) },
		func() error { return s.identifyUnreadable(ctx, &takeover) },
	} {
		if err := s.persist(ctx, "cannot take over a partition", func() error {
			if err := step(); err != nil {
				return fmt.Errorf("%s: %w", t.partition, err)
			}
			return nil
		}); err != nil {
			return nil, err
		}
	}
	takeover.Source = s.sources.source(t.partition.Topic)
	s.log.limited(slog.LevelInfo, "partition taken over", slog.String("partition", t.partition.String()),
		slog.Int64("offset", takeover.Commit.Offset), slog.Int("references", len(takeover.Ledger.Open)))
	return s.startOwner(t, journal, takeover, began), nil
}

// confirm finds where to resume and commits that. The group accepts
// the commit only from a member, which proves that the epoch was drawn in time.
func (s *session) confirm(t *tenure, lastClaim dlq.Claim) (dlq.Commit, error) {
	ctx, p := t.assigned, t.partition
	// Asked afresh: another instance may know of a recreation that this one's last refresh missed.
	catalog, err := s.catalog.get(func() (dlq.Catalog, error) { return s.cluster.Describe(ctx, s.assignedTopics()...) })
	if err != nil {
		return dlq.Commit{}, err
	}
	topic := catalog.Topics[p.Topic]
	if p.Number >= topic.Partitions {
		return dlq.Commit{}, errors.Join(errors.New("the partition does not exist"), catalog.Errors[p.Topic])
	}
	references, _, _ := s.store.Topics()
	evidence := core.Evidence{Claim: lastClaim, TopicID: topic.ID, ReferenceTopicID: references.ID}
	commits, err := s.commits.get(func() (map[dlq.Partition]dlq.Commit, error) { return s.cluster.Commits(ctx, s.settings.Group) })
	if err != nil {
		return dlq.Commit{}, err
	}
	if commit, ok := commits[p]; ok {
		evidence.Commit = &commit
	} else if evidence.LogStart, _, err = s.cluster.Bounds(ctx, p); err != nil {
		return dlq.Commit{}, err
	}

	start, err := core.Resume(evidence)
	switch {
	case errors.Is(err, core.ErrOffsetsLost):
		// Deleting a topic deletes its offsets too, and may have done so since it was described.
		if _, err := s.cluster.Fetch(ctx, dlq.Position{Partition: p, TopicID: topic.ID, Offset: evidence.LogStart}, 1); err != nil {
			return start, err
		}
		return start, s.offsetsLost(p)
	case errors.Is(err, core.ErrReferencesLost):
		return start, s.referencesLost()
	}
	pending := &pendingCommit{owned: ctx, partition: p, commit: start}
	if s.group.commit([]*pendingCommit{pending}); pending.err != nil {
		return start, fmt.Errorf("commit to group %q: %w", s.settings.Group, pending.err)
	}
	if c := evidence.Commit; c != nil && c.SetBy != "" {
		s.log.Info("offset set", "partition", p.String(), "offset", c.Offset, "by", c.SetBy)
	}
	return start, nil
}

func (s *session) ownerName() string {
	if s.settings.InstanceID != "" {
		return s.settings.InstanceID
	}
	host, _ := os.Hostname() // the name is only for people to read
	return fmt.Sprintf("%s:%d", host, os.Getpid())
}

// identifyUnreadable learns from the source which key each unreadable reference holds up.
// One whose record is gone holds up none, so the core is not told of it.
func (s *session) identifyUnreadable(ctx context.Context, t *core.Takeover) error {
	for offset, problem := range t.Ledger.Unreadable {
		if ref := t.Ledger.Open[offset]; ref == nil || ref.TopicID == t.Commit.TopicID {
			continue // done before the last error
		}
		want := dlq.Want{Offset: offset, TopicID: t.Commit.TopicID, LeaderEpoch: dlq.AnyEpoch}
		found, err := s.store.Seek(ctx, t.Partition, want.TopicID, []dlq.Want{want}, math.MaxInt64)
		if err != nil && !errors.Is(err, dlq.ErrNotYet) {
			return err
		}
		if len(found) == 1 && found[0].Record != nil {
			ref, identity := t.Ledger.Open[offset], dlq.Refer(found[0].Record)
			ref.TopicID, ref.LeaderEpoch, ref.KeyHash = identity.TopicID, identity.LeaderEpoch, identity.KeyHash
		} else {
			delete(t.Ledger.Open, offset)
		}
		s.log.limited(slog.LevelError, "reference unreadable", slog.String("id", t.Partition.At(offset).String()),
			slog.String("error", problem.Error()+"; its key waits until it is corrected or tombstoned"))
	}
	return nil
}
