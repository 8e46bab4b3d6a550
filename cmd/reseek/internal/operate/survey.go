package operate

import (
	"context"

	"reseek/dlq"
)

// survey is what the reference topic holds.
type survey struct {
	ledgers        map[dlq.Partition]*dlq.Ledger
	commands       map[dlq.ID][]dlq.Command // those that wait for an owner, oldest first
	commandCount   int
	pause, failure *dlq.Notice
}

// survey reads the reference topic. Markers of resolved dead letters can be
// many, so they are not kept, but passed to onResolution unless that is nil.
func (o *Operator) survey(ctx context.Context, onResolution func(dlq.Change)) (*survey, error) {
	if err := o.open(ctx); err != nil {
		return nil, err
	}
	s := &survey{ledgers: map[dlq.Partition]*dlq.Ledger{}, commands: map[dlq.ID][]dlq.Command{}}
	// Reading again after a failure is safe: each key's last change is still applied last.
	err := patiently(ctx, func() error {
		clear(s.ledgers)
		return o.store.Survey(ctx, func(c dlq.Change) {
			switch c.Kind {
			case dlq.PauseChange:
				s.pause = dlq.DecodeNotice(c.Value)
			case dlq.FailureChange:
				s.failure = dlq.DecodeNotice(c.Value)
			default:
				if s.ledgers[c.Source] == nil {
					s.ledgers[c.Source] = dlq.NewLedger()
				}
				s.ledgers[c.Source].Gather(c)
				if c.Kind == dlq.ResolutionChange && onResolution != nil {
					onResolution(c)
				}
			}
		})
	})
	for source, ledger := range s.ledgers {
		ledger.Settle()
		for _, c := range ledger.Commands() {
			id := source.At(c.Offset)
			s.commands[id] = append(s.commands[id], c)
			s.commandCount++
		}
	}
	return s, err
}

// open returns the references of a partition, by offset.
func (s *survey) open(source dlq.Partition) map[int64]*dlq.Reference {
	if ledger := s.ledgers[source]; ledger != nil {
		return ledger.Open
	}
	return nil
}

// edited returns ref as it will be once the edits that wait for an owner are applied.
// A command that follows them has to name that generation, or it would be refused.
func (s *survey) edited(id dlq.ID, ref dlq.Reference) dlq.Reference {
	for _, c := range s.commands[id] {
		if c.Action == dlq.Edit && c.Generation == ref.Generation {
			ref.Generation, ref.Copy = c.Opens.Generation, c.Opens.Copy
		}
	}
	return ref
}
