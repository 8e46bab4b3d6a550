package dispatch

import (
	"maps"
	"slices"
	"testing"
	"time"

	"reseek/config"
	"reseek/connector/internal/core"
	"reseek/connector/sink"
	"reseek/dlq"
)

func TestWhatIsSentAtOnce(t *testing.T) {
	for _, tc := range []struct {
		ordering    config.Ordering
		concurrency int
		onNull      config.NullAction
		want        string
	}{
		{config.OrderKey, 64, config.NullSend, "sending 0, 1, 3, 4, 5; commit 0"},
		{config.OrderKey, 64, config.NullSkip, "sending 0, 1, 3, 4; commit 0"},
		{config.OrderKey, 2, config.NullSend, "sending 0, 1; commit 0"},
		{config.OrderPartition, 64, config.NullSend, "sending 0; commit 0"},
		{config.OrderNone, 64, config.NullSend, "sending 0, 1, 2, 3, 4, 5; commit 0"},
	} {
		t.Run(tc.want, func(t *testing.T) {
			r := newRig(t, func(r *rig) {
				r.settings.Ordering, r.settings.Concurrency, r.settings.OnNull = tc.ordering, tc.concurrency, tc.onNull
			})
			r.produce("a", "b", "a", "-", "-", "c!")
			r.expect(tc.want)
		})
	}
}

