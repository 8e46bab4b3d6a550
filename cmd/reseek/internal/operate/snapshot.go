package operate

import (
	"context"
	"maps"
	"slices"

	"reseek/dlq"
)

// referenceSnapshot is what the reference topic held at one moment. It never changes,
// except for its resolutions, which are too many to copy and so are shared with later snapshots.
type referenceSnapshot struct {
	ledgers         map[dlq.Partition]*dlq.Ledger // only the fields Open and Unreadable are set
	commands        map[dlq.ID][]dlq.Command      // those that wait for an owner, oldest first
	commandCount    int
	waitingRedrives map[int64]*dlq.Resolution // by resolution key, the first waiting redrive, unless it came after a resolution
	resolutions     *resolutions
	pause, failure  *dlq.Notice
	underway        []Underway
	staleConfigs    []StaleConfig

	backlogs           map[dlq.Partition][]Backlog // only of the partitions that have some
	reports            map[dlq.Partition]*dlq.Report
	pausedDestinations map[string]*dlq.Notice
}

// referenceLog is the state that the reference topic's records add up to, as far as the topic has been read.
type referenceLog struct {
	topic, deadLetters dlq.TopicID
	next               []int64
	ledgers            map[dlq.Partition]*dlq.Ledger
	resolutions        *resolutions
	lateRedrives       map[int64]bool // the IDs of waiting commands whose dead letters were resolved before them
	pause, failure     notice
	activities         activities
	staleConfigs       staleConfigs
	destinationPauses  map[string]*notice

	latest  *referenceSnapshot
	changed map[dlq.Partition]bool // the partitions whose references have changed since latest was made
}

// notice is a pause or failure, which is written to every partition of the reference topic. If they disagree, the lowest partition wins.
type notice struct {
	*dlq.Notice
	from *int32
}

func (n *notice) update(partition int32, value []byte) {
	if n.from == nil || partition <= *n.from {
		n.Notice, n.from = dlq.DecodeNotice(value), &partition
	}
}

// readReferences reads the reference topic to its present end.
func (o *Operator) readReferences(ctx context.Context) (s *referenceSnapshot, err error) {
	if err := o.openStore(ctx); err != nil {
		return nil, err
	}
	references, deadLetters, _ := o.store.Topics()
	err = o.Cache.references.borrow(ctx, o, func(l *referenceLog, r *cacheRead) error {
		var spans []dlq.Span
		if err := retryKafka(ctx, func() (err error) {
			spans, err = o.store.ReferenceSpans(ctx)
			return err
		}); err != nil {
			return err
		}
		if !canResume(l.topic, l.next, spans) || l.deadLetters != deadLetters.ID {
			*l = referenceLog{
				topic: references.ID, deadLetters: deadLetters.ID, next: make([]int64, len(spans)), resolutions: &resolutions{},
				ledgers: map[dlq.Partition]*dlq.Ledger{}, changed: map[dlq.Partition]bool{}, latest: &referenceSnapshot{},
				destinationPauses: map[string]*notice{}, lateRedrives: map[int64]bool{}, activities: activities{},
				staleConfigs: staleConfigs{},
			}
		}
		if err := r.catchUp(spans, l.next, func(span dlq.Span, passed func(int64) bool) error {
			return o.store.ScanChanges(ctx, span, func(c dlq.Change, at int64) bool {
				l.apply(span.From.Partition.Number, c)
				return passed(at)
			})
		}); err != nil {
			return err
		}
		s = l.snapshot()
		return nil
	})
	return s, err
}

