package connector

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"reseek/config"
	"reseek/connector/internal/core"
	"reseek/dlq"
)

const (
	// A topic counts as deleted only when it has looked so for this long. One broker's
	// metadata can be behind, and a deletion turns references into lost dead letters.
	deletionProof = 2 * time.Second
	minRefreshGap = 250 * time.Millisecond
)

// sources keeps track of which topics the connector reads, and of how Kafka removes their records.
type sources struct {
	session *session
	poked   chan struct{}

	// These belong to the goroutine that refreshes.
	doubted   map[dlq.TopicID]time.Time // since when a topic has looked deleted
	visible   bool                      // some topic was found, and none was forbidden
	complaint map[string]time.Time      // when each was last logged

	mu       sync.Mutex
	topics   map[string]dlq.Topic
	settings map[string]dlq.TopicSettings
}

func newSources(s *session) *sources {
	return &sources{
		session: s, poked: make(chan struct{}, 1), doubted: map[dlq.TopicID]time.Time{}, complaint: map[string]time.Time{},
		topics: map[string]dlq.Topic{}, settings: map[string]dlq.TopicSettings{},
	}
}

func (w *sources) all() []dlq.Topic {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Values(w.topics))
}

func (w *sources) exists(topic string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, ok := w.topics[topic]
	return ok
}

func (w *sources) summary() (sum dlq.Sources) {
	for _, topic := range w.all() {
		sum.Partitions += int(topic.Partitions)
		sum.MaxMessageBytes = max(sum.MaxMessageBytes, w.source(topic.Name).MaxMessageBytes)
	}
	return sum
}

func (w *sources) source(topic string) core.Source {
	w.mu.Lock()
	defer w.mu.Unlock()
	settings, known := w.settings[topic]
	return core.Source{TopicSettings: settings, Unknown: !known}
}

// poke asks for a refresh soon, because a topic is not as it was.
func (w *sources) poke() { signal(w.poked) }

// watch keeps the subscription and the owners in step with the cluster.
func (w *sources) watch() {
	s := w.session
	s.group.subscribe(w.all())
	for sleep(s.ctx, min(minRefreshGap, s.config.Kafka.MetadataRefresh)) {
		if len(w.doubted) == 0 {
			select {
			case <-time.After(s.config.Kafka.MetadataRefresh - minRefreshGap):
			case <-w.poked:
			case <-s.ctx.Done():
				return
			}
		}
		var deleted []dlq.Topic
		if s.persist(s.ctx, "cannot reach Kafka", func() (err error) {
			deleted, err = w.refresh(s.ctx)
			return err
		}) != nil {
			return
		}
		s.loop.do(func() { s.loop.sourcesChanged(deleted) })
		s.group.subscribe(w.all())
		w.checkOwnTopics()
	}
}

// refresh looks the source topics up, and returns those that have been deleted since the last time.
func (w *sources) refresh(ctx context.Context) (deleted []dlq.Topic, err error) {
	s := w.session
	catalog, err := w.describe(ctx)
	if err != nil {
		return nil, err
	}
	topics := map[string]dlq.Topic{}
	for name, topic := range catalog.Topics {
		if s.config.Reads(s.settings, name) {
			topics[name] = topic
		}
	}
	for _, known := range w.all() {
		if w.isDeleted(known, catalog) {
			deleted = append(deleted, known)
		} else if topics[known.Name].ID != known.ID {
			topics[known.Name] = known
		}
	}
	w.reportMissing(topics, catalog)
	w.visible = len(topics) > 0 && len(catalog.Errors) == 0

	var settings map[string]dlq.TopicSettings
	if len(topics) > 0 {
		if settings, err = s.cluster.Settings(ctx, slices.Collect(maps.Keys(topics))...); err != nil && ctx.Err() == nil {
			w.complain(slog.LevelWarn, "source retention unknown", "", err.Error()+"; records cannot be copied ahead of retention")
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.topics = topics
	maps.DeleteFunc(w.settings, func(name string, _ dlq.TopicSettings) bool { return topics[name].Name == "" })
	for name, now := range settings {
		if before, known := w.settings[name]; !known || before != now {
			w.warnOfShortRetention(name, now)
		}
		w.settings[name] = now
	}
	return deleted, nil
}

// describe asks for known topics by name as well, because a
// listing leaves out a forbidden topic just as it does a deleted one.
func (w *sources) describe(ctx context.Context) (dlq.Catalog, error) {
	s := w.session
	names := slices.DeleteFunc(slices.Clone(s.settings.Topics), config.IsPattern)
	if len(names) < len(s.settings.Topics) {
		listing, err := s.cluster.Describe(ctx)
		if err != nil {
			return listing, err
		}
		for name := range listing.Topics {
			if s.config.Reads(s.settings, name) {
				names = append(names, name)
			}
		}
		for _, known := range w.all() {
			names = append(names, known.Name)
		}
	}
	if len(names) == 0 {
		return dlq.Catalog{}, nil
	}
	slices.Sort(names)
	return s.cluster.Describe(ctx, slices.Compact(names)...)
}

func (w *sources) isDeleted(known dlq.Topic, catalog dlq.Catalog) bool {
	if catalog.Topics[known.Name].ID == known.ID || catalog.Errors[known.Name] != nil {
		delete(w.doubted, known.ID)
		return false
	}
	if w.doubted[known.ID].IsZero() {
		w.doubted[known.ID] = time.Now()
	}
	if time.Since(w.doubted[known.ID]) < deletionProof {
		return false
	}
	delete(w.doubted, known.ID)
	return true
}

func (w *sources) checkOwnTopics() {
	s := w.session
	references, deadLetters, copies := s.store.Topics()
	names := s.settings.Storage.Topics()
	catalog, err := s.cluster.Describe(s.ctx, names...)
	if err != nil {
		return // the next refresh reports it
	}
	for _, own := range []dlq.Topic{references, deadLetters, copies} {
		if w.isDeleted(own, catalog) {
			s.fail(fmt.Errorf("%w: %q", errStartOver, own.Name))
		}
	}
	// Stopping now would protect nothing that is stored, so a change for the worse is only reported.
	settings, _ := s.cluster.Settings(s.ctx, names...)
	if err := dlq.CheckTopics(s.settings.Storage, settings); err != nil {
		w.complain(slog.LevelError, "topic settings unsafe", "", err.Error())
	}
}
