package operate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"reseek/dlq"
)

// Standing says where a record is. It is the state of the record's reference, "waiting" for a record in a backlog, or one of the constants below.
type Standing string

// The standings of a record that has no reference.
const (
	Unread       Standing = "unread"   // or in flight, since the commit trails the deliveries
	Finished     Standing = "finished" // delivered, or dropped by a rule or an operator; only an Outcome says which
	DeadLettered Standing = "dead_lettered"
)

// Location is all that Kafka knows of one record.
type Location struct {
	ID          string   `json:"id"`
	Standing    Standing `json:"standing"`
	Destination string   `json:"destination,omitzero"`
	Backlog     *Backlog `json:"backlog,omitzero"` // the backlog that it waits in, if it has no reference
	// Uncertain says that Standing is true only if the record belongs to the backlog or lost range that
	// spans its offset. That cannot be told, because the backlog cannot be read or Kafka has removed the record.
	Uncertain bool `json:"uncertain,omitzero"`
	// LetterMayBeGone says that a record which seems finished may instead have had a dead letter that Kafka has removed.
	LetterMayBeGone bool `json:"dead_letter_may_be_gone,omitzero"`

	Outcome       *RecordOutcome   `json:"outcome,omitzero"` // how it ended, if it is finished or unread and that was found
	Reference     *Reference       `json:"reference,omitzero"`
	WaitingBehind []Reference      `json:"-"`                     // the first few that wait behind it
	Letters       []PastDeadLetter `json:"dead_letters,omitzero"` // the latest few, oldest first
	Commands      []OpenCommand    `json:"commands_waiting,omitzero"`
	// Record is the payload, or nil if Kafka no longer has it. From says which topic it was read from.
	Record *dlq.Record `json:"-"`
	From   string      `json:"payload_in,omitzero"`
}

// PastDeadLetter is one of a record's dead letters, and who resolved it.
type PastDeadLetter struct {
	Letter DeadLetter `json:"letter"`
	By     string     `json:"resolved_by,omitzero"`
	At     dlq.Time   `json:"resolved_at,omitzero"`
}

// OpenCommand is a command that no owner has applied yet.
type OpenCommand struct {
	Action dlq.Action `json:"action"`
	By     string     `json:"by"`
	At     dlq.Time   `json:"at"`
}

// Locate says where any source record stands.
func (o *Operator) Locate(ctx context.Context, id dlq.ID) (*Location, error) {
	// A record's reference is written before the commit passes it, and its dead letter before the reference ends.
	// So reading the commit, the references and the dead letters in this order misses no record.
	offsets, err := o.Offsets(ctx)
	if err != nil {
		return nil, err
	}
	l := &Location{ID: id.String()}
	deadLetters, err := o.readDeadLetters(ctx, map[dlq.ID]bool{id: true})
	switch {
	case errors.Is(err, ErrNeverRan):
		deadLetters.references = &referenceSnapshot{}
	case err != nil:
		return nil, err
	default:
		if err := o.locateInStore(ctx, deadLetters, id, l); err != nil {
			return nil, err
		}
	}
	if l.Standing == "" {
		if err := o.locateInSource(ctx, deadLetters.references, offsets, id, l); err != nil {
			return nil, err
		}
	}
	if l.Destination == "" && l.Record != nil && l.From == id.Partition.Topic {
		l.Destination = o.destinationOf(l.Record)
	}
	if err := o.locateOutcome(ctx, id, l); err != nil {
		return nil, err
	}
	if l.Standing == Finished && len(l.Letters) == 0 && l.Outcome == nil && o.store != nil {
		l.LetterMayBeGone, err = o.lettersWereRemoved(ctx)
		if err != nil {
			return nil, err
		}
	}
	return l, nil
}

// lettersWereRemoved reports whether Kafka has removed the start of the dead-letter topic, as retention does.
func (o *Operator) lettersWereRemoved(ctx context.Context) (bool, error) {
	spans, err := o.letterSpans(ctx, nil)
	return slices.ContainsFunc(spans, func(span dlq.Span) bool { return span.From.Offset > 0 }), err
}

