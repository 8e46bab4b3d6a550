package fleet

import (
	"context"
	"log/slog"
	"time"

	"reseek/cmd/reseek/internal/metrics"
	"reseek/cmd/reseek/internal/poll"
	"reseek/config"
)

// followSecrets keeps secrets equal to their files until ctx ends. It polls, since
// file watches miss a second quick write and end for good when a file is removed.
func followSecrets(ctx context.Context, current func() *config.Config, log *slog.Logger) {
	poll.Every(ctx, time.Second, func() { logSecrets(current().ReloadSecrets(), log) })
}

// followTableFile does the same for a connector's table of destinations, and the files that its rows name.
func followTableFile(ctx context.Context, destinations *config.Destinations, measured *metrics.Table, log *slog.Logger) {
	poll.Every(ctx, 500*time.Millisecond, func() {
		news := destinations.ReloadTable()
		measured.Observe(news)
		switch {
		case news.Loaded:
			log.Info("table of destinations reloaded", "file", destinations.File, "rows", destinations.Table().Len(),
				"added", news.Added, "changed", news.Changed, "removed", news.Removed)
		case news.Refused != nil:
			log.Warn("cannot reload the table of destinations; the last good one stays in use", "file", destinations.File, "error", news.Refused)
		}
		logSecrets(news.Secrets, log)
	})
}

func logSecrets(reloads []config.Reload, log *slog.Logger) {
	for _, news := range reloads {
		if news.Err != nil {
			log.Warn("cannot reload a secret; its last value stays in use", "file", news.Path, "error", news.Err)
		} else {
			log.Info("secret reloaded", "file", news.Path)
		}
	}
}
