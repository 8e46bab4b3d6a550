package metrics

import (
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"reseek/cmd/reseek/internal/supervisor"
	"reseek/connector"
)

const (
	// A count reads whole topics, so the wait after it keeps counting to about a hundredth of the time.
	countIntervalFactor = 100
	minCountInterval    = 10 * time.Second
	maxCountInterval    = 15 * time.Minute
	countTimeout        = 5 * time.Minute
)

var (
	unresolvedLetters = describe("reseek_unresolved_dead_letters", "Dead letters of the whole connector that were neither redriven nor discarded.")
	lettersCounted    = describe("reseek_unresolved_dead_letters_timestamp_seconds", "When they were counted.")
)

// WatchDeadLetters reports the last result of count. A scrape starts the next count when that is due, and does not wait for it.
func (c Connector) WatchDeadLetters(ctx context.Context, status func() supervisor.Status, count func(context.Context) (int, error), log *slog.Logger) {
	c.registry.MustRegister(&deadLetterCounter{ctx: ctx, status: status, count: count, log: log})
}

type deadLetterCounter struct {
	ctx    context.Context
	status func() supervisor.Status
	count  func(context.Context) (int, error)
	log    *slog.Logger

	mu        sync.Mutex
	counting  bool
	due       time.Time
	letters   int
	countedAt time.Time // zero if letters is not known
}

func (*deadLetterCounter) Describe(to chan<- *prometheus.Desc) {
	to <- unresolvedLetters
	to <- lettersCounted
}

// Collect counts only on an instance that owns partition 0 of a source topic, since every instance would find the same number.
func (l *deadLetterCounter) Collect(to chan<- prometheus.Metric) {
	responsible := slices.ContainsFunc(l.status().Snapshot.Partitions, func(p connector.PartitionSnapshot) bool { return p.Partition.Number == 0 })
	l.mu.Lock()
	defer l.mu.Unlock()
	if !responsible {
		l.countedAt, l.due = time.Time{}, time.Time{}
		return
	}
	if !l.counting && time.Now().After(l.due) {
		l.counting = true
		go l.recount()
	}
	if !l.countedAt.IsZero() {
		samples(to).gauge(unresolvedLetters, float64(l.letters))
		samples(to).gauge(lettersCounted, float64(l.countedAt.Unix()))
	}
}

func (l *deadLetterCounter) recount() {
	began := time.Now()
	ctx, cancel := context.WithTimeout(l.ctx, countTimeout)
	defer cancel()
	letters, err := l.count(ctx)
	if err != nil && l.ctx.Err() == nil {
		l.log.Warn("cannot count dead letters", "error", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.counting = false
	l.due = time.Now().Add(min(max(countIntervalFactor*time.Since(began), minCountInterval), maxCountInterval))
	l.letters, l.countedAt = letters, began
	if err != nil {
		l.countedAt = time.Time{}
	}
}
