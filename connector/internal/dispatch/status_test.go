package dispatch

import (
	"testing"
	"time"

	"reseek/config"
	"reseek/dlq"
)

func TestTheDispatcherSaysWhyItIsNotSending(t *testing.T) {
	backlog := keys("k", 10_000, 10_000)
	stories := map[Wait]func(*rig){
		Idle:        func(*rig) {},
		Order:       func(r *rig) { r.produce("a", "a") },
		Concurrency: func(r *rig) { r.produce(backlog...) },
		Backoff: func(r *rig) {
			r.settings.Retry.Backoff = time.Minute
			r.produce("a")
			r.answer(0, failed)
		},
		Batch: func(r *rig) {
			r.settings.HTTP.Batch = config.Batch{MaxRecords: 10, MaxBytes: 1 << 20, Wait: time.Minute}
			r.restart()
			r.produce("a")
		},
		Seek: func(r *rig) {
			r.produce("a")
			r.answer(0, failed)
			r.seeksHang = true
		},
		Destinations: func(r *rig) {
			withDestinations(r)
			r.restart()
			r.p.SetDestinationPaused("a", true)
			r.produce("a/1")
		},
		Draining: func(r *rig) { r.p.Drain() },
		Paused:   func(r *rig) { r.p.SetPaused(true) },
		OldLog: func(r *rig) {
			r.produce("a")
			r.p.Truncated(dlq.CutAt(0), 1)
		},
		Commit: func(r *rig) {
			r.stalled, r.settings.Retry.OnRejected = true, config.Hold
			r.produce("a")
			r.answer(0, rejected)
		},
		AtCap: func(r *rig) {
			r.settings.Retry.MaxReferences, r.settings.Retry.Backoff = 1, time.Minute
			r.produce("a")
			r.answer(0, failed)
			r.produce("b")
		},
		RateLimit: func(r *rig) {
			r.settings.RateLimit, r.target = 10, always(ok)
			r.produce(backlog...)
		},
		TargetSlow: func(r *rig) {
			r.queueAt(&workers{freeAt: make([]dlq.Time, 4), work: about(20 * time.Millisecond), timeout: time.Minute})
			r.produce(backlog...)
		},
		Pace: func(r *rig) {
			r.face(&quota{perSecond: 100, burst: 100, status: 429}, time.Millisecond)
			r.produce(backlog...)
		},
		Throttled: func(r *rig) {
			r.face(&quota{perSecond: 1, window: time.Minute, status: 429, retryAfter: true}, time.Millisecond)
			r.produce(backlog...)
		},
		TargetDown: func(r *rig) {
			r.target = always(unreachable)
			r.produce(backlog...)
		},
		Membership: func(r *rig) { r.in.Renew(r.now) },
	}
	for want := range Waits {
		t.Run(want.String(), func(t *testing.T) {
			r := newRig(t, nil)
			stories[want](r)
			r.runUntilIdle()
			r.wait(5 * time.Second)
			if status := r.in.Status(); status.Wait != want || status.Waited[want] < 3*time.Second {
				t.Errorf("got %v, after %v", status.Wait, status.Waited)
			}
		})
	}
}
