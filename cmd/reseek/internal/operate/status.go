package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"reseek/dlq"
)

// State is how a connector is faring, across all its instances.
type State string

// The states of a connector.
const (
	Running    State = "running"
	Failing          = State(dlq.Failing)
	TargetDown       = State(dlq.TargetDown)
	AtCap            = State(dlq.AtCap)
	Blocked          = State(dlq.Blocked)
	Paused           = State(dlq.Paused)
	Stopped    State = "stopped"
	NotStarted State = "not_started"
	Failed     State = "failed"
)

// Status sums up a connector.
type Status struct {
	Connector  string     `json:"connector"`
	State      State      `json:"state"`
	Reason     string     `json:"reason,omitzero"`
	Since      dlq.Time   `json:"since,omitzero"`
	Instances  []Instance `json:"instances"`
	Partitions int        `json:"partitions"`
	Lag        int64      `json:"lag"`
	// LastDelivery is when the target last accepted a record; zero if that is not known.
	LastDelivery dlq.Time `json:"last_delivery,omitzero"`
	// Expires is when time retention may remove a record that is unfinished and has no copy; zero if it cannot.
	Expires dlq.Time `json:"expires,omitzero"`
	Warning string   `json:"warning,omitzero"`
	// StaleConfigs names the instances that do not run what their config files say.
	StaleConfigs []StaleConfig `json:"stale_configs,omitzero"`

	// Failures is nil if the connector's own topics cannot be read.
	*Failures
}

// Failures sums up a connector's own topics.
type Failures struct {
	References  map[dlq.State]int `json:"references"`
	Oldest      dlq.Time          `json:"oldest,omitzero"`
	Commands    int               `json:"commands_waiting"`
	DeadLetters int               `json:"dead_letters"` // unresolved
	Errors      []Cause           `json:"errors"`       // the commonest
	Underway    []Underway        `json:"underway,omitzero"`

	Backlogs      int                 `json:"backlogs,omitzero"`
	OldestBacklog dlq.Time            `json:"oldest_backlog,omitzero"` // when it was opened
	Destinations  *DestinationSummary `json:"destinations,omitzero"`   // nil if the connector has none
}

// reasons says what a running connector is not delivering.
func (f *Failures) reasons() (reasons []string) {
	if f.Destinations != nil {
		reasons = f.Destinations.reasons()
	}
	switch {
	case f.Backlogs == 1:
		reasons = append(reasons, "records wait in a backlog")
	case f.Backlogs > 1:
		reasons = append(reasons, fmt.Sprintf("records wait in %d backlogs", f.Backlogs))
	}
	return reasons
}

// BriefReason is the reason for a reader who is shown the destinations and backlogs anyway.
func (s *Status) BriefReason() string {
	if s.Failures == nil || len(s.reasons()) == 0 {
		return s.Reason
	}
	return strings.Replace(s.Reason, strings.Join(s.reasons(), "; "), "some records wait, as below", 1)
}

// Status reads the whole of the reference and dead-letter topics.
func (o *Operator) Status(ctx context.Context) (Status, error) { return o.status(ctx, true) }

// Summary is Status without the dead letters, and so does not read them.
func (o *Operator) Summary(ctx context.Context) (Status, error) { return o.status(ctx, false) }

func (o *Operator) status(ctx context.Context, withLetters bool) (Status, error) {
	o.Close() // the topics may have been made, replaced or altered since the last call
	status := Status{Connector: o.settings.Name}
	readAt := now()
	offsets, err := o.Offsets(ctx)
	if err != nil {
		return status, err
	}
	status.Instances, err = o.members(ctx, o.settings.Group)
	if err != nil {
		return status, err
	}
	for _, p := range offsets {
		status.Partitions++
		status.Lag += p.Lag
	}
	in := stateInputs{offsets: offsets, running: len(status.Instances) > 0, topics: o.settings.Topics, readAt: readAt}
	status.LastDelivery = in.lastDelivery()
	in.referenceTopic, err = o.topicID(ctx, o.settings.Storage.ReferenceTopic)
	if err != nil {
		return status, err
	}

	s := &referenceSnapshot{}
	deadLetters, err := o.readDeadLetters(ctx, nil)
	switch {
	case errors.Is(err, ErrNeverRan), errors.As(err, new(dlq.NeedsOperator)):
		in.storeErr = err
	case err != nil:
		return status, err
	default:
		s = deadLetters.references
		in.pause, in.failure = s.pause, s.failure
		status.StaleConfigs = s.staleConfigs
		if !withLetters {
			deadLetters.spans = nil
		}
		status.Failures, err = summarizeFailures(ctx, deadLetters)
		if err != nil {
			return status, err
		}
		if o.HasDestinations() {
			status.Destinations = summarizeDestinations(s, s.mergeReports(in.hasOwner))
		}
		in.undelivered = status.reasons()
	}
	status.State, status.Reason, status.Since = in.state()
	if in.failure != nil && status.State != Failed {
		status.Warning = fmt.Sprintf("instance %s failed: %s", in.failure.By, in.failure.Error)
	}
	status.Warning = cmp.Or(s.describeUnreadableBacklog(), status.Warning)
	status.Expires, err = o.firstExpiry(ctx, offsets, s)
	if err != nil {
		status.Warning = cmp.Or(status.Warning, "retention unknown: "+err.Error())
	}
	return status, ctx.Err()
}

func summarizeFailures(ctx context.Context, deadLetters *deadLetterSnapshot) (*Failures, error) {
	const commonest = 5
	f := &Failures{References: map[dlq.State]int{dlq.Retrying: 0, dlq.Waiting: 0, dlq.Held: 0}, Commands: deadLetters.references.commandCount}
	f.Underway = deadLetters.references.underway
	var causes Causes
	for _, b := range deadLetters.references.pickBacklogs(&Filter{}) {
		f.Backlogs++
		f.OldestBacklog = earlier(f.OldestBacklog, b.Opened)
	}
	for r := range deadLetters.references.allCandidates(&Filter{}) {
		f.References[r.State]++
		f.Oldest = earlier(f.Oldest, r.Since())
		if r.Status != 0 || r.Error != "" {
			causes.AddReference(r)
		}
	}
	err := deadLetters.scan(ctx, &Filter{}, func(l DeadLetter) error {
		if !l.Resolved() {
			f.DeadLetters++
			causes.AddDeadLetter(l)
		}
		return nil
	}, nil)
	f.Errors = causes.Sorted()
	f.Errors = f.Errors[:min(len(f.Errors), commonest)]
	return f, err
}

// earlier returns the earlier of two times. Zero means no time, and loses to any other.
func earlier(a, b dlq.Time) dlq.Time { return min(cmp.Or(a, b), cmp.Or(b, a)) }
