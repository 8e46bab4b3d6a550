package connector

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"reseek/connector/internal/core"
	"reseek/dlq"
)

// Each message has its own allowance, so that a flood of failures hides no dead letter.
const (
	logBurst        = 200
	logLinesPerSec  = 20
	summaryInterval = 5 * time.Second
)

// logger adds flood control to a slog.Logger. At level debug it leaves nothing out.
type logger struct {
	*slog.Logger

	mu         sync.Mutex
	allowances map[string]*rate.Limiter
	leftOut    map[string]int
}

func newLogger(log *slog.Logger) *logger {
	return &logger{Logger: log, allowances: map[string]*rate.Limiter{}, leftOut: map[string]int{}}
}

func (l *logger) allow(level slog.Level, message string) bool {
	ctx := context.Background()
	if !l.Enabled(ctx, level) || l.Enabled(ctx, slog.LevelDebug) {
		return l.Enabled(ctx, level)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.allowances[message] == nil {
		l.allowances[message] = rate.NewLimiter(logLinesPerSec, logBurst)
	}
	if l.allowances[message].Allow() {
		return true
	}
	l.leftOut[message]++
	return false
}

// limited logs a message that can come in floods.
func (l *logger) limited(level slog.Level, message string, attrs ...slog.Attr) {
	if l.allow(level, message) {
		l.LogAttrs(context.Background(), level, message, attrs...)
	}
}

// summarise logs how many lines of each message were left out since the last summary.
func (l *logger) summarise() {
	l.mu.Lock()
	defer l.mu.Unlock()
	var counts []slog.Attr
	for _, message := range slices.Sorted(maps.Keys(l.leftOut)) {
		counts = append(counts, slog.Int(strings.NewReplacer(" ", "_", "-", "_").Replace(message), l.leftOut[message]))
	}
	if clear(l.leftOut); len(counts) > 0 {
		l.LogAttrs(context.Background(), slog.LevelWarn, "log lines left out", counts...)
	}
}

var eventLines = [...]struct {
	level   slog.Level
	message string
}{
	core.Failed:       {slog.LevelWarn, "delivery failed"},
	core.Recovered:    {slog.LevelInfo, "record recovered"},
	core.DeadLettered: {slog.LevelError, "record dead-lettered"},
	core.Held:         {slog.LevelError, "record held"},
	core.Discarded:    {slog.LevelWarn, "record discarded"},
	core.Superseded:   {slog.LevelInfo, "record superseded"},
	core.Copied:       {slog.LevelInfo, "record copied"},
	core.BatchFailed:  {slog.LevelWarn, "batch failed"},
}

// event logs what happened to a record. It leaves out the reference's
// error, which is the target's own text and may echo the payload.
func (l *logger) event(e *core.Event) {
	line, ref := eventLines[e.Kind], &e.Reference
	if !l.allow(line.level, line.message) {
		return
	}
	attrs := []slog.Attr{slog.String("id", e.ID.String()), slog.Int("attempt", e.Attempt)}
	if e.LastOffset != e.ID.Offset {
		attrs = append(attrs, slog.Int64("last_offset", e.LastOffset))
	}
	if ref.Status != 0 && e.Kind != core.Recovered {
		attrs = append(attrs, slog.Int("status", int(ref.Status)))
	}
	if e.Cause != "" {
		attrs = append(attrs, slog.String("cause", e.Cause))
	}
	if ref.Reason != 0 {
		attrs = append(attrs, slog.String("reason", ref.Reason.String()))
	}
	if e.Kind == core.Failed && ref.State == dlq.Retrying && ref.Next != 0 {
		attrs = append(attrs, slog.Time("next", ref.Next.Std()))
	}
	l.LogAttrs(context.Background(), line.level, line.message, attrs...)
}

// command logs who did what. It is the audit trail, so no line of it is left out.
func (l *logger) command(a *core.Applied) {
	message := "command applied"
	if a.Result != dlq.Applied {
		message = "command refused"
	}
	l.Info(message, "id", a.ID.String(), "action", string(a.Command.Action), "by", a.Command.By, "result", string(a.Result))
}
