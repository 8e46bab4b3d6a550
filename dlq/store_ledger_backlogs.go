package dlq

import (
	"errors"
	"fmt"
	"maps"
	"slices"
)

// applyBacklog applies a change to a backlog. A stale change is ignored while it is recent; see [Ledger.Apply].
func (l *Ledger) applyBacklog(c Change, stale bool) {
	id := BacklogID{Serial: c.Offset, Epoch: c.Number}
	if c.Value != nil {
		l.backlogIDs[id] = struct{}{}
	}
	if stale && c.Recent {
		return
	}
	if c.Value == nil {
		delete(l.backlogIDs, id)
		delete(l.backlogs, id)
		return
	}
	backlog, err := decodeBacklog(c.Value)
	if err != nil {
		err = fmt.Errorf("record %s %w", numberedKey(backlogPrefix, c.Source.At(id.Serial), id.Epoch), err)
	}
	l.backlogs[id] = loadedBacklog{backlog: backlog, err: err}
}

type loadedBacklog struct {
	backlog Backlog
	err     error
}

// Backlogs returns the open backlogs, each as its latest owner wrote it. The error names any backlog that cannot be read,
// since nobody can then tell which records are waiting.
func (l *Ledger) Backlogs() ([]Backlog, error) {
	type identity struct {
		Selector
		topicID TopicID
	}
	var open []Backlog
	var errs []error
	seen := map[identity]bool{}
	for _, id := range slices.Backward(slices.SortedFunc(maps.Keys(l.backlogs), BacklogID.compare)) {
		loaded := l.backlogs[id]
		which := identity{loaded.backlog.Selector, loaded.backlog.TopicID}
		switch {
		case loaded.err != nil:
			errs = append(errs, loaded.err)
		case !seen[which]:
			seen[which] = true
			open = append(open, loaded.backlog)
		}
	}
	slices.Reverse(open)
	return open, errors.Join(errs...)
}

// BacklogIDs returns the keys that a new owner must tombstone once it has stored the backlogs under its own.
func (l *Ledger) BacklogIDs() []BacklogID {
	return slices.SortedFunc(maps.Keys(l.backlogIDs), BacklogID.compare)
}
