package dispatch

import (
	"testing"
	"time"

	"reseek/config"
	"reseek/connector/internal/core"
	"reseek/dlq"
)

func (r *rig) command(action dlq.Action, offset int64) {
	c := dlq.Command{Action: action, Offset: offset, TopicID: topicID}
	if action == dlq.Edit || action == dlq.Replay {
		c.Opens = new(dlq.Refer(r.log[offset]))
		c.Opens.Generation, c.Opens.Copy = 7, &dlq.Copy{Epoch: -1}
	}
	r.p.Command(c)
	r.wait(core.TickInterval)
}

func TestCommands(t *testing.T) {
	holding := func(r *rig) { r.settings.Retry.OnRejected = config.Hold }
	heldWithTwoBehind := func(r *rig) {
		r.produce("a", "a", "a")
		r.answer(0, rejected)
		r.expect("0 held 1, 1 waiting 0, 2 waiting 0; commit 3")
	}
	tellAll(t, []story{
		{"discarding the first lets those behind it go", holding, func(r *rig) {
			heldWithTwoBehind(r)
			r.command(dlq.Discard, 1)
			r.expect("0 held 1, 2 waiting 0; commit 3")
			r.command(dlq.Discard, 0)
			r.expect("sending 2; 2 waiting 0; commit 3")
		}},
		{"an edited record stays held, and a retry of the old generation is refused", holding, func(r *rig) {
			heldWithTwoBehind(r)
			r.command(dlq.Edit, 0)
			r.command(dlq.Retry, 0)
			r.expect("0 held 0, 1 waiting 0, 2 waiting 0; commit 3")
			r.p.Command(dlq.Command{Action: dlq.Retry, TopicID: topicID, Generation: 7})
			r.runUntilIdle()
			if r.inFlight[0].Items[0].Generation != 7 {
				r.Fatal(r)
			}
		}},
		{"a replay joins the end of its key's queue, also after a restart", holding, func(r *rig) {
			r.produce("a", "a")
			r.answer(0, ok)
			r.answer(1, rejected)
			r.command(dlq.Replay, 0)
			r.restart()
			r.expect("0 waiting 0, 1 held 1; commit 2")
			r.command(dlq.Discard, 1)
			r.expect("sending 0; 0 waiting 0; commit 2")
		}},
		{"a discard waits until the commit has passed the record", holding, func(r *rig) {
			r.produce("slow", "a")
			r.answer(1, rejected)
			r.command(dlq.Discard, 1)
			r.expect("sending 0; 1 held 1; commit 0")
			r.answer(0, ok)
			r.wait(core.TickInterval)
			r.expect("commit 2")
		}},
		{"an edit is stored before its receipt, even if it has been delivered by then", nil, func(r *rig) {
			r.produce("a", "b")
			r.answer(0, failed)
			r.stalled = true
			r.answer(1, failed)
			r.command(dlq.Edit, 0)
			r.answer(0, ok)
			r.writes = nil
			r.p.WritesDone()
			r.runUntilIdle()
			if edit := r.writes[0].Reference; edit == nil || edit.Generation != 7 || r.writes[1].Receipt == nil {
				r.Errorf("the writes are %+v", r.writes)
			}
		}},
		{"a pause stops first tries and retries", nil, func(r *rig) {
			r.produce("a")
			r.answer(0, failed)
			r.p.SetPaused(true)
			r.produce("b")
			r.wait(time.Minute)
			r.expect("0 retrying 1; commit 1")
			r.p.SetPaused(false)
			r.runUntilIdle()
			r.expect("sending 0, 1; 0 retrying 1; commit 1")
		}},
	})
}
