package operate

import (
	"sync"
	"unique"

	"reseek/dlq"
)

// resolutions says which dead letters have been resolved. It is safe for concurrent use.
type resolutions struct {
	mu  sync.RWMutex
	all letterMap[resolution]
}

// resolution is a [dlq.Resolution] in few bytes, since there can be millions.
type resolution struct {
	through  int64 // the offset of the last dead letter that it covers
	token    int64
	at       dlq.Time
	decision unique.Handle[decision]
}

// decision is what an operator did about a dead letter.
type decision struct {
	action dlq.Action
	by     string
	edited bool
	final  bool // it holds even against a redrive that still waits for an owner, which cannot have come first
}

func decisionOf(r *dlq.Resolution) decision {
	return decision{action: r.Action, by: r.By, edited: r.Edited, final: r.Final()}
}

// update keeps the first resolution of a dead letter, unless a later one is final.
func (m *resolutions) update(r dlq.Resolution, deadLetters dlq.TopicID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r.TopicID != deadLetters { // r is a tombstone, or is about an earlier dead-letter topic
		m.all.remove(r.Letter)
		return
	}
	if earlier, known := m.all.get(r.Letter); known && r.Offset <= earlier.through && !r.Final() {
		return
	}
	m.all.put(r.Letter, resolution{through: r.Offset, token: r.Token, at: r.At, decision: unique.Make(decisionOf(&r))})
}

func (m *resolutions) get(letter int64) (resolution, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.all.get(letter)
}

// isResolved reports whether the dead letter that r is about has been resolved.
func (m *resolutions) isResolved(r *dlq.Resolution) bool {
	earlier, known := m.get(r.Letter)
	return known && r.Offset <= earlier.through
}
