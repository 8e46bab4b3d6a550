package loop

import (
	"log/slog"
	"math"
	"time"

	"reseek/connector/internal/dispatch"
	"reseek/connector/internal/logging"
)

// holdBackLog logs that sending is held back, and that it no longer is. The first line comes
// at most once in logging.MaxGap, also for a new hold-back, so that bursts of traffic make little noise.
type holdBackLog struct {
	since    time.Time // zero unless a hold-back that belongs in the log is under way
	loggedAt time.Time
	logged   string // the reason in the last line, until the end is logged
}

func (h *holdBackLog) update(log *logging.Logger, held *holdBack, status *dispatch.Status, explanation string, now time.Time) {
	if held.by == nil || !held.by.logged {
		h.end(log, status.Wait, now)
		return
	}
	if h.since.IsZero() {
		h.since = now.Add(-time.Duration(held.by.window) * sampleInterval)
	}
	if now.Sub(h.loggedAt) < logging.MaxGap {
		return
	}
	h.loggedAt = now
	h.logged = held.reason.String()
	pace, limit := roundFigure(status.Rate), status.Limit
	switch { // so that the line agrees with its own cause
	case held.reason == dispatch.Pace && held.figure > 0:
		pace = held.figure
	case held.reason == dispatch.TargetSlow:
		limit = int(held.figure)
	}
	attrs := []slog.Attr{slog.String("reason", h.logged), slog.String("cause", explanation)}
	if !math.IsInf(pace, 1) {
		attrs = append(attrs, slog.Float64("pace", pace))
	}
	attrs = append(attrs, slog.Int("in_flight_limit", limit), slog.String("for", h.lasted(now)))
	log.Limited(slog.LevelWarn, "sending held back", attrs...)
}

// end names what the dispatcher waits for now, since an outage or a pause also ends a hold-back.
func (h *holdBackLog) end(log *logging.Logger, next dispatch.Wait, now time.Time) {
	if h.logged != "" {
		log.Limited(slog.LevelInfo, "sending no longer held back",
			slog.String("reason", h.logged), slog.String("after", h.lasted(now)), slog.String("now", next.String()))
	}
	*h = holdBackLog{loggedAt: h.loggedAt}
}

func (h *holdBackLog) lasted(now time.Time) string {
	return now.Sub(h.since).Round(time.Second).String()
}
