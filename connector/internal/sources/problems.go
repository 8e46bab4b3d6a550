package sources

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"reseek/config"
	"reseek/connector/internal/logging"
	"reseek/dlq"
)

const (
	// Records are copied at half their retention. With less than this,
	// the other half may not outlast a restart or a burst of writes.
	shortRetention      = time.Hour
	shortRetentionBytes = 128 << 20
)

// reportProblem logs a lasting problem at intervals, and not at every refresh.
func (w *Watcher) reportProblem(level slog.Level, message, topic, problem string) {
	if time.Since(w.lastReported[message+topic]) < min(6*w.opts.Config.Kafka.MetadataRefresh, logging.MaxGap) {
		return
	}
	w.lastReported[message+topic] = time.Now()
	attrs := []slog.Attr{slog.String("error", problem)}
	if topic != "" {
		attrs = append(attrs, slog.String("topic", topic))
	}
	w.opts.Log.Limited(level, message, attrs...)
}

func (w *Watcher) reportMissing(topics map[string]dlq.Topic, catalog dlq.Catalog) {
	for _, entry := range w.opts.Settings.Topics {
		switch {
		case slices.ContainsFunc(slices.Collect(maps.Keys(topics)), func(name string) bool { return config.Match(entry, name) }):
		case catalog.Errors[entry] != nil:
			w.reportProblem(slog.LevelError, "source topic unavailable", entry,
				fmt.Sprintf("cannot describe topic %q; reseek needs Read and Describe on it: %v", entry, catalog.Errors[entry]))
		case config.IsPattern(entry):
			w.reportProblem(slog.LevelError, "source topic missing", entry,
				fmt.Sprintf("no topic that reseek may describe matches %q; waiting for one", entry))
		default:
			w.reportProblem(slog.LevelError, "source topic missing", entry,
				fmt.Sprintf("topic %q does not exist; create it or correct the topics setting; waiting for it", entry))
		}
	}
}

func (w *Watcher) warnOfShortRetention(topic string, settings dlq.TopicSettings) {
	warn := func(setting string, value, advised int64) {
		w.opts.Log.Limited(slog.LevelWarn, "source retention is short", slog.String("topic", topic), slog.String("error", fmt.Sprintf(
			"topic %q has %s=%d, so Kafka may remove a failed record before it is copied; raise it to %d or more",
			topic, setting, value, advised)))
	}
	if settings.Retention > 0 && settings.Retention < shortRetention {
		warn("retention.ms", settings.Retention.Milliseconds(), shortRetention.Milliseconds())
	}
	if settings.RetentionBytes > 0 && settings.RetentionBytes < shortRetentionBytes {
		warn("retention.bytes", settings.RetentionBytes, shortRetentionBytes)
	}
}
