// Package logging builds the process's logger.
package logging

import (
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lmittmann/tint"

	"reseek/cmd/reseek/internal/terminal"
	"reseek/config"
)

var levels = map[config.LogLevel]slog.Level{
	config.LogDebug: slog.LevelDebug,
	config.LogInfo:  slog.LevelInfo,
	config.LogWarn:  slog.LevelWarn,
	config.LogError: slog.LevelError,
}

// New returns a logger that writes one line to w for each event.
func New(w io.Writer, settings config.Log) *slog.Logger {
	log, _ := NewAdjustable(w, settings)
	return log
}

// NewAdjustable is New, with a function that changes the level.
func NewAdjustable(w io.Writer, settings config.Log) (*slog.Logger, func(config.LogLevel)) {
	level := &slog.LevelVar{}
	setLevel := func(to config.LogLevel) { level.Set(levels[to]) }
	setLevel(settings.Level)
	if settings.Format == config.LogText || settings.Format == config.LogAuto && terminal.Is(w) {
		return newText(w, level, terminal.Color(w)), setLevel
	}
	return slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{Level: level, ReplaceAttr: spellDuration})), setLevel
}

func newText(w io.Writer, level slog.Leveler, color bool) *slog.Logger {
	return slog.New(tint.NewTextHandler(w, &tint.Options{Level: level, NoColor: !color, ReplaceAttr: escape}))
}

// spellDuration writes "1.5s", as the config does, where slog would write nanoseconds.
func spellDuration(_ []string, a slog.Attr) slog.Attr {
	if a.Value.Kind() == slog.KindDuration {
		return slog.String(a.Key, a.Value.Duration().String())
	}
	return a
}

// escape keeps a value from forging a line or steering the terminal. In a string, tint lets escape sequences
// through, and even turns the text \x1b into one. It quotes a byte slice in full, so unsafe text is passed as bytes.
func escape(groups []string, a slog.Attr) slog.Attr {
	var text string
	switch a.Value.Kind() {
	case slog.KindString:
		text = a.Value.String()
	case slog.KindAny:
		text = fmt.Sprintf("%+v", a.Value.Any())
	default:
		return a
	}
	unsafe := func(r rune) bool { return r == '\\' || r == utf8.RuneError || !strconv.IsPrint(r) }
	switch {
	case !strings.ContainsFunc(text, unsafe):
		return a
	case a.Key == slog.MessageKey && len(groups) == 0: // which tint never quotes
		return slog.String(a.Key, strconv.Quote(text))
	default:
		return slog.Any(a.Key, []byte(text))
	}
}
