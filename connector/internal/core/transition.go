package core

import (
	"fmt"
	"slices"

	"reseek/dlq"
)

// Every change of a record's phase, state or attempts is made in this file, and a test keeps it so.

// phase says what a record is waiting for. It is kept only in memory, unlike the state, which is stored in the reference.
type phase uint8

const (
	unqueued           phase = iota // just made, or a reference that the reader or a cursor has not reached yet
	queued                          // behind its key's earlier records
	backingOff                      // until its next try
	deferredFirst                   // waits for a first try; its payload is sought once its destination can take it
	deferredRetry                   // the same, for a retry
	due                             // waits for the next seek pass to bring its payload
	dueInPass                       // waits for the present seek pass to bring its payload
	awaitingDeadLetter              // waits for a seek to bring the payload for its dead letter
	seeking                         // its payload is on the way
	readyFirst                      // can be sent for the first time
	readyRetry                      // can be sent again
	sending                         // in a request
	deadLettering                   // its dead letter is on the way
	held                            // for an operator, or while a command is applied
	finished                        // at most its outcome and tombstone are left to write; or a backlog has taken it
	phases
)

// scheduled are the phases of a record that is first in its key's queue. [Partition.schedule] chooses among them.
var scheduled = []phase{backingOff, deferredFirst, deferredRetry, due, readyFirst, readyRetry, awaitingDeadLetter, deadLettering, held, finished}

func scheduledOr(others ...phase) []phase { return slices.Concat(scheduled, others) }

// phaseMoves lists where a record may go from each phase. So it is sent only from a ready phase or,
// with in_order, from behind a record that is being sent, and never once its dead letter is under way.
var phaseMoves = [phases]struct {
	name string
	to   []phase
}{
	unqueued:           {"unqueued", scheduledOr(queued)},
	queued:             {"queued", scheduledOr(sending)},
	backingOff:         {"backingOff", scheduled},
	deferredFirst:      {"deferredFirst", scheduled},
	deferredRetry:      {"deferredRetry", scheduled},
	due:                {"due", scheduledOr(dueInPass, seeking)},
	dueInPass:          {"dueInPass", scheduledOr(seeking)},
	seeking:            {"seeking", scheduledOr(dueInPass)},
	readyFirst:         {"readyFirst", scheduledOr(sending)},
	readyRetry:         {"readyRetry", scheduledOr(sending)},
	sending:            {"sending", scheduledOr(queued)},
	held:               {"held", scheduled},
	awaitingDeadLetter: {"awaitingDeadLetter", []phase{awaitingDeadLetter, seeking, deadLettering, held, finished}},
	deadLettering:      {"deadLettering", []phase{held, finished}},
	finished:           {"finished", nil},
}

// stateMoves does the same for the state, which is stored in the record's reference.
var stateMoves = [...][]dlq.State{
	dlq.Waiting:    {dlq.Retrying, dlq.Held},    // by a failure; by a rule or an operator
	dlq.Retrying:   {dlq.Waiting, dlq.Held},     // by a command that finds it behind others of its key; by a rule or an operator
	dlq.Held:       {dlq.Waiting, dlq.Retrying}, // by an operator's retry
	dlq.Unreadable: nil,                         // it can only be discarded
}

func (ph phase) String() string { return phaseMoves[ph].name }

// move puts e in a phase, and so takes it out of one heap and into another.
func (p *Partition) move(e *entry, to phase) {
	if !slices.Contains(phaseMoves[e.phase].to, to) {
		p.reportIllegal(e, e.phase, to)
	}
	if from := p.heapOf(e, e.phase); from != nil {
		from.remove(e)
	}
	e.stream.countPhase(e.phase, -1)
	e.phase = to
	e.phaseSince = p.progressChecks
	if into := p.heapOf(e, to); into != nil {
		into.add(e)
	}
	e.stream.countPhase(to, 1)
	e.stream.noteEntered(e)
	if to == sending {
		p.countPaced(e)
	}
	p.changed = true
}

func (p *Partition) setState(e *entry, to dlq.State) {
	if to != e.State && !slices.Contains(stateMoves[e.State], to) {
		p.reportIllegal(e, e.State, to)
	}
	wasFailing := e.failingCount()
	e.State = to
	if e.hasReference {
		e.stream.countReferences(0, e.failingCount()-wasFailing)
	}
}

// reportIllegal logs a move that the tables forbid, which fails any test. The move is still made: a panic would come back at
// the same record after each restart, and stop all the other records too.
func (p *Partition) reportIllegal(e *entry, from, to fmt.Stringer) {
	p.reportEvent(IllegalMove, e, e.Attempts, fmt.Sprintf("from %v to %v", from, to))
}

// countAttempt counts e's last failure as an attempt.
func (e *entry) countAttempt() { e.Attempts++ }

// uncountAttempt undoes countAttempt.
func (e *entry) uncountAttempt() { e.Attempts-- }

// resetAttempts is for an operator who gives e another chance.
func (e *entry) resetAttempts() {
	e.Attempts = 0
	e.Failures = 0
	e.failureSerial++
}
