package dispatch

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"reseek/config"
	"reseek/connector/internal/core"
	"reseek/connector/sink"
	"reseek/dlq"
)

func TestAnOutageOf500sSpendsNoAttempts(t *testing.T) {
	expectAllOpen := func(r *rig) {
		r.Helper()
		r.wait(10 * time.Minute)
		for _, part := range r.partitions {
			for offset, ref := range part.ledger.Open {
				if ref.Attempts > 0 {
					r.Fatalf("%v has spent %d attempts", part.id.At(offset), ref.Attempts)
				}
			}
		}
		if len(r.letters) > 0 {
			r.Fatalf("%d dead letters", len(r.letters))
		}
		r.target = always(ok)
		r.wait(2 * time.Minute)
		if left := r.unfinished(); left > 0 {
			r.Errorf("%d records are left", left)
		}
	}
	failFirstWith := func(first sink.Outcome) func(*rig) {
		return func(r *rig) {
			r.target = always(first)
			r.produce(keys("k", 200, 200)...)
			r.wait(500 * time.Millisecond)
			r.target = func(record *dlq.Record) sink.Outcome {
				if string(record.Key) == "good" {
					return ok
				}
				return first
			}
			r.produce("good")
			r.wait(200 * time.Millisecond)
			r.target = always(failed)
			expectAllOpen(r)
		}
	}
	sixteenPartitions := func(r *rig) { r.growTo(16) }
	tellAll(t, []story{
		{"across a restart", withPartitions(4), func(r *rig) {
			r.target = always(failed)
			r.produce(keys("k", 200, 200)...)
			r.wait(time.Minute)
			r.restart()
			expectAllOpen(r)
		}},
		{"on a new owner that gets only a few of the keys", sixteenPartitions, func(r *rig) {
			r.target = always(failed)
			r.produce(keys("k", 64, 64)...)
			r.wait(time.Minute)
			r.partitions = r.partitions[:1]
			r.restart()
			if n := r.unfinished(); n == 0 || n > 8 {
				r.Fatalf("the new owner has %d keys", n)
			}
			expectAllOpen(r)
		}},
		{"when a schema comes back during it", nil, func(r *rig) {
			r.settings.Retry.MaxAttempts, r.settings.Retry.Backoff = 1, time.Minute
			missing := sink.Outcome{Result: sink.Unreachable, Scope: sink.Scope{Kind: sink.SchemaScope}}
			r.target = always(failed)
			r.produce(keys("k", 20, 20)...)
			r.wait(time.Second)
			r.target = always(missing)
			r.produce("other")
			r.target = always(failed)
			expectAllOpen(r)
		}},
		{"of keys that were retrying after 500s", nil, failFirstWith(failed)},
		{"after 503s", nil, failFirstWith(unavailable)},
		{"after refused connections", nil, failFirstWith(unreachable)},
	})
}

func TestBadRecordsAmongGoodOnesAreDeadLetteredOnAQuietTopic(t *testing.T) {
	for _, restart := range []bool{false, true} {
		r := newRig(t, func(r *rig) { r.growTo(4) })
		r.target = func(record *dlq.Record) sink.Outcome {
			if bytes.HasSuffix(record.Key, []byte("0")) {
				return failed
			}
			return ok
		}
		r.produce(keys("k", 1000, 1000)...)
		if restart {
			r.restart()
		}
		r.wait(time.Minute)
		if len(r.letters) != 100 {
			t.Errorf("%d dead letters, want 100", len(r.letters))
		}
	}
}

func TestABadRecordEndsAfterARestartThoughNothingCanSucceed(t *testing.T) {
	for name, tc := range map[string]struct {
		beforeRestart []sink.Outcome
		within        time.Duration
	}{
		"an earlier failure did not count": {[]sink.Outcome{unavailable, failed}, time.Minute},
		"the last did not count":           {[]sink.Outcome{{Result: sink.Unreachable, Status: failed.Status}}, 2 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, func(r *rig) { r.settings.Ordering = config.OrderPartition })
			r.produce("a")
			for _, outcome := range tc.beforeRestart {
				r.answer(0, outcome)
				r.wait(2 * time.Second)
			}
			r.target = always(failed)
			r.restart()
			r.wait(tc.within)
			r.expect("dead 0 exhausted; commit 1")
		})
	}
}

