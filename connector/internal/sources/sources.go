// Package sources keeps track of which topics a connector reads, and of how Kafka removes their records.
package sources

import (
	"maps"
	"slices"
	"sync"
	"time"

	"reseek/config"
	"reseek/connector/internal/core"
	"reseek/connector/internal/logging"
	"reseek/connector/internal/retry"
	"reseek/connector/internal/wait"
	"reseek/dlq"
)

// Options are what a Watcher needs.
type Options struct {
	Config   *config.Config
	Settings *config.Connector
	Cluster  *dlq.Cluster
	Log      *logging.Logger
	Retry    *retry.Retrier
}

// Watcher knows the source topics as they were at its last refresh.
type Watcher struct {
	opts          Options
	refreshWanted wait.Signal

	// These belong to the goroutine that refreshes.
	missingSince map[dlq.TopicID]time.Time // since when a topic has looked deleted
	visible      bool
	lastReported map[string]time.Time // when each problem was last logged
	flaws        []dlq.TopicFlaw      // of the connector's own topics, at the last review

	mu       sync.Mutex
	topics   map[string]dlq.Topic
	settings map[string]dlq.TopicSettings
}

// New returns a watcher that knows no topic until its first Refresh.
func New(opts Options) *Watcher {
	return &Watcher{
		opts:          opts,
		refreshWanted: wait.NewSignal(),
		missingSince:  map[dlq.TopicID]time.Time{},
		lastReported:  map[string]time.Time{},
		topics:        map[string]dlq.Topic{},
		settings:      map[string]dlq.TopicSettings{},
	}
}

// All returns the source topics.
func (w *Watcher) All() []dlq.Topic {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Collect(maps.Values(w.topics))
}

// Exists reports whether a source topic has this name.
func (w *Watcher) Exists(topic string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, ok := w.topics[topic]
	return ok
}

// Summary returns what the connector's own topics must be sized for.
func (w *Watcher) Summary() (sum dlq.Sources) {
	for _, topic := range w.All() {
		sum.Partitions += int(topic.Partitions)
		sum.MaxMessageBytes = max(sum.MaxMessageBytes, w.Source(topic.Name).MaxMessageBytes)
	}
	return sum
}

// Source says how Kafka removes a topic's records.
func (w *Watcher) Source(topic string) core.Source {
	w.mu.Lock()
	defer w.mu.Unlock()
	settings, known := w.settings[topic]
	return core.Source{TopicSettings: settings, Unknown: !known}
}

// Visible reports whether some source topic was found, and none was forbidden. Only the goroutine that refreshes may call it.
func (w *Watcher) Visible() bool { return w.visible }