// locateInSource sets the standing of a record that has no reference and no unresolved dead letter.
func (o *Operator) locateInSource(ctx context.Context, s *referenceSnapshot, offsets []Offset, id dlq.ID, l *Location) error {
	p, noPartition := o.offsetOf(offsets, id.Partition)
	switch {
	case noPartition != nil && len(l.Letters) == 0:
		return noPartition
	case noPartition != nil:
		l.Standing = Finished
		return nil
	case id.Offset >= p.End && len(l.Letters) == 0:
		return UnknownRecord{fmt.Errorf("%s does not exist yet: the next offset in its partition is %d", id, p.End)}
	case id.Offset >= committedIn(p.commit, p.topicID) && len(l.Letters) == 0:
		l.Standing = Unread
	default:
		l.Standing = Finished
	}
	over := s.backlogSpanning(id)
	if l.Record != nil && over == nil {
		return nil
	}
	r, err := o.firstRecord(ctx, p, id.Offset)
	if err != nil {
		return err
	}
	switch {
	case r != nil && r.ID == id:
		l.Backlog = (&backlogFinder{snapshot: s}).find(r)
		if l.Record == nil || l.Backlog != nil {
			l.Record, l.From = r, id.Partition.Topic
		}
	case id.Offset < p.Start && over != nil:
		l.Backlog, l.Uncertain = over, true
	}
	switch {
	case l.Backlog == nil:
	case l.Backlog.Kind == UnreadableBacklog:
		l.Standing, l.Uncertain = Standing(dlq.Unreadable.String()), true
	default:
		l.Standing = Standing(dlq.Waiting.String())
	}
	return nil
}

// locateInStore sets the standing only if the record is open, or an unresolved dead letter.
func (o *Operator) locateInStore(ctx context.Context, deadLetters *deadLetterSnapshot, id dlq.ID, l *Location) error {
	const maxLetters, maxBehind = 10, 20
	var current *DeadLetter // the latest unresolved one
	if err := deadLetters.scan(ctx, &Filter{Topic: id.Partition.Topic, Partitions: []int32{id.Partition.Number}}, func(letter DeadLetter) error {
		if letter.ID.Offset <= id.Offset && id.Offset <= letter.LastOffset {
			l.Letters = append(l.Letters, PastDeadLetter{Letter: letter, By: letter.ResolvedBy, At: letter.ResolvedAt})
			l.Letters = l.Letters[max(len(l.Letters)-maxLetters, 0):]
			if !letter.Resolved() {
				current = new(letter)
			}
		}
		return nil
	}, nil); err != nil {
		return err
	}
	for _, c := range deadLetters.references.commands[id] {
		l.Commands = append(l.Commands, OpenCommand{Action: c.Action, By: c.By, At: c.At})
	}

	if refs := deadLetters.references.pickReferences(&Filter{IDs: map[dlq.ID]bool{id: true}}, o.settings.Ordering); len(refs) > 0 {
		l.Reference, l.Standing = &refs[0], Standing(refs[0].State.String())
		l.Destination = refs[0].Destination
		l.WaitingBehind = deadLetters.references.waitingBehind(refs[0], maxBehind, o.settings.Ordering)
		return o.findPayload(ctx, id, l.Reference.Reference, l)
	}
	if current != nil {
		l.Standing, l.Uncertain = DeadLettered, current.DescribeRecords() != ""
	} else if len(l.Letters) > 0 {
		current = &l.Letters[len(l.Letters)-1].Letter
	}
	if current != nil && current.DescribeRecords() == "" {
		l.Destination = current.Reference.Destination
	}
	switch {
	case current == nil, current.Reference.Reason == dlq.Lost:
	case current.Record != nil:
		l.Record, l.From = current.Record, o.settings.Storage.DeadLetterTopic
	default:
		return o.findPayload(ctx, id, &current.Reference, l)
	}
	return nil
}

func (o *Operator) findPayload(ctx context.Context, id dlq.ID, ref *dlq.Reference, l *Location) error {
	topicID, err := o.topicID(ctx, id.Partition.Topic)
	if err != nil {
		return err
	}
	want := ref.Want(id.Offset)
	if ref.State == dlq.Unreadable {
		if topicID == (dlq.TopicID{}) {
			return nil
		}
		want.TopicID, want.LeaderEpoch = topicID, dlq.AnyEpoch
	}
	l.Record, err = o.seekIn(ctx, id.Partition, topicID, want)
	if l.Record != nil {
		l.From = id.Partition.Topic
		if ref.Copy != nil {
			l.From = o.settings.Storage.CopyTopic
		}
	}
	if errors.Is(err, dlq.ErrNotYet) {
		return nil
	}
	return err
}
