package connector

import (
	"context"
	"errors"
	"fmt"
	"time"

	"reseek/config"
	"reseek/dlq"
)

// prepare opens the connector's store, and on its first run creates it and stores where to start.
func (s *session) prepare(ctx context.Context) error {
	if _, err := s.sources.refresh(ctx); err != nil {
		return err
	}
	if err := s.checkReferenceTopic(ctx); err != nil {
		return err
	}
	if err := s.cluster.CreateTopics(ctx, s.settings.Storage, s.sources.summary()); err != nil {
		return err
	}
	store, err := dlq.Open(ctx, s.cluster, s.settings)
	if err != nil {
		return err
	}
	if err := s.firstRun(ctx, store); err != nil {
		store.Close()
		return err
	}
	s.store = store
	return nil
}

// firstRun does what only a connector's first run does.
func (s *session) firstRun(ctx context.Context, store *dlq.Store) error {
	if store.HasLayout() {
		return nil
	}
	// Topics that appear later are read from their beginning, so a mistyped
	// name or a missing permission must not use up the start setting.
	if s.start != (config.Start{}) && !s.sources.visible {
		if s.start.Latest {
			s.start = config.Start{Time: time.Now()} // or the first records of a topic yet to be created would be skipped
		}
		return errors.New("the start setting cannot be applied until the source topics can be seen")
	}
	if err := s.storeStart(ctx, store); err != nil {
		return err
	}
	return store.WriteLayout(ctx)
}

// checkReferenceTopic refuses to go on from offsets whose references went with a deleted topic.
func (s *session) checkReferenceTopic(ctx context.Context) error {
	commits, err := s.cluster.Commits(ctx, s.settings.Group)
	if err != nil {
		return err
	}
	name := s.settings.Storage.ReferenceTopic
	catalog, err := s.cluster.Describe(ctx, name)
	if err != nil {
		return err
	}
	if err := catalog.Errors[name]; err != nil {
		return fmt.Errorf("describe topic %q: %w", name, err)
	}
	for p, c := range commits {
		if s.config.Reads(s.settings, p.Topic) && c.ReferenceTopicID != (dlq.TopicID{}) && c.ReferenceTopicID != catalog.Topics[name].ID {
			return s.referencesLost()
		}
	}
	return nil
}

func (s *session) referencesLost() error {
	return dlq.NeedsOperatorf("reference topic %q was deleted or renamed after group %q committed past the records it "+
		"referred to, so going on could lose them; restore storage.reference_topic, or stop every instance and "+
		"say where to read from, far enough back to cover them: %s",
		s.settings.Storage.ReferenceTopic, s.settings.Group, s.resetCommand())
}

func (s *session) offsetsLost(p dlq.Partition) error {
	return dlq.NeedsOperatorf("group %q has no offset for %s, though this connector has read it before; the offsets "+
		"expired, or the group was deleted or renamed; restore the group setting, or stop every instance and "+
		"say where to read from: %s", s.settings.Group, p, s.resetCommand())
}

func (s *session) resetCommand() string {
	return fmt.Sprintf("reseek offsets set --connector %s TIME", s.settings.Name)
}

// storeStart commits the start setting for every partition that has no offset. It runs before
// any instance joins, so "latest" means one moment, whenever a partition is first assigned.
func (s *session) storeStart(ctx context.Context, store *dlq.Store) error {
	existing, err := s.cluster.Commits(ctx, s.settings.Group)
	if err != nil {
		return err
	}
	references, _, _ := store.Topics()
	commits := map[dlq.Partition]dlq.Commit{}
	for _, topic := range s.sources.all() {
		for number := range topic.Partitions {
			p := dlq.Partition{Topic: topic.Name, Number: number}
			if _, committed := existing[p]; committed {
				continue
			}
			offset, err := s.startOffset(ctx, p)
			if err != nil {
				return err
			}
			commits[p] = dlq.Commit{Offset: offset, LeaderEpoch: -1, TopicID: topic.ID, ReferenceTopicID: references.ID}
		}
	}
	if len(commits) == 0 {
		return nil
	}
	return s.cluster.SetCommits(ctx, s.settings.Group, commits)
}

func (s *session) startOffset(ctx context.Context, p dlq.Partition) (int64, error) {
	start := s.start
	if start.Time != (time.Time{}) {
		return s.cluster.OffsetAt(ctx, p, start.Time)
	}
	first, end, err := s.cluster.Bounds(ctx, p)
	if start.Latest {
		return end, err
	}
	return first, err
}