func (l *referenceLog) apply(partition int32, c dlq.Change) {
	switch c.Kind {
	case dlq.PauseChange:
		l.pause.update(partition, c.Value)
		return
	case dlq.FailureChange:
		l.failure.update(partition, c.Value)
		return
	case dlq.ActivityChange:
		l.activities.update(dlq.DecodeActivity(c.Value))
		return
	case dlq.StaleConfigChange:
		l.staleConfigs.update(dlq.DecodeStaleConfig(c.Value))
		return
	case dlq.DestinationPauseChange:
		if l.destinationPauses[c.Destination] == nil {
			l.destinationPauses[c.Destination] = &notice{}
		}
		l.destinationPauses[c.Destination].update(partition, c.Value)
		return
	case dlq.ResolutionChange:
		l.resolutions.update(dlq.DecodeResolution(c.Number, c.Value), l.deadLetters)
	case dlq.CommandChange:
		l.noteLateRedrive(&c)
	case dlq.ReferenceChange:
		l.changed[c.Source] = true
	}
	ledger := l.ledgers[c.Source]
	if ledger == nil {
		ledger = dlq.NewLedger()
		l.ledgers[c.Source] = ledger
		l.changed[c.Source] = true
	}
	ledger.Apply(c)
}

func (l *referenceLog) noteLateRedrive(c *dlq.Change) {
	if c.Value == nil {
		delete(l.lateRedrives, c.Number)
		return
	}
	if r := dlq.DecodeCommand(c.Offset, c.Number, c.Value).Resolves; r != nil && l.resolutions.isResolved(r) {
		l.lateRedrives[c.Number] = true
	}
}

// snapshot makes a new snapshot, which shares the unchanged partitions with the previous one.
func (l *referenceLog) snapshot() *referenceSnapshot {
	s := &referenceSnapshot{
		ledgers: map[dlq.Partition]*dlq.Ledger{}, commands: map[dlq.ID][]dlq.Command{}, waitingRedrives: map[int64]*dlq.Resolution{},
		resolutions: l.resolutions, pause: l.pause.Notice, failure: l.failure.Notice, underway: l.activities.underway(now()),
		backlogs: map[dlq.Partition][]Backlog{}, reports: map[dlq.Partition]*dlq.Report{}, pausedDestinations: map[string]*dlq.Notice{},
		staleConfigs: l.staleConfigs.current(now()),
	}
	for name, pause := range l.destinationPauses {
		if pause.Notice != nil {
			s.pausedDestinations[name] = pause.Notice
		}
	}
	for source, ledger := range l.ledgers {
		s.ledgers[source] = l.latest.ledgers[source]
		if l.changed[source] {
			s.ledgers[source] = &dlq.Ledger{Open: maps.Clone(ledger.Open), Unreadable: maps.Clone(ledger.Unreadable)}
		}
		if backlogs := backlogsOf(source, ledger); len(backlogs) > 0 {
			s.backlogs[source] = backlogs
		}
		if ledger.Report != nil {
			s.reports[source] = ledger.Report
		}
		for _, c := range ledger.Commands() {
			s.commandCount++
			if c.Action == dlq.DiscardBacklog { // its offset only ends a range, and the record there may be another destination's
				continue
			}
			id := source.At(c.Offset)
			s.commands[id] = append(s.commands[id], c)
			if c.Resolves != nil && !l.lateRedrives[c.ID] && s.waitingRedrives[c.Resolves.Letter] == nil {
				s.waitingRedrives[c.Resolves.Letter] = c.Resolves
			}
		}
	}
	clear(l.changed)
	l.latest = s
	return s
}

func (s *referenceSnapshot) sources() []dlq.Partition {
	return slices.SortedFunc(maps.Keys(s.ledgers), comparePartitions)
}

// openIn returns the references of a partition, by offset.
func (s *referenceSnapshot) openIn(source dlq.Partition) map[int64]*dlq.Reference {
	if ledger := s.ledgers[source]; ledger != nil {
		return ledger.Open
	}
	return nil
}

// afterWaitingEdits returns ref as it will be once the edits that wait for an owner are applied.
// A command that follows them has to name that generation, or it would be refused.
func (s *referenceSnapshot) afterWaitingEdits(id dlq.ID, ref dlq.Reference) dlq.Reference {
	for _, c := range s.commands[id] {
		if c.Action == dlq.Edit && c.Generation == ref.Generation {
			ref.Generation, ref.Copy = c.Opens.Generation, c.Opens.Copy
		}
	}
	return ref
}
