package dispatch

import (
	"testing"
	"time"

	"reseek/config"
	"reseek/connector/internal/core"
	"reseek/dlq"
)

func TestRetentionAndCompaction(t *testing.T) {
	anHour := func(r *rig) {
		r.source.Deletes, r.source.Retention, r.settings.Retry.OnRejected = true, time.Hour, config.Hold
	}
	compacted := func(r *rig) { r.source.Compacts = true }
	tellAll(t, []story{
		{"held and waiting records are copied at half their retention", anHour, func(r *rig) {
			r.produce("a", "a")
			r.answer(0, rejected)
			r.wait(29 * time.Minute)
			r.expect("0 held 1, 1 waiting 0; commit 2")
			r.wait(2 * time.Minute)
			r.expect("0 held 1, 1 waiting 0; copied 0, 1; commit 2")

			r.log[0], r.log[1], r.target = nil, nil, always(ok)
			r.p.Command(dlq.Command{Action: dlq.Retry, TopicID: topicID})
			r.runUntilIdle()
			r.expect("commit 2")
		}},
		{"or when half of the size limit has been written after them", anHour, func(r *rig) {
			r.produce("a", "a")
			r.answer(0, rejected)
			r.source.SizeRiskBelow = 1
			r.p.SetSource(r.source)
			r.wait(time.Second)
			r.expect("0 held 1, 1 waiting 0; copied 0; commit 2")
		}},
		{"a long outage copies unread records within the budget", func(r *rig) {
			anHour(r)
			r.settings.Retry.MaxRescueBytes = 3 * (&dlq.Record{Key: []byte("a"), Value: []byte("value")}).Size()
		}, func(r *rig) {
			r.target = always(unreachable)
			r.produce("a", "a", "a", "a")
			r.wait(31 * time.Minute)
			r.expect("0 retrying 0, 1 waiting 0, 2 waiting 0; copied 0, 1, 2; commit 3")
		}},
		{"a null value is copied before it gets a reference", compacted, func(r *rig) {
			r.produce("a", "a!")
			r.answer(0, failed)
			r.wait(2 * core.TickInterval)
			r.expect("0 retrying 1, 1 waiting 0; copied 1; commit 2")
		}},
		{"a value that compaction removed is superseded", compacted, func(r *rig) {
			r.produce("a")
			r.answer(0, failed)
			r.log[0] = nil
			r.wait(time.Second)
			r.expect("commit 1")
		}},
		{"any other missing record is lost", nil, func(r *rig) {
			r.produce("a")
			r.answer(0, failed)
			r.log[0] = nil
			r.wait(time.Second)
			r.expect("dead 0 lost; commit 1")
		}},
		{"an unread range that is gone is one dead letter", nil, func(r *rig) {
			r.read, r.log = nil, make([]*dlq.Record, 40)
			r.p.ReadBelowLogStart(40)
			r.runUntilIdle()
			r.expect("dead 0 lost; commit 40")
			if r.letters[0].LastOffset != 39 {
				r.Errorf("the range ends at %d", r.letters[0].LastOffset)
			}
		}},
	})
}
