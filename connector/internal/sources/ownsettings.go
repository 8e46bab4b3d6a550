package sources

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"reseek/dlq"
)

// CreateOwnTopics creates whichever of the connector's own topics are missing, and logs what each refused setting costs.
func (w *Watcher) CreateOwnTopics(ctx context.Context) error {
	created, err := w.opts.Cluster.CreateOwnTopics(ctx, w.opts.Settings, w.Summary())
	for _, topic := range created {
		w.opts.Log.Info("topic created", "topic", topic.Plan.Name, "settings", strings.Join(topic.Plan.Describe(), " "))
		for _, flaw := range topic.Refused {
			level := slog.LevelWarn
			if flaw.Severity == dlq.Untidy {
				level = slog.LevelInfo
			}
			w.opts.Log.Log(ctx, level, "topic setting refused", "topic", flaw.Topic, "error", flaw.Text)
		}
	}
	return err
}

// reviewOwnTopics logs what is wrong with the settings of the connector's own topics. It never stops the connector,
// even for a setting that would prevent a start, because stopping would not protect what is already stored.
func (w *Watcher) reviewOwnTopics(ctx context.Context) {
	flaws, err := w.opts.Cluster.ReviewTopics(ctx, w.opts.Settings)
	if err != nil {
		return // the next refresh tries again, and reports a cluster that does not answer
	}
	for _, flaw := range flaws {
		switch {
		case flaw.Severity == dlq.Unsafe:
			w.reportProblem(slog.LevelError, "topic settings unsafe", flaw.Topic, flaw.Text)
		case flaw.Severity == dlq.Weaker && !slices.Contains(w.flaws, flaw): // once, since the cluster may leave no choice
			w.opts.Log.Warn("guarantee weakened", "topic", flaw.Topic, "error", flaw.Text)
		}
	}
	w.flaws = flaws
}
