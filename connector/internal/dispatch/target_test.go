package dispatch

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"reseek/connector/sink"
	"reseek/dlq"
)

func TestAnOutageLeavesTheBacklogInTheSource(t *testing.T) {
	for _, tc := range []struct {
		answer         sink.Outcome
		keys           int
		mostReferences int
	}{
		{unreachable, 1000, 150},
		{unreachable, 2, 2},
		{unavailable, 1000, 800},
		{unavailable, 4, 800},
		{failed, 1000, 1800},
		{failed, 20, 1800},
	} {
		t.Run(fmt.Sprint(tc.answer.Status, " with ", tc.keys, " keys"), func(t *testing.T) {
			r := newRig(t, nil)
			r.target = always(tc.answer)
			r.produce(keys("k", 20_000, tc.keys)...)
			r.wait(30 * time.Second)
			if _, down := r.in.Outage(); !down || r.peak > tc.mostReferences || len(r.letters) > 0 {
				t.Fatalf("down: %t, with %d references and %d dead letters", down, r.peak, len(r.letters))
			}
			for offset, ref := range r.ledger.Open {
				if ref.Attempts > 0 {
					t.Fatalf("offset %d has spent %d attempts", offset, ref.Attempts)
				}
			}
			r.target = always(ok)
			r.wait(10 * time.Second)
			r.expect("commit 20000")
		})
	}
}

func TestRequestsSentIntoAnOutageSpendNoAttemptOnceItHasEnded(t *testing.T) {
	r := newRig(t, func(r *rig) { r.settings.Retry.MaxAttempts = 1 })
	r.produce(keys("k", 40, 40)...)
	for offset := range int64(40) {
		r.answer(offset, map[bool]sink.Outcome{true: ok, false: failed}[offset == 20])
	}
	r.target = always(ok)
	r.wait(10 * time.Second)
	r.expect("commit 40")
}

func TestASlowRecoveryLeavesUnreadRecordsInTheSource(t *testing.T) {
	r := newRig(t, nil)
	r.target = always(failed)
	r.produce(keys("k", 2000, 200)...)
	r.wait(5 * time.Second)
	before := r.peak
	for r.target = nil; r.commit.Offset < 2000 && r.now < dawn.Add(time.Minute); r.wait(60 * time.Millisecond) {
		for _, offset := range slices.Sorted(maps.Keys(r.inFlight)) {
			r.answer(offset, ok)
		}
	}
	if r.peak > before+200 {
		t.Errorf("the outage left %d references, and the recovery made that %d", before, r.peak)
	}
}

func TestBadRecordsDoNotStallHealthyOnes(t *testing.T) {
	for _, tc := range []struct {
		name        string
		answer      sink.Outcome
		bad         []string
		within      time.Duration
		deadLetters int
	}{
		{"500 in a row", failed, keys("bad", 500, 500), 0, 500},
		{"a run longer than is tried at full speed", failed, keys("bad", 2500, 2500), time.Second, 2500},
		{"one key's 429s", unavailable, keys("bad", 10_000, 1), time.Second, 0},
		{"one tenant's 429s", unavailable, keys("bad", 500, 500), time.Second, 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			r, accepted := newRig(t, nil), 0
			r.target = func(record *dlq.Record) sink.Outcome {
				if bytes.HasPrefix(record.Key, []byte("bad")) {
					return tc.answer
				}
				accepted++
				return ok
			}
			r.produce(append(tc.bad, keys("good", 100, 100)...)...)
			r.wait(tc.within)
			if accepted != 100 {
				t.Fatalf("%d healthy records were accepted after %v", accepted, tc.within)
			}
			r.wait(time.Minute)
			if len(r.letters) != tc.deadLetters {
				t.Errorf("%d dead letters, want %d", len(r.letters), tc.deadLetters)
			}
		})
	}
}

func TestRecoveryRampsUp(t *testing.T) {
	r := newRig(t, nil)
	r.target = always(unreachable)
	r.produce(keys("k", 1000, 1000)...)
	r.target = nil
	r.wait(Defaults().Health.MinProbeInterval)
	for _, want := range []int{2, 4, 8, 16, 32, 64, 64} {
		for _, offset := range r.sent[len(r.sent)-len(r.inFlight):] {
			r.answer(offset, ok)
		}
		if len(r.inFlight) != want {
			t.Fatalf("%d requests in flight, want %d", len(r.inFlight), want)
		}
	}
}

func TestRetriesThatHangLeaveRoomForFirstTries(t *testing.T) {
	r := newRig(t, func(r *rig) { r.settings.Concurrency = 4 })
	r.target = always(failed)
	r.produce(keys("bad", 10, 10)...)
	r.target = nil
	r.wait(time.Second)
	r.produce("good")
	if _, sent := r.inFlight[10]; !sent || len(r.inFlight) != 4 {
		t.Fatal(r)
	}
}
