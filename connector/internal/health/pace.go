package health

import (
	"math"

	"reseek/dlq"
)

// pace finds a target's quota. It measures in rounds. After a round with refusals it sends a little less than the target
// served, and after a round without any it speeds up. A reduction is an experiment: if the target goes on refusing the same
// share of fewer requests, load was not the cause, and the reductions are undone.
type pace struct {
	thresholds *Thresholds
	rate       float64 // requests a second; 0 while there is no pace

	round             paceRound
	staleUntil        uint64 // requests up to this sequence number were sent at an earlier pace
	recent            recentCount
	lastWaited        dlq.Time
	lastReduction     dlq.Time
	refusalsTemporary bool // refused records have been seen to get through later

	cleanRounds int
	searching   bool // the last reduction was too deep to trust, so the pace doubles until a refusal comes
	searchFrom  dlq.Time
	doubled     bool // since the last reduction
	reductions  reductionSeries

	backgroundShare float64 // the share of requests that the target refuses at any pace
	backgroundUntil dlq.Time
	sinceUndo       answers // the samples of the rounds in which that share was tolerated
	undos           int     // since the pace last held without allowing for a background share
}

const (
	// A pace begins when more than startShare of the requests are refused, and follows the target down to followShare.
	startShare  = 0.05
	followShare = 0.01
	// undershoot is the part of what the target served that a reduction goes to. The slack lets in others who share the quota.
	undershoot = 0.97
	// manyAnswers are enough to measure a pace by, however few were refusals.
	manyAnswers = 50
	// lowestUnprovenPace is the lowest pace until a refused record gets through. Until then the refusals may be aimed at some
	// keys, and a slower pace would keep the other keys waiting. It also bounds the first reduction, which may follow nothing
	// but a moment's outage.
	lowestUnprovenPace = 50

	// These are in units of Thresholds.Round.
	cleanAfter    = 3 // without a refusal, however few the answers
	searchDelay   = 4 // enough for the steps to reach a window's quota
	longestRound  = 15
	unneededAfter = 60
)

func (p *pace) restart(sequence uint64) {
	p.round, p.staleUntil = paceRound{}, sequence
}

func (p *pace) noteWaited(now dlq.Time) {
	p.round.waited, p.lastWaited = true, now
}

func (p *pace) searches(now dlq.Time) bool { return p.searching && now >= p.searchFrom }

// trusted returns the pace, or 0 while it is being searched for.
func (p *pace) trusted() float64 {
	if p.searching {
		return 0
	}
	return p.rate
}

// isLimiting reports whether the pace is what limits the requests at present.
func (p *pace) isLimiting(now dlq.Time) bool {
	return p.rate > 0 && now.Sub(max(p.lastWaited, p.lastReduction)) < 2*p.thresholds.Round
}

func (p *pace) unneeded(now dlq.Time) bool {
	return p.rate > 0 && now.Sub(max(p.lastWaited, p.lastReduction)) > unneededAfter*p.thresholds.Round
}

func (p *pace) removePace(sequence uint64) {
	p.rate, p.reductions, p.searching, p.doubled = 0, reductionSeries{}, false, false
	p.restart(sequence)
}

// discardRound throws away a round whose refusals were perhaps aimed at some keys only, and doubles the pace.
func (p *pace) discardRound(sequence uint64) {
	if !p.refusalsTemporary {
		p.rate *= 2
		p.restart(sequence)
	}
}

func (p *pace) noteRefused(now dlq.Time, r Request, requests int, overQuota bool) {
	if r.sequence <= p.staleUntil {
		return
	}
	if p.round.began == 0 {
		p.round.began = now
	}
	p.round.add(r.try, answers{refused: requests})
	p.round.lastRefused = now
	p.round.overQuota = p.round.overQuota || overQuota
}

// noteServed takes a request that the target served. Only this ends a round, so a round includes all the refusals at the end
// of a quota's window.
func (p *pace) noteServed(now dlq.Time, r Request, requests int, sequence uint64) {
	switch {
	case r.sequence <= p.staleUntil:
	case p.round.began == 0:
		p.round.began = now
	default:
		p.round.add(r.try, answers{served: requests})
		p.endRoundIfDue(now, sequence)
	}
	p.recent.add(now, requests, p.thresholds.Round)
}

func (p *pace) endRoundIfDue(now dlq.Time, sequence uint64) {
	round, t := &p.round, p.thresholds
	elapsed, sample := now.Sub(round.began), round.sample()
	if p.searches(now) && round.all.refused == 0 && elapsed >= t.ShortRound {
		p.speedUp(now)
		return
	}
	if elapsed < t.Round && round.all.refused < t.ManyRefusals {
		return
	}
	p.checkBackgroundShare(now, sample)
	excess := sample.share() - p.toleratedShare(now, sample.total())
	switch {
	case elapsed < t.Round:
		if excess > startShare && sample.refused >= t.FewRefusals {
			p.reduce(now, sequence)
		}
	case excess <= 0:
		// Few answers prove little, unless the rounds before them were clean too.
		if round.all.total() >= manyAnswers/2 || elapsed >= cleanAfter*t.Round || p.cleanRounds >= 2 {
			p.speedUp(now)
		}
	case sample.refused >= t.FewRefusals, round.waited && round.all.total() >= manyAnswers:
		p.reduce(now, sequence)
	case now.Sub(round.lastRefused) >= cleanAfter*t.Round:
		p.speedUp(now)
	case elapsed >= longestRound*t.Round:
		p.round = paceRound{began: now}
	}
}

