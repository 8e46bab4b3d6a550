package group

import (
	"log/slog"
	"time"

	"reseek/connector/internal/logging"
	"reseek/connector/internal/retry"
	"reseek/connector/internal/wait"
)

const lapseCheckInterval = 250 * time.Millisecond

// logExpiredLease logs that the lease has lapsed, again while that lasts, and once when it is renewed.
// It has a goroutine of its own, because a heartbeat may hang for all that time.
func (m *Member) logExpiredLease() {
	group := slog.String("group", m.opts.Settings.Group)
	var lapsedAt, nextLog time.Time // zero unless a lapse has been logged and has not ended
	for wait.Tick(m.ctx, lapseCheckInterval) {
		now := time.Now()
		until, failure := m.lease.read(now, m.heartbeatInterval)
		lapsed := !now.Before(until)
		switch {
		case lapsed && failure != nil && !now.Before(nextLog):
			if lapsedAt.IsZero() {
				lapsedAt = until
			}
			lasted := now.Sub(lapsedAt)
			nextLog = now.Add(min(max(lasted, retry.QuietFor), logging.MaxGap))
			m.opts.Log.Limited(slog.LevelError, "group membership unconfirmed", group,
				slog.String("error", "nothing is sent, since another instance may have the partitions: "+failure.Error()),
				slog.String("for", lasted.Round(time.Second).String()))
		case !lapsed && !lapsedAt.IsZero():
			m.opts.Log.Limited(slog.LevelInfo, "group membership confirmed", group,
				slog.String("after", now.Sub(lapsedAt).Round(time.Millisecond).String()))
			lapsedAt, nextLog = time.Time{}, time.Time{}
		}
	}
}
