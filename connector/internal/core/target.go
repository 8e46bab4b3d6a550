package core

import (
	"cmp"
	"math"
	"time"

	"reseek/connector/sink"
	"reseek/dlq"
)

const (
	// First tries of this many keys, with no success between, make the target a suspect:
	// few when it says that it is unavailable, more when it may be blaming the records.
	fewKeys  = 3
	manyKeys = 16

	// longRun is how many records in a row may fail, or be parked behind those that did, before
	// a target that blames the records is taken to be down. A shorter run passes at full speed.
	longRun = 1000

	runTailLasts = 2 * time.Second

	minProbeInterval      = 50 * time.Millisecond
	maxRetryProbeInterval = 10 * time.Second
	maxFreshProbeInterval = 30 * time.Second // longer, since each one that fails leaves a reference

	// recently is how long a success vouches for the target, and a false alarm is remembered.
	recently = 10 * time.Second
)

// target judges from the answers whether failures are the records' fault or an outage.
type target struct {
	concurrency int
	ramp        int // how many requests may be in flight, while that is less than concurrency
	recoveredAt dlq.Time

	// clock counts the starts and ends of requests, to order them without ties.
	clock             uint64
	lastAccepted      uint64 // when a success last came back
	lastAcceptedStart uint64 // the latest start of a request that succeeded
	lastOutage        uint64 // when a failure was last put down to an outage
	lastRecovery      uint64 // when the target last ended a time of failing every key
	lastAcceptedAt    dlq.Time

	// Since the target last took or rejected a record:
	failingSince dlq.Time
	failing      map[uint64]struct{} // keys whose first tries failed, up to manyKeys
	unavailable  map[uint64]struct{} // those that it was unavailable for, up to fewKeys
	unreachable  bool                // the last request found no connection
	spent        int                 // references made while it was a suspect
	cause        string

	downSince   dlq.Time // 0 while it is up
	spentUp     int      // spent when it went down
	freshProbes int
	nextFresh   dlq.Time
	nextRetry   dlq.Time

	// tolerance is longRun for a target that says it is unavailable. It starts at nothing, and grows
	// with each false alarm, so that one tenant's 429s do not stop everyone again and again.
	tolerance      int
	lastFalseAlarm dlq.Time

	// A success ends a run of bad records in one partition, while the others may have a little of
	// it left. With nothing after them, those would pass for an outage and never spend an attempt.
	runEndedAt dlq.Time
	runTail    int // how many more failures may be put down to it
}

func newTarget(concurrency int) target {
	return target{
		concurrency: concurrency, ramp: concurrency,
		failing: map[uint64]struct{}{}, unavailable: map[uint64]struct{}{},
	}
}

func (t *target) down() bool          { return t.downSince != 0 }
func (t *target) failsEveryKey() bool { return len(t.failing) >= manyKeys }
func (t *target) refusing() bool      { return len(t.unavailable) >= fewKeys }
func (t *target) suspect() bool       { return t.unreachable || t.refusing() || t.failsEveryKey() }

// limit returns how many requests may be in flight. After an outage each success
// adds one, and each second doubles it, so that requests that hang cannot pin it.
func (t *target) limit(now dlq.Time) int {
	if t.down() {
		return t.concurrency
	}
	return min(t.ramp<<min(max(now-t.recoveredAt, 0)/1000, 16), t.concurrency)
}

// start notes a request, and returns the clock.
func (t *target) start(now dlq.Time, retry bool) uint64 {
	switch interval := max(now.Sub(t.downSince)/8, minProbeInterval); {
	case !t.down():
	case retry:
		t.nextRetry = now.Add(min(interval, maxRetryProbeInterval))
	default:
		t.nextFresh = now.Add(min(interval, maxFreshProbeInterval))
		t.freshProbes++
	}
	t.clock++
	return t.clock
}

// unasked gives back the turn of a probe that never went to the target.
func (t *target) unasked(now dlq.Time, retry bool) {
	switch {
	case !t.down():
	case retry:
		t.nextRetry = now
	default:
		t.nextFresh = now
		t.freshProbes = max(t.freshProbes-1, 0)
	}
}

// probeDue keeps separate times for retries and first tries, so
// that references which keep failing never delay a new record.
func (t *target) probeDue(now dlq.Time, retry bool) bool {
	if retry {
		return now >= t.nextRetry
	}
	return now >= t.nextFresh
}

