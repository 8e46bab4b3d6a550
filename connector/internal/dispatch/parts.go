package dispatch

import (
	"slices"
	"time"

	"reseek/connector/internal/core"
	"reseek/connector/internal/health"
	"reseek/connector/sink"
	"reseek/dlq"
)

// maxParts bounds the scopes that are tracked. Records that need any other simply back off.
const maxParts = 1024

// parts are the scopes that are down and that only some records need, such as one schema.
// Only the sink can tell which records those are, so each fails once, and then waits
// with a reference. One of them at a time is a probe, and all go as soon as one gets through.
type parts struct {
	thresholds   *health.Thresholds
	lastAccepted uint64  // the sequence number of the latest request that was accepted
	down         []*part // oldest first
	byScope      map[sink.Scope]*part
	needs        map[core.Handle]*part
}

type part struct {
	*health.Part
	scope    sink.Scope
	sequence uint64        // of the last request that had started when it went down
	waiting  []core.Handle // the next probe first; it may hold records that have since finished
	pruneAt  int           // the length of waiting at which finished records are removed from it
}

func newParts(thresholds *health.Thresholds) parts {
	return parts{thresholds: thresholds, byScope: map[sink.Scope]*part{}, needs: map[core.Handle]*part{}}
}

// othersPass reports whether a scope is a part that is down, and that not every record needs.
func (ps *parts) othersPass(scope sink.Scope) bool {
	p := ps.byScope[scope]
	return p != nil && ps.lastAccepted > p.sequence
}

// noteFailure makes a record wait for the scope that its outcome names, if that scope is a part.
func (ps *parts) noteFailure(now dlq.Time, sequence uint64, record core.Handle, outcome *sink.Outcome, retryAfter time.Duration) {
	if health.FaultOf(outcome) != health.InPart {
		return
	}
	p := ps.byScope[outcome.Scope]
	if p == nil {
		if len(ps.down) == maxParts {
			return
		}
		p = &part{Part: health.NewPart(ps.thresholds, outcome.Scope.Kind, now), scope: outcome.Scope, sequence: sequence}
		ps.byScope[p.scope] = p
		ps.down = append(ps.down, p)
	}
	p.Failed(now, outcome.Cause, retryAfter)
	if ps.needs[record] != p {
		ps.needs[record] = p
		p.waiting = append(p.waiting, record)
	}
	if len(p.waiting) > p.pruneAt {
		ps.prune(p)
	}
}

// noteOutcome ends the outage of the part that a record was waiting for, if the record's outcome no longer names that part.
func (ps *parts) noteOutcome(record core.Handle, outcome *sink.Outcome) (cameBack bool) {
	if len(ps.needs) == 0 {
		return false
	}
	p := ps.needs[record]
	if p == nil || p.scope == outcome.Scope {
		return false
	}
	for _, waiting := range p.waiting {
		delete(ps.needs, waiting)
		if waiting.BacksOff() {
			waiting.RetryNow()
		}
	}
	p.waiting = nil
	ps.removeUnneeded()
	return true
}

// probe tries one waiting record of each part whose time has come.
func (ps *parts) probe(now dlq.Time) {
	for _, p := range ps.down {
		if now < p.ProbeDue() {
			continue
		}
		for len(p.waiting) > 0 && p.waiting[0].Finished() {
			delete(ps.needs, p.waiting[0])
			p.waiting[0], p.waiting = core.Handle{}, p.waiting[1:]
		}
		if len(p.waiting) == 0 {
			continue
		}
		next := p.waiting[0]
		p.waiting = append(p.waiting[1:], next)
		if next.BacksOff() {
			next.RetryNow()
			p.Probed(now)
		}
	}
	ps.removeUnneeded()
}

func (ps *parts) pruneAll() {
	for _, p := range ps.down {
		ps.prune(p)
	}
	ps.removeUnneeded()
}

func (ps *parts) prune(p *part) {
	p.waiting = slices.DeleteFunc(p.waiting, func(record core.Handle) bool {
		if record.Finished() {
			delete(ps.needs, record)
		}
		return record.Finished()
	})
	p.pruneAt = 2*len(p.waiting) + 64
}

// removeUnneeded removes the parts that no record waits for.
func (ps *parts) removeUnneeded() {
	ps.down = slices.DeleteFunc(ps.down, func(p *part) bool {
		if len(p.waiting) == 0 {
			delete(ps.byScope, p.scope)
		}
		return len(p.waiting) == 0
	})
}