func TestRefusalsOfAFewRecordsAreNoOutage(t *testing.T) {
	missing := sink.Outcome{Result: sink.Unreachable, Scope: sink.Scope{Kind: sink.SchemaScope}}
	failingBad := func(outcome sink.Outcome) func(*dlq.Record) sink.Outcome {
		return func(record *dlq.Record) sink.Outcome {
			if bytes.HasPrefix(record.Key, []byte("bad")) {
				return outcome
			}
			return ok
		}
	}
	expectUp := func(r *rig) {
		r.Helper()
		r.wait(time.Minute)
		if outage, down := r.in.Outage(); down {
			r.Fatalf("got %+v", outage)
		}
	}
	tellAll(t, []story{
		{"five that need one schema", nil, func(r *rig) {
			r.target = failingBad(missing)
			r.produce(keys("bad", 5, 5)...)
			expectUp(r)
		}},
		{"thousands, once others have done without it", nil, func(r *rig) {
			r.target = failingBad(missing)
			r.produce("bad")
			r.produce("good")
			r.produce(append(keys("bad-", 5000, 5000), "good")...)
			if left := r.unfinished(); left != 5001 {
				r.Errorf("%d records are left", left)
			}
			expectUp(r)
		}},
		{"three throttled keys, after a restart", func(r *rig) { r.settings.Retry.MaxAttempts = 0 }, func(r *rig) {
			r.target = failingBad(throttled)
			for _, key := range []string{"bad1", "good", "bad2", "good", "bad3", "good"} {
				r.produce(key)
			}
			r.restart()
			expectUp(r)
		}},
	})
}

func TestARecordThatAlwaysTimesOutSpendsAttemptsDespiteStrayRefusals(t *testing.T) {
	r := newRig(t, nil)
	r.latency = about(10 * time.Millisecond)
	r.target = func(record *dlq.Record) sink.Outcome {
		if record.ID.Offset == 3000 || len(r.sent)%200 == 0 {
			return unavailable
		}
		return ok
	}
	for tenth := range 400 {
		r.produce(keys(fmt.Sprint(tenth, "-"), 20, 20)...)
		r.wait(100 * time.Millisecond)
	}
	if len(r.letters) != 1 || r.letters[0].ID.Offset != 3000 {
		t.Errorf("want 3000 alone to be dead-lettered: %d are", len(r.letters))
	}
}

func TestSeveralRecordsThatAlwaysTimeOutAreDeadLettered(t *testing.T) {
	r := newRig(t, nil)
	r.target = func(record *dlq.Record) sink.Outcome {
		if bytes.HasSuffix(record.Key, []byte("-0")) {
			return sink.Outcome{Result: sink.Unavailable, Cause: "timed out"}
		}
		return ok
	}
	r.latency = about(10 * time.Millisecond)
	for tenth := range 600 {
		r.produce(keys(fmt.Sprint(tenth, "-"), 50, 50)...)
		r.wait(100 * time.Millisecond)
	}
	if len(r.letters) < 500 {
		t.Errorf("%d of 600 are dead-lettered", len(r.letters))
	}
}

func TestAScopeThatIsDownHoldsBackOnlyWhatNeedsIt(t *testing.T) {
	for _, kind := range []sink.ScopeKind{sink.SchemaScope, sink.TopicScope} {
		missing := sink.Outcome{Result: sink.Unreachable, Cause: "forbidden", Scope: sink.Scope{Kind: kind, Name: "7"}}
		r := newRig(t, func(r *rig) {
			withPartitions(4)(r)
			r.settings.Retry.Backoff, r.settings.Retry.MaxBackoff = time.Hour, time.Hour
		})
		r.latency = func() time.Duration { return 10 * time.Millisecond }
		r.target = func(record *dlq.Record) sink.Outcome {
			if bytes.HasSuffix(record.Key, []byte("00")) {
				return missing
			}
			return ok
		}
		r.produce(keys("k", 32_000, 8000)...)
		r.wait(5500 * time.Millisecond) // 64 at a time take 5 s
		_, down := r.in.Outage()
		if left := r.unfinished(); down || left != 4*79 {
			t.Fatalf("down: %t, with %d records left", down, left)
		}
		if parts := r.in.Status().Parts; len(parts) != 1 || parts[0].Scope != kind || parts[0].Cause != "forbidden" {
			t.Errorf("the status has %+v", parts)
		}

		sent := len(r.sent)
		r.wait(10 * time.Minute)
		if probes := len(r.sent) - sent; probes < 50 || probes > 100 {
			t.Errorf("%d probes in ten minutes", probes)
		}
		r.target = always(ok)
		r.wait(11 * time.Second)
		if left, parts := r.unfinished(), r.in.Status().Parts; left > 0 || len(parts) > 0 || r.attempts > 0 {
			t.Errorf("%d records are left, with up to %d attempts, waiting for %+v", left, r.attempts, parts)
		}
	}
}

