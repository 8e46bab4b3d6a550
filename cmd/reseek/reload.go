package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"reseek/cmd/reseek/internal/fleet"
	"reseek/config"
)

// catchHangups keeps SIGHUP from ending the process. However many come during a reload, they cause one more reload.
func catchHangups() <-chan os.Signal {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	return hangups
}

func reloadOnHangup(ctx context.Context, hangups <-chan os.Signal, all *fleet.Fleet) {
	for {
		select {
		case <-hangups:
			_, _ = all.Reload(ctx, "SIGHUP") // which logs the result
		case <-ctx.Done():
			return
		}
	}
}

// loadAgain is load for a reload, which must not wait for the writer of a pipe.
func (r *runRequest) loadAgain(inForce *config.Config) (*config.Config, error) {
	if info, err := os.Stat(r.path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s: is a pipe or a device, which cannot be read again; name a regular file, and restart reseek", r.path)
	}
	return r.load(inForce)
}