// looksAhead reports whether the next first try should be the newest
// record in reach, which is the likeliest to lie beyond a run of bad ones.
func (t *target) looksAhead() bool { return !t.unreachable && t.freshProbes%2 == 0 }

func (t *target) accepted(now dlq.Time, started uint64) {
	t.clock++
	t.lastAccepted, t.lastAcceptedAt = t.clock, now
	t.lastAcceptedStart = max(t.lastAcceptedStart, started)
	t.answered(now)
}

// answered notes proof that the target is up.
func (t *target) answered(now dlq.Time) {
	const falseAlarmProbes = 3
	if t.down() && t.refusing() && t.freshProbes <= falseAlarmProbes {
		t.tolerance, t.lastFalseAlarm = min(max(4*t.tolerance, manyKeys), longRun), now
	}
	if t.failsEveryKey() && !t.refusing() && !t.unreachable {
		t.runEndedAt, t.runTail = now, longRun
	}
	if t.failsEveryKey() {
		t.lastRecovery = t.clock
	}
	if len(t.failing) > 0 {
		clear(t.failing)
		clear(t.unavailable)
	}
	t.unreachable, t.spent, t.failingSince = false, 0, 0
	t.assess(now)
	t.ramp = min(t.ramp+1, t.concurrency)
}

// acceptedSince reports whether the target took a record after an earlier failure, or lately if there was none.
func (t *target) acceptedSince(now dlq.Time, failedAt uint64) bool {
	return !t.suspect() && t.lastAccepted > failedAt && (failedAt != 0 || now.Sub(t.lastAcceptedAt) < recently)
}

// failed notes a failure, and returns the clock.
func (t *target) failed(now dlq.Time, outcome sink.Outcome, key uint64, fresh bool) uint64 {
	t.clock++
	if fresh && outcome.Result == sink.Failed && t.runTail > 0 && now.Sub(t.runEndedAt) < runTailLasts {
		t.runTail--
		fresh = false
	}
	t.failingSince = cmp.Or(t.failingSince, now)
	t.cause, t.unreachable = outcome.Cause, outcome.Result == sink.Unreachable
	if fresh && !t.unreachable && !t.failsEveryKey() {
		t.failing[key] = struct{}{}
	}
	switch {
	case outcome.Result == sink.Failed:
		clear(t.unavailable)
	case fresh && !t.unreachable && !t.refusing():
		t.unavailable[key] = struct{}{}
	}
	if fresh && t.down() {
		t.nextFresh = max(t.nextFresh, now.Add(min(outcome.RetryAfter, maxRetryProbeInterval)))
	}
	if fresh {
		t.spend(now)
	}
	if t.assess(now); t.suspect() {
		t.lastOutage = t.clock + 1 // this failure too
	}
	failedAt := t.clock
	t.clock++
	return failedAt
}

// spend notes a reference that an outage would have no excuse for.
func (t *target) spend(now dlq.Time) {
	if t.suspect() {
		t.spent++
		t.assess(now)
	}
}

func (t *target) assess(now dlq.Time) {
	if t.tolerance > 0 && now.Sub(t.lastFalseAlarm) > recently {
		t.tolerance = 0
	}
	down := t.unreachable || t.refusing() && t.spent > t.tolerance || t.failsEveryKey() && (t.down() || t.spent > longRun)
	switch {
	case down && !t.down():
		t.downSince, t.spentUp, t.freshProbes = now, t.spent, 0
		t.nextFresh, t.nextRetry = now.Add(minProbeInterval), now.Add(minProbeInterval)
	case !down && t.down():
		t.downSince, t.recoveredAt, t.ramp = 0, now, 1
	}
}

// allowsParking reports whether an unsent record may be parked to see what lies beyond it.
// In an outage the allowance grows with the logarithm of its length: 1,000 records
// in the first minute, 6,000 in an hour, 12,000 in a weekend.
func (t *target) allowsParking(now dlq.Time) bool {
	if !t.down() { // the first failure may be the edge of an outage, which takes a moment to show
		return t.failingSince == 0 || now.Sub(t.failingSince) >= tickInterval
	}
	// No record is to blame for a missing connection, but a window of held keys leaves nothing to probe with.
	if t.unreachable && now.Sub(max(t.nextFresh, t.nextRetry)) < 2*time.Second {
		return false
	}
	return float64(t.spent-t.spentUp+1) < longRun*math.Log2(1+max(now.Sub(t.downSince).Minutes(), 0))
}
