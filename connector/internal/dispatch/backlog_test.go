package dispatch

import (
	"slices"
	"testing"
	"time"

	"reseek/config"
	"reseek/connector/internal/core"
	"reseek/dlq"
)

func withCap(limit int) func(*rig) {
	return func(r *rig) {
		r.settings.Retry.MaxReferences, r.settings.Retry.MaxAttempts = limit, 0
		r.source.Deletes, r.source.Retention = true, 10*time.Minute
	}
}

func withDestinationsAndCap(limit int) func(*rig) {
	return func(r *rig) {
		withDestinations(r)
		withCap(limit)(r)
		r.routes = table{}
	}
}

// stickKey has the key "t/stuck" fail, with more records behind it than the cap, until it has a backlog.
func (r *rig) stickKey() *tenants {
	r.Helper()
	target := r.faceTenants()
	target.answer["t/stuck"] = failed
	r.produce(keys("t/stuck", 300, 1)...)
	r.produceSteadily(3*time.Second, 100*time.Millisecond, 5, "well")
	if r.openBacklogs() != 1 {
		r.Fatalf("%d backlogs are open", r.openBacklogs())
	}
	return target
}

func TestCopyingFromABacklog(t *testing.T) {
	tellAll(t, []story{
		{"a null value is copied once the topic has become compacted", withCap(100), func(r *rig) {
			r.stickKey()
			null := int64(len(r.log))
			r.produce("t/stuck0!")
			r.p.SetSource(core.Source{TopicSettings: dlq.TopicSettings{Compacts: true, TombstoneRetention: 4 * time.Minute}})
			r.wait(3 * time.Minute)
			if !r.copies[null] || len(r.copies) != 1 {
				r.Errorf("there are %d copies, and scans have read %d records of %d", len(r.copies), r.scanned, len(r.log))
			}
		}},
		{"backlogs that share a scan share max_rescue_bytes", withDestinationsAndCap(200_000), func(r *rig) {
			const budget = 3000
			r.faceTenants()
			for _, name := range keys("t", 5, 5) {
				r.p.SetDestinationPaused(name, true)
				r.produce(keys(name+"/", 1000, 10)...) // these get references
			}
			r.wait(2 * time.Minute)
			for range 1000 {
				r.produce("t0/0", "t1/0", "t2/0", "t3/0", "t4/0")
			}
			r.settings.Retry.MaxRescueBytes = (5000 + budget) * r.log[0].Size()
			r.wait(6 * time.Minute)
			if copied := len(r.copies) - 5000; copied != budget || r.openBacklogs() == 0 {
				r.Errorf("%d records were copied from backlogs, of which %d are left", copied, r.openBacklogs())
			}
		}},
		{"a handover does not wait for copies that have not begun", withCap(100), func(r *rig) {
			target := r.stickKey()
			r.settings.Retry.MaxBackoff = time.Hour
			r.wait(3 * time.Minute)
			r.produce(keys("t/stuck", 50, 1)...)
			r.wait(3 * time.Minute)
			r.seeksHang = true
			r.wait(2*time.Minute + time.Second)
			r.p.Drain()
			r.wait(time.Second)
			if !r.p.Drained() {
				r.Error("the partition has not drained")
			}
			r.seeksHang = false
			r.restart()
			target.expectAllDelivered(len(r.log), 2*time.Hour)
		}},
	})
}

func TestABacklogAtTheCapLeavesRoomForReplays(t *testing.T) {
	tellAll(t, []story{
		{"a replay is applied, however many references copying has made", withCap(100), func(r *rig) {
			r.stickKey()
			r.settings.Retry.MaxRescueBytes = 250 * r.log[0].Size()
			r.wait(6 * time.Minute)
			finished := int64(len(r.log) - 1)
			r.target, r.sent = always(failed), nil
			r.command(dlq.Replay, finished)
			if !slices.Contains(r.sent, finished) {
				r.Errorf("the replay waits, with %d references", len(r.ledger.Open))
			}
		}},
		{"replays that fail are still bounded", withCap(100), func(r *rig) {
			r.target = always(ok)
			r.produce(keys("old", 300, 1)...)
			target := r.stickKey()
			target.answer["old"] = failed
			for offset := range int64(300) {
				r.command(dlq.Replay, offset)
			}
			if r.peak > 200 {
				r.Errorf("there were %d references at once", r.peak)
			}
		}},
	})
}

