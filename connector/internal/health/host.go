package health

import (
	"net/http"

	"reseek/connector/sink"
	"reseek/dlq"
)

// Host is the health of a host that several destinations share. When the host fails there is one outage, with one series of
// probes, and not one for each destination. Only probes are sent while the host takes no connection, once many destinations
// have begun to fail with no success between, or once a few have been refused for a while.
type Host struct {
	thresholds *Thresholds
	probes     probes // probes.since is 0 while everything may be sent

	successes   uint64
	unreachable bool
	down        bool
	// These hold the destinations that have begun to fail since the last success.
	failing, refusing []string
	downAt            dlq.Time // when the host counts as down, if nothing succeeds first
	outage            Outage
	references        int // records that got a reference while only probes were sent
}

// NewHost returns a host that is taken to be up.
func NewHost(thresholds *Thresholds) *Host {
	return &Host{thresholds: thresholds, probes: probes{thresholds: thresholds}}
}

// IsHostFailure reports whether an outcome says that nothing on the record's host can be reached.
func IsHostFailure(outcome *sink.Outcome) bool {
	return FaultOf(outcome) == Unreachable && outcome.Scope.Kind != sink.DestinationScope
}

// Successes counts the requests that have got through. A destination's failures are evidence against the host only if this
// has not changed since the first of them.
func (h *Host) Successes() uint64 { return h.successes }

// NoteWorking says that a destination on the host has accepted or rejected a record.
func (h *Host) NoteWorking() {
	h.successes++
	h.ClearOutage()
}

// ClearOutage clears the evidence of an outage, and so ends one.
func (h *Host) ClearOutage() {
	h.down = false
	h.unreachable = false
	h.failing, h.refusing = h.failing[:0], h.refusing[:0]
	h.probes.since = 0
}

// Failed takes a destination's failure. newEvidence is false if the destination was failing already when the host last
// worked.
func (h *Host) Failed(now dlq.Time, destination string, outcome *sink.Outcome, newEvidence bool) {
	fault := FaultOf(outcome)
	switch {
	case IsHostFailure(outcome):
		h.unreachable = true
	case fault != Refused && fault != Failed:
		return
	default:
		h.unreachable = false
		if newEvidence && outcome.Status != http.StatusTooManyRequests && outcome.Scope.Kind != sink.DestinationScope {
			h.addEvidence(now, destination, fault)
		}
	}
	h.outage.Scope, h.outage.Cause = sink.TargetScope, outcome.Cause
	if outcome.Scope.Kind == sink.TokenServerScope {
		h.outage.Scope = sink.TokenServerScope
	}
	h.Advance(now)
}

func (h *Host) addEvidence(now dlq.Time, destination string, fault Fault) {
	if !h.LooksDown() {
		h.downAt = now.Add(h.thresholds.DownAfter)
	}
	h.failing = addDistinct(h.failing, destination, h.thresholds.ManyKeys)
	if fault == Refused {
		h.refusing = addDistinct(h.refusing, destination, h.thresholds.FewKeys)
	}
}

// Advance decides, as of now, whether the host is down and whether it gets only probes.
func (h *Host) Advance(now dlq.Time) {
	h.down = h.unreachable || h.LooksDown() && now >= h.downAt
	switch {
	case !h.down && len(h.failing) < h.thresholds.ManyKeys:
		h.probes.since = 0
	case !h.Probing():
		h.probes.begin(now, now)
		h.references = 0
	case h.probes.nextRetry.Sub(now) > h.thresholds.MaxRetryProbeInterval: // the clock was set back
		h.probes.nextRetry = now
	}
}

// LooksDown reports whether the failures so far may be the host's. No attempt counts then.
func (h *Host) LooksDown() bool {
	return h.unreachable || len(h.failing) >= h.thresholds.ManyKeys || len(h.refusing) >= h.thresholds.FewKeys
}

// Failing returns the first destinations whose failures made it look down.
func (h *Host) Failing() []string { return h.failing }

// Down reports whether it takes no connection, or has looked down for too long for that to be a blip.
func (h *Host) Down() bool { return h.down }

// Probing reports whether the destinations that have failed get only the host's probes.
func (h *Host) Probing() bool { return h.probes.since != 0 }

// Unreachable reports whether the host takes no connection. Then even destinations that have not failed get only its probes.
func (h *Host) Unreachable() bool { return h.unreachable }

// Outage describes the present outage.
func (h *Host) Outage() Outage {
	outage := h.outage
	outage.Since = h.probes.since
	return outage
}

// ProbeDue returns when one of its destinations may next be tried.
func (h *Host) ProbeDue() dlq.Time { return h.probes.due(Retry) }

// Probed says that a probe has been sent.
func (h *Host) Probed(now dlq.Time) { h.probes.useTurn(now, Retry) }

// ProbeUnsent gives back the turn of a probe that never went to the host.
func (h *Host) ProbeUnsent(now dlq.Time) { h.probes.giveBack(now, Retry) }

// CountOutageReference counts a record that gets a reference while its destination has only the host's probes.
func (h *Host) CountOutageReference() { h.references++ }

// MayOpenReference reports whether an unsent record may get a reference, to be tried as a probe. It may if a probe is long
// overdue, since then no destination has a record to probe with. A host that answers may be refusing only the records tried
// so far, so it is also allowed a number of references that grows with the outage.
func (h *Host) MayOpenReference(now dlq.Time) bool {
	lacksProbes := now.Sub(h.ProbeDue()) >= h.thresholds.DownAfter
	return lacksProbes || !h.unreachable && h.thresholds.allowsReference(h.references, now.Sub(h.probes.since))
}
