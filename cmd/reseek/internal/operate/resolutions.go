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
	through int64 // the offset of the last dead letter that it covers
	at      dlq.Time
	deed    unique.Handle[deed]
}

type deed struct {
	action dlq.Action
	by     string
}

func (m *resolutions) take(r dlq.Resolution, deadLetters dlq.TopicID) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r.TopicID == deadLetters {
		m.all.put(r.Letter, resolution{through: r.Offset, at: r.At, deed: unique.Make(deed{r.Action, r.By})})
	} else { // it is removed, or cannot be about any dead letter here
		m.all.remove(r.Letter)
	}
}

func (m *resolutions) get(letter int64) (resolution, bool) {
	m.mu.RLock()
	defer m.mu.RUnlock()
	return m.all.get(letter)
}
