package health

import (
	"cmp"
	"math"
	"slices"
	"time"

	"reseek/connector/sink"
	"reseek/dlq"
)

const mostStatuses = 32 // how many distinct statuses a failureRun remembers

// failureRun is the evidence of an outage: what has failed since the target last accepted or rejected a record.
type failureRun struct {
	keys           []uint64 // that failed in any way, up to ManyKeys
	refusedKeys    []uint64 // that were refused since the last other answer, up to FewKeys
	refusals       int      // since the last other answer
	downAt         dlq.Time // when the target counts as down, if the refusals go on
	unreachable    bool     // the last request found no connection or no token
	beyondParts    bool     // some failure was not that of a part
	statuses       []int    // of the failures
	inherited      []int    // statuses that an earlier owner did not count
	inheritedUntil dlq.Time

	references           int // records that got a reference while it looked like an outage
	referencesBeforeDown int // how many of those came before the target counted as down
	cause                string
	scope                sink.ScopeKind
	lastStarted          dlq.Time // of the request that failed last
	slow                 bool     // that request took too long, so the target may be overloaded
}

func (r *failureRun) reset() {
	if r.lastStarted != 0 || len(r.inherited) > 0 {
		*r = failureRun{keys: r.keys[:0], refusedKeys: r.refusedKeys[:0]}
	}
}

// addDistinct adds an item to a slice, unless the slice has it already or has reached a size. Sizes are at most a few dozen.
func addDistinct[T comparable](set []T, item T, size int) []T {
	if len(set) >= size || slices.Contains(set, item) {
		return set
	}
	return append(set, item)
}

func (t *Target) failsManyKeys() bool { return len(t.run.keys) >= t.thresholds.ManyKeys }
func (t *Target) refusesKeys() bool   { return len(t.run.refusedKeys) >= t.thresholds.FewKeys }

// looksDown reports whether the failures so far may be an outage. No attempt counts then.
func (t *Target) looksDown() bool { return t.run.unreachable || t.refusesKeys() || t.failsManyKeys() }

// addEvidence adds a failure to the run. Unless it is newEvidence, it only updates how the target is failing.
func (t *Target) addEvidence(r Request, f *Failure, newEvidence bool) {
	run := &t.run
	run.lastStarted, run.cause, run.scope = r.at, f.Cause, f.Scope
	run.statuses = addDistinct(run.statuses, f.Status, mostStatuses)
	run.slow = f.Fault == Refused && t.limit.tooSlow(t.now.Sub(r.at))
	t.probes.least = 0
	if run.slow {
		t.probes.least = min(t.now.Sub(r.at), t.thresholds.Round)
	}
	if f.Fault != InPart { // a request that lacks a part may never have reached the target
		run.unreachable, run.beyondParts = f.Fault == Unreachable, true
	}
	if f.Fault == Failed {
		run.refusedKeys, run.refusals = run.refusedKeys[:0], 0
	}
	if newEvidence {
		run.keys = addDistinct(run.keys, f.Key, t.thresholds.ManyKeys)
	}
	if newEvidence && (f.Fault == Refused || f.Fault == InPart) {
		if run.refusals == 0 {
			run.downAt = r.at.Add(t.thresholds.DownAfter + min(f.RetryAfter, t.thresholds.LongestWindow))
		}
		run.refusals++
		// A few records that need one part say nothing of the rest. A whole run of them may mean that all need it.
		if f.Fault == Refused || run.refusals >= t.thresholds.RefusalRun {
			run.refusedKeys = addDistinct(run.refusedKeys, f.Key, t.thresholds.FewKeys)
		}
	}
	if run.slow && t.adaptive && t.refusesKeys() {
		t.limit.noteTimedOut(r, t.sequence)
	}
	if newEvidence && r.try != Retry && f.Fault == Failed {
		t.CountOutageReference()
	}
	t.updateOutage()
	if r.probe && t.Probing() {
		t.probes.noteFailed(t.now, r.try, f, t.downSince != 0)
	}
}

// updateOutage decides whether the target is down, and whether it gets only probes.
func (t *Target) updateOutage() {
	run := &t.run
	if run.lastStarted == 0 {
		return
	}
	down := run.unreachable ||
		t.refusesKeys() && t.now >= run.downAt ||
		t.failsManyKeys() && (t.downSince != 0 || run.references > t.thresholds.LongRun)
	probing := down || t.refusesKeys() && run.refusals >= t.toleratedRun()
	switch {
	case !probing, !down && t.downSince != 0:
		t.endProbing()
	case !t.Probing():
		t.probes.begin(t.now, run.lastStarted)
	}
	if down && t.downSince == 0 {
		t.downSince, run.referencesBeforeDown = t.probes.since, run.references
	}
}

// endProbing lets all requests go again. After an outage or an overload, the limit on requests in flight starts low.
func (t *Target) endProbing() {
	wasDown := t.downSince != 0
	if t.adaptive && (wasDown || t.Probing() && t.run.slow) {
		t.limit.startRamp(t.now, t.sequence, t.run.slow)
	}
	if wasDown {
		t.recoveredAt = t.now
	}
	t.downSince, t.probes.since = 0, 0
}