// checkBackgroundShare stops tolerating the background share once the answers since the undo, taken together, have
// clearly more refusals. The share has then risen with the pace, so the cause is load after all: typically a quota that
// is shared with an instance which took what this one gave up. At a low rate, one round has too few answers to show that.
func (p *pace) checkBackgroundShare(now dlq.Time, sample answers) {
	all := p.sinceUndo
	all.add(sample)
	if now < p.backgroundUntil && all.share() > p.toleratedShare(now, all.total()) {
		p.backgroundUntil = 0
	}
}

// toleratedShare returns the share of n answers that may be refusals without being a sign of load.
func (p *pace) toleratedShare(now dlq.Time, n int) float64 {
	least := followShare
	if p.rate == 0 {
		least = startShare
	}
	if now >= p.backgroundUntil {
		return least
	}
	deviation := math.Sqrt(p.backgroundShare * (1 - p.backgroundShare) / float64(n))
	return max(least, p.backgroundShare+3*deviation)
}

// speedUp takes twice as long a step with each round in a row that had no refusals.
func (p *pace) speedUp(now dlq.Time) {
	switch {
	case !p.round.waited: // the pace kept no request back, so the round says nothing of a higher one
	case p.searches(now):
		p.rate *= 2
		p.doubled = true
	default:
		p.rate *= 1 + min(math.Ldexp(firstStep(p.rate), p.cleanRounds), 1)
		p.cleanRounds++
	}
	if now >= p.backgroundUntil {
		p.undos = 0
	}
	p.sinceUndo.add(p.round.sample())
	p.round, p.reductions = paceRound{began: now}, reductionSeries{}
}

func (p *pace) reduce(now dlq.Time, sequence uint64) {
	round := &p.round
	seconds := max(now.Sub(round.began).Seconds(), 0.001)
	goodput, sendRate := float64(round.all.served)/seconds, float64(round.all.total())/seconds
	p.reductions.add(now, p.rate, goodput, round.sample())
	if p.reductions.areUseless(sendRate, round.overQuota) {
		p.undoReductions(now, sequence)
		return
	}
	p.backgroundUntil = 0 // the share has not held, so it has to be shown again

	ofWindow := p.windowGoodput(now)
	rate := max(max(goodput, ofWindow)*undershoot, p.lowestReduction())
	p.searchFrom = now
	if ofWindow > 0 && p.recent.sum() >= p.thresholds.ManyRefusals { // if the quota has a window this rate is right, and refusals will soon confirm it
		p.searchFrom = now.Add(searchDelay * p.thresholds.Round)
	}
	p.searching = !p.doubled && (p.rate == 0 || rate < p.rate/2)
	p.rate, p.lastReduction, p.cleanRounds, p.doubled = rate, now, 0, false
	p.restart(sequence)
}

// lowestReduction returns the pace below which one reduction does not go.
func (p *pace) lowestReduction() float64 {
	if p.rate == 0 || !p.refusalsTemporary {
		return lowestUnprovenPace
	}
	if p.undos > 0 && p.reductions.rounds > 1 && !p.reductions.suggestsOverload() {
		// Reducing will probably be useless again, and this is low enough to show that.
		return 0.7 * p.reductions.goodput
	}
	return min(p.rate/2, lowestUnprovenPace) // a low pace is measured from few answers, so it is only halved
}

// undoReductions restores the pace, and tolerates the present share of refusals until the experiment is repeated. The first
// repeat comes soon, since other clients of a shared quota cause the same symptoms. Each repeat with the same result doubles
// the wait.
func (p *pace) undoReductions(now dlq.Time, sequence uint64) {
	const quickSteps = 4 // the series may have begun at a pace that earlier reductions had lowered
	first := max(4*now.Sub(p.reductions.began), 2*p.thresholds.Round)
	lasts := min(first<<min(p.undos, 8), unneededAfter*p.thresholds.Round)
	p.undos++
	p.sinceUndo = answers{}
	p.backgroundShare, p.backgroundUntil = p.reductions.answers.share(), now.Add(lasts)
	rate := p.reductions.rateBefore
	p.removePace(sequence)
	p.rate, p.cleanRounds = rate, quickSteps
}

// firstStep returns how much faster a pace gets after one round without refusals.
// A low pace gains a larger part, so that those who share a quota even out.
func firstStep(rate float64) float64 { return min(max(0.35/math.Sqrt(rate), 0.02), 0.06) }

// windowGoodput returns the rate that the target served over a quota's whole window, since a round may have seen only the
// refusals at the window's end. It returns 0 when the round is the better measure, as just after a token bucket's burst.
func (p *pace) windowGoodput(now dlq.Time) float64 {
	silence := now.Sub(p.recent.last)
	if p.trusted() == 0 && silence < p.thresholds.ShortRound {
		return 0
	}
	return float64(p.recent.sum()) / max(silence, p.thresholds.Round).Seconds()
}
