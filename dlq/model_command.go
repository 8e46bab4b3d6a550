package dlq

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/cespare/xxhash/v2"
)

// Action is what an operator asks of a record's owner.
type Action string

// The actions. Edit, Redrive and Replay each open a new generation of the record.
const (
	Retry   Action = "retry"
	Hold    Action = "hold"
	Discard Action = "discard"
	Edit    Action = "edit"
	Redrive Action = "redrive"
	Replay  Action = "replay"
	// DiscardBacklog drops the records that wait in the command's Backlog, up to and including its Offset. For a destination,
	// that includes the backlogs of its keys. Records that have references stay.
	DiscardBacklog Action = "discard_backlog"
	// Confirm changes nothing. Its receipt shows that the owner has applied every notice that was stored before it.
	Confirm Action = "confirm"
)

// Command is an operator's request. It waits in the reference topic until the owner tombstones it with a Result.
type Command struct {
	ID          int64 // unique
	Action      Action
	Offset      int64
	TopicID     TopicID
	LeaderEpoch int32
	Timestamp   Time       // 0 in the command of an earlier release
	Generation  int64      // with the three fields above, identifies the record that the operator saw
	Opens       *Reference // the new generation, for the actions that open one
	Resolves    *Resolution
	By          string
	At          Time
	Backlog     Selector // for DiscardBacklog
}

// Command returns a command that applies to r's record in r's generation, and to no other at its offset.
func (r *Reference) Command(action Action) Command {
	return Command{Action: action, TopicID: r.TopicID, LeaderEpoch: r.LeaderEpoch, Timestamp: r.Timestamp, Generation: r.Generation}
}

// Result says what became of a command.
type Result string

// The results of a command.
const (
	Applied     Result = "applied"
	NotOpen     Result = "not_open"     // the record has no reference any more
	Changed     Result = "changed"      // its reference is of another generation by now
	AlreadyOpen Result = "already_open" // it has a reference or is in a backlog, so it cannot be redriven or replayed
	Unsupported Result = "unsupported"  // the owner cannot read the command, or the reference
)

// Receipt ends a command.
type Receipt struct {
	CommandID int64
	Result    Result
}

// maxToken keeps IDs and generations within what every JSON reader holds exactly.
const maxToken = 1<<53 - 1

// NewToken returns a command ID, or a generation, that is unique in practice.
func NewToken() int64 { return 1 + rand.Int64N(maxToken) }

// tokenOf returns a number in NewToken's range that depends only on text.
func tokenOf(text []byte) int64 { return 1 + int64(xxhash.Sum64(text)%maxToken) }

// errNoPayload reports a dead letter that cannot be redriven as it is.
var errNoPayload = errors.New("its payload was lost, so there is nothing to send; give a value to send in its place")

// Redriven returns the record that redriving d delivers, with value in place of its own unless that is nil,
// and the generation to deliver it as. The record is nil if d was written without its payload.
//
// Without a new value, the generation is computed from the dead letter's. So if two operators redrive the same dead letter
// at once, both deliveries have the same idempotency key.
func (d *DeadLetter) Redriven(value []byte) (*Record, int64, error) {
	if value == nil {
		if d.Reference.Reason == Lost {
			return nil, 0, errNoPayload
		}
		return d.Record, tokenOf(fmt.Appendf(nil, "%s %d", d.ID, d.Reference.Generation)), nil
	}
	record := Record{ID: d.ID, TopicID: d.Reference.TopicID, LeaderEpoch: d.Reference.LeaderEpoch, Timestamp: d.Reference.Timestamp}
	if d.Record != nil {
		record = *d.Record
	}
	record.Value = value
	return &record, NewToken(), nil
}
