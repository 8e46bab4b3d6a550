package connector

import (
	"maps"
	"sync"

	"reseek/connector/internal/core"
	"reseek/dlq"
)

type totals struct {
	mu sync.Mutex
	Totals
}

func (t *totals) count(e *core.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch e.Kind {
	case core.Recovered:
		t.Recovered++
	case core.Held:
		t.Held++
	case core.Discarded:
		t.Discarded++
	case core.Superseded:
		t.Superseded++
	case core.Copied:
		t.Copied++
	case core.DeadLettered:
		if t.DeadLetters == nil {
			t.DeadLetters = map[dlq.Reason]int64{}
		}
		t.DeadLetters[e.Reference.Reason]++
	case core.Failed, core.BatchFailed: // the sink's outcomes count these
	case core.IllegalMove: // the log has it
	}
}

func (t *totals) read() Totals {
	t.mu.Lock()
	defer t.mu.Unlock()
	read := t.Totals
	read.DeadLetters = maps.Clone(read.DeadLetters)
	return read
}
