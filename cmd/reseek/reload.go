package main

import (
	"context"
	"log/slog"
	"time"

	"reseek/config"
)

// reloadSecrets keeps secrets equal to their files until ctx ends. It polls, since
// file watches miss a second quick write and end for good when a file is removed.
func reloadSecrets(ctx context.Context, cfg *config.Config, log *slog.Logger) {
	for tick := time.Tick(time.Second); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		for _, news := range cfg.ReloadSecrets() {
			if news.Err != nil {
				log.Warn("cannot reload a secret; its last value stays in use", "file", news.Path, "error", news.Err)
			} else {
				log.Info("secret reloaded", "file", news.Path)
			}
		}
	}
}
