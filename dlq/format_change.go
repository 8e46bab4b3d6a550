package dlq

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"
)

// The keys of the reference topic. A reference's is the record's ID; those of control records start with "!".
const (
	layoutKey              = "!layout"
	epochKey               = "!epoch"
	pauseKey               = "!pause"
	failureKey             = "!failure"
	activityKey            = "!activity"
	staleConfigKey         = "!config"
	claimPrefix            = "!claim/"    // then topic/partition
	commandPrefix          = "!command/"  // then the record's ID, "/" and the command's
	resolvedPrefix         = "!resolved/" // then the record's ID, "/" and the dead letter's Letter
	backlogPrefix          = "!backlog/"  // then topic/partition/serial/epoch
	reportPrefix           = "!report/"   // then topic/partition
	destinationPausePrefix = "!pause/"    // then the destination's name

	epochHeader  = "reseek.epoch"
	resultHeader = "reseek.result" // on a command's tombstone
	byHeader     = "reseek.by"     // on a notice, and on the tombstone that lifts it

	outcomeHeader = "reseek.outcome" // on a reference's tombstone
)

func numberedKey(prefix string, id ID, number int64) []byte {
	key := id.appendTo([]byte(prefix))
	return strconv.AppendInt(append(key, '/'), number, 10)
}

// NoEpoch is the epoch of a record that no owner wrote, such as an operator's command.
const NoEpoch = -1

// ChangeKind says what a record of the reference topic is.
type ChangeKind uint8

// The kinds of change. Pauses and failures concern every source partition.
const (
	ReferenceChange ChangeKind = iota
	ClaimChange
	CommandChange
	ResolutionChange
	PauseChange
	FailureChange
	BacklogChange
	ReportChange
	DestinationPauseChange
	ActivityChange
	StaleConfigChange
)

// Change is a record of the reference topic, with its key taken apart.
type Change struct {
	Kind   ChangeKind
	Source Partition
	Offset int64  // in the source partition, or a backlog's Serial
	Number int64  // a command's ID, a resolution's Letter or a backlog's Epoch
	Value  []byte // nil for a tombstone; it shares memory with its whole batch
	Result Result // on a command's tombstone
	By     string // who paused or resumed
	Epoch  int64
	Recent bool // too new for compaction to have removed the value that it overwrote

	Destination string // that is paused or resumed
	Outcome     []byte // on a reference's tombstone, for [DecodeOutcome]; it shares memory as Value does
}

func (c *Change) isAboutEveryPartition() bool {
	return c.Kind == PauseChange || c.Kind == FailureChange || c.Kind == DestinationPauseChange || c.Kind == ActivityChange || c.Kind == StaleConfigChange
}

func (c *Change) isAbout(source Partition) bool {
	return c.isAboutEveryPartition() || c.Source == source
}

// decodeChange reads a record of the reference topic. It reports false for a key that is no kind of change.
func decodeChange(r *kgo.Record) (Change, bool) {
	c := Change{Value: r.Value, Epoch: NoEpoch}
	for _, h := range r.Headers {
		switch h.Key {
		case epochHeader:
			// An epoch is the offset of an earlier record, so any other value was copied or made up.
			if epoch, err := strconv.ParseInt(string(h.Value), 10, 64); err == nil && epoch >= 0 && epoch < r.Offset {
				c.Epoch = epoch
			}
		case outcomeHeader:
			c.Outcome = h.Value
		case byHeader:
			c.By = string(h.Value)
		case resultHeader:
			c.Result = Result(h.Value)
		}
	}

	key := string(r.Key)
	switch {
	case key == pauseKey:
		c.Kind = PauseChange
		return c, true
	case key == activityKey:
		c.Kind = ActivityChange
		return c, true
	case key == staleConfigKey:
		c.Kind = StaleConfigChange
		return c, true
	case key == failureKey:
		c.Kind = FailureChange
		return c, true
	case strings.HasPrefix(key, destinationPausePrefix):
		c.Kind = DestinationPauseChange
		c.Destination = key[len(destinationPausePrefix):]
		return c, c.Destination != ""
	case strings.HasPrefix(key, backlogPrefix):
		c.Kind = BacklogChange
		key, c.Number = cutNumber(key[len(backlogPrefix):])
	case strings.HasPrefix(key, reportPrefix):
		c.Kind = ReportChange
		key = key[len(reportPrefix):] + "/0" // an offset, for ParseID
	case strings.HasPrefix(key, claimPrefix):
		c.Kind = ClaimChange
		key = key[len(claimPrefix):] + "/0"
	case strings.HasPrefix(key, commandPrefix):
		c.Kind = CommandChange
		key, c.Number = cutNumber(key[len(commandPrefix):])
	case strings.HasPrefix(key, resolvedPrefix):
		c.Kind = ResolutionChange
		key, c.Number = cutNumber(key[len(resolvedPrefix):])
	case strings.HasPrefix(key, "!"):
		return c, false
	}
	id, err := ParseID(key)
	c.Source, c.Offset = id.Partition, id.Offset
	return c, err == nil
}

// cutNumber splits off a key's last part. It returns "" unless that part is a number as numberedKey writes it.
func cutNumber(key string) (string, int64) {
	i := strings.LastIndexByte(key, '/')
	number, err := strconv.ParseInt(key[i+1:], 10, 64)
	if i < 0 || err != nil || strconv.FormatInt(number, 10) != key[i+1:] {
		return "", 0
	}
	return key[:i], number
}

// mayBeAbout is a cheap test that spares a reader the decoding of other partitions' references.
func mayBeAbout(key, prefix []byte) bool {
	return bytes.HasPrefix(key, prefix) || len(key) > 0 && key[0] == '!'
}

// ownersKey returns the key of a change that the owner of source writes.
func ownersKey(source Partition, c Change) []byte {
	id := source.At(c.Offset)
	switch c.Kind {
	case ClaimChange:
		return []byte(claimPrefix + source.String())
	case CommandChange:
		return numberedKey(commandPrefix, id, c.Number)
	case ResolutionChange:
		return numberedKey(resolvedPrefix, id, c.Number)
	case BacklogChange:
		return numberedKey(backlogPrefix, id, c.Number)
	default:
		const usualNumbers = 16 // bytes for the partition, the offset and their slashes
		return id.appendTo(make([]byte, 0, len(source.Topic)+usualNumbers))
	}
}
