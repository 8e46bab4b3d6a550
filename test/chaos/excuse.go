package main

import (
	"slices"
	"time"
)

// cause says why a record that the target had accepted was sent again.
type cause string

const (
	crash      cause = "after SIGKILL"
	stall      cause = "after SIGSTOP"
	lostAnswer cause = "after a lost answer"
	noDrain    cause = "after a release without a drain"
	noCause    cause = "without a cause"
)

// underWay is how long a request or an answer may take to be noticed on a busy machine.
const underWay = time.Second

// causeOfRepeat looks for what kept the sender of an accepted request from recording that.
func (e *evidence) causeOfRepeat(earlier, later *request) cause {
	if e.fromStalledInstance(later) {
		return stall
	}
	for _, s := range e.strikes {
		if s.to.Add(underWay).Before(earlier.arrived) || s.from.After(later.arrived) {
			continue
		}
		switch {
		case s.kind == kill && s.victim == earlier.instance:
			return crash
		case s.kind == freeze && s.victim == earlier.instance:
			return stall
		case s.kind == refuse && s.from.Before(earlier.answered.Add(underWay)):
			return lostAnswer
		}
	}
	if earlier.answered.Sub(earlier.arrived) > requestTimeout-underWay {
		return lostAnswer
	}
	// An instance that has lost its membership may learn so only after its successor has begun.
	if slices.ContainsFunc(e.undrained, func(r release) bool {
		return r.instance == earlier.instance && r.partition == earlier.partition &&
			r.at.After(earlier.arrived.Add(-underWay)) && r.at.Before(later.arrived.Add(time.Minute))
	}) {
		return noDrain
	}
	return noCause
}

// fromStalledInstance reports whether r may have been on its way when its sender was frozen.
func (e *evidence) fromStalledInstance(r *request) bool {
	return slices.ContainsFunc(e.strikes, func(s strike) bool {
		return s.kind == freeze && s.victim == r.instance && r.arrived.After(s.from) && r.arrived.Before(s.to.Add(underWay))
	})
}