// toleratedRun returns how many refusals in a row are to be expected of a target that is up:
// the tail of a quota's window, or the records of the keys that it refuses.
func (t *Target) toleratedRun() int {
	const tailOfWindow = 0.15
	if t.refusals.aimAtSomeKeys(t.now) {
		return t.thresholds.LongRun
	}
	ofQuota := int(t.pace.trusted() * t.thresholds.Round.Seconds() * tailOfWindow)
	return min(max(t.thresholds.RefusalRun, ofQuota), t.thresholds.LongRun)
}

// Outage is a time in which a scope takes no records.
type Outage struct {
	Scope sink.ScopeKind
	Since dlq.Time
	Cause string
}

// Outage describes the present outage, or returns false.
func (t *Target) Outage() (Outage, bool) {
	scope := cmp.Or(t.run.scope, sink.TargetScope)
	return Outage{Scope: scope, Since: t.DownSince(), Cause: t.run.cause}, t.downSince != 0
}

// DownSince returns when the present outage began, or 0.
func (t *Target) DownSince() dlq.Time {
	if t.downSince == 0 {
		return 0
	}
	return t.downSince - t.setBack
}

// Probing reports whether only probes may be sent: the target is down, or is refusing one request after another.
func (t *Target) Probing() bool { return t.probes.since != 0 }

// Never is the due time of a probe that is not needed.
const Never dlq.Time = math.MaxInt64

// ProbeDue returns when the next probe of a sort may be sent.
func (t *Target) ProbeDue(try Try) dlq.Time { return t.probes.due(try) - t.setBack }

// CountOutageReference counts a record that gets a reference while the target looks down. Past LongRun of them, the target
// counts as down, and reading stops.
func (t *Target) CountOutageReference() {
	if t.looksDown() {
		t.run.references++
		t.updateOutage()
	}
}

// MayOpenReference reports whether an unsent record may get a reference, so that the records beyond it can be read.
func (t *Target) MayOpenReference() bool {
	if t.downSince == 0 {
		return true
	}
	// Other records would find no connection either. They are needed only if probes go unused, as when every key in the
	// window is held.
	unusedFor := t.now.Sub(max(t.probes.nextNew, t.probes.nextRetry))
	if t.run.unreachable && unusedFor < t.thresholds.DownAfter {
		return false
	}
	return t.thresholds.allowsReference(t.run.references-t.run.referencesBeforeDown, t.now.Sub(t.downSince))
}

// allowsReference reports whether an outage that has opened so many references may open another. The allowance grows with the
// logarithm of the outage's length: by default, 1,000 in the first minute, 6,000 in an hour and 12,000 in a weekend.
func (t *Thresholds) allowsReference(references int, outage time.Duration) bool {
	return float64(references+1) < float64(t.LongRun)*math.Log2(1+max(outage, 0).Minutes())
}

// MayBeRefusingRecords reports whether the target counts as down though it answers, so that other records might get through.
func (t *Target) MayBeRefusingRecords() bool { return t.downSince != 0 && !t.run.unreachable }

// probes spaces the requests to a scope that is down. Retries and new records
// have separate times, so that references which keep failing never delay a new record.
type probes struct {
	thresholds *Thresholds
	since      dlq.Time // 0 while everything may be sent
	nextRetry  dlq.Time
	nextNew    dlq.Time
	lookAhead  bool          // a look-ahead probe is due
	least      time.Duration // the least time between probes, so that they do not keep a slow target's queue full
}

// begin dates the outage from when the request that showed it was sent,
// so that a target which takes long to fail is not sent many probes meanwhile.
func (p *probes) begin(now, since dlq.Time) {
	p.since = min(since, now)
	first := now.Add(min(p.interval(now), p.thresholds.MaxRetryProbeInterval))
	p.nextRetry, p.nextNew, p.lookAhead = first, first, false
}

func (p *probes) due(try Try) dlq.Time {
	switch {
	case try == Retry:
		return p.nextRetry
	case try == FirstTry:
		return p.nextNew
	case p.lookAhead:
		return 0
	}
	return Never
}

func (p *probes) interval(now dlq.Time) time.Duration {
	return max(now.Sub(p.since)/8, p.thresholds.MinProbeInterval, p.least)
}

func (p *probes) useTurn(now dlq.Time, try Try) {
	switch try {
	case Retry:
		p.nextRetry = now.Add(min(p.interval(now), p.thresholds.MaxRetryProbeInterval))
	case FirstTry: // twice the interval, since a look-ahead follows it
		p.nextNew = now.Add(min(2*p.interval(now), p.thresholds.MaxNewProbeInterval))
	case LookAhead:
		p.lookAhead = false
	}
}

func (p *probes) giveBack(now dlq.Time, try Try) {
	switch try {
	case Retry:
		p.nextRetry = now
	case FirstTry:
		p.nextNew = now
	case LookAhead:
		p.lookAhead = true
	}
}

// noteFailed takes a failed probe. Probes honour Retry-After only in part, since it may be meant for one key, and that key
// does wait all of it. The first few probes ignore it, to find out whether it is meant for one key.
func (p *probes) noteFailed(now dlq.Time, try Try, f *Failure, down bool) {
	if try == FirstTry && f.Fault != Unreachable {
		p.lookAhead = true
	}
	asked := now.Add(min(f.RetryAfter, p.thresholds.MaxRetryProbeInterval))
	switch {
	case try == Retry, f.RetryAfter == 0, now.Sub(p.since) < p.thresholds.ShortRound:
	case down:
		p.nextNew = max(p.nextNew, asked)
	default: // no later than asked either, or the quota's next window would begin unused
		p.nextNew = asked
	}
}