func TestRecordsWithNoDestinationStopAPartitionOnlyAtTheCap(t *testing.T) {
	r := newRig(t, withDestinationsAndCap(100))
	r.settings.Retry.OnRejected = config.Hold
	target := r.faceTenants()
	target.answer["/"] = rejected
	r.produce(append(keys("/", 3000, 3000), "well/1")...)
	r.wait(time.Minute)
	if target.accepted["well"] == 0 && !r.p.AtCap() {
		t.Errorf("the partition has stopped with %d references, and is not said to be at the cap", len(r.ledger.Open))
	}
}

func TestACursorKeepsToTheCapWhenAKeyCanGetNoBacklog(t *testing.T) {
	r := newRig(t, withDestinationsAndCap(500))
	target := r.faceTenants()
	target.answer["t/stuck"] = failed
	r.p.SetDestinationPaused("t", true)
	r.produce(keys("t/stuck", 10_000, 1)...)
	r.wait(3 * time.Second)
	r.in.AllowBacklogs(false)
	r.p.SetDestinationPaused("t", false)
	r.produceSteadily(20*time.Second, 100*time.Millisecond, 5, "well")
	if r.peak > 1000 {
		t.Errorf("there were %d references at once", r.peak)
	}
	target.expectAllDelivered(len(r.log), 3*time.Minute)
}

func (r *rig) discardBacklog(b dlq.Backlog) {
	r.p.Command(dlq.Command{Action: dlq.DiscardBacklog, Backlog: b.Selector, TopicID: topicID, Offset: r.commit.Offset - 1})
}

func TestDiscardsOfBacklogsShareARoundOfWrites(t *testing.T) {
	r := newRig(t, withDestinationsAndCap(100))
	r.faceTenants()
	names := keys("t", 20, 20)
	for _, name := range names {
		r.p.SetDestinationPaused(name, true)
	}
	r.produceSteadily(3*time.Second, 50*time.Millisecond, 5, names...)
	r.wait(time.Second)
	open, _ := r.ledger.Backlogs()
	r.stalled = true
	for _, b := range open {
		r.discardBacklog(b)
	}
	r.runUntilIdle()
	if len(open) != len(names) || len(r.writes) != len(open) {
		t.Errorf("the first round has %d writes, for %d backlogs", len(r.writes), len(open))
	}
}

func TestABacklogThatIsEndingIsNotWrittenAgain(t *testing.T) {
	r := newRig(t, withCap(100))
	r.stickKey()
	open, _ := r.ledger.Backlogs()
	r.stalled = true
	r.discardBacklog(open[0])
	r.runUntilIdle()
	r.p.RewriteAll()
	r.stalled = false
	r.wait(time.Second)
	if r.openBacklogs() > 0 {
		t.Error("Kafka has a backlog that its owner has ended")
	}
}

func TestRecordsThatExpireInABacklog(t *testing.T) {
	withTTL := func(r *rig) {
		withDestinationsAndCap(600)(r)
		r.settings.TTL, r.source.Retention = time.Minute, 0
	}
	tellAll(t, []story{
		{"do not keep a destination with a held record from being probed", withTTL, func(r *rig) {
			target := r.faceTenants()
			r.settings.Retry.OnRejected, target.answer["t"] = config.Hold, rejected
			r.produce("t/held")
			r.wait(time.Second)
			target.answer["t"] = unavailable
			r.produce(keys("t/", 20_000, 20_000)...)
			r.produceSteadily(2*time.Minute, time.Second, 5, "well")
			clear(target.answer)
			r.produce("t/new")
			r.wait(time.Minute)
			target.expectOnTime("t", 1, time.Minute)
		}},
		{"get references no faster than they are dead-lettered", withTTL, func(r *rig) {
			r.faceTenants()
			r.p.SetDestinationPaused("t", true)
			r.produce(keys("t/", 20_000, 20_000)...)
			r.wait(2 * time.Minute)
			r.lettersHang = true
			r.p.SetDestinationPaused("t", false)
			r.produceSteadily(10*time.Second, time.Second, 5, "well")
			if r.peak > 1200 || r.openBacklogs() != 1 {
				r.Errorf("there were %d references at once, and %d backlogs are open", r.peak, r.openBacklogs())
			}
		}},
	})
}

func TestABacklogDoesNotEndInMarkersThatReplacedItsRecords(t *testing.T) {
	r := newRig(t, withCap(100))
	target := r.stickKey()
	open, _ := r.ledger.Backlogs()
	clear(r.log[open[0].From:])
	r.gapEpoch = 1
	clear(target.answer)
	r.wait(2 * time.Minute)
	if len(r.ledger.Open) > 0 || r.openBacklogs() != 1 {
		t.Errorf("before the reader has found the truncation, %d references and %d backlogs are open", len(r.ledger.Open), r.openBacklogs())
	}
}
