package dlq

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
)

// Ledger works out a source partition's open references, backlogs and commands from its changes. It does no I/O.
// It is for reseek's own use.
type Ledger struct {
	Open map[int64]*Reference // by source offset
	// Stale has the offsets whose last record in the topic came from a fenced owner.
	// The present owner must overwrite them, before compaction makes them the truth.
	Stale map[int64]struct{}
	// Unreadable says why each open reference in the state Unreadable cannot be read.
	Unreadable map[int64]error
	Claim      Claim   // the latest valid one
	Epoch      int64   // the highest so far
	Pause      *Notice // nil unless the connector is paused
	// PausedDestinations has the notice of each that is paused, by name.
	PausedDestinations map[string]*Notice
	Report             *Report // the latest owner's, or nil if it has made none
	ReportStored       bool    // the topic holds a report, which may be a former owner's

	staleValues map[int64][]byte // what each of Stale holds, unless it is a tombstone
	backlogs    map[BacklogID]loadedBacklog
	backlogIDs  map[BacklogID]struct{} // also those of stale backlogs
	commands    map[int64]pendingCommand
	changes     int // how many were applied, which orders the commands
}

type pendingCommand struct {
	Command
	order int
}

// NewLedger returns an empty ledger.
func NewLedger() *Ledger {
	return &Ledger{
		Open: map[int64]*Reference{}, Stale: map[int64]struct{}{}, Unreadable: map[int64]error{},
		Epoch: NoEpoch, commands: map[int64]pendingCommand{},
		PausedDestinations: map[string]*Notice{}, staleValues: map[int64][]byte{},
		backlogs: map[BacklogID]loadedBacklog{}, backlogIDs: map[BacklogID]struct{}{},
	}
}

// Apply applies the next change.
//
// A stale change is ignored if it is recent, or if the ledger has seen the reference that it overwrote. Otherwise compaction
// may have removed that reference, and ignoring the stale change too would lose the record. Accepting it can only repeat a
// delivery, since no owner, stale or not, tombstones an unfinished record.
func (l *Ledger) Apply(c Change) {
	stale := c.Epoch != NoEpoch && c.Epoch < l.Epoch
	if c.Epoch > l.Epoch {
		l.Epoch = c.Epoch
		l.Report = nil
	}
	l.changes++
	switch c.Kind {
	case ReferenceChange:
		l.trackStale(c, stale)
	case BacklogChange:
		l.applyBacklog(c, stale)
	case ReportChange:
		l.applyReport(c, stale)
	default: // the rest are applied below
	}
	if stale && (c.Recent || c.Kind == ClaimChange || c.Kind == ReferenceChange && l.Open[c.Offset] != nil) {
		return
	}
	switch c.Kind {
	case ReferenceChange:
		l.setReference(c.Offset, c.Value)
	case ClaimChange:
		if json.Unmarshal(c.Value, &l.Claim) != nil {
			l.Claim = Claim{}
		}
	case CommandChange:
		delete(l.commands, c.Number)
		if c.Value != nil {
			l.commands[c.Number] = pendingCommand{Command: DecodeCommand(c.Offset, c.Number, c.Value), order: l.changes}
		}
	case PauseChange:
		l.Pause = DecodeNotice(c.Value)
	case DestinationPauseChange:
		l.PausedDestinations[c.Destination] = DecodeNotice(c.Value)
		if c.Value == nil {
			delete(l.PausedDestinations, c.Destination)
		}
	case BacklogChange, ReportChange: // done above
	case ResolutionChange, FailureChange, ActivityChange: // they change no reference
	}
}

func (l *Ledger) trackStale(c Change, stale bool) {
	delete(l.Stale, c.Offset)
	delete(l.staleValues, c.Offset)
	if stale {
		l.Stale[c.Offset] = struct{}{}
		l.staleValues[c.Offset] = bytes.Clone(c.Value)
	}
}

// StaleValue returns what a fenced owner last wrote for one of Stale, which is nil for a tombstone.
func (l *Ledger) StaleValue(offset int64) []byte { return l.staleValues[offset] }

func (l *Ledger) setReference(offset int64, value []byte) {
	delete(l.Unreadable, offset)
	if value == nil {
		delete(l.Open, offset)
		return
	}
	ref, err := DecodeReference(value)
	if err != nil {
		l.Unreadable[offset] = err
	}
	l.Open[offset] = &ref
}

// Commands returns the commands that wait for an owner, oldest first.
func (l *Ledger) Commands() []Command {
	commands := make([]Command, 0, len(l.commands))
	for _, c := range slices.SortedFunc(maps.Values(l.commands), func(a, b pendingCommand) int { return cmp.Compare(a.order, b.order) }) {
		commands = append(commands, c.Command)
	}
	return commands
}

// CopiesInUse returns a function that reports whether a reference or command that the ledger has now may point to a copy.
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

func (l *Ledger) applyReport(c Change, stale bool) {
	l.ReportStored = c.Value != nil
	if !stale {
		l.Report = decodeReport(c.Value)
	}
}
