package health

import "reseek/dlq"

// paceRound is the answers that one decision about the pace rests on.
type paceRound struct {
	began       dlq.Time // at its first answer
	all         answers
	firstTries  answers
	lastRefused dlq.Time
	waited      bool // the pace kept a request back
	overQuota   bool // the target said so
}

// sample returns the answers to judge by. First tries are a fair sample of the
// records, whereas retries are mostly of whichever keys the target likes least.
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

// cutSeries is a run of rounds that each led to a cut, and all had much the same share of refusals.
type cutSeries struct {
	rounds     int
	began      dlq.Time
	rateBefore float64
	goodput    float64 // in the first round
	share      float64 // the mean
}

func (s *cutSeries) add(now dlq.Time, rate, goodput, share float64) {
	if s.rounds == 0 || !withinFactor(share, s.share, 2) || !withinFactor(1-share, 1-s.share, 2) {
		*s = cutSeries{began: now, rateBefore: rate, goodput: goodput}
	}
	s.rounds++
	s.share += (share - s.share) / float64(s.rounds)
}

// inVain reports whether the refusals go on at a rate well under what the target has been seen to serve.
// A target that says it has a quota is believed for longer: others who share that may be taking what is given up.
func (s *cutSeries) inVain(sendRate float64, overQuota bool) bool {
	rounds := 3
	if overQuota {
		rounds = 6
	}
	return s.rounds >= rounds && sendRate <= 0.8*s.goodput
}

func withinFactor(a, b, factor float64) bool { return a <= b*factor && b <= a*factor }
