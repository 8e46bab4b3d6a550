// Package retry repeats a call to Kafka until it succeeds. Retrying a record is another matter, which package core decides.
package retry

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"reseek/config"
	"reseek/connector/internal/logging"
	"reseek/connector/internal/wait"
	"reseek/dlq"
)

// QuietFor is how long a fault goes unlogged. Shorter faults are routine, as when a leader moves.
const QuietFor = 2 * time.Second

// Retrier retries operations, and logs why they fail.
type Retrier struct {
	Log        *logging.Logger
	Connection config.Connection // to name the setting that would cure an error
}

// Forever tries an operation until it succeeds, needs an operator or ctx ends. Once ctx has ended, it returns ctx's error.
func (r *Retrier) Forever(ctx context.Context, message string, try func() error) error {
	state := failingSince(time.Now()) // so that a first try that is slow to fail is logged at once
	err := dlq.KeepTrying(ctx, try, func(err error) bool {
		if ctx.Err() != nil || errors.As(err, new(dlq.NeedsOperator)) {
			return false
		}
		state.Record(r.Log, message, dlq.Explain(r.Connection, err))
		return true
	})
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

// State spaces out the retries of one operation, and logs why it fails at growing intervals. The zero value has seen no
// failure.
type State struct {
	since   time.Time
	nextLog time.Time
}

func failingSince(t time.Time) State { return State{since: t, nextLog: t.Add(QuietFor)} }

// Failing reports whether the last try failed.
func (s *State) Failing() bool { return !s.since.IsZero() }

// Record notes how a try ended. A nil error ends the run of failures.
func (s *State) Record(log *logging.Logger, message string, err error) {
	now := time.Now()
	switch {
	case err == nil:
		*s = State{}
	case !s.Failing():
		*s = failingSince(now)
	case !now.Before(s.nextLog):
		lasted := now.Sub(s.since)
		s.nextLog = now.Add(min(lasted, logging.MaxGap))
		log.Limited(slog.LevelError, message, slog.String("error", err.Error()), slog.String("for", lasted.Round(time.Second).String()))
	}
}

// Pause waits before the next try, and reports false if ctx ends first.
func (s *State) Pause(ctx context.Context) bool {
	return wait.Sleep(ctx, dlq.RetryPause(time.Since(s.since)))
}
