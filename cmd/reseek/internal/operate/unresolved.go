package operate

import (
	"context"
	"slices"

	"reseek/dlq"
)

// CountUnresolved returns how many dead letters are unresolved. Unlike [Operator.Status], it keeps
// no references in memory, and reads nothing if the dead-letter topic is empty.
func (o *Operator) CountUnresolved(ctx context.Context) (count int, err error) {
	if err := o.openStore(ctx); err != nil {
		return 0, err
	}
	deadLetters := &deadLetterSnapshot{o: o}
	deadLetters.spans, err = o.letterSpans(ctx, nil)
	if err != nil || !slices.ContainsFunc(deadLetters.spans, func(s dlq.Span) bool { return s.End > s.From.Offset }) {
		return 0, err
	}
	resolved, err := o.readResolutions(ctx)
	if err != nil {
		return 0, err
	}
	deadLetters.references = &referenceSnapshot{resolutions: resolved}
	err = deadLetters.scan(ctx, &Filter{}, func(l DeadLetter) error {
		if !l.Resolved() {
			count++
		}
		return nil
	}, nil)
	return count, err
}

func (o *Operator) readResolutions(ctx context.Context) (*resolutions, error) {
	spans, err := o.store.ReferenceSpans(ctx)
	if err != nil {
		return nil, err
	}
	_, deadLetters, _ := o.store.Topics()
	resolved := &resolutions{}
	for _, span := range spans {
		err := o.store.ScanChanges(ctx, span, func(c dlq.Change, _ int64) bool {
			if c.Kind == dlq.ResolutionChange {
				resolved.update(dlq.DecodeResolution(c.Number, c.Value), deadLetters.ID)
			}
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	return resolved, nil
}
