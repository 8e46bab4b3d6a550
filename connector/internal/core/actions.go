package core

import "reseek/dlq"

// Actions is the I/O that a partition needs, other than requests and commits. The caller retries each action until it
// succeeds, and then calls the method of Partition that is named beside the field.
type Actions struct {
	Read        *Read            // ReadDone, ReadBelowLogStart or Truncated
	Seek        *Seek            // SeekDone
	Scan        *Scan            // ScanDone
	Losses      []Loss           // LossWritten, for each
	Outcomes    []*dlq.Outcome   // in the same round as Writes; all must be stored before any of Writes
	Keyless     []KeylessOutcome // the Outcomes whose record keys must be read from the source first
	Writes      []dlq.Write      // WritesDone; they must be stored in this order
	DeadLetters []dlq.DeadLetter // DeadLettered, for each
	Copies      []*dlq.Record    // Copied, for each
	Removals    []dlq.CopyOf     // CopiesRemoved
	Events      []Event
	Commands    []Applied
}

// Applied says what became of an operator's command.
type Applied struct {
	ID      dlq.ID
	Command dlq.Command
	Result  dlq.Result
}

// Changed reports whether anything has happened to the partition since the last PlanActions.
func (p *Partition) Changed() bool { return p.changed }

// PlanActions acts on what has happened since it was last called: it applies commands, moves records into the window, and
// opens and advances backlogs. It returns the I/O that the partition then needs.
func (p *Partition) PlanActions() Actions {
	if p.draining {
		p.openReferencesForDrain()
		p.removeBacklogMarkIfUnneeded()
	} else {
		p.applyCommands()
		p.admit()
		p.openBacklogs()
		p.advanceBacklogs()
		p.askToRead()
		p.askToSeek()
	}
	p.askToWrite()
	actions := p.actions
	p.actions = Actions{}
	p.changed = false
	return actions
}

// Event is something that an operator may want to find in the log.
type Event struct {
	Kind       EventKind
	ID         dlq.ID
	LastOffset int64 // of a lost range; otherwise the ID's offset
	Attempt    int
	Reference  dlq.Reference // as the event left it
	Cause      string
}

// EventKind says what happened to a record.
type EventKind uint8

// The kinds of event.
const (
	Failed EventKind = iota
	Recovered
	DeadLettered
	Held
	Discarded
	Superseded
	Copied
	BatchFailed // named by its first record
	IllegalMove // a bug in reseek; see transition.go

	// These are about a backlog. The ID is its first record, and the Reference has its destination and key hash.
	BacklogOpened
	BacklogEnded
	BacklogDiscarded // up to LastOffset, by an operator
	BacklogAtRisk    // retention nears its records, and no more can be copied; the Cause says why
)

func (p *Partition) reportEvent(kind EventKind, e *entry, attempt int32, cause string) {
	p.actions.Events = append(p.actions.Events, Event{
		Kind: kind, ID: p.id.At(e.offset), LastOffset: p.lastOffset(e),
		Attempt: int(attempt), Reference: e.reference(), Cause: cause,
	})
	p.changed = true
}
