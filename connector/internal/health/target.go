package health

import (
	"math"
	"net/http"
	"slices"
	"time"

	"reseek/dlq"
)

// Target is the health of one destination, or of a connector that has none: its target, and its token server if it has one.
//
// Failures with no success between take it through these stages, and one success takes it back.
//
//	looksDown  several keys are refused, many fail, or there is no connection: no attempt counts
//	Probing    a whole run is refused, or it is down: only probes are sent
//	down       that has lasted, or a long run has failed: it is reported, and unsent records at risk are copied
//
// Congested is separate from these stages. It says that refusals are to be expected, and will soon end.
type Target struct {
	thresholds Thresholds
	adaptive   bool
	now        dlq.Time // the caller's time plus setBack, so that it never goes back
	setBack    dlq.Time // how far the caller's clock has been set back, in all

	// sequence numbers the starts and ends of requests, to order them without ties.
	sequence          uint64
	lastAcceptedStart uint64 // the latest start of a request that was accepted

	run         failureRun
	downSince   dlq.Time // 0 while it is up
	recoveredAt dlq.Time
	probes      probes

	refusals    refusals
	refusedKeys refusedKeyTable
	evidence    countingEvidence
	pace        pace
	limit       limit
}

// Settings are the user's part in a target's health.
type Settings struct {
	Concurrency int
	Timeout     time.Duration // of a request; 0 if unknown
	Adaptive    bool          // whether pace and limit follow the target
	OneOfMany   bool          // it is one of a connector's destinations, and so must take little memory
}

// NewTarget returns a target that is taken to be up, and to have no limits of its own.
func NewTarget(settings Settings, thresholds Thresholds, now dlq.Time) *Target {
	t := &Target{thresholds: thresholds, adaptive: settings.Adaptive, now: now}
	t.probes.thresholds = &t.thresholds
	t.refusals.thresholds = &t.thresholds
	t.refusedKeys = refusedKeyTable{span: thresholds.Recently, slots: 4096}
	if settings.OneOfMany {
		t.refusedKeys.slots = 256
	}
	t.pace.thresholds = &t.thresholds
	t.limit = limit{thresholds: &t.thresholds, timeout: settings.Timeout, ceiling: settings.Concurrency, value: settings.Concurrency}
	return t
}

// Advance sets the time, and does what depends on the time alone. atLimit says whether Limit requests are in flight.
func (t *Target) Advance(wall dlq.Time, atLimit bool) {
	t.setBack = max(t.setBack, t.now-wall)
	now := wall + t.setBack
	t.now = now
	if t.pace.unneeded(now) {
		t.pace.removePace(t.sequence)
	}
	if atLimit {
		t.limit.widenIfSilent(now)
	}
	t.updateOutage()
}

// Try says what sort of records a request holds.
type Try uint8

// The sorts of request.
const (
	FirstTry  Try = iota
	Retry         // its records have failed before
	LookAhead     // a first try from far ahead, to see whether only the oldest records are refused
)

// Request is a request that has been started.
type Request struct {
	try      Try
	probe    bool
	sequence uint64
	at       dlq.Time
	inFlight int // including this one
}

// Start notes a request that is about to be sent, with how many are then in flight.
func (t *Target) Start(try Try, inFlight int) Request {
	t.sequence++
	r := Request{try: try, probe: t.Probing(), sequence: t.sequence, at: t.now, inFlight: inFlight}
	if r.probe {
		t.probes.useTurn(t.now, try)
	}
	t.limit.noteInFlight(t.now, inFlight)
	return r
}

// Unsent says that a request never went to the target, so that a probe's turn is given back.
func (t *Target) Unsent(r Request) {
	if r.probe {
		t.probes.giveBack(t.now, r.try)
	}
}

