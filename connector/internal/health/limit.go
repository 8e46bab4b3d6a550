package health

import (
	"time"

	"reseek/dlq"
)

// limit keeps a target that queues requests from being sent more at once than it can work on.
//
// A queue delays every request, so it shows in the fastest answer of a round, which one slow record cannot affect. Lowering
// the limit is an experiment: if that costs throughput, the target has simply become slower, and the limit goes back up.
type limit struct {
	thresholds *Thresholds
	timeout    time.Duration
	ceiling    int
	value      int
	rampTo     int // after an outage, each success raises value by one, up to this; if overloaded, only each quick success

	round       limitRound
	staleUntil  uint64 // requests up to this sequence number were sent under an earlier limit
	lastAnswer  dlq.Time
	lastLatency time.Duration // of a success

	unqueued           time.Duration // the latency with no queue
	measured           bool          // whether unqueued is known
	unqueuedFixedUntil dlq.Time      // until then unqueued is not lowered, so that a few fast answers cannot repeat an undone reduction
	overloaded         bool          // a queue has made requests time out, since the last outage of another kind
	slowRounds         int
	beforeReductions   struct { // zero unless the last round led to a reduction
		value   int
		goodput float64
	}
}

// lowestLimit keeps the target's next request waiting while it works on one.
const lowestLimit = 2

type limitRound struct {
	began    dlq.Time // at its first answer
	answers  int
	total    time.Duration
	fastest  time.Duration
	inFlight int // the most during the round
}

func (l *limit) restart(sequence uint64) { l.round, l.staleUntil = limitRound{}, sequence }

// startRamp starts again from one request in flight, after an outage. The latency is measured afresh too, since the target
// may have come back changed. If the outage was an overload, the old latency is kept: the target may still have its queue,
// and its first answers would be taken for answers without one.
func (l *limit) startRamp(now dlq.Time, sequence uint64, overloaded bool) {
	l.measured = l.measured && overloaded
	l.overloaded = overloaded
	l.unqueuedFixedUntil = 0
	l.rampTo = max(l.value, l.rampTo)
	l.value, l.lastAnswer = 1, now
	l.restart(sequence)
}

func (l *limit) noteInFlight(now dlq.Time, inFlight int) {
	l.round.inFlight = max(l.round.inFlight, inFlight)
	if inFlight == 1 { // nothing was in flight, so the target was not being slow
		l.lastAnswer = now
	}
}

// widenIfSilent keeps requests that hang from taking all of a low limit.
func (l *limit) widenIfSilent(now dlq.Time) {
	if l.value < l.ceiling && now.Sub(l.lastAnswer) >= max(l.thresholds.Round, 2*l.tolerated()) {
		l.value = min(2*l.value, l.ceiling)
		l.lastAnswer = now
	}
}

// tolerated returns the latency that is too high: a queue longer than the work itself, or one that nears the time-out.
func (l *limit) tolerated() time.Duration {
	tolerated := 2*l.unqueued + l.thresholds.QueueDelay
	if l.timeout > 0 {
		tolerated = min(tolerated, max(l.timeout/2, l.unqueued*3/2))
	}
	return tolerated
}

func (l *limit) tooSlow(latency time.Duration) bool {
	return l.measured && latency > l.tolerated() || l.overTimeoutPart(latency, 2)
}

// overTimeoutPart reports whether a latency is more than the time-out divided by parts.
func (l *limit) overTimeoutPart(latency time.Duration, parts time.Duration) bool {
	return l.timeout > 0 && latency > l.timeout/parts
}

// noteTimedOut halves the limit, once for all the requests in flight, if the last success was near the time-out.
// That needs no knowledge of the latency without a queue, which others who share the target can hide.
func (l *limit) noteTimedOut(r Request, sequence uint64) {
	if r.sequence > l.staleUntil && l.overTimeoutPart(l.lastLatency, 2) {
		l.value = min(max(min(l.value, r.inFlight)/2, lowestLimit), l.ceiling)
		l.rampTo, l.beforeReductions.value = 0, 0
		l.lastLatency = 0
		l.overloaded = true
		l.restart(sequence)
	}
}

