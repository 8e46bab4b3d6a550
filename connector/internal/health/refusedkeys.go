package health

import (
	"time"

	"reseek/dlq"
)

// refusedKeyTable remembers which keys were lately refused, to notice a quota that applies to only some keys.
//
// It is a fixed array and not a map, because its size must not depend on how many keys are refused: each of thousands of
// destinations may have one. For 20,000 refused keys it allocates 32 KiB where a map allocates over 1 MiB, and it needs no
// pass to remove old keys; see BenchmarkRefusedKeys. The price is that keys share slots. That can only make a key look
// refused, and so errs towards congestion.
type refusedKeyTable struct {
	span        time.Duration
	slots       int
	refusedAt   []dlq.Time // nil until there is a refusal
	lastRefused dlq.Time
	othersShare float64 // the share of the latest accepted records whose keys were not lately refused
}

func (m *refusedKeyTable) inUse(now dlq.Time) bool {
	return m.refusedAt != nil && now.Sub(m.lastRefused) < m.span
}

func (m *refusedKeyTable) has(now dlq.Time, key uint64) bool {
	return m.inUse(now) && now.Sub(m.refusedAt[key%uint64(len(m.refusedAt))]) < m.span
}

func (m *refusedKeyTable) add(now dlq.Time, key uint64) {
	if m.refusedAt == nil {
		m.refusedAt = make([]dlq.Time, m.slots)
	}
	if !m.inUse(now) {
		m.othersShare = 0
	}
	m.refusedAt[key%uint64(len(m.refusedAt))], m.lastRefused = now, now
}

func (m *refusedKeyTable) noteAccepted(now dlq.Time, key uint64) {
	const weight = 1.0 / 32
	m.othersShare *= 1 - weight
	if !m.has(now, key) {
		m.othersShare += weight
	}
}

// singlesOut reports whether a key is refused again, while most of what the target accepts is of keys that it does not refuse.
func (m *refusedKeyTable) singlesOut(now dlq.Time, key uint64) bool {
	return m.othersShare > 0.75 && m.has(now, key)
}
