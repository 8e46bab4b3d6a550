package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"reseek/dlq"
)

// Plan is a change to some records that has been counted and not yet made.
type Plan struct {
	ActionResult
	o           *Operator
	queued      int                   // commands that were waiting already
	pacedCounts map[dlq.Partition]int // how many records of each partition the owners must keep to the rate
	run         func(context.Context, *commandSender) error
}

// ActionResult says what a plan is about and, once it is applied, what became of each record.
type ActionResult struct {
	Connector string     `json:"connector"`
	Action    dlq.Action `json:"action"`
	Count     int        `json:"count"`   // records to act on
	Sample    []string   `json:"sample"`  // the IDs of the first few
	Applied   int        `json:"applied"` // by their owners; for a retry, redrive or replay that does not yet mean delivered
	Waiting   int        `json:"waiting"` // stored in Kafka for an owner to apply
	Unsent    int        `json:"unsent"`  // not reached, because of an error or an interruption
	Running   bool       `json:"running"` // whether an instance is there to apply commands
	Skipped   Notes      `json:"skipped,omitzero"`
	Refused   Notes      `json:"refused,omitzero"`

	// These are about records of a redrive that are in Count.
	Warnings  Notes `json:"warnings,omitzero"`
	Overtaken int   `json:"overtaken,omitzero"` // those whose key is known to have a newer record; see overtaken.go

	Underway []Underway `json:"underway,omitzero"` // other bulk actions, when this one was counted

	// The counts above leave out the records in backlogs, whose number is not known.
	Backlogs     []BacklogDiscard `json:"backlogs,omitzero"`
	BacklogsLeft Notes            `json:"backlogs_left,omitzero"` // the backlogs that the filter matches and the action does not touch
}

// IsEmpty reports whether there is nothing to act on.
func (o *ActionResult) IsEmpty() bool { return o.Count == 0 && len(o.Backlogs) == 0 }

// Note counts the records that were left out, or warned of, for one reason.
type Note struct {
	Why   string `json:"why"`
	Count int64  `json:"count"`
	First string `json:"first,omitzero"` // an ID, where one is known
}

// Notes has one Note for each reason.
type Notes []Note

func (n *Notes) add(why string, id dlq.ID, count int64) {
	if i := slices.IndexFunc(*n, func(note Note) bool { return note.Why == why }); i >= 0 {
		(*n)[i].Count += count
	} else if count > 0 {
		*n = append(*n, Note{Why: why, Count: count, First: id.String()})
	}
}

// ApplyOptions says how a plan is applied.
type ApplyOptions struct {
	Rate     float64             // commands a second while an instance runs; 0 is unlimited
	Wait     time.Duration       // how long to wait for the owners' next receipt; with 0, Apply does not wait for the last receipts
	Progress func(done, all int) // may be nil
}

// ErrUnanswered reports instances that run and did not act in time.
var ErrUnanswered = errors.New("no answer from the running instances")

func (o *Operator) newPlan(action dlq.Action) *Plan {
	return &Plan{ActionResult: ActionResult{Connector: o.settings.Name, Action: action, Sample: []string{}}, o: o}
}

func (p *Plan) include(id dlq.ID) {
	const sampleSize = 10
	p.Count++
	if len(p.Sample) < sampleSize {
		p.Sample = append(p.Sample, id.String())
	}
}

// checkOwners notes whether an instance is running to apply the plan's commands. If none is, it checks that they may all wait.
func (p *Plan) checkOwners(ctx context.Context, s *referenceSnapshot) (err error) {
	p.queued, p.Underway = s.commandCount, s.underway
	p.Running, err = p.o.isRunning(ctx)
	if err != nil || p.Running || p.Count == 0 {
		return err
	}
	return p.o.checkRoom(p.queued + p.Count)
}

// checkRoom bounds what is queued while no instance runs, since the next to start loads it all into memory.
func (o *Operator) checkRoom(commands int) error {
	if limit := o.settings.Retry.MaxReferences; commands > limit {
		return fmt.Errorf("no instance is running, and %d commands would be waiting for one, which is more than "+
			"retry.max_references (%d); start an instance first, or pick fewer records", commands, limit)
	}
	return nil
}

// firstID returns the first ID of a plan that is not empty.
func (p *Plan) firstID() string {
	if p.Count == 0 {
		return p.Backlogs[0].From
	}
	return p.Sample[0]
}

// Apply makes the change. With an error, the result still says how far it got.
func (p *Plan) Apply(ctx context.Context, options ApplyOptions) (ActionResult, error) {
	if p.IsEmpty() {
		return p.ActionResult, nil
	}
	c := newCommandSender(ctx, p, options)
	defer c.close()
	stopAnnouncing := c.announceProgress(ctx)
	defer stopAnnouncing()
	err := p.run(ctx, c)
	if err == nil {
		err = c.finish(ctx)
	}
	result, resultErr := c.finalResult(ctx)
	attrs := []any{"action", string(p.Action), "first", p.firstID(), "applied", result.Applied, "waiting", result.Waiting}
	if len(p.Backlogs) > 0 {
		attrs = append(attrs, "backlogs", len(p.Backlogs))
	}
	p.o.log.Info("operator command", attrs...)
	return result, cmp.Or(err, resultErr)
}