func TestAScopeThatEveryRecordNeedsLeavesTheBacklogInTheSource(t *testing.T) {
	for _, kind := range []sink.ScopeKind{sink.TargetScope, sink.TokenServerScope, sink.SchemaScope, sink.TopicScope} {
		for _, result := range []sink.Result{sink.Failed, sink.Unavailable, sink.Unreachable} {
			r := newRig(t, withPartitions(2))
			r.target = always(sink.Outcome{Result: result, Scope: sink.Scope{Kind: kind}})
			r.produce(keys("k", 20_000, 1000)...)
			r.wait(30 * time.Second)
			if _, down := r.in.Outage(); !down || r.opened > 1000 || r.attempts > 0 {
				t.Errorf("scope %d, result %d: down: %t, with %d references and up to %d attempts", kind, result, down, r.opened, r.attempts)
			}
			r.target = always(ok)
			r.wait(15 * time.Second)
			if left := r.unfinished(); left > 0 || len(r.letters) > 0 {
				t.Errorf("scope %d, result %d: %d records are left, and %d dead-lettered", kind, result, left, len(r.letters))
			}
		}
	}
}

func TestAFailureOfTheRecordItselfAlwaysCounts(t *testing.T) {
	r := newRig(t, nil)
	r.target = always(sink.Outcome{Result: sink.Failed, Scope: sink.Scope{Kind: sink.RecordScope}})
	r.produce(keys("k", 2000, 2000)...)
	r.wait(10 * time.Second)
	if len(r.letters) != 2000 || len(r.sent) != 6000 {
		t.Errorf("%d requests made %d dead letters", len(r.sent), len(r.letters))
	}
}

func fill(part *rigPartition, records int) {
	value := make([]byte, 1024)
	for range records {
		offset := int64(len(part.log))
		part.log = append(part.log, &dlq.Record{ID: part.id.At(offset), TopicID: topicID, Key: fmt.Append(nil, offset), Value: value})
	}
}

func TestBusyPartitionsGetExtraMemory(t *testing.T) {
	configure := func(r *rig) {
		r.growTo(128)
		r.settings.HTTP.Batch = config.Batch{MaxRecords: 500, MaxBytes: 1 << 20, Wait: time.Second}
	}
	tellAll(t, []story{
		{"one of 128 fills its batches", configure, func(r *rig) {
			r.target, r.latency = always(ok), about(20*time.Millisecond)
			fill(r.partitions[77], 20_000)
			r.wait(5 * time.Second)
			if r.unfinished() > 0 || slices.Min(r.sizes) != 500 {
				r.Errorf("the batches had %v records", r.sizes)
			}
		}},
		{"all that become busy, one by one, and then get stuck stay within the budget", configure, func(r *rig) {
			r.in.Renew(0)
			for _, part := range r.partitions {
				fill(part, 10_000/int(1+part.id.Number/8))
				r.wait(200 * time.Millisecond)
			}
			var held int64
			for _, part := range r.partitions {
				held += part.p.HeldBytes()
				if part.p.WindowBytes() < 30<<10 {
					r.Errorf("%v holds only %d bytes", part.id, part.p.WindowBytes())
				}
			}
			if held > r.settings.MaxBufferBytes {
				r.Errorf("%d bytes are held", held)
			}
		}},
	})
}

// An instance that was frozen sees its requests time out, and then learns that its partitions have gone.
func TestAnOutageEndsWithTheRecordsThatShowedIt(t *testing.T) {
	tell := func(r *rig) {
		bad := dlq.Partition{Topic: "refunds"}
		r.target = always(unavailable)
		for _, tenant := range keys("t", 40, 40) {
			r.produce(tenant + "/1")
		}
		r.wait(5 * time.Second)
		if _, down := r.in.Outage(); !down {
			r.Fatal("the target is not down")
		}

		r.in.Remove(r.p)
		r.rigPartition = &rigPartition{id: bad, ledger: dlq.NewLedger(), commit: dlq.Commit{TopicID: topicID}}
		r.partitions = []*rigPartition{r.rigPartition}
		r.p = r.in.Add(core.Takeover{Partition: bad, Commit: r.commit, Ledger: r.ledger, Epoch: r.epoch})
		r.target = always(failed)
		r.produce("t0/bad")
		r.wait(time.Minute)
		r.expect("dead 0 exhausted; commit 1")
		if outage, down := r.in.Outage(); down {
			r.Errorf("the target is still down: %+v", outage)
		}
	}
	tellAll(t, []story{{"of the target", nil, tell}, {"of a host", withDestinations, tell}})
}
