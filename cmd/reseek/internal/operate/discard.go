package operate

import (
	"context"
	"fmt"
	"slices"

	"reseek/dlq"
)

// BacklogDiscard is the part of a backlog that a plan discards: from its first offset up to LastOffset, both included.
type BacklogDiscard struct {
	Backlog
	LastOffset int64         `json:"last_offset"`
	Result     BacklogResult `json:"result,omitzero"` // empty until its command has been stored
}

// BacklogResult says what became of a BacklogDiscard.
type BacklogResult string

// The results of a BacklogDiscard.
const (
	BacklogDiscarded BacklogResult = "discarded"
	BacklogWaiting   BacklogResult = "waiting" // stored in Kafka for an owner to apply
	BacklogEnded     BacklogResult = "ended"   // its records had been given references, or were finished
	BacklogRefused   BacklogResult = "refused"
)

// leaveBacklog notes a backlog that the plan's filter matches, but that its action does not touch.
func (p *Plan) leaveBacklog(b *Backlog, why string) {
	p.BacklogsLeft.add(why, b.source.At(b.stored.From), 1)
}

// whyNotDiscardable says why discarding b could drop a record that f does not pick, or returns "".
func (f *Filter) whyNotDiscardable(b *Backlog) string {
	switch {
	case b.Kind == UnreadableBacklog:
		return "it cannot be read; use the release of reseek that wrote it"
	case len(f.IDs) > 0 || len(f.States) > 0 || len(f.Statuses) > 0 || f.Cause != "" || !f.Since.IsZero() || !f.Until.IsZero():
		return "a backlog is discarded only by destination, key, topic and partition, with no other filter"
	case f.Key != nil && b.Kind == DestinationBacklog:
		return "it is a whole destination's, so the records with one key cannot be taken out of it"
	}
	return ""
}

// planBacklogs adds to a discard the backlogs of which f picks every record, and notes the backlogs that a
// discard or a hold leaves alone. found has those of f.IDs that have a reference, and so are in no backlog.
func (p *Plan) planBacklogs(ctx context.Context, s *referenceSnapshot, f *Filter, found map[dlq.ID]bool) error {
	picked := s.pickBacklogs(f)
	allFound := len(f.IDs) > 0 && len(found) == len(f.IDs)
	if len(picked) == 0 || allFound || p.Action == dlq.Retry {
		return nil
	}
	commits, err := p.o.commits(ctx, p.o.settings.Group)
	if err != nil {
		return err
	}
	p.addBacklogs(picked, f, commits)
	return nil
}

func (p *Plan) addBacklogs(picked []Backlog, f *Filter, commits map[dlq.Partition]dlq.Commit) {
	leftFrom := map[backlogKey]int64{}
	for _, b := range picked {
		if b.Kind == DestinationBacklog && f.whyNotDiscardable(&b) != "" {
			leftFrom[b.key()] = b.stored.From
		}
	}
	for _, b := range picked {
		// An owner applies the command only once the commit has passed its offset.
		committed := committedIn(commits[b.source], b.stored.TopicID)
		last := committed - 1
		// A key's later records are still in its destination's backlog, and will be delivered from there.
		if from, left := leftFrom[b.key().ofDestination()]; left {
			last = min(last, from-1)
		}
		switch why := f.whyNotDiscardable(&b); {
		case p.Action == dlq.Hold:
			p.leaveBacklog(&b, "only references can be held; to keep all of a destination's records back, pause it")
		case why != "":
			p.leaveBacklog(&b, why)
		case committed <= b.stored.From:
			p.leaveBacklog(&b, "the commit has passed none of its records; try again once the connector has read them")
		case last < b.stored.From:
			p.leaveBacklog(&b, "all its records are still in its destination's backlog, and one key cannot be taken out of that")
		default:
			p.Backlogs = append(p.Backlogs, BacklogDiscard{Backlog: b, LastOffset: last})
		}
	}
}

// discardBacklogs sends the commands and waits for their receipts, unless no instance is running.
func (c *commandSender) discardBacklogs(ctx context.Context) error {
	discards := c.result.Backlogs
	// Keys go first. Discarding a destination's backlog also discards its keys' backlogs, which would then be reported as ended.
	for _, kind := range []BacklogKind{KeyBacklog, DestinationBacklog} {
		var controls []controlCommand
		for i := range discards {
			if discards[i].Kind == kind {
				controls = append(controls, c.discardCommand(&discards[i]))
			}
		}
		if err := c.sendControlCommands(ctx, controls); err != nil {
			return err
		}
	}
	return c.awaitReceipts(ctx, 0, max(c.options.Wait, minRoomWait))
}

func (c *commandSender) discardCommand(d *BacklogDiscard) controlCommand {
	return controlCommand{
		id:       d.source.At(d.LastOffset),
		command:  dlq.Command{Action: dlq.DiscardBacklog, Backlog: d.stored.Selector, TopicID: d.stored.TopicID},
		onStored: func() { d.Result = BacklogWaiting },
		onReceipt: func(result dlq.Result) {
			switch result {
			case dlq.Applied:
				d.Result = BacklogDiscarded
			case dlq.NotOpen:
				d.Result = BacklogEnded
			default:
				d.Result = BacklogRefused
				why := fmt.Sprintf("the owner answered %s to the discard of a backlog; use the release of reseek that it runs", result)
				c.result.Refused.add(why, d.source.At(d.stored.From), 1)
			}
		},
	}
}

// withReferencesFromBacklogs returns counted together with the references that records of the discarded
// backlogs have been given since the plan was made. They are in the order of their queues.
func (c *commandSender) withReferencesFromBacklogs(ctx context.Context, counted []Reference, before *referenceSnapshot, f *Filter) ([]Reference, error) {
	after, err := c.o.readReferences(ctx)
	if err != nil {
		return nil, err
	}
	discards := map[backlogKey]BacklogDiscard{}
	for _, d := range c.result.Backlogs {
		discards[d.key()] = d
	}
	refs := slices.Clone(counted)
	for r := range after.allCandidates(f) {
		if before.openIn(r.ID.Partition)[r.ID.Offset] != nil || r.Generation != 0 {
			continue
		}
		covers := func(key backlogKey) bool {
			d, discarded := discards[key]
			return discarded && d.stored.From <= r.ID.Offset && r.ID.Offset <= d.LastOffset
		}
		if keys := backlogKeysOf(r.ID.Partition, r.Reference); slices.ContainsFunc(keys[:], covers) {
			refs = append(refs, r)
			c.result.Count++
		}
	}
	slices.SortFunc(refs, compareQueued)
	return refs, nil
}
