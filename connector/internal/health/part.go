package health

import (
	"time"

	"reseek/connector/sink"
	"reseek/dlq"
)

// Part is the health of something that only some records need, such as one schema. It is down from when the sink names it as
// the cause of a failure, until a record that needs it gets further.
type Part struct {
	Outage
	probes probes
}

// NewPart returns a part that has just failed.
func NewPart(thresholds *Thresholds, kind sink.ScopeKind, now dlq.Time) *Part {
	p := &Part{Outage: Outage{Scope: kind, Since: now}, probes: probes{thresholds: thresholds}}
	p.probes.begin(now, now)
	return p
}

// Failed notes that the part is still down.
func (p *Part) Failed(now dlq.Time, cause string, retryAfter time.Duration) {
	p.Cause = cause
	p.probes.nextRetry = max(p.probes.nextRetry, now.Add(retryAfter))
}

// ProbeDue returns when one of the records that need it should be tried again.
func (p *Part) ProbeDue() dlq.Time { return p.probes.due(Retry) }

// Probed says that a probe has been sent.
func (p *Part) Probed(now dlq.Time) { p.probes.useTurn(now, Retry) }
