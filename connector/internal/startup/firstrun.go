package startup

import (
	"context"
	"errors"
	"time"

	"reseek/config"
	"reseek/dlq"
)

// setUpIfFirstRun commits the start setting and writes the store's layout, unless an earlier run has.
func (s *Starter) setUpIfFirstRun(ctx context.Context, store *dlq.Store) error {
	if store.HasLayout() {
		return nil
	}
	// Topics that appear later are read from their beginning, so a mistyped
	// name or a missing permission must not use up the start setting.
	if s.start != (config.Start{}) && !s.opts.Sources.Visible() {
		if s.start.Latest {
			s.start = config.Start{Time: time.Now()} // "latest" must not skip the first records of a topic that is yet to be created
		}
		return errors.New("the start setting cannot be applied until the source topics can be seen")
	}
	if err := s.storeStart(ctx, store); err != nil {
		return err
	}
	return store.WriteLayout(ctx)
}

// storeStart commits the start setting for every partition that has no offset. It runs before
// any instance joins, so "latest" means one moment, whenever a partition is first assigned.
func (s *Starter) storeStart(ctx context.Context, store *dlq.Store) error {
	existing, err := s.opts.Cluster.Commits(ctx, s.opts.Settings.Group)
	if err != nil {
		return err
	}
	var partitions []dlq.Partition
	topicIDs := map[string]dlq.TopicID{}
	for _, topic := range s.opts.Sources.All() {
		topicIDs[topic.Name] = topic.ID
		for number := range topic.Partitions {
			p := dlq.Partition{Topic: topic.Name, Number: number}
			if _, committed := existing[p]; !committed {
				partitions = append(partitions, p)
			}
		}
	}
	if len(partitions) == 0 {
		return nil
	}
	offsets, err := s.opts.Cluster.StartOffsets(ctx, partitions, s.start)
	if err != nil {
		return err
	}
	references, _, _ := store.Topics()
	commits := map[dlq.Partition]dlq.Commit{}
	for p, offset := range offsets {
		commits[p] = dlq.Commit{Offset: offset, LeaderEpoch: -1, TopicID: topicIDs[p.Topic], ReferenceTopicID: references.ID}
	}
	if err := s.opts.Cluster.SetCommits(ctx, s.opts.Settings.Group, commits); err != nil {
		return err
	}
	s.opts.Log.Info("start stored", "partitions", len(commits))
	return nil
}
