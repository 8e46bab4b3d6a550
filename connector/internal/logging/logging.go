// Package logging is a connector's log. It limits how often each message is written, and says how many lines it left out.
package logging

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// Each message has its own allowance, so that a flood of failures hides no dead letter.
const (
	logBurst       = 200
	logLinesPerSec = 20
)

const (
	// SummaryInterval is how often Summarise should be called.
	SummaryInterval = 5 * time.Second
	// MaxGap is the longest that a lasting problem goes without a log line.
	MaxGap = time.Minute
)

// Logger adds flood control to a slog.Logger. At level debug it leaves nothing out.
type Logger struct {
	*slog.Logger

	mu         sync.Mutex
	allowances map[string]*rate.Limiter
	leftOut    map[string]int
}

// New returns a Logger that writes to log.
func New(log *slog.Logger) *Logger {
	return &Logger{Logger: log, allowances: map[string]*rate.Limiter{}, leftOut: map[string]int{}}
}

// spendAllowance takes one line from the message's allowance, and reports whether the line may be logged. If the
// allowance is used up, it counts the line as left out.
func (l *Logger) spendAllowance(level slog.Level, message string) bool {
	ctx := context.Background()
	if !l.Enabled(ctx, level) {
		return false
	}
	if l.Enabled(ctx, slog.LevelDebug) {
		return true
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

// Limited logs a message that can come in floods.
func (l *Logger) Limited(level slog.Level, message string, attrs ...slog.Attr) {
	if l.spendAllowance(level, message) {
		l.LogAttrs(context.Background(), level, message, attrs...)
	}
}

// Summarise logs how many lines of each message were left out since the last summary.
func (l *Logger) Summarise() {
	l.mu.Lock()
	defer l.mu.Unlock()
	var counts []slog.Attr
	for _, message := range slices.Sorted(maps.Keys(l.leftOut)) {
		counts = append(counts, slog.Int(strings.NewReplacer(" ", "_", "-", "_").Replace(message), l.leftOut[message]))
	}
	clear(l.leftOut)
	if len(counts) > 0 {
		l.LogAttrs(context.Background(), slog.LevelWarn, "log lines left out", counts...)
	}
}
