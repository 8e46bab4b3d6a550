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

const (
	// underWay is how long a request or an answer may take to be noticed on a busy machine.
	underWay = time.Second
	// reach is how far back a fault excuses repeats. It allows for a broker's fault holding the commit up.
	reach = time.Minute
)

// causeOfRepeat looks for what kept the sender of an accepted request from recording that.
func (e *evidence) causeOfRepeat(earlier, later *request) cause {
	follows := func(at time.Time, within time.Duration) bool {
		return at.After(earlier.arrived.Add(-underWay)) && at.Before(earlier.answered.Add(within))
	}
	struck := func(k kind, within time.Duration) bool {
		return slices.ContainsFunc(e.strikes, func(s strike) bool {
			return s.kind == k && follows(s.from, within) && s.from.Before(later.arrived) && (!s.hitsInstance() || s.victim == earlier.instance)
		})
	}
	// An instance that has lost its membership may learn so only after its successor has begun.
	released := func(r release) bool {
		return r.instance == earlier.instance && r.partition == earlier.partition && follows(r.at, reach)
	}
	switch {
	case struck(kill, reach):
		return crash
	case struck(freeze, reach), e.fromStalledInstance(earlier), e.fromStalledInstance(later):
		return stall
	case slices.ContainsFunc(e.undrained, released):
		return noDrain
	case struck(refuse, underWay), earlier.answered.Sub(earlier.arrived) > requestTimeout-underWay:
		return lostAnswer
	}
	return noCause
}

// fromStalledInstance reports whether r may have been on its way when its sender was frozen.
func (e *evidence) fromStalledInstance(r *request) bool {
	return slices.ContainsFunc(e.strikes, func(s strike) bool {
		return s.kind == freeze && s.victim == r.instance && r.arrived.After(s.from) && r.arrived.Before(s.to.Add(underWay))
	})
}
