package dlq

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
)

// Ledger folds a source partition's changes into its open references and commands. It does no I/O.
type Ledger struct {
	Open map[int64]*Reference // by source offset
	// Stale has the offsets whose last record in the topic came from a fenced owner.
	// The present owner must overwrite them, before compaction makes them the truth.
	Stale map[int64]struct{}
	// Unreadable says what is wrong with each open reference in that state.
	Unreadable map[int64]error
	Claim      Claim   // the latest valid one
	Epoch      int64   // the highest so far
	Pause      *Notice // nil unless the connector is paused

	gathered map[int64][]byte // references that are newer than those in Open, not yet decoded
	commands map[int64]pendingCommand
	changes  int
}

type pendingCommand struct {
	Command
	order int
}

// NewLedger returns an empty ledger.
func NewLedger() *Ledger {
	return &Ledger{
		Open: map[int64]*Reference{}, Stale: map[int64]struct{}{}, Unreadable: map[int64]error{},
		Epoch: NoEpoch, commands: map[int64]pendingCommand{}, gathered: map[int64][]byte{},
	}
}

// Apply takes in the next change, and brings Open and Unreadable up to date.
func (l *Ledger) Apply(c Change) {
	l.Gather(c)
	l.Settle()
}

// Gather takes in the next change, and leaves the decoding of references to Settle.
// Most of an uncompacted topic is overwritten or tombstoned further on, and is then never decoded.
//
// A stale change is ignored while it is recent, or while the reference that it overwrote is still
// there. Otherwise compaction may have removed that reference, and ignoring both would lose the
// record. Believing it can only repeat one: no owner, stale or not, tombstones an unfinished record.
func (l *Ledger) Gather(c Change) {
	_, gathered := l.gathered[c.Offset]
	stale := c.Epoch != NoEpoch && c.Epoch < l.Epoch
	l.Epoch = max(l.Epoch, c.Epoch)
	l.changes++
	if c.Kind == ReferenceChange {
		if delete(l.Stale, c.Offset); stale {
			l.Stale[c.Offset] = struct{}{}
		}
	}
	if stale && (c.Recent || c.Kind == ClaimChange || c.Kind == ReferenceChange && (gathered || l.Open[c.Offset] != nil)) {
		return
	}
	switch c.Kind {
	case ReferenceChange:
		delete(l.Open, c.Offset)
		delete(l.Unreadable, c.Offset)
		if delete(l.gathered, c.Offset); c.Value != nil {
			l.gathered[c.Offset] = bytes.Clone(c.Value)
		}
	case ClaimChange:
		if json.Unmarshal(c.Value, &l.Claim) != nil {
			l.Claim = Claim{}
		}
	case CommandChange:
		if delete(l.commands, c.Number); c.Value != nil {
			l.commands[c.Number] = pendingCommand{Command: DecodeCommand(c.Offset, c.Number, c.Value), order: l.changes}
		}
	case PauseChange:
		l.Pause = DecodeNotice(c.Value)
	case ResolutionChange, FailureChange: // owners need neither
	}
}

// Settle decodes what has been gathered.
func (l *Ledger) Settle() {
	for offset, value := range l.gathered {
		ref, err := DecodeReference(value)
		if err != nil {
			l.Unreadable[offset] = err
		}
		l.Open[offset] = &ref
		delete(l.gathered, offset)
	}
}

// Commands returns those that wait for an owner, oldest first.
func (l *Ledger) Commands() []Command {
	commands := make([]Command, 0, len(l.commands))
	for _, c := range slices.SortedFunc(maps.Values(l.commands), func(a, b pendingCommand) int { return cmp.Compare(a.order, b.order) }) {
		commands = append(commands, c.Command)
	}
	return commands
}

// CopiesInUse returns a test for whether the ledger, as it is now, may point to a copy.
func (l *Ledger) CopiesInUse() func(CopyOf) bool {
	type key struct{ offset, epoch int64 }
	const anyEpoch = math.MinInt64
	used := map[key]bool{}
	for offset, ref := range l.Open {
		if ref.Copy != nil {
			used[key{offset, ref.Copy.Epoch}] = true
		}
	}
	for offset := range l.Unreadable {
		used[key{offset, anyEpoch}] = true
	}
	for _, c := range l.commands {
		if c.Opens != nil && c.Opens.Copy != nil {
			used[key{c.Offset, c.Opens.Copy.Epoch}] = true
		}
	}
	return func(c CopyOf) bool { return used[key{c.Offset, c.Copy.Epoch}] || used[key{c.Offset, anyEpoch}] }
}
