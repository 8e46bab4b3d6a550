package health

import (
	"slices"

	"reseek/dlq"
)

// refusals tells congestion from a target that refuses only some keys. The test is what becomes of a
// refused record: congestion lets it through on a later try, as readily as it does any other.
type refusals struct {
	thresholds          *Thresholds
	keys                []refusedKey // the latest, oldest first, up to FewKeys
	lastRefusedAccepted dlq.Time     // when a record that had been refused was last accepted

	// passedOver counts how often, since then, a record was refused again and the next success was a first try.
	passedOver       int
	lastRefusedAgain dlq.Time
	refusedAgain     bool // since the last success
}

type refusedKey struct {
	key      uint64
	at       dlq.Time
	accepted uint32 // how many requests the target had accepted by then
}

func (r *refusals) noteRefused(now dlq.Time, key uint64, again bool, accepted uint32) {
	r.keys = slices.DeleteFunc(r.keys, func(k refusedKey) bool { return k.key == key })
	if len(r.keys) == r.thresholds.FewKeys {
		r.keys = slices.Delete(r.keys, 0, 1)
	}
	r.keys = append(r.keys, refusedKey{key, now, accepted})
	if !again {
		return
	}
	if !r.isRecent(now, r.lastRefusedAgain) {
		r.passedOver = 0
	}
	r.lastRefusedAgain, r.refusedAgain = now, true
}

func (r *refusals) noteNewAccepted() {
	if r.refusedAgain {
		r.passedOver++
		r.refusedAgain = false
	}
}

func (r *refusals) noteRefusedAccepted(now dlq.Time) {
	r.lastRefusedAccepted, r.passedOver, r.refusedAgain = now, 0, false
}

// ofSeveralKeys reports whether the target has lately refused FewKeys different keys.
func (r *refusals) ofSeveralKeys(now dlq.Time) bool {
	return len(r.keys) == r.thresholds.FewKeys && r.isRecent(now, r.keys[0].at)
}

// areCommon reports whether those refusals were a real share of the answers, and not stray ones.
func (r *refusals) areCommon(accepted uint32) bool {
	return float64(accepted-r.keys[0].accepted)*startShare <= float64(len(r.keys))
}

// areTemporary reports whether a refused record has lately been accepted.
func (r *refusals) areTemporary(now dlq.Time) bool { return r.isRecent(now, r.lastRefusedAccepted) }

// aimAtSomeKeys reports whether it is certain that the refusals have nothing to do with load.
func (r *refusals) aimAtSomeKeys(now dlq.Time) bool {
	return r.passedOver >= r.thresholds.ManyKeys && r.isRecent(now, r.lastRefusedAgain)
}

func (r *refusals) isRecent(now, at dlq.Time) bool {
	return at != 0 && now.Sub(at) < r.thresholds.Recently
}
