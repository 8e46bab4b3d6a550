// Package startup prepares a connector's own topics and its starting offsets, before the connector joins its group.
package startup

import (
	"context"
	"fmt"

	"reseek/config"
	"reseek/connector/internal/logging"
	"reseek/connector/internal/partition"
	"reseek/connector/internal/sources"
	"reseek/dlq"
)

// Options are what a Starter needs.
type Options struct {
	Config   *config.Config
	Settings *config.Connector
	Cluster  *dlq.Cluster
	Sources  *sources.Watcher
	Log      *logging.Logger
}

// Starter keeps what must stay the same from one try at starting to the next.
type Starter struct {
	opts  Options
	start config.Start
}

// New returns a Starter that has made no try yet.
func New(opts Options) *Starter { return &Starter{opts: opts, start: opts.Settings.Start} }

// OpenStore opens the connector's store, and on its first run creates it and stores where to start.
func (s *Starter) OpenStore(ctx context.Context) (*dlq.Store, error) {
	if _, err := s.opts.Sources.Refresh(ctx); err != nil {
		return nil, err
	}
	if s.opts.Settings.ConsumerProtocol {
		if err := s.opts.Cluster.RequireConsumerProtocol(ctx); err != nil {
			return nil, err
		}
	}
	if err := s.checkReferenceTopic(ctx); err != nil {
		return nil, err
	}
	if err := s.opts.Sources.CreateOwnTopics(ctx); err != nil {
		return nil, err
	}
	store, err := dlq.Open(ctx, s.opts.Cluster, s.opts.Settings)
	if err != nil {
		return nil, err
	}
	if err := store.OpenOutcomes(ctx); err != nil {
		store.Close()
		return nil, err
	}
	if err := s.setUpIfFirstRun(ctx, store); err != nil {
		store.Close()
		return nil, err
	}
	if references, _, _ := store.Topics(); references.ID.IsStandIn() {
		s.opts.Log.Warn("guarantee weakened", "error", dlq.WithoutTopicIDs)
	}
	return store, nil
}

// checkReferenceTopic fails if the group's commits were made with a reference topic that has since been deleted. Going
// on from those commits would lose the records that had references.
func (s *Starter) checkReferenceTopic(ctx context.Context) error {
	// The commits are read first. Another instance may be creating the topic, and commits only once it exists.
	commits, err := s.opts.Cluster.Commits(ctx, s.opts.Settings.Group)
	if err != nil {
		return err
	}
	name := s.opts.Settings.Storage.ReferenceTopic
	catalog, err := s.opts.Cluster.Describe(ctx, name)
	if err != nil {
		return err
	}
	if err := catalog.Errors[name]; err != nil {
		return fmt.Errorf("describe topic %q: %w", name, err)
	}
	for p, c := range commits {
		madeWithAnother := c.ReferenceTopicID != (dlq.TopicID{}) && c.ReferenceTopicID != catalog.Topics[name].ID
		if madeWithAnother && s.opts.Config.Reads(s.opts.Settings, p.Topic) {
			return partition.ReferencesLost(s.opts.Settings)
		}
	}
	return nil
}
