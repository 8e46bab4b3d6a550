package logging

import (
	"context"
	"log/slog"

	"reseek/connector/internal/core"
	"reseek/dlq"
)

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
	core.IllegalMove:  {slog.LevelError, "illegal move, which is a bug in reseek"},
}

// Event logs what happened to a record. It leaves out the reference's
// error, which is the target's own text and may echo the payload.
func (l *Logger) Event(e *core.Event) {
	line, ref := eventLines[e.Kind], &e.Reference
	if !l.spendAllowance(line.level, line.message) {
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

// Command logs who did what. It is the audit trail, so no line of it is left out.
func (l *Logger) Command(a *core.Applied) {
	message := "command applied"
	if a.Result != dlq.Applied {
		message = "command refused"
	}
	l.Info(message, "id", a.ID.String(), "action", string(a.Command.Action), "by", a.Command.By, "result", string(a.Result))
}
