package simulation

import (
	"strconv"
	"testing"
	"time"

	"reseek/config"
	"reseek/connector/sink"
	"reseek/dlq"
)

// A steady schedule has a backlog of good records and a target that stays half broken or down. After a
// few crashes and rebalances it is left alone, so that what reseek then makes of the target can be measured.

const (
	steadyBacklog = 400
	steadyRate    = 20 // a second, of the quota and the queue alike
	steadyStorm   = 3000
	steadyOutage  = 16_000
	steadyPeriod  = 5000 // in one of these the rate must be right
	steadyPeriods = 8
)

func (w *world) makeSteady() {
	w.keys, w.stormLasts = 150, steadyStorm
	w.topic = dlq.TopicSettings{Deletes: true}
	w.settings = config.Connector{
		Ordering: config.OrderKey, Concurrency: 32, MaxBufferBytes: 1 << 20, OnNull: config.NullSend,
		HTTP: config.HTTP{Batch: config.Batch{MaxRecords: 1}},
		Retry: config.Retry{
			MaxAttempts: 10, Backoff: 300 * time.Millisecond, MaxBackoff: 2 * time.Second, MaxRetryAfter: 2 * time.Second,
			OnExhausted: config.DeadLetter, OnRejected: config.DeadLetter, MaxReferences: 1000,
		},
	}
	w.thresholds.Health.LongRun, w.thresholds.Health.MinProbeInterval = 20, 50*time.Millisecond
	w.target = target{}
	switch w.IntN(4) {
	case 0:
		w.target.queue, w.settings.HTTP.Timeout = &queue{}, queueTimeout*time.Millisecond
	case 1:
		w.target.downUntil = dawn + steadyOutage + 3*tickEvery
		w.target.downAs = choose(w, serverError, unavailable, unreachable, noToken, noSchema)
		w.target.outages++
		w.settings.Concurrency, w.keys = 4, 10*steadyBacklog
	default:
		w.target.quota = w.newQuota(steadyRate)
	}
}

func (w *world) planSteady() {
	for range steadyBacklog {
		w.produce()
	}
	for range w.IntN(3) {
		w.after(w.upTo(steadyStorm-1), choose(w, w.crash, w.rebalance))
	}
}

// checkSteady is promise 8, and the half of promise 5 that keeps the backlog in the source. Its bounds
// are for the worst of many thousands of short runs. The dispatcher's own tests hold it to closer ones.
func (w *world) checkSteady() {
	w.tally["steady"]++
	if w.target.outages > 0 {
		w.runFor(steadyOutage - steadyStorm)
		if referred := w.referred(); referred > steadyBacklog*3/4 {
			w.broke("5/backlog-stays", "the outage has made %d references", referred)
		}
		return
	}
	t := &w.target
	var accepted, turnedAway int
	for range steadyPeriods {
		t.accepted, t.turnedAway = 0, 0
		w.runFor(steadyPeriod)
		accepted, turnedAway = t.accepted, t.turnedAway
		w.logf("%d requests were accepted, and %d turned away", accepted, turnedAway)
		if turnedAway <= accepted/5 && accepted >= steadyRate*steadyPeriod/1000*4/5 {
			return
		}
		for range accepted {
			w.produce()
		}
	}
	w.broke("8/finds-the-rate", "in the end %d requests were accepted, and %d turned away", accepted, turnedAway)
}

// In each of these schedules two instances share a small quota. Each takes what the other
// gives up, so each finds that slowing down does not lower its share of refusals.
func TestInstancesThatShareASmallQuotaFindItsRate(t *testing.T) {
	for _, seed := range []uint64{163537, 187546, 214888, 219746, 369044} {
		t.Run(strconv.FormatUint(seed, 10), func(t *testing.T) {
			w := newWorld(seed, nil)
			if w.kind != steady || w.target.quota == nil || len(w.partitions) < 2 || len(w.processes) < 2 {
				t.Fatal("the schedules have changed, and this seed has no shared quota")
			}
			if broken := w.run(); broken != "" {
				t.Error(broken)
			}
		})
	}
}

func (w *world) referred() (n int) {
	for _, p := range w.partitions {
		for _, r := range p.history {
			if r.referred {
				n++
			}
		}
	}
	return n
}

func (w *world) runFor(ms dlq.Time) {
	end := w.now + ms
	w.until(func() bool { return w.now >= end })
}

// checkCeilings is the rest of promise 8: no process goes over concurrency or rate_limit.
func (p *process) checkCeilings(outcomes []sink.Outcome) {
	w := p.w
	if p.inFlight > w.settings.Concurrency {
		w.broke("8/ceilings", "%v has %d requests in flight", p, p.inFlight)
	}
	limit := w.settings.RateLimit
	if limit == 0 || outcomes[0].Status == 0 { // it may not have gone to the target
		return
	}
	p.rateDebt = max(p.rateDebt-w.now.Sub(p.rateDebtAt).Seconds()*limit, 0) + 1
	p.rateDebtAt = w.now
	if p.rateDebt > 3 {
		w.broke("8/ceilings", "%v is over the rate limit", p)
	}
}
