package dlq

import "time"

// Commit is where the group resumes a source partition.
type Commit struct {
	Offset      int64
	LeaderEpoch int32
	// The IDs of the source and reference topics at the time of the commit, or zero if another program committed.
	TopicID, ReferenceTopicID TopicID
	// Condition is the partition's state as its owner saw it, for any process to read.
	Condition Condition
	SetBy     string // the operator who moved it, until an owner commits
	// Backlogs says that the partition may have an open backlog. A release from before backlogs refuses such a commit.
	Backlogs bool
	// Delivered is when the target last accepted a record of the partition, or 0 if that is not known.
	Delivered Time
	// Reported is when the commit was made, or 0 if an earlier release made it. An owner commits regularly even if nothing has
	// changed, so an old time shows that the owner has gone silent.
	Reported Time
	// Trail describes the records that had been read, which may reach beyond Offset. An earlier release or an operator leaves it
	// empty.
	Trail       Trail
	ContentKeys ContentKeys
}

// Outdated reports whether the commit is too old to show its partition's state. An owner commits every 10 seconds, and
// clocks can differ. The group's members cannot show this: a dead member stays until its session times out, and a stuck
// member stays for ever.
func (c Commit) Outdated(now Time) bool {
	const maxAge = 25 * time.Second
	return c.Reported != 0 && now.Sub(c.Reported) > maxAge
}

// Condition says why a partition is not moving. The zero value means that it is moving. In a commit, a Cause with no State
// says what slows a partition that is moving.
type Condition struct {
	State RunState `json:"state,omitzero"`
	Cause string   `json:"cause,omitzero"`
	Since Time     `json:"since,omitzero"`
}

// RunState is the state of a connector, or of one of its partitions.
type RunState string

// The states that an owner reports.
const (
	Running    RunState = ""
	Paused     RunState = "paused"
	TargetDown RunState = "target_down"
	AtCap      RunState = "at_cap"
	Blocked    RunState = "blocked" // for another reason, which the cause gives
	Failing    RunState = "failing" // its owner goes on sending, but records fail and none is delivered
)
