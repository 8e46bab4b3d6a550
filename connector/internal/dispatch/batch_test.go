package dispatch

import (
	"maps"
	"slices"
	"testing"
	"time"

	"reseek/config"
	"reseek/connector/sink"
	"reseek/dlq"
)

var (
	invalid  = sink.Outcome{Result: sink.Invalid, Cause: "not JSON"}
	filtered = sink.Outcome{Result: sink.Filtered}
)

func batchesOf(n int) func(*rig) {
	return func(r *rig) {
		r.settings.HTTP.Batch = config.Batch{MaxRecords: n, MaxBytes: 1 << 20, Wait: time.Second}
	}
}

func TestBatches(t *testing.T) {
	tellAll(t, []story{
		{"a full batch goes at once, and the rest after the wait", batchesOf(3), func(r *rig) {
			r.produce("a", "b", "c", "d")
			r.wait(999 * time.Millisecond)
			r.expect("sending 0+1+2; commit 0")
			r.wait(time.Millisecond)
			r.expect("sending 0+1+2, 3; commit 0")
		}},
		{"the wait begins anew after a batch that left nothing", batchesOf(2), func(r *rig) {
			r.produce("a", "b")
			r.answer(0, ok)
			r.wait(900 * time.Millisecond)
			r.produce("c")
			r.wait(900 * time.Millisecond)
			r.expect("commit 2")
		}},
		{"bytes fill a batch, and a larger record goes alone", func(r *rig) {
			batchesOf(10)(r)
			r.settings.HTTP.Batch.MaxBytes = 10
		}, func(r *rig) {
			r.produce("a", "b", "c")
			r.expect("sending 0+1; commit 0")
			r.log = append(r.log, &dlq.Record{ID: orders.At(3), TopicID: topicID, Value: make([]byte, 11)})
			r.runUntilIdle()
			r.expect("sending 0+1, 2, 3; commit 0")
		}},
		{"a key has one record in a batch, and waits only once", batchesOf(10), func(r *rig) {
			r.produce("a", "a", "b", "a", "-", "-")
			r.wait(time.Second)
			r.expect("sending 0+2+4+5; commit 0")
			r.answer(0, ok)
			r.expect("sending 1; commit 1")
		}},
		{"a rejected batch is halved until the bad record stands alone", batchesOf(4), func(r *rig) {
			r.produce("a", "b", "c", "d")
			r.answer(0, rejected)
			r.expect("sending 0+1, 2+3; commit 0")
			r.answer(0, ok)
			r.answer(2, rejected)
			r.answer(2, ok)
			r.answer(3, rejected)
			r.expect("dead 3 rejected; commit 4")
		}},
		{"a batch that fails spends only the attempts of a record alone", batchesOf(2), func(r *rig) {
			r.produce("a", "b")
			r.answer(0, failed)
			r.answer(0, failed)
			r.answer(1, ok)
			r.expect("0 retrying 1; commit 2")
		}},
		{"a busy target gets its rest, and then smaller batches", batchesOf(4), func(r *rig) {
			r.produce("a", "b", "c", "d")
			r.answer(0, sink.Outcome{Result: sink.Unavailable, Status: 429, RetryAfter: 5 * time.Second})
			r.wait(4999 * time.Millisecond)
			r.expect("0 retrying 0, 1 retrying 0, 2 retrying 0, 3 retrying 0; commit 4")
			if _, down := r.in.Outage(); down {
				r.Error("one request made an outage")
			}
			r.wait(time.Millisecond)
			r.answer(0, ok)
			r.expect("sending 2+3; 2 retrying 0, 3 retrying 0; commit 4")
		}},
		{"each request of a batch has its own Retry-After", batchesOf(4), func(r *rig) {
			busy, throttled := sink.Outcome{Result: sink.Unavailable, Shared: 2}, sink.Outcome{Result: sink.Unavailable, Shared: 2, RetryAfter: time.Minute}
			r.produce("a", "b", "c", "d")
			r.answer(0, busy, busy, throttled, throttled)
			r.wait(59 * time.Second)
			r.expect("sending 0, 1; 0 retrying 0, 1 retrying 0, 2 retrying 0, 3 retrying 0; commit 4")
		}},
		{"halves that all fail show an outage before any attempt counts", batchesOf(18), func(r *rig) {
			r.settings.Retry.MaxAttempts = 1
			r.produce(keys("k", 18, 18)...)
			for range 10 {
				for _, offset := range slices.Sorted(maps.Keys(r.inFlight)) {
					r.answer(offset, failed)
				}
				r.wait(500 * time.Millisecond)
			}
			if len(r.letters) > 0 {
				r.Errorf("the outage made dead letters: %s", r)
			}
		}},
		{"each item can have a result of its own", batchesOf(5), func(r *rig) {
			r.produce("a", "b", "c", "d", "e")
			r.answer(0, failed, ok, rejected, invalid, filtered)
			r.expect("0 retrying 1; dead 2 rejected, 3 invalid; commit 5")
		}},
		{"an outage is probed with single records, and batches follow it", func(r *rig) {
			batchesOf(100)(r)
			r.settings.Concurrency = 2
		}, func(r *rig) {
			r.target = always(unreachable)
			r.produce(keys("k", 5000, 5000)...)
			r.wait(10 * time.Second)
			if r.peak > 300 {
				r.Errorf("the outage left %d references", r.peak)
			}
			r.target, r.sent = always(ok), nil
			r.wait(10 * time.Second)
			r.expect("commit 5000")
			if len(r.sent) > 150 {
				r.Errorf("the backlog took %d requests", len(r.sent))
			}
		}},
		{"a record that makes its batch time out ends alone", batchesOf(100), func(r *rig) {
			r.target = func(record *dlq.Record) sink.Outcome {
				if record.ID.Offset == 37 {
					return unavailable
				}
				return ok
			}
			r.produce(keys("k", 100, 100)...)
			r.wait(10 * time.Second)
			if len(r.ledger.Open) != 1 || r.ledger.Open[37] == nil || len(r.letters) > 0 {
				r.Errorf("want 37 alone to be left: %s", r)
			}
		}},
	})
}

