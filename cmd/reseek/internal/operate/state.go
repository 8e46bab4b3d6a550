package operate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"reseek/dlq"
)

// recentDelivery is how long one instance's delivery keeps a connector from counting as failing while another instance is.
const recentDelivery = time.Minute

// stateInputs is what a connector's state follows from.
type stateInputs struct {
	topics         []string
	offsets        []Offset
	readAt         dlq.Time // when the reading of the commits began
	running        bool
	referenceTopic dlq.TopicID
	storeErr       error
	pause, failure *dlq.Notice
	undelivered    []string // the destinations and backlogs that wait while the rest goes on, in words
}

// hasOwner reports whether an instance can be reading a partition.
func (e *stateInputs) hasOwner(source dlq.Partition) bool {
	return e.running && slices.ContainsFunc(e.offsets, func(p Offset) bool { return p.Partition == source })
}

// state returns the state that most needs an operator.
func (e *stateInputs) state() (state State, reason string, since dlq.Time) {
	switch {
	case slices.ContainsFunc(e.offsets, func(p Offset) bool { return p.referencesLost(e.referenceTopic) }):
		return Failed, "the reference topic was deleted or renamed, and the records it referred to may be undelivered; " +
			"restore storage.reference_topic, or read them again with reseek offsets set", 0
	case errors.Is(e.storeErr, ErrNeverRan):
		return NotStarted, "it has not run yet", 0
	case e.storeErr != nil:
		return Failed, oneLine(e.storeErr), 0
	case e.failure != nil && !e.running:
		return Failed, e.failure.Error, e.failure.At
	case e.pause != nil:
		return Paused, "by " + cmp.Or(e.pause.By, "an operator"), e.pause.At
	case len(e.offsets) == 0: // an instance that is waiting for one has not joined the group
		return Blocked, "no source topic exists; create " + strings.Join(e.topics, ", ") + ", or correct the topics setting", 0
	case !e.running: // so the conditions in the commits are old
		return Stopped, "no instance is running", 0
	}
	if silent := e.partitions(e.isSilent); len(silent) > 0 {
		for _, p := range silent {
			since = earlier(since, p.commit.Reported)
		}
		return Blocked, e.describe(silent, "no owner has reported, so nothing is known to be delivered; "+
			"an instance has died, is frozen or cannot reach Kafka, or its clock is behind this one"), since
	}
	for _, state := range []State{Blocked, TargetDown, AtCap} {
		if affected := e.partitionsIn(state); len(affected) > 0 {
			return state, e.describe(affected, affected[0].commit.Condition.Cause), firstSince(affected)
		}
	}
	return e.stateWhileSending()
}

// stateWhileSending is for a connector whose partitions are all being sent.
func (e *stateInputs) stateWhileSending() (state State, reason string, since dlq.Time) {
	state = Running
	var reasons []string
	if failing := e.partitionsIn(Failing); len(failing) > 0 {
		cause := cmp.Or(failing[0].commit.Condition.Cause, "no cause was given")
		reasons = append(reasons, e.describe(failing, "records fail and none is delivered: "+cause))
		began, delivered := firstSince(failing), e.lastDelivery()
		if delivered <= began || e.readAt.Sub(delivered) > recentDelivery {
			state, since = Failing, max(began, delivered)
		}
	}
	reasons = append(reasons, e.undelivered...)
	if slowed := runningReason(e.offsets); slowed != "" {
		reasons = append(reasons, slowed)
	}
	return state, strings.Join(reasons, "; "), since
}

func (e *stateInputs) isSilent(p *Offset) bool { return p.commit.Outdated(e.readAt) }

func (e *stateInputs) partitions(pick func(*Offset) bool) (picked []*Offset) {
	for i := range e.offsets {
		if pick(&e.offsets[i]) {
			picked = append(picked, &e.offsets[i])
		}
	}
	return picked
}

func (e *stateInputs) partitionsIn(state State) []*Offset {
	return e.partitions(func(p *Offset) bool { return State(p.commit.Condition.State) == state })
}

// describe says which partitions a cause is about, unless that is all of them.
func (e *stateInputs) describe(affected []*Offset, cause string) string {
	if len(affected) == len(e.offsets) {
		return cause
	}
	return fmt.Sprintf("%d of %d partitions, such as %s: %s", len(affected), len(e.offsets), affected[0].Partition, cause)
}

func (e *stateInputs) lastDelivery() (last dlq.Time) {
	for i := range e.offsets {
		last = max(last, e.offsets[i].commit.Delivered)
	}
	return last
}

func firstSince(affected []*Offset) (since dlq.Time) {
	for _, p := range affected {
		since = earlier(since, p.commit.Condition.Since)
	}
	return since
}
