package connector

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"reseek/dlq"
)

const (
	// A fault shorter than quietFor is routine, as when a leader moves, and is not logged.
	quietFor     = 2 * time.Second
	maxLogGap    = time.Minute
	minRetryWait = 20 * time.Millisecond
	maxRetryWait = time.Second
)

// trouble paces the retries of one operation, and keeps saying why it fails.
type trouble struct {
	since   time.Time
	nextLog time.Time
}

// note records a failure or, with a nil error, its end.
func (t *trouble) note(log *logger, message string, err error) {
	now := time.Now()
	switch {
	case err == nil:
		*t = trouble{}
	case t.since.IsZero():
		t.since, t.nextLog = now, now.Add(quietFor)
	case !now.Before(t.nextLog):
		lasted := now.Sub(t.since)
		t.nextLog = now.Add(min(lasted, maxLogGap))
		log.limited(slog.LevelError, message, slog.String("error", err.Error()), slog.String("for", lasted.Round(time.Second).String()))
	}
}

// wait pauses before the next try, and reports false if ctx ends first.
func (t *trouble) wait(ctx context.Context) bool {
	return sleep(ctx, min(max(time.Since(t.since)/2, minRetryWait), maxRetryWait))
}

func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// persist tries an operation until it succeeds, needs an operator or ctx ends.
func (s *session) persist(ctx context.Context, message string, try func() error) error {
	var t trouble
	for {
		began := time.Now()
		err := try()
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err == nil || errors.As(err, new(dlq.NeedsOperator)) {
			return err
		}
		if t.since.IsZero() {
			t = trouble{since: began, nextLog: began.Add(quietFor)} // one slow failure is worth a line
		}
		if t.note(s.log, message, dlq.Explain(s.config.Kafka.Connection, err)); !t.wait(ctx) {
			return ctx.Err()
		}
	}
}

// signal fills a channel of one slot, unless it is full.
func signal(ch chan<- struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}