// Accepted says that the target took at least one record of a request.
func (t *Target) Accepted(r Request) {
	t.lastAcceptedStart = max(t.lastAcceptedStart, r.sequence)
	t.evidence.noteAccepted(r.try != Retry)
	if r.try != Retry {
		t.refusals.noteNewAccepted()
	}
	// A look-ahead is sent just after another record was refused, so a quota would probably have refused it too.
	if r.try == LookAhead && t.Probing() {
		t.pace.discardRound(t.sequence)
	}
	t.NoteWorking()
	if t.adaptive {
		t.limit.noteAccepted(t.now, r, t.sequence)
	}
}

// NoteWorking takes proof that records reach the target, such as a rejection. It ends any outage.
func (t *Target) NoteWorking() {
	t.sequence++
	if t.failsManyKeys() {
		t.evidence.lastRecovery = t.sequence
	}
	t.endProbing()
	t.run.reset()
}

// ClearOutage ends an outage that no success has ended. The outage may be going on, so failures with its statuses still do
// not count, as after a takeover.
func (t *Target) ClearOutage() {
	if !t.looksDown() {
		return
	}
	statuses := slices.Concat(t.run.inherited, t.run.statuses)
	t.endProbing()
	t.run.reset()
	for _, status := range statuses {
		t.InheritOutage(status)
	}
}

// PartCameBack says that a part which was down has worked for a record, whether or not the target was then asked. If all the
// failures were that part's, the target only looked down.
func (t *Target) PartCameBack() {
	if t.run.beyondParts {
		return
	}
	inherited, until := t.run.inherited, t.run.inheritedUntil // only a success at the target can clear these
	t.NoteWorking()
	t.run.inherited, t.run.inheritedUntil = inherited, until
}

// Load is what the end of a request says about the target's load.
type Load uint8

// The loads. If the records of one request differ, the later in this list stands for the request.
const (
	Unknown    Load = iota
	TurnedAway      // perhaps by congestion
	OverQuota       // the target answered 429, or said when to come back
	Served          // it worked on the request, whatever came of that
)

func loadOf(refusal *Failure) Load {
	if refusal.Status == http.StatusTooManyRequests || refusal.RetryAfter > 0 {
		return OverQuota
	}
	return TurnedAway
}

// Measure adjusts the pace at the end of a request. requests is how many the target got, since a sink can send a batch as
// several.
func (t *Target) Measure(r Request, requests int, load Load) {
	t.limit.lastAnswer = t.now
	switch {
	case !t.adaptive, load == Unknown:
	case t.downSince != 0:
		t.pace.restart(t.sequence)
	case t.refusals.aimAtSomeKeys(t.now):
		t.pace.removePace(t.sequence)
	case load != Served:
		t.pace.noteRefused(t.now, r, requests, load == OverQuota)
	default:
		t.pace.refusalsTemporary = t.refusals.areTemporary(t.now)
		t.pace.noteServed(t.now, r, requests, t.sequence)
	}
}

// Limit returns how many requests may be in flight.
func (t *Target) Limit() int {
	if t.downSince != 0 { // probes that hang must leave room for the next
		return t.limit.ceiling
	}
	return t.limit.value
}

// Pace returns how many requests a second the target takes, or infinity if it has shown no bound.
func (t *Target) Pace() float64 {
	if t.pace.rate == 0 {
		return math.Inf(1)
	}
	return t.pace.rate
}

// WaitedForPace says that a request was ready, and the pace kept it back.
func (t *Target) WaitedForPace() { t.pace.noteWaited(t.now) }

// Congested reports whether the target is up and has been offered more than it takes.
// A record that it refuses then will probably go through in a moment.
func (t *Target) Congested() bool {
	justRecovered := t.recoveredAt != 0 && t.now.Sub(t.recoveredAt) < t.thresholds.DownAfter
	return t.downSince == 0 && (t.refusesKeys() || justRecovered || t.pace.isLimiting(t.now))
}

// HasSeenTrouble reports whether t has failures, a pace or a lowered limit, which a new Target would lack.
func (t *Target) HasSeenTrouble() bool {
	return t.run.lastStarted != 0 || t.pace.rate != 0 || t.limit.value < t.limit.ceiling
}
