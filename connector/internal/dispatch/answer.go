package dispatch

import (
	"math"
	"net/http"
	"time"

	"reseek/connector/internal/core"
	"reseek/connector/internal/health"
	"reseek/connector/sink"
	"reseek/dlq"
)

// Abandon takes back a request that was cut short or never made. It says nothing about the records or the target.
func (d *Dispatcher) Abandon(req *Request) {
	d.endRequest(req, false)
	stoppedAt := req.requeueFollowers(nil)
	for i := range req.Items {
		if req.needsOutcome(i, stoppedAt) {
			req.Items[i].NotTried()
		}
	}
}

func (d *Dispatcher) endRequest(req *Request, served bool) {
	to := req.from.to
	to.returnSlot(req, served)
	d.countInFlight(req, -1)
	to.classify()
	to.usedAt = d.now
	to.progress.answered += len(req.Items)
	d.enqueue(to)
}

// Answer takes the outcome of each of a request's items. It updates the destination's health, decides which failures count as
// attempts, and tells the core what became of each record.
func (d *Dispatcher) Answer(req *Request, outcomes []sink.Outcome) {
	sum := sumUp(outcomes)
	d.endRequest(req, sum.served || sum.decidedUnsent)
	d.charge(req, sum.requests-1)
	if req.partitionsRemoved() {
		return
	}
	to := req.from.to
	a := answer{Dispatcher: d, request: req, to: to, target: req.health, current: req.health == to.health}
	if a.current {
		to.ensureHealth()
	}
	// Successes are noted first, since they show that the request's failures are not an outage.
	if sum.delivered {
		a.target.Accepted(req.started)
		d.parts.lastAccepted = max(d.parts.lastAccepted, req.sequence)
	} else if sum.rejected {
		a.target.NoteWorking()
	}
	if a.current && (sum.delivered || sum.rejected) {
		to.noteWorking()
	}
	req.limitUnsent(outcomes, sum)
	stoppedAt := req.requeueFollowers(outcomes)
	for i := range req.Items {
		if req.needsOutcome(i, stoppedAt) {
			a.applyOutcome(&req.Items[i], &outcomes[i])
		}
	}
	if sum.served {
		a.load = health.Served
	}
	if sum.decidedUnsent {
		a.target.Unsent(req.started)
	} else {
		a.target.Measure(req.started, sum.requests, a.load)
	}
	if req.hostProbe && sum.requests == 0 && to.host != nil {
		to.host.ProbeUnsent(d.now)
	}
	a.target.reassessFailures()
}

// summary is what a request's outcomes say of it as a whole.
type summary struct {
	// requests is how many the target got: none if no record was fit to send, or one for each URL that a batch led to.
	requests            int
	delivered, rejected bool // at least one record
	served              bool // the target worked on it, whatever came of that
	decidedUnsent       bool // every record was filtered or invalid, or waited for one that was
	accepted, notSent   int  // how many records were accepted, and how many not sent
}

func sumUp(outcomes []sink.Outcome) summary {
	sum, asked, shares := summary{decidedUnsent: true}, false, 0.0
	for i := range outcomes {
		o := &outcomes[i]
		switch o.Result {
		case sink.Invalid, sink.Filtered:
			continue
		case sink.NotSent:
			sum.notSent++
			continue
		case sink.Delivered:
			sum.accepted++
			sum.delivered, sum.served, asked = true, true, true
		case sink.Rejected:
			sum.rejected, sum.served, asked = true, true, true
		default:
			fault := health.FaultOf(o)
			sum.served = sum.served || fault == health.Failed || fault == health.OwnFault
			asked = asked || o.Scope.Kind != sink.SchemaScope
		}
		sum.decidedUnsent = false
		if o.Shared > 0 {
			shares += 1 / float64(o.Shared)
		}
	}
	if asked {
		sum.requests = max(int(math.Round(shares)), 1)
	}
	return sum
}

// answer goes through the outcomes of one request.
type answer struct {
	*Dispatcher
	request *Request
	to      *destination
	target  *destinationHealth
	current bool // the destination's row has not changed since the request started
	load    health.Load

	// A batch that fails as a whole is one piece of evidence, however many
	// keys it held. Its records get one wait, so that they come back as a batch.
	batchFailed  bool
	batchHistory health.History
	batchWaits   waits
}

