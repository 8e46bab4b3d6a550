package dlq

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/cespare/xxhash/v2"
	"github.com/twmb/franz-go/pkg/kgo"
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
	// DiscardBacklog drops the records that wait in the command's Backlog, up to and with its Offset.
	// For a destination, that includes its keys' backlogs. It leaves those that have references.
	DiscardBacklog Action = "discard_backlog"
	// Confirm changes nothing. Its receipt shows that the owner has taken in the notices before it.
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
	Generation  int64      // with the three above, what the operator saw at the offset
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

// errNoPayload reports a dead letter that cannot be redriven as it is.
var errNoPayload = errors.New("its payload was lost, so there is nothing to send; give a value to send in its place")

// Redriven returns the record that redriving d delivers, with value in place of its own unless that is nil,
// and the generation to deliver it as. The record is nil if d was written without its payload.
//
// Without a new value, the generation follows from the dead letter's, so
// that two operators who redrive it at once give it one idempotency key.
func (d *DeadLetter) Redriven(value []byte) (*Record, int64, error) {
	if value == nil {
		if d.Reference.Reason == Lost {
			return nil, 0, errNoPayload
		}
		return d.Record, 1 + int64(xxhash.Sum64(fmt.Appendf(nil, "%s %d", d.ID, d.Reference.Generation))%maxToken), nil
	}
	record := Record{ID: d.ID, TopicID: d.Reference.TopicID, LeaderEpoch: d.Reference.LeaderEpoch, Timestamp: d.Reference.Timestamp}
	if d.Record != nil {
		record = *d.Record
	}
	record.Value = value
	return &record, NewToken(), nil
}

type commandJSON struct {
	V           int             `json:"v"`
	Action      Action          `json:"action"`
	By          string          `json:"by"`
	At          Time            `json:"at"`
	TopicID     TopicID         `json:"topic_id"`
	LeaderEpoch int32           `json:"leader_epoch"`
	Timestamp   int64           `json:"timestamp,omitzero"`
	Generation  int64           `json:"generation"`
	Opens       json.RawMessage `json:"opens,omitzero"`
	Resolves    *Resolution     `json:"resolves,omitzero"`
	Destination string          `json:"destination,omitzero"`
	KeyHash     keyHash         `json:"key_hash,omitzero"`
}

// Encode returns the command's stored value. Its key holds the offset and the ID.
func (c *Command) Encode() []byte {
	stored := commandJSON{
		V: version, Action: c.Action, By: c.By, At: c.At,
		TopicID: c.TopicID, LeaderEpoch: c.LeaderEpoch, Generation: c.Generation, Resolves: c.Resolves,
		Timestamp: int64(c.Timestamp), Destination: c.Backlog.Destination, KeyHash: keyHash(c.Backlog.KeyHash),
	}
	if c.Opens != nil {
		stored.Opens = c.Opens.Encode()
	}
	return marshal(stored)
}

// DecodeCommand reads what Encode writes. One that this release cannot carry out has no Action.
func DecodeCommand(offset, id int64, value []byte) Command {
	unsupported := Command{ID: id, Offset: offset}
	var stored commandJSON
	if json.Unmarshal(value, &stored) != nil || stored.V != version {
		return unsupported
	}
	c := Command{
		ID: id, Offset: offset, Action: stored.Action, By: stored.By, At: stored.At,
		TopicID: stored.TopicID, LeaderEpoch: stored.LeaderEpoch, Generation: stored.Generation, Resolves: stored.Resolves,
		Timestamp: Time(stored.Timestamp),
	}
	switch c.Action {
	case Retry, Hold, Discard, Confirm:
	case DiscardBacklog:
		c.Backlog = Selector{Destination: stored.Destination, KeyHash: uint64(stored.KeyHash)}
	case Edit, Redrive, Replay:
		opens, err := DecodeReference(stored.Opens)
		if err != nil || c.Action == Edit && opens.Copy == nil {
			return unsupported
		}
		c.Opens = &opens
	default:
		return unsupported
	}
	return c
}

// Submit stores commands for the owner of source, in order, and returns how many Kafka acknowledged.
func (s *Store) Submit(ctx context.Context, source Partition, commands []Command) (int, error) {
	records := make([]kgo.Record, len(commands))
	for i := range commands {
		c := &commands[i]
		records[i] = s.referenceRecord(source, numberedKey(commandPrefix, source.At(c.Offset), c.ID), c.Encode())
	}
	return s.referenceWriter.WriteInOrder(ctx, records)
}
