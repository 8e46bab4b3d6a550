package health

import (
	"time"

	"reseek/connector/sink"
	"reseek/dlq"
)

// Part is the health of something that only some records need, such as one schema.
// It is down from when the sink names it until a record that needs it gets past it.
type Part struct {
	Outage
	probes   probes
	sequence uint64 // the target's, when the part went down
}

// NewPart returns a part of t that has just failed.
func (t *Target) NewPart(kind sink.ScopeKind, now dlq.Time) *Part {
	p := &Part{Outage: Outage{Scope: kind, Since: now}, probes: probes{thresholds: &t.thresholds}, sequence: t.sequence}
	p.probes.begin(now, now)
	return p
}

// DoesWithout reports whether the target has accepted a request that was sent after p went down.
func (t *Target) DoesWithout(p *Part) bool { return t.lastAcceptedStart > p.sequence }

// Failed notes that it is still down.
func (p *Part) Failed(now dlq.Time, cause string, retryAfter time.Duration) {
	p.Cause = cause
	p.probes.nextRetry = max(p.probes.nextRetry, now.Add(retryAfter))
}

// ProbeDue returns when one of the records that need it should be tried again.
func (p *Part) ProbeDue() dlq.Time { return p.probes.due(Retry) }

// Probed says that one has been.
func (p *Part) Probed(now dlq.Time) { p.probes.spend(now, Retry) }
