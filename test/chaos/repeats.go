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
	// noticeDelay is how long a request or an answer may take to be noticed on a busy machine.
	noticeDelay = time.Second
	// repeatWindow is how far back a fault explains repeats. It is long because a broker's fault can hold up the commit.
	repeatWindow = time.Minute
)

// causeOfRepeat looks for a fault that kept the sender of the earlier request from recording its success.
func (e *evidence) causeOfRepeat(earlier, later *request) cause {
	follows := func(at time.Time, within time.Duration) bool {
		return at.After(earlier.arrived.Add(-noticeDelay)) && at.Before(earlier.answered.Add(within))
	}
	hitBy := func(k kind, within time.Duration) bool {
		return slices.ContainsFunc(e.injected, func(s injectedFault) bool {
			return s.kind == k && follows(s.from, within) && s.from.Before(later.arrived) && (!s.hitsInstance() || s.victim == earlier.instance)
		})
	}
	// An instance that has lost its membership may learn so only after its successor has begun.
	released := func(r release) bool {
		return r.instance == earlier.instance && r.partition == earlier.partition && follows(r.at, repeatWindow)
	}
	switch {
	case hitBy(kill, repeatWindow):
		return crash
	case hitBy(freeze, repeatWindow), e.fromStalledInstance(earlier), e.fromStalledInstance(later):
		return stall
	case slices.ContainsFunc(e.undrained, released):
		return noDrain
	case hitBy(refuse, noticeDelay), earlier.answered.Sub(earlier.arrived) > requestTimeout-noticeDelay:
		return lostAnswer
	}
	return noCause
}

// fromStalledInstance reports whether r may have been on its way when its sender was frozen.
func (e *evidence) fromStalledInstance(r *request) bool {
	return slices.ContainsFunc(e.injected, func(s injectedFault) bool {
		return s.kind == freeze && s.victim == r.instance && r.arrived.After(s.from) && r.arrived.Before(s.to.Add(noticeDelay))
	})
}