// applyOutcome tells the core what became of one record.
func (a *answer) applyOutcome(item *core.Item, outcome *sink.Outcome) {
	if outcome.Result == sink.NotSent {
		item.NotTried()
		return
	}
	partCameBack := a.parts.noteOutcome(item.Handle, outcome)
	if partCameBack {
		a.target.PartCameBack()
	}
	switch {
	case outcome.Result == sink.Delivered:
		if a.request.retry || a.target.WatchesKeys() {
			a.target.Delivered(item.Handle.FailureKey(), item.Handle.Past().History)
		}
		item.Delivered(outcome)
	case outcome.Result == sink.Filtered:
		item.Filtered()
	case outcome.Result == sink.Invalid:
		item.Rejected(outcome, dlq.Invalid)
	case min(outcome.Shared, len(a.request.Items)) > 1:
		a.failedInBatch(item, outcome)
	case outcome.Result == sink.Rejected:
		item.Rejected(outcome, dlq.Rejected)
	default:
		a.failedAlone(item, outcome)
	}
}

// failedAlone takes a failure that was about this record only. It asks health whether the try counts, and sets the backoff.
func (a *answer) failedAlone(item *core.Item, outcome *sink.Outcome) {
	past := item.Handle.Past()
	assessment, history := a.assessFailure(item, outcome)
	f := core.Failure{
		Outcome: outcome, History: history,
		Counts: assessment.Counting == health.Counts || assessment.Counting == health.CountsForNow,
	}
	// Failures is stored under that name, but is not a plain count: it is the step of the backoff. It is also kept above
	// the attempts exactly when the last failure did not count, which tells the next owner of an outage; see uncountedFailures.
	switch {
	case f.Counts:
		f.Failures = past.Attempts + 1
		f.Grace = a.target.ExhaustionDelay(a.request.started, min(a.target.Pace(), a.to.rateCeiling(), a.ownPartOf(a.settings.RateLimit)))
	case a.target.Probing(), a.to.waitsForHost(), past.Failures == math.MaxInt32: // probes set the pace, so the backoff need not grow
		f.Failures = max(past.Failures, past.Attempts+1)
	default:
		f.Failures = max(past.Failures, past.Attempts) + 1
	}
	a.scheduleRetry(item, &f, a.drawWaits(f.Failures))

	if assessment.Counting.IsProvisional() {
		undecided := provisionalFailure{record: item.Handle, failure: item.Handle.LastFailure(), assessment: assessment}
		a.target.provisional = append(a.target.provisional, undecided)
	} else if f.Counts && item.Handle.BacksOff() {
		item.Handle.GiveUpIfExhausted()
	}
}

// failedInBatch takes a failure that was about other records too. Nothing counts, and the batch is split. A try can count
// only once the record fails alone, so a bad record never costs the others an attempt.
func (a *answer) failedInBatch(item *core.Item, outcome *sink.Outcome) {
	past := item.Handle.Past()
	if !a.batchFailed {
		a.batchFailed = true
		item.ReportBatch(outcome.Cause)
		a.batchWaits = a.drawWaits(past.Failures)
		if outcome.Result != sink.Rejected { // if all the halves fail, that shows an outage before any record is sent alone
			_, a.batchHistory = a.assessFailure(item, outcome)
		}
	}
	half := (outcome.Shared + 1) / 2
	if splitsAtOnce(outcome) {
		item.LimitBatch(half)
		item.NotTried()
		return
	}
	// Smaller batches would be more requests, which is the last thing that a congested target needs.
	// But the same answer again, unless it names a quota, may be about one of the records.
	repeated := past.Failed && past.Status == outcome.Status && outcome.Status != http.StatusTooManyRequests
	if health.FaultOf(outcome) != health.InPart && a.to.downSince() == 0 && (repeated || !a.target.Congested()) {
		item.LimitBatch(half)
	}
	a.scheduleRetry(item, &core.Failure{Outcome: outcome, History: a.batchHistory, Failures: past.Failures, InBatch: true}, a.batchWaits)
}

// splitsAtOnce reports whether a batch's failure may well be that of one record, so that its halves need not wait.
func splitsAtOnce(outcome *sink.Outcome) bool {
	return outcome.Result == sink.Rejected || outcome.Result == sink.Failed && outcome.RetryAfter == 0
}

