package health

import (
	"time"

	"reseek/dlq"
)

// limit keeps a target that queues requests from being sent more at once than it can work on.
//
// A queue delays every request, so it shows in the fastest answer of a round, which no slow record
// can move. A cut is an experiment: if it costs throughput, the target has simply become slower.
type limit struct {
	thresholds *Thresholds
	timeout    time.Duration
	ceiling    int
	value      int
	rampTo     int // after an outage, each success adds one up to this; if buried, each quick one

	round       limitRound
	staleUntil  uint64 // requests up to this sequence number were sent under an earlier limit
	lastAnswer  dlq.Time
	lastLatency time.Duration // of a success

	unqueued     time.Duration // the latency with no queue
	measured     bool          // whether that is known
	settledUntil dlq.Time      // till then it is not lowered, so that a few fast answers cannot repeat a cut that was undone
	buried       bool          // a queue has made requests time out, since the last outage of another kind
	slowRounds   int
	beforeCuts   struct { // zero unless the last round led to a cut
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
	inFlight int // the most
}

func (l *limit) restart(sequence uint64) { l.round, l.staleUntil = limitRound{}, sequence }

// startRamp forgets the latency too, since the target may have come back changed. But one that
// was buried in a queue may still be, and its first answers would pass for those without a queue.
func (l *limit) startRamp(now dlq.Time, sequence uint64, buried bool) {
	l.measured, l.buried, l.settledUntil = l.measured && buried, buried, 0
	l.rampTo = max(l.value, l.rampTo)
	l.value, l.lastAnswer = 1, now
	l.restart(sequence)
}

func (l *limit) noteInFlight(now dlq.Time, inFlight int) {
	l.round.inFlight = max(l.round.inFlight, inFlight)
	if inFlight == 1 { // the silence so far was not the target's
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
	return l.measured && latency > l.tolerated() || l.over(latency, 2)
}

// over reports whether a latency is more than one in so many parts of the time-out.
func (l *limit) over(latency time.Duration, parts time.Duration) bool {
	return l.timeout > 0 && latency > l.timeout/parts
}

// noteTimedOut halves the limit, once for all the requests in flight, if the last success was near the time-out.
// That needs no knowledge of the latency without a queue, which others who share the target can hide.
func (l *limit) noteTimedOut(r Request, sequence uint64) {
	if r.sequence > l.staleUntil && l.over(l.lastLatency, 2) {
		l.value = min(max(min(l.value, r.inFlight)/2, lowestLimit), l.ceiling)
		l.rampTo, l.beforeCuts.value, l.lastLatency, l.buried = 0, 0, 0, true
		l.restart(sequence)
	}
}

// aim returns the latency of a queue that is just long enough to keep the target busy.
func (l *limit) aim() time.Duration { return (l.unqueued + l.tolerated()) / 2 }

// hasRoom reports whether a latency leaves room to raise the limit quickly.
func (l *limit) hasRoom(latency time.Duration) bool {
	nearTimeout := l.buried && l.over(latency, 4)
	return latency <= (l.unqueued+l.aim())/2 && !nearTimeout
}

func (l *limit) noteAccepted(now dlq.Time, r Request, sequence uint64) {
	latency := max(now.Sub(r.at), 0)
	l.lastLatency = latency
	if !l.measured || latency < l.unqueued && now >= l.settledUntil {
		l.unqueued, l.measured = latency, true
	}
	switch {
	case l.value >= l.rampTo:
		l.rampTo = 0
	case l.value < lowestLimit, !l.buried, l.hasRoom(latency):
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
		l.slowRounds, l.beforeCuts.value = 0, 0
		l.grow(&round, sequence)
		return
	}
	l.slowRounds++
	goodput := float64(round.answers) / now.Sub(round.began).Seconds()
	switch wasCut := l.beforeCuts.value > 0; {
	case l.slowRounds < 2: // one may be a pause in either process
	case wasCut && goodput < 0.8*l.beforeCuts.goodput:
		l.undoCuts(now, &round, int(2*float64(l.value)*l.beforeCuts.goodput/goodput), sequence)
	case wasCut && l.value <= lowestLimit:
		l.undoCuts(now, &round, l.beforeCuts.value, sequence)
	case !wasCut && round.inFlight > 0 && round.inFlight <= lowestLimit: // too few to have made a queue
		l.unqueued, l.slowRounds = round.fastest, 0
	default:
		l.cut(&round, goodput, sequence)
	}
}

func (l *limit) grow(round *limitRound, sequence uint64) {
	value := l.value
	switch {
	case round.inFlight < l.value: // it was not put to the test
	case l.hasRoom(round.fastest):
		value *= 2
	default: // until it is too slow, since only then does a cut show whether this is a queue
		value += max(value/8, 1)
	}
	if value = min(value, l.ceiling); value != l.value {
		l.value = value
		l.restart(sequence)
	}
}

// cut follows Little's law: the requests in flight are their rate times their latency.
func (l *limit) cut(round *limitRound, goodput float64, sequence uint64) {
	if l.beforeCuts.value == 0 {
		l.beforeCuts.value, l.beforeCuts.goodput = max(l.value, l.rampTo), goodput
	}
	spread := round.total/time.Duration(round.answers) - round.fastest
	needed := int(goodput * (l.aim() + spread).Seconds())
	value := min(max(needed, round.inFlight/8), l.value*4/5)
	l.value, l.rampTo = min(max(value, lowestLimit), l.ceiling), 0
	l.restart(sequence)
}

func (l *limit) undoCuts(now dlq.Time, round *limitRound, value int, sequence uint64) {
	if !l.buried || !l.over(round.fastest, 2) { // else it rises only step by step
		l.value = min(value, l.beforeCuts.value)
	}
	l.unqueued, l.slowRounds, l.beforeCuts.value = round.fastest, 0, 0
	if !l.buried {
		l.settledUntil = now.Add(unneededAfter * l.thresholds.Round)
	}
	l.restart(sequence)
}
