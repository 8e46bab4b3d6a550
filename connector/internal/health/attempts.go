package health

import (
	"math"
	"net/http"
	"slices"
	"time"

	"reseek/connector/sink"
)

// This file decides when a try counts as an attempt, towards retry.max_attempts. docs/concepts.md states the same rule for
// users, under "When an attempt counts".
//
// A try counts only if its failure may be the record's fault. When a batch fails as a whole, even with a 422, nothing counts:
// the dispatcher splits the batch until the record fails alone. For a record that fails alone:
//
//   - Unreachable (connection refused, say, or no token): never counts. Nor does the failure of a part, such as one schema.
//   - Rejected (most 4xx) or invalid: counts, and there is no retry. The dispatcher applies this without asking here.
//   - Failed (a 500, say): counts, unless it is part of an outage. That means that ManyKeys (16) keys have failed since
//     the target last accepted or rejected a record, not counting known bad records that fail again (isExpected). A request
//     that was sent during such an outage is part of it too. The attempt is given back if the outage shows only afterwards,
//     but before the target accepts a later request and before the record's next try.
//   - Refused (sink.Unavailable: 401, 429, 502, 503, 504 or a time-out): counts only if the target singles this record out.
//     That takes all of these: the record's previous try was refused too; the target accepted other requests between the
//     two refusals, and accepts another after them; and it is not turning other keys away because of load.
//   - A failure that the sink puts down to the record itself (sink.RecordScope) always counts.
//
// FaultOf says which case a failure is. Target.AssessFailure applies the rule when the failure arrives, and Target.Reassess
// applies the parts that depend on later answers.
//
// An outage that an earlier owner saw is an outage here too; see InheritOutage. The dispatcher adds two more exceptions, in
// dispatch/answer.go. Unless the failure is the record's own, it does not count if the destination's whole host looks down,
// or if the destination's row changed while the request was in flight.

// Fault says whose fault a failure can be.
type Fault uint8

// The faults that a sink's outcome can show.
const (
	Failed      Fault = iota // the record's fault, unless it is part of an outage
	Refused                  // the target's fault, unless it keeps refusing this record alone
	Unreachable              // the fault of something that every record needs
	InPart                   // the fault of a Part, which only some records need
	OwnFault                 // certainly the record's fault
)

// FaultOf says whose fault an outcome may be. The outcome must be Failed, Unavailable or Unreachable.
func FaultOf(outcome *sink.Outcome) Fault {
	switch kind := outcome.Scope.Kind; {
	case kind == sink.SchemaScope, kind == sink.TopicScope:
		return InPart
	case outcome.Result == sink.Unreachable, kind == sink.TokenServerScope:
		return Unreachable
	case kind == sink.RecordScope:
		return OwnFault
	case outcome.Result == sink.Unavailable, kind == sink.TargetScope, kind == sink.DestinationScope:
		return Refused
	}
	return Failed
}

// Failure is one piece of evidence: a record that failed, or a batch that failed as a whole.
type Failure struct {
	Fault      Fault
	Scope      sink.ScopeKind
	Status     int
	Cause      string
	RetryAfter time.Duration
	Key        uint64 // failures of the same key are not independent evidence of an outage

	Repeated      bool // the record's last failure had the same status
	OthersPass    bool // it needs a part that is down, and records that do not need the part have been accepted since
	CountedBefore bool // an earlier failure of the record has counted
}

// History is what this instance remembers of one record's failures. The zero value is none.
type History struct {
	accepted    uint32 // how many requests the target had accepted at the record's last failure
	acceptedNew uint16 // how many first tries it had accepted when the record first failed with its present status
	failed      bool   // at least once
	refused     bool   // the last failure was a refusal
}

// Counting says whether a failure counts as an attempt.
type Counting uint8

// The answers to that question.
const (
	DoesNotCount Counting = iota
	Counts
	// The next two are provisional: later answers can change them, until the record's next try.
	CountsForNow
	DoesNotCountYet
)

// IsProvisional reports whether later answers may change v.
func (v Counting) IsProvisional() bool { return v == CountsForNow || v == DoesNotCountYet }

// Assessment is what a failure meant when it arrived.
type Assessment struct {
	Counting    Counting
	Load        Load
	NewEvidence bool // the failure adds to the evidence of an outage
	sequence    uint64
	status      int
}

// countingEvidence is what the rule needs to know besides the present run of failures.
type countingEvidence struct {
	accepted     uint32 // how many requests the target has accepted; it may wrap
	acceptedNew  uint16 // how many of those were first tries; it may wrap
	lastOutage   uint64 // the sequence number when the target last looked down
	lastRecovery uint64 // the sequence number of the last success that ended an outage of many failing keys
}

func (b *countingEvidence) noteAccepted(firstTry bool) {
	b.accepted++
	if firstTry {
		b.acceptedNew++
	}
}

// WatchesKeys reports whether Delivered must be called for first tries too. That is so only shortly after a refusal.
func (t *Target) WatchesKeys() bool { return t.refusedKeys.inUse(t.now) }

// Delivered takes the key and history of a record that the target has accepted.
func (t *Target) Delivered(key uint64, h History) {
	t.refusedKeys.noteAccepted(t.now, key)
	if h.refused {
		t.refusals.noteRefusedAccepted(t.now)
	}
}

// InheritOutage takes the status of a failure that an earlier owner did not count. That outage may still be going on, so
// failures with this status do not count until something succeeds, or until InheritedFor has passed.
func (t *Target) InheritOutage(status int) {
	t.run.inherited = addDistinct(t.run.inherited, status, mostStatuses)
	t.run.inheritedUntil = t.now.Add(t.thresholds.InheritedFor)
}