func TestOrderAndCommit(t *testing.T) {
	tellAll(t, []story{
		{"the commit stops at the first unfinished record", nil, func(r *rig) {
			r.produce("a", "b", "c")
			r.answer(2, ok)
			r.expect("sending 0, 1; commit 0")
			r.answer(0, ok)
			r.expect("sending 1; commit 1")
			r.answer(1, ok)
			r.expect("commit 3")
		}},
		{"a failure gives references to its key and no other", nil, func(r *rig) {
			r.produce("a", "a", "b")
			r.answer(0, failed)
			r.answer(2, ok)
			r.produce("a", "b")
			r.wait(2 * core.TickInterval)
			r.expect("sending 4; 0 retrying 1, 1 waiting 0, 3 waiting 0; commit 4")
			r.answer(4, ok)
			r.wait(time.Second)
			for _, offset := range []int64{0, 1, 3} {
				r.answer(offset, ok)
			}
			r.expect("commit 5")
		}},
		{"the commit waits for the reference", nil, func(r *rig) {
			r.stalled = true
			r.produce("a", "b")
			r.answer(0, failed)
			r.answer(1, ok)
			r.expect("commit 0")
			r.stalled = false
			r.runUntilIdle()
			r.expect("0 retrying 1; commit 2")
		}},
		{"a key goes on only when its tombstone is acknowledged", nil, func(r *rig) {
			r.produce("a")
			r.answer(0, failed)
			r.wait(time.Second)
			r.stalled = true
			r.answer(0, ok)
			r.produce("a")
			r.expect("0 retrying 1; commit 1")
			r.stalled = false
			r.runUntilIdle()
			r.expect("sending 1; commit 1")
		}},
		{"with partition ordering a failure stops the rest without references", func(r *rig) { r.settings.Ordering = config.OrderPartition }, func(r *rig) {
			r.produce("a", "b", "c")
			r.answer(0, failed)
			r.wait(500 * time.Millisecond)
			r.expect("0 retrying 1; commit 1")
		}},
		{"a request that hangs gets a reference", nil, func(r *rig) {
			r.produce("a", "a", "b")
			r.answer(2, ok)
			r.wait(2*time.Second + core.TickInterval)
			r.expect("sending 0; 0 waiting 0, 1 waiting 0; commit 3")
		}},
		{"a key that is only behind gets none", nil, func(r *rig) {
			r.produce(append(keys("a", 5, 1), "b")...)
			r.answer(5, ok)
			for offset := range int64(5) {
				r.wait(700 * time.Millisecond)
				r.answer(offset, ok)
			}
			r.expect("commit 6")
			if r.peak != 0 {
				r.Errorf("%d references were opened", r.peak)
			}
		}},
		{"nor does one that a recovered key has run ahead of", func(r *rig) { r.settings.Concurrency = 2 }, func(r *rig) {
			r.produce(append(append([]string{"a"}, keys("k", 10, 10)...), "a")...)
			r.answer(0, failed)
			r.wait(time.Second)
			for r.commit.Offset < 12 {
				r.answer(slices.Max(slices.Collect(maps.Keys(r.inFlight))), ok)
				if len(r.inFlight) > 0 {
					r.answer(slices.Min(slices.Collect(maps.Keys(r.inFlight))), ok)
				}
				r.wait(900 * time.Millisecond)
			}
			if r.peak != 2 {
				r.Errorf("%d references were opened", r.peak)
			}
		}},
		{"a drain gives references only to what lies below a finished record", nil, func(r *rig) {
			r.produce("a", "a", "b", "a")
			r.p.Drain()
			r.answer(2, ok)
			if r.p.Drained() {
				r.Fatal("drained with a request in flight")
			}
			r.answer(0, ok)
			r.expect("1 waiting 0; commit 3")
			if !r.p.Drained() {
				r.Fatal("not drained")
			}
		}},
		{"a reference above the commit is queued in its turn, with its attempts", nil, func(r *rig) {
			r.produce("slow", "a", "a")
			r.answer(1, ok)
			r.answer(2, failed)
			r.restart()
			r.expect("sending 0, 1; 2 retrying 1; commit 0")
			r.answer(0, ok)
			r.answer(1, ok)
			r.wait(time.Second)
			if attempt := r.inFlight[2].Items[0].Attempt; attempt != 2 {
				r.Errorf("attempt %d: %s", attempt, r)
			}
		}},
		{"nothing is sent without a lease", nil, func(r *rig) {
			r.in.lease = r.now
			r.produce("a")
			r.expect("commit 0")
			r.in.Renew(r.now + 1)
			r.runUntilIdle()
			r.expect("sending 0; commit 0")
		}},
		{"at the cap the partition waits and retries go on", func(r *rig) {
			r.settings.Retry.MaxReferences, r.settings.Concurrency = 2, 1
		}, func(r *rig) {
			r.produce("a", "b", "c")
			r.answer(0, failed)
			r.answer(1, failed)
			r.expect("0 retrying 1, 1 retrying 1; commit 2")
			if !r.p.AtCap() {
				r.Fatal("not at the cap")
			}
			r.target = func(*dlq.Record) sink.Outcome { return ok }
			r.wait(time.Second)
			r.expect("commit 3")
		}},
		{"a long queue is sought many records at a time", nil, func(r *rig) {
			r.produce(keys("a", 1000, 1)...)
			r.answer(0, failed)
			r.target = func(*dlq.Record) sink.Outcome { return ok }
			r.wait(time.Second)
			r.expect("commit 1000")
			if r.peak != 1000 || r.seeks > 10 {
				r.Errorf("%d references took %d seeks", r.peak, r.seeks)
			}
		}},
		{"the window is bounded in bytes", func(r *rig) { r.settings.MaxBufferBytes = 64 << 10 }, func(r *rig) {
			r.produce(keys("a", 5000, 1)...)
			if held := r.p.WindowBytes(); held < 15<<10 || held > 17<<10 {
				r.Errorf("%d bytes are held", held)
			}
		}},
		{"a large request that hangs takes other keys' room only for the time of a loan", func(r *rig) { r.settings.MaxBufferBytes = 100 }, func(r *rig) {
			r.produce("a", "b", "c")
			r.expect("sending 0; commit 0")
			r.wait(2*core.LoanTime + time.Second/2)
			r.expect("sending 0, 1, 2; commit 0")
			r.answer(0, failed)
			r.answer(1, failed)
			r.wait(time.Second)
			r.expect("sending 0, 1, 2; 0 retrying 1, 1 retrying 1; commit 2")
		}},
		{"requests that hang on hold up reading once, and not at every chunk", func(r *rig) { r.settings.MaxBufferBytes = 4 << 10 }, func(r *rig) {
			r.produce(keys("hanging", 40, 40)...)
			r.wait(5 * core.LoanTime)
			r.target = func(*dlq.Record) sink.Outcome { return ok }
			r.produce(keys("k", 500, 500)...)
			r.wait(core.LoanTime / 2)
			if len(r.sent) != 540 {
				r.Errorf("%d of 540 records were sent", len(r.sent))
			}
		}},
		{"the rate limit spaces requests", func(r *rig) { r.settings.RateLimit = 10 }, func(r *rig) {
			r.target = func(*dlq.Record) sink.Outcome { return ok }
			r.produce(keys("k", 100, 100)...)
			r.wait(5 * time.Second)
			if len(r.sent) < 49 || len(r.sent) > 51 {
				r.Errorf("%d requests in 5 s", len(r.sent))
			}
		}},
	})
}
