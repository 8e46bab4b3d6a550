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

// recentDelivery is how long a delivery by one instance keeps the connector from counting as failing, though another instance fails.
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
func (in *stateInputs) hasOwner(source dlq.Partition) bool {
	return in.running && slices.ContainsFunc(in.offsets, func(p Offset) bool { return p.Partition == source })
}

// state returns the connector's state. Where several apply, it returns the one that most needs an operator.
func (in *stateInputs) state() (state State, reason string, since dlq.Time) {
	switch {
	case slices.ContainsFunc(in.offsets, func(p Offset) bool { return p.referencesLost(in.referenceTopic) }):
		return Failed, "the reference topic was deleted or renamed, and the records it referred to may be undelivered; " +
			"restore storage.reference_topic, or read them again with reseek offsets set", 0
	case errors.Is(in.storeErr, ErrNeverRan):
		return NotStarted, "it has not run yet", 0
	case in.storeErr != nil:
		return Failed, oneLine(in.storeErr), 0
	case in.failure != nil && !in.running:
		return Failed, in.failure.Error, in.failure.At
	case in.pause != nil:
		return Paused, "by " + cmp.Or(in.pause.By, "an operator"), in.pause.At
	case len(in.offsets) == 0: // before the next case, since an instance that waits for a source topic has not joined the group
		return Blocked, "no source topic exists; create " + strings.Join(in.topics, ", ") + ", or correct the topics setting", 0
	case !in.running: // so the conditions in the commits are old
		return Stopped, "no instance is running", 0
	}
	if silent := in.partitions(in.isSilent); len(silent) > 0 {
		for _, p := range silent {
			since = earlier(since, p.commit.Reported)
		}
		return Blocked, in.describe(silent, "no owner has reported, so nothing is known to be delivered; "+
			"an instance has died, is frozen or cannot reach Kafka, or its clock is behind this one"), since
	}
	for _, state := range []State{Blocked, TargetDown, AtCap} {
		if affected := in.partitionsIn(state); len(affected) > 0 {
			return state, in.describe(affected, affected[0].commit.Condition.Cause), firstSince(affected)
		}
	}
	return in.stateWhileSending()
}

// stateWhileSending is for a connector that has no blocked or stopped partition.
func (in *stateInputs) stateWhileSending() (state State, reason string, since dlq.Time) {
	state = Running
	var reasons []string
	if failing := in.partitionsIn(Failing); len(failing) > 0 {
		cause := cmp.Or(failing[0].commit.Condition.Cause, "no cause was given")
		reasons = append(reasons, in.describe(failing, "records fail and none is delivered: "+cause))
		began, delivered := firstSince(failing), in.lastDelivery()
		if delivered <= began || in.readAt.Sub(delivered) > recentDelivery {
			state, since = Failing, max(began, delivered)
		}
	}
	reasons = append(reasons, in.undelivered...)
	if slowed := runningReason(in.offsets); slowed != "" {
		reasons = append(reasons, slowed)
	}
	return state, strings.Join(reasons, "; "), since
}

func (in *stateInputs) isSilent(p *Offset) bool { return p.commit.Outdated(in.readAt) }

func (in *stateInputs) partitions(pick func(*Offset) bool) (picked []*Offset) {
	for i := range in.offsets {
		if pick(&in.offsets[i]) {
			picked = append(picked, &in.offsets[i])
		}
	}
	return picked
}

func (in *stateInputs) partitionsIn(state State) []*Offset {
	return in.partitions(func(p *Offset) bool { return State(p.commit.Condition.State) == state })
}

// describe says which partitions a cause is about, unless that is all of them.
func (in *stateInputs) describe(affected []*Offset, cause string) string {
	if len(affected) == len(in.offsets) {
		return cause
	}
	return fmt.Sprintf("%d of %d partitions, such as %s: %s", len(affected), len(in.offsets), affected[0].Partition, cause)
}

func (in *stateInputs) lastDelivery() (last dlq.Time) {
	for i := range in.offsets {
		last = max(last, in.offsets[i].commit.Delivered)
	}
	return last
}

func firstSince(affected []*Offset) (since dlq.Time) {
	for _, p := range affected {
		since = earlier(since, p.commit.Condition.Since)
	}
	return since
}