// assessFailure asks the destination's health whether a failure counts, and tells the destination's host of it.
func (a *answer) assessFailure(item *core.Item, outcome *sink.Outcome) (health.Assessment, health.History) {
	past := item.Handle.Past()
	switch {
	case !a.current && health.FaultOf(outcome) != health.OwnFault: // the row has changed, and the new one may cure this
		return health.Assessment{Counting: health.DoesNotCount}, past.History
	case a.to.host != nil && health.IsHostFailure(outcome):
		a.to.noteFailure(outcome, true)
		return health.Assessment{Counting: health.DoesNotCount}, past.History
	}
	// OneAttemptOnly means that the key's previous record was exhausted. This failure is then no new evidence of an outage.
	assessment, history := a.target.AssessFailure(a.request.started, health.Failure{
		Fault: health.FaultOf(outcome), Scope: outcome.Scope.Kind, Status: outcome.Status, Cause: outcome.Cause,
		RetryAfter: a.retryAfter(outcome), Key: item.Handle.FailureKey(),
		Repeated:      past.OneAttemptOnly || past.Failed && past.Status == outcome.Status,
		OthersPass:    a.parts.othersPass(outcome.Scope),
		CountedBefore: past.OneAttemptOnly || past.Attempts > 0,
	}, past.History)
	a.load = max(a.load, assessment.Load)
	if health.FaultOf(outcome) == health.OwnFault { // which says nothing about the host
		return assessment, history
	}
	hostLooksDown := a.to.noteFailure(outcome, assessment.NewEvidence)
	if hostLooksDown {
		assessment.Counting = health.DoesNotCount
	}
	return assessment, history
}

// scheduleRetry chooses how the record waits, and tells the core. A record that a congested target refused gets a short wait,
// since the pace already spaces the requests. It also gets no reference, since it will probably go through soon.
func (a *answer) scheduleRetry(item *core.Item, f *core.Failure, w waits) {
	retryAfter := a.retryAfter(f.Outcome)
	f.Wait = max(w.brief, retryAfter)
	f.InMemory = health.FaultOf(f.Outcome) == health.Refused && a.target.Congested() && item.Handle.MayWaitInMemory(f.Wait)
	if !f.InMemory {
		f.Wait = max(w.backoff, retryAfter)
	}
	item.Failed(f)
	a.parts.noteFailure(a.now, a.started, item.Handle, f.Outcome, retryAfter)
}

func (d *Dispatcher) retryAfter(outcome *sink.Outcome) time.Duration {
	return min(outcome.RetryAfter, d.settings.Retry.MaxRetryAfter)
}

// waits are the two delays that a failed record may be given: its backoff, or a brief one under congestion.
type waits struct{ backoff, brief time.Duration }

// drawWaits returns delays that double with each failure. Jitter takes up to a fifth off, so max_backoff stays a maximum.
func (d *Dispatcher) drawWaits(failures int32) waits {
	const firstBrief = 200 * time.Millisecond
	retry := &d.settings.Retry
	jitter := 1 - d.random.Float64()/5
	after := func(first time.Duration) time.Duration {
		full := min(math.Ldexp(float64(first), int(min(max(failures, 1), 64))-1), float64(retry.MaxBackoff))
		return max(time.Duration(full*jitter), time.Millisecond)
	}
	return waits{backoff: after(retry.Backoff), brief: after(min(retry.Backoff, firstBrief))}
}

// provisionalFailure is a failure for which only later answers can tell whether it counts.
type provisionalFailure struct {
	record     core.Handle
	failure    core.FailureID
	assessment health.Assessment
}

// reassessFailures makes the final decision on each provisional failure that later answers have decided.
func (h *destinationHealth) reassessFailures() {
	for len(h.provisional) > 0 {
		v := h.provisional[0]
		if v.record.BacksOff() && v.record.LastFailure() == v.failure { // otherwise it has been tried again, and the first decision stands
			counting := h.Reassess(v.assessment)
			if counting.IsProvisional() {
				return // later failures have no more evidence than this one
			}
			v.applyFinal(counting)
		}
		h.provisional[0], h.provisional = provisionalFailure{}, h.provisional[1:]
	}
}

// applyFinal counts the attempt or gives it back, if the final decision differs from the provisional one.
func (v *provisionalFailure) applyFinal(counting health.Counting) {
	counted := v.assessment.Counting == health.CountsForNow
	switch {
	case counting == health.DoesNotCount && counted:
		v.record.GiveBackAttempt()
	case counting == health.Counts && !counted:
		v.record.CountAttempt()
	}
	if counting == health.Counts {
		v.record.GiveUpIfExhausted()
	}
}
