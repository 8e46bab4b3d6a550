package health

import (
	"math"

	"reseek/dlq"
)

// paceRound is the answers that one decision about the pace rests on.
type paceRound struct {
	began       dlq.Time // at its first answer
	all         answers
	firstTries  answers
	lastRefused dlq.Time
	waited      bool // the pace kept a request back
	overQuota   bool // some refusal was OverQuota
}

// sample returns the answers that the share of refusals is taken from. First tries are a fair sample of the records, whereas
// retries are mostly of the keys that the target refuses most.
func (r *paceRound) sample() answers {
	if r.firstTries.total() >= r.all.total()/4 && r.firstTries.total() > 0 {
		return r.firstTries
	}
	return r.all
}

func (r *paceRound) add(try Try, more answers) {
	r.all.add(more)
	if try != Retry {
		r.firstTries.add(more)
	}
}

type answers struct{ served, refused int }

func (a *answers) add(more answers) {
	a.served, a.refused = a.served+more.served, a.refused+more.refused
}
func (a answers) total() int     { return a.served + a.refused }
func (a answers) share() float64 { return float64(a.refused) / float64(max(a.total(), 1)) }

// reductionSeries is a run of rounds that each led to a reduction, and all had much the same share of refusals.
type reductionSeries struct {
	rounds     int
	began      dlq.Time
	rateBefore float64
	goodput    float64 // in the first round
	answers    answers
}

func (s *reductionSeries) add(now dlq.Time, rate, goodput float64, sample answers) {
	if s.rounds == 0 || s.differs(sample) {
		*s = reductionSeries{began: now, rateBefore: rate, goodput: goodput}
	}
	s.rounds++
	s.answers.add(sample)
}

// differs reports whether a sample's share of refusals is far from the series', and further than chance would put it.
func (s *reductionSeries) differs(sample answers) bool {
	before, now := s.answers.share(), sample.share()
	far := !withinFactor(now, before, 2) || !withinFactor(1-now, 1-before, 2)
	both := s.answers
	both.add(sample)
	variance := both.share() * (1 - both.share()) * (1/float64(sample.total()) + 1/float64(s.answers.total()))
	return far && math.Abs(now-before) > 2.5*math.Sqrt(variance)
}

// suggestsOverload reports whether nearly everything is refused, which a target seldom does at random.
func (s *reductionSeries) suggestsOverload() bool { return s.answers.share() >= 0.75 }

// areUseless reports whether the refusals go on at a rate well under what the target has been seen to serve.
// Signs of a quota take longer to disprove: others who share it may be taking what is given up.
func (s *reductionSeries) areUseless(sendRate float64, overQuota bool) bool {
	rounds := 3
	if overQuota || s.suggestsOverload() {
		rounds = 6
	}
	return s.rounds >= rounds && sendRate <= 0.8*s.goodput
}

func withinFactor(a, b, factor float64) bool { return a <= b*factor && b <= a*factor }