// AssessFailure applies the rule at the top of this file to a failure, and adds the failure to the evidence of an outage.
// before is the history of the record. It returns the assessment, and the record's new history.
func (t *Target) AssessFailure(r Request, f Failure, before History) (Assessment, History) {
	t.sequence++
	assessment := Assessment{sequence: t.sequence, status: f.Status}
	if f.Fault == OwnFault {
		assessment.Counting = Counts
		return assessment, t.historyAfter(before, &f)
	}
	acceptedBetween := before.failed && before.accepted != t.evidence.accepted
	if f.Fault == Refused {
		t.refusals.noteRefused(t.now, f.Key, before.refused, t.evidence.accepted)
		// A refusal says nothing about load if refused records are never accepted later, or if other keys are not refused.
		neverAccepted := before.refused && !t.refusals.areTemporary(t.now)
		if !neverAccepted && !t.refusedKeys.singlesOut(t.now, f.Key) {
			assessment.Load = loadOf(&f)
		}
		t.refusedKeys.add(t.now, f.Key)
	}
	assessment.NewEvidence = r.sequence > t.lastAcceptedStart && !t.isExpected(&f, before)
	t.addEvidence(r, &f, assessment.NewEvidence)
	if t.looksDown() {
		t.evidence.lastOutage = t.sequence
	}

	switch f.Fault {
	case Failed:
		if !t.inManyKeysOutage(r, &f) {
			assessment.Counting = CountsForNow
		}
	case Refused:
		// A refusal that names a scope is about that scope, and not about the record.
		namesScope := f.Scope != 0
		refusedAgainAmongSuccesses := !namesScope && before.refused && acceptedBetween
		if refusedAgainAmongSuccesses && !t.looksDown() && !t.turnsOthersAway(f.Status) {
			assessment.Counting = DoesNotCountYet // Reassess counts it once the target accepts a later request
		}
	default: // Unreachable and InPart never count
	}
	return assessment, t.historyAfter(before, &f)
}

// isExpected reports whether a failure says nothing new about the target. Either the record got the same answer as before, or
// it needs a part that other records have been seen to do without.
func (t *Target) isExpected(f *Failure, h History) bool {
	switch {
	case f.OthersPass:
		return true
	case !f.Repeated:
		return false
	case f.CountedBefore, f.Fault != Failed:
		return true
	}
	// So far the record has failed only during an outage. An expected failure cannot show an outage, so it would count as an
	// attempt. That is fair only if the target has accepted many new records in between.
	return h.failed && int(t.evidence.acceptedNew-h.acceptedNew) >= t.thresholds.ManyKeys
}

// inManyKeysOutage reports whether a failure is part of an outage in which many keys fail: the present one, one that has
// ended since r was sent, or one that an earlier owner saw. looksDown is wider: it also covers outages that refuse or do not answer.
func (t *Target) inManyKeysOutage(r Request, f *Failure) bool {
	sentIntoOne := r.sequence <= t.evidence.lastRecovery
	inherited := t.now < t.run.inheritedUntil && slices.Contains(t.run.inherited, f.Status)
	return t.failsManyKeys() || sentIntoOne || inherited
}

// historyAfter returns a record's history with one more failure.
func (t *Target) historyAfter(h History, f *Failure) History {
	if !h.failed || !f.Repeated {
		h.acceptedNew = t.evidence.acceptedNew
	}
	h.accepted, h.failed, h.refused = t.evidence.accepted, true, f.Fault == Refused
	return h
}

// ExhaustionDelay returns how long to wait after a record's last attempt before giving up on it. That is about how long
// enough other keys would take to fail, if r's failure were the start of an outage.
func (t *Target) ExhaustionDelay(r Request, perSecond float64) time.Duration {
	keys := float64(t.thresholds.ManyKeys)
	byLimit := t.now.Sub(r.at).Seconds() * math.Ceil(keys/float64(t.Limit()))
	seconds := min(max(keys/perSecond, byLimit), t.thresholds.LongestWindow.Seconds())
	return t.thresholds.ExhaustionGrace + time.Duration(seconds*float64(time.Second))
}

// NoteWiderOutage says that the target's host looks down. Reassess then counts none of the failures so far.
func (t *Target) NoteWiderOutage() {
	t.sequence++
	t.evidence.lastOutage = t.sequence
}

// Reassess returns whether a provisional failure counts, given the answers since. An outage since means that it does not.
// Until the target has accepted a request that was sent after the failure, the result stays provisional.
func (t *Target) Reassess(assessment Assessment) Counting {
	switch {
	case t.evidence.lastOutage > assessment.sequence:
		return DoesNotCount
	case t.lastAcceptedStart < assessment.sequence:
		return assessment.Counting
	case assessment.Counting == DoesNotCountYet && t.turnsOthersAway(assessment.status):
		return DoesNotCount
	}
	return Counts
}

// turnsOthersAway reports whether a refusal is one of many that congestion explains. Several bad records also cause many
// refusals, but unlike congestion's, those records are never accepted later.
func (t *Target) turnsOthersAway(status int) bool {
	r := &t.refusals
	severalKeys := r.ofSeveralKeys(t.now)
	byLoad := severalKeys && (status == http.StatusTooManyRequests || r.areTemporary(t.now) && r.areCommon(t.evidence.accepted))
	return byLoad || t.pace.isLimiting(t.now)
}