// aim returns the latency of a queue that is just long enough to keep the target busy.
func (l *limit) aim() time.Duration { return (l.unqueued + l.tolerated()) / 2 }

// hasRoom reports whether a latency leaves room to raise the limit quickly.
func (l *limit) hasRoom(latency time.Duration) bool {
	nearTimeout := l.overloaded && l.overTimeoutPart(latency, 4)
	return latency <= (l.unqueued+l.aim())/2 && !nearTimeout
}

func (l *limit) noteAccepted(now dlq.Time, r Request, sequence uint64) {
	latency := max(now.Sub(r.at), 0)
	l.lastLatency = latency
	if !l.measured || latency < l.unqueued && now >= l.unqueuedFixedUntil {
		l.unqueued, l.measured = latency, true
	}
	switch {
	case l.value >= l.rampTo:
		l.rampTo = 0
	case l.value < lowestLimit, !l.overloaded, l.hasRoom(latency):
		l.value++
		l.restart(sequence)
	}
	round := &l.round
	switch {
	case r.sequence <= l.staleUntil:
		return
	case round.began == 0:
		round.began = now
		return
	case round.answers == 0 || latency < round.fastest:
		round.fastest = latency
	}
	round.answers++
	round.total += latency
	if round.answers >= min(l.thresholds.Samples, 2*l.value) && now.Sub(round.began) >= l.thresholds.ShortRound {
		l.endRound(now, sequence)
	}
}

func (l *limit) endRound(now dlq.Time, sequence uint64) {
	round := l.round
	l.round = limitRound{began: now}
	if round.fastest <= l.tolerated() {
		l.slowRounds, l.beforeReductions.value = 0, 0
		l.grow(&round, sequence)
		return
	}
	l.slowRounds++
	goodput := float64(round.answers) / now.Sub(round.began).Seconds()
	switch wasReduced := l.beforeReductions.value > 0; {
	case l.slowRounds < 2: // one slow round may be a pause in either process
	case wasReduced && goodput < 0.8*l.beforeReductions.goodput:
		l.undoReductions(now, &round, int(2*float64(l.value)*l.beforeReductions.goodput/goodput), sequence)
	case wasReduced && l.value <= lowestLimit:
		l.undoReductions(now, &round, l.beforeReductions.value, sequence)
	case !wasReduced && round.inFlight > 0 && round.inFlight <= lowestLimit: // too few to have made a queue
		l.unqueued, l.slowRounds = round.fastest, 0
	default:
		l.reduce(&round, goodput, sequence)
	}
}

func (l *limit) grow(round *limitRound, sequence uint64) {
	value := l.value
	switch {
	case round.inFlight < l.value: // the limit was never reached, so the round says nothing of a higher one
	case l.hasRoom(round.fastest):
		value *= 2
	default: // creep up until it is too slow, since only a reduction then shows whether the target has a queue
		value += max(value/8, 1)
	}
	value = min(value, l.ceiling)
	if value != l.value {
		l.value = value
		l.restart(sequence)
	}
}

// reduce lowers the limit by Little's law: the requests in flight are their rate times their latency.
func (l *limit) reduce(round *limitRound, goodput float64, sequence uint64) {
	if l.beforeReductions.value == 0 {
		l.beforeReductions.value, l.beforeReductions.goodput = max(l.value, l.rampTo), goodput
	}
	spread := round.total/time.Duration(round.answers) - round.fastest
	needed := int(goodput * (l.aim() + spread).Seconds())
	value := min(max(needed, round.inFlight/8), l.value*4/5)
	l.value, l.rampTo = min(max(value, lowestLimit), l.ceiling), 0
	l.restart(sequence)
}

func (l *limit) undoReductions(now dlq.Time, round *limitRound, value int, sequence uint64) {
	if !l.overloaded || !l.overTimeoutPart(round.fastest, 2) { // else it rises only step by step
		l.value = min(value, l.beforeReductions.value)
	}
	l.unqueued, l.slowRounds, l.beforeReductions.value = round.fastest, 0, 0
	if !l.overloaded {
		l.unqueuedFixedUntil = now.Add(unneededAfter * l.thresholds.Round)
	}
	l.restart(sequence)
}