func TestRecordsThatTheTargetNeverSees(t *testing.T) {
	tellAll(t, []story{
		{"a rule's action replaces on_rejected", nil, func(r *rig) {
			r.produce("a", "b")
			r.answer(0, sink.Outcome{Result: sink.Rejected, Status: 200, Action: config.Hold})
			r.answer(1, sink.Outcome{Result: sink.Rejected, Status: 200, Action: config.Discard})
			r.expect("0 held 1; commit 2")
		}},
		{"a decoder's words go to the dead letter alone", nil, func(r *rig) {
			quoting := sink.Outcome{Result: sink.Invalid, Cause: "mapping failed", Answer: `"ann" is no number`}
			r.produce("a", "b")
			r.answer(0, quoting)
			r.settings.Retry.OnRejected = config.Hold
			r.answer(1, quoting)
			if letter, held := r.letters[0].Reference.Error, r.ledger.Open[1].Error; letter != quoting.Answer || held != quoting.Cause {
				r.Errorf("the dead letter says %q and the reference %q", letter, held)
			}
		}},
		{"they use up no rate limit", func(r *rig) { r.settings.RateLimit = 1 }, func(r *rig) {
			r.target = always(filtered)
			r.produce(keys("k", 50, 50)...)
			r.expect("commit 50")
		}},
		{"they neither end an outage nor delay its probes", func(r *rig) { r.settings.Concurrency = 1 }, func(r *rig) {
			r.produce(keys("k", 50, 50)...)
			r.answer(0, unreachable)
			r.target = always(filtered)
			r.wait(200 * time.Millisecond)
			if _, down := r.in.Outage(); !down {
				r.Error("a filtered record was taken for an answer")
			}
			r.expect("0 retrying 0; commit 50")
		}},
		{"but one that was waiting for its schema shows that to be back", nil, func(r *rig) {
			r.target = always(sink.Outcome{Result: sink.Unreachable, Scope: sink.Scope{Kind: sink.SchemaScope}})
			r.produce(keys("k", 20, 20)...)
			r.wait(5 * time.Second)
			if _, down := r.in.Outage(); !down {
				r.Fatal("nothing gets through, and that is not said")
			}
			r.target = always(filtered)
			r.wait(time.Second)
			if _, down := r.in.Outage(); down {
				r.Error("what kept the record from being decoded is still taken to be down")
			}
		}},
	})
}
