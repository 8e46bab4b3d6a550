package dispatch

import (
	"fmt"
	"testing"
	"time"

	"reseek/config"
	"reseek/connector/internal/core"
	"reseek/connector/sink"
	"reseek/dlq"
)

func always(outcome sink.Outcome) func(*dlq.Record) sink.Outcome {
	return func(*dlq.Record) sink.Outcome { return outcome }
}

func TestHowAttemptsEnd(t *testing.T) {
	for _, tc := range []struct {
		answer   sink.Outcome
		action   config.FailureAction
		requests int
		want     string
	}{
		{failed, config.DeadLetter, 3, "dead 0 exhausted; commit 1"},
		{failed, config.Hold, 3, "0 held 3; commit 1"},
		{failed, config.Discard, 3, "commit 1"},
		{rejected, config.DeadLetter, 1, "dead 0 rejected; commit 1"},
		{rejected, config.Hold, 1, "0 held 1; commit 1"},
		{rejected, config.Discard, 1, "commit 1"},
	} {
		t.Run(fmt.Sprint(tc.answer.Status, " ", tc.action), func(t *testing.T) {
			r := newRig(t, func(r *rig) { r.settings.Retry.OnExhausted, r.settings.Retry.OnRejected = tc.action, tc.action })
			r.target = always(tc.answer)
			r.produce("a")
			r.wait(time.Minute)
			r.expect(tc.want)
			if len(r.sent) != tc.requests {
				t.Errorf("%d requests, want %d", len(r.sent), tc.requests)
			}
		})
	}
}

func TestBackoff(t *testing.T) {
	r := newRig(t, nil)
	for failures, full := range map[int32]time.Duration{1: time.Second, 2: 2 * time.Second, 6: 32 * time.Second, 7: time.Minute, 1 << 30: time.Minute} {
		seen := map[time.Duration]bool{}
		for range 20 {
			wait := r.in.drawWaits(failures).backoff
			seen[wait] = true
			if wait > full || wait < full*4/5 {
				t.Errorf("after %d failures the wait is %v, want a little under %v", failures, wait, full)
			}
		}
		if len(seen) < 10 {
			t.Errorf("after %d failures there is no jitter", failures)
		}
	}
}

func TestWhichAttemptsCount(t *testing.T) {
	refusedOnce := func(r *rig) { // and sent again, after a success
		r.produce("a", "other")
		r.answer(0, unavailable)
		r.answer(1, ok)
		r.wait(time.Second)
	}
	tellAll(t, []story{
		{"a second 503, between two successes", nil, func(r *rig) {
			refusedOnce(r)
			r.produce("before")
			r.answer(2, ok)
			r.answer(0, unavailable)
			r.expect("0 retrying 0; commit 3")
			r.produce("after")
			r.answer(3, ok)
			r.expect("0 retrying 1; commit 4")
		}},
		{"not the first, which may be the start of congestion", nil, func(r *rig) {
			r.produce("before", "a")
			r.answer(0, ok)
			r.answer(1, unavailable)
			r.produce("after")
			r.answer(2, ok)
			r.expect("1 retrying 0; commit 3")
		}},
		{"not one with no success since the last", nil, func(r *rig) {
			r.produce("a")
			r.answer(0, unavailable)
			r.wait(time.Second)
			r.answer(0, unavailable)
			r.produce("after")
			r.answer(1, ok)
			r.expect("0 retrying 0; commit 2")
		}},
		{"not one followed only by a request that was already under way", nil, func(r *rig) {
			refusedOnce(r)
			r.produce("beside")
			r.answer(0, unavailable)
			r.answer(2, ok)
			r.expect("0 retrying 0; commit 3")
		}},
		{"not one at the start of an outage", nil, func(r *rig) {
			refusedOnce(r)
			r.produce("b")
			r.answer(0, unavailable)
			r.answer(2, unreachable)
			r.produce("after")
			r.wait(core.TickInterval)
			r.answer(3, ok)
			r.expect("0 retrying 0, 2 retrying 0; commit 4")
		}},
		{"not a last 500 that turns out to start an outage", func(r *rig) { r.settings.Retry.MaxAttempts = 1 }, func(r *rig) {
			r.produce("a", "b")
			r.answer(0, failed)
			r.answer(1, unreachable)
			r.target = always(ok)
			r.wait(2 * time.Second)
			r.expect("commit 2")
		}},
		{"a 500 after an outage, on a quiet topic", nil, func(r *rig) {
			r.target = always(unreachable)
			r.produce("a")
			r.wait(10 * time.Second)
			r.target = always(failed)
			r.wait(time.Minute)
			r.expect("dead 0 exhausted; commit 1")
		}},
		{"behind an exhausted record each gets one try, until one succeeds", nil, func(r *rig) {
			r.target = func(record *dlq.Record) sink.Outcome {
				if record.ID.Offset == 3 {
					return ok
				}
				return failed
			}
			r.produce(keys("a", 5, 1)...)
			r.wait(time.Minute)
			if got := fmt.Sprint(r.sent); got != "[0 0 0 1 2 3 4 4 4]" {
				r.Errorf("sent %s", got)
			}
		}},
		{"one that arrives after the exhaustion gets all of its attempts", func(r *rig) { r.settings.Retry.MaxAttempts = 2 }, func(r *rig) {
			r.produce("a", "a")
			r.answer(0, failed)
			r.wait(time.Second)
			r.answer(0, failed)
			r.wait(time.Second)
			r.produce("a")
			r.answer(1, failed)
			r.answer(2, failed)
			r.expect("2 retrying 1; dead 0 exhausted, 1 exhausted; commit 3")
		}},
	})
}

func TestTimeLimits(t *testing.T) {
	tellAll(t, []story{
		{"Retry-After is honoured up to its cap", func(r *rig) { r.settings.Retry.MaxRetryAfter = time.Minute }, func(r *rig) {
			r.produce("a")
			r.answer(0, sink.Outcome{Result: sink.Unavailable, Status: 429, RetryAfter: time.Hour})
			r.wait(time.Minute - time.Millisecond)
			r.expect("0 retrying 0; commit 1")
			r.wait(time.Millisecond)
			r.expect("sending 0; 0 retrying 0; commit 1")
		}},
		{"max_age ends retries that do not count", func(r *rig) { r.settings.Retry.MaxAge = 10 * time.Second }, func(r *rig) {
			r.target = always(unavailable)
			r.produce("a")
			r.wait(9 * time.Second)
			r.expect("0 retrying 0; commit 1")
			r.wait(time.Second)
			r.expect("dead 0 expired; commit 1")
		}},
		{"a record past its time to live is not sent", func(r *rig) { r.settings.TTL = time.Minute }, func(r *rig) {
			r.produce("a", "a")
			r.wait(time.Minute)
			r.answer(0, ok)
			r.expect("dead 1 expired; commit 2")
		}},
	})
}
