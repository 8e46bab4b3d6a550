package dispatch

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"reseek/connector/sink"
	"reseek/dlq"
)

func withPartitions(n int) func(*rig) {
	return func(r *rig) {
		r.growTo(n)
		r.settings.Retry.MaxAttempts, r.settings.HTTP.Timeout = 1, 30*time.Second // so that any attempt shows as a dead letter
	}
}

func (r *rig) expectQuotaUsed(q *quota, from, to int) {
	r.Helper()
	accepted, refused := q.between(from, to)
	used := float64(accepted) / (q.perSecond * float64(to-from))
	r.Logf("%.0f%% used, %.3f refusals a record, %d references", 100*used, float64(refused)/float64(accepted), r.opened)
	if used < 0.9 || refused*10 > accepted {
		r.Errorf("from second %d to %d, want 90%% of the quota used, with at most 1 refusal for 10 records", from, to)
	}
}

func (r *rig) expectNoHarm() {
	r.Helper()
	if r.opened >= 2000 || r.attempts > 0 || len(r.letters) > 0 {
		r.Errorf("%d references, with up to %d attempts, and %d dead letters", r.opened, r.attempts, len(r.letters))
	}
}

func quotasOf(perSecond float64) map[string]quota {
	return map[string]quota{
		"bucket":                  {perSecond: perSecond, burst: perSecond, status: 429},
		"bucket with Retry-After": {perSecond: perSecond, burst: perSecond, status: 429, retryAfter: true},
		"small bucket of 503s":    {perSecond: perSecond, burst: max(perSecond/10, 2), status: 503},
		"window":                  {perSecond: perSecond, window: time.Second, status: 429},
		"window with Retry-After": {perSecond: perSecond, window: time.Second, status: 429, retryAfter: true},
	}
}

func TestAQuotaIsUsedAndNotOverrun(t *testing.T) {
	for _, tc := range []struct {
		perSecond        float64
		partitions, keys int
		latency          time.Duration
		from, to         int // the seconds that are checked
	}{
		{200, 8, 10_000, 5 * time.Millisecond, 0, 60},
		{200, 1, 300, 5 * time.Millisecond, 0, 60},
		{200, 2, 10_000, 100 * time.Millisecond, 0, 60},
		{100, 4, 4000, 5 * time.Millisecond, 0, 40},
		{1000, 2, 10_000, 5 * time.Millisecond, 0, 25},
		{10, 2, 1000, 50 * time.Millisecond, 20, 120},
	} {
		for name, q := range quotasOf(tc.perSecond) {
			t.Run(fmt.Sprintf("%s %+v", name, tc), func(t *testing.T) {
				r := newRig(t, withPartitions(tc.partitions))
				r.face(&q, tc.latency)
				r.produce(keys("k", 4000+int(tc.perSecond)*tc.to, tc.keys)...)
				for range tc.to * 10 {
					r.wait(100 * time.Millisecond)
					if outage, down := r.in.Outage(); down {
						t.Fatalf("the quota is taken for an outage: %+v", outage)
					}
				}
				r.expectQuotaUsed(&q, tc.from, tc.to)
				for _, part := range r.partitions { // which gives a reference to whatever has been overtaken
					part.p.Drain()
				}
				r.wait(time.Second)
				r.expectNoHarm()
			})
		}
	}
}

func TestAQuotaIsSharedByThreeInstances(t *testing.T) {
	for seed := range uint64(2) {
		for name, q := range quotasOf(200) {
			t.Run(name, func(t *testing.T) {
				var rigs []*rig
				for i := range 3 {
					r := newRig(t, withPartitions(1))
					r.face(&q, time.Duration(1+i*int(seed))*time.Millisecond)
					r.produce(keys("k", 12_000, 5000)...)
					rigs = append(rigs, r)
				}
				random := rand.New(rand.NewPCG(3, seed))
				for now := dawn + 1; now < dawn.Add(time.Minute); now++ {
					for _, i := range random.Perm(len(rigs)) {
						if rigs[i].nextEvent(now+1) == now {
							rigs[i].step(now)
						}
					}
				}
				rigs[0].expectQuotaUsed(&q, 0, 60)
				for i, r := range rigs {
					r.expectNoHarm()
					if delivered := 12_000 - r.unfinished(); delivered < 1200 {
						t.Errorf("instance %d got only %d records through", i, delivered)
					}
				}
			})
		}
	}
}

func TestAQuotaThatChangesIsFollowed(t *testing.T) {
	for name, q := range quotasOf(200) {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, withPartitions(4))
			r.face(&q, 5*time.Millisecond)
			r.produce(keys("k", 27_000, 10_000)...)
			r.wait(20 * time.Second)
			for i, perSecond := range []float64{100, 200, 400} {
				q.perSecond = perSecond
				r.wait(30 * time.Second)
				r.expectQuotaUsed(&q, 35+30*i, 50+30*i)
			}
			r.expectNoHarm()
		})
	}
}

func TestALongWindowIsWaitedOutAndIsNoOutage(t *testing.T) {
	q := quota{perSecond: 20, window: time.Minute, status: 429, retryAfter: true}
	r := newRig(t, withPartitions(4))
	r.face(&q, 20*time.Millisecond)
	r.produce(keys("k", 20_000, 10_000)...)
	for range 600 {
		r.wait(time.Second)
		if outage, down := r.in.Outage(); down {
			t.Fatalf("the quota is taken for an outage: %+v", outage)
		}
	}
	r.expectQuotaUsed(&q, 0, 600)
	r.expectNoHarm()
}

func TestBatchesStayFullUnderAQuota(t *testing.T) {
	q := quota{perSecond: 20, burst: 20, status: 429}
	r := newRig(t, func(r *rig) {
		withPartitions(2)(r)
		batchesOf(20)(r)
	})
	r.faceInBatches(&q, always(ok))
	r.produce(keys("k", 40_000, 40_000)...)
	r.wait(time.Minute)
	if delivered := 40_000 - r.unfinished(); delivered < 20*20*60*85/100 || len(r.letters) > 0 {
		t.Errorf("%d records were delivered, and %d dead-lettered", delivered, len(r.letters))
	}
}

func TestABadRecordIsSplitOffItsBatchUnderAQuota(t *testing.T) {
	r := newRig(t, func(r *rig) {
		batchesOf(20)(r)
		r.settings.Retry.MaxAge = time.Minute
	})
	r.faceInBatches(&quota{perSecond: 20, burst: 20, status: 429}, func(record *dlq.Record) sink.Outcome {
		if record.ID.Offset == 3010 {
			return unavailable
		}
		return ok
	})
	r.produce(keys("k", 35_000, 35_000)...)
	r.wait(80 * time.Second)
	if len(r.letters) != 1 || r.letters[0].ID.Offset != 3010 {
		t.Errorf("want 3010 alone to be dead-lettered: %d are", len(r.letters))
	}
}

func TestAnOutageOf500sUnderASlowPaceSpendsNoAttempts(t *testing.T) {
	r := newRig(t, withPartitions(1))
	r.face(&quota{perSecond: 5, burst: 5, status: 429}, 20*time.Millisecond)
	r.produce(keys("k", 2000, 2000)...)
	r.wait(time.Minute)
	r.target = always(failed)
	r.wait(time.Minute)
	if len(r.letters) > 0 {
		t.Errorf("%d dead letters", len(r.letters))
	}
}

func TestSettingTheClockBackStopsNothing(t *testing.T) {
	q := quota{perSecond: 100, burst: 100, status: 429}
	r := newRig(t, withPartitions(1))
	r.face(&q, 5*time.Millisecond)
	r.produce(keys("k", 5000, 5000)...)
	r.wait(10 * time.Second)
	r.target, r.latency = always(ok), nil
	r.wait(time.Second)
	r.step(r.now.Add(-time.Hour))
	r.wait(20 * time.Second)
	if left := r.unfinished(); left > 0 {
		t.Errorf("%d records are left: %+v", left, r.in.Status())
	}
}

func TestASlowTargetIsSoonBackAtFullConcurrency(t *testing.T) {
	r := newRig(t, withPartitions(1))
	r.target = always(unreachable)
	r.produce(keys("k", 5000, 5000)...)
	r.target, r.latency = always(ok), about(20*time.Second)
	r.wait(8 * 20 * time.Second) // the limit doubles with each round trip
	if status := r.in.Status(); status.Limit != 64 {
		t.Errorf("got %+v", status)
	}
}

func TestATargetThatComesBackSlowerGetsFullConcurrency(t *testing.T) {
	for _, latency := range []time.Duration{20 * time.Millisecond, 45 * time.Millisecond, 500 * time.Millisecond} {
		r := newRig(t, withPartitions(1))
		r.target, r.latency = always(ok), about(2*time.Millisecond)
		r.produce(keys("before", 100, 100)...)
		r.wait(time.Second)
		r.target, r.latency = always(sink.Outcome{Result: sink.Unavailable, Cause: "timed out"}), func() time.Duration { return 30 * time.Second }
		r.produce(keys("k", 20_000, 20_000)...)
		r.wait(time.Minute)
		r.target, r.latency = always(ok), about(latency)
		r.wait(45 * time.Second)
		if status := r.in.Status(); status.Limit != 64 || status.Wait == TargetDown {
			t.Errorf("at %v, got %+v", latency, status)
		}
	}
}

func TestATargetThatQueuesIsNotOverrun(t *testing.T) {
	for _, tc := range []struct {
		workers, concurrency int
		work, timeout        time.Duration
		from                 int // the first second that is checked
	}{
		{8, 256, 50 * time.Millisecond, 500 * time.Millisecond, 0},
		{8, 64, 50 * time.Millisecond, 30 * time.Second, 0},
		{8, 256, 50 * time.Millisecond, 150 * time.Millisecond, 0},
		{1, 64, 20 * time.Millisecond, 500 * time.Millisecond, 0},
		{4, 64, 500 * time.Millisecond, 5 * time.Second, 15}, // the first 64 alone are eight seconds of work,
	} {
		t.Run(fmt.Sprintf("%+v", tc), func(t *testing.T) {
			w := workers{freeAt: make([]dlq.Time, tc.workers), work: about(tc.work), timeout: tc.timeout}
			r := newRig(t, func(r *rig) {
				withPartitions(4)(r)
				r.settings.Concurrency, r.settings.HTTP.Timeout = tc.concurrency, tc.timeout
			})
			r.queueAt(&w)
			r.produce(keys("k", 20_000, 10_000)...)
			r.wait(time.Minute)
			accepted, timedOut := w.between(tc.from, 60)
			used := float64(accepted) / (float64(tc.workers*(60-tc.from)) / tc.work.Seconds())
			queue := w.freeAt[0].Sub(r.now)
			t.Logf("%.0f%% of its capacity, %d time-outs, and a queue of %v", 100*used, timedOut, queue)
			if used < 0.85 || queue > 3*tc.work+100*time.Millisecond {
				t.Error("want 85% of its capacity, with a short queue")
			}
			r.expectNoHarm()
		})
	}
}

func TestPacingCostsLittleWhereLoadIsNotTheCause(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	atRandom := func(share float64) func(*dlq.Record) sink.Outcome {
		return func(*dlq.Record) sink.Outcome {
			if random.Float64() < share {
				return unavailable
			}
			return ok
		}
	}
	oneTenant := func(record *dlq.Record) sink.Outcome {
		if bytes.HasSuffix(record.Key, []byte("0")) {
			return throttled
		}
		return ok
	}
	var tenantQuota *quota
	var clock *dlq.Time
	tenantWithQuota := func(record *dlq.Record) sink.Outcome {
		if bytes.HasSuffix(record.Key, []byte("0")) {
			return tenantQuota.answer(*clock)
		}
		return ok
	}
	constant := func(latency time.Duration) func(*rig) time.Duration {
		next := about(latency)
		return func(*rig) time.Duration { return next() }
	}
	for _, tc := range []struct {
		name    string
		target  func(*dlq.Record) sink.Outcome
		latency func(*rig) time.Duration
		want    float64
	}{
		{"healthy", always(ok), constant(200 * time.Millisecond), 0.99},
		{"with a long tail", always(ok), func(*rig) time.Duration { return time.Duration(random.ExpFloat64() * random.ExpFloat64() * 3e8) }, 0.97},
		{"slower from one moment on", always(ok), func(r *rig) time.Duration {
			return map[bool]time.Duration{true: 50, false: 400}[r.now < dawn+2000] * time.Millisecond
		}, 0.9},
		{"30% fail", atRandom(0.3), constant(200 * time.Millisecond), 0.9},
		{"30% fail, slowly", atRandom(0.3), constant(time.Second), 0.85},
		{"8% fail", atRandom(0.08), constant(200 * time.Millisecond), 0.9},
		{"60% fail", atRandom(0.6), constant(200 * time.Millisecond), 0.85},
		{"a tenth of the keys have a quota", tenantWithQuota, constant(200 * time.Millisecond), 0.75},
		{"with a few fast answers", always(ok), func(*rig) time.Duration {
			return map[bool]time.Duration{true: 5, false: 300}[random.IntN(100) == 0] * time.Millisecond
		}, 0.95},
		{"a tenth of the keys are refused", oneTenant, constant(200 * time.Millisecond), 0.9},
		{"30% fail, with Retry-After", func(record *dlq.Record) sink.Outcome {
			outcome := atRandom(0.3)(record)
			outcome.RetryAfter = time.Second
			return outcome
		}, constant(200 * time.Millisecond), 0.85},
	} {
		t.Run(tc.name, func(t *testing.T) {
			delivered := func(noPacing bool) (n int) {
				r := newRig(t, func(r *rig) {
					withPartitions(4)(r)
					r.settings.NoPacing, r.settings.Retry.MaxAttempts = noPacing, 20
				})
				tenantQuota, clock = &quota{perSecond: 5, burst: 5, status: 429, tally: newTally()}, &r.now
				r.latency = func() time.Duration { return tc.latency(r) }
				r.target = func(record *dlq.Record) sink.Outcome {
					outcome := tc.target(record)
					if outcome.Result == sink.Delivered {
						n++
					}
					return outcome
				}
				r.produce(keys("k", 15_000, 15_000)...)
				r.wait(40 * time.Second)
				return n
			}
			auto, off := delivered(false), delivered(true)
			t.Logf("%d records against %d", auto, off)
			if float64(auto) < tc.want*float64(off) {
				t.Errorf("want %.0f%% of what is delivered with pacing off", 100*tc.want)
			}
		})
	}
}

func TestBurstsOfAThrottledTenantDelayNoOther(t *testing.T) {
	for _, retryAfter := range []time.Duration{0, time.Second} {
		r, accepted := newRig(t, nil), 0
		r.latency = about(5 * time.Millisecond)
		r.target = func(record *dlq.Record) sink.Outcome {
			if bytes.HasPrefix(record.Key, []byte("greedy")) {
				return sink.Outcome{Result: sink.Unavailable, Status: 429, RetryAfter: retryAfter}
			}
			accepted++
			return ok
		}
		var all []string
		for burst := range 10 {
			all = append(all, keys(fmt.Sprint("greedy", burst, "-"), 100, 100)...)
			all = append(all, keys(fmt.Sprint("other", burst, "-"), 20, 20)...)
		}
		r.produce(all...)
		r.wait(2 * time.Second)
		if accepted != 200 {
			t.Errorf("with Retry-After %v, the others got %d of 200 through", retryAfter, accepted)
		}
	}
}

func TestAMomentOf503sLeavesNoSlowPaceBehind(t *testing.T) {
	for _, lasts := range []time.Duration{300 * time.Millisecond, 1500 * time.Millisecond, 10 * time.Second} {
		r := newRig(t, withPartitions(2))
		r.latency, r.target = about(10*time.Millisecond), always(unavailable)
		r.produce(keys("k", 10_000, 10_000)...)
		r.wait(lasts)
		r.target = always(ok)
		r.wait(lasts/8 + 4*time.Second)
		if left := r.unfinished(); left > 0 {
			t.Errorf("after an outage of %v, %d records are left: %+v", lasts, left, r.in.Status())
		}
	}
}

func TestCongestionSpendsNoAttemptWithPacingOff(t *testing.T) {
	q := quota{perSecond: 200, burst: 200, status: 429}
	r := newRig(t, func(r *rig) {
		withPartitions(2)(r)
		r.settings.NoPacing = true
	})
	r.face(&q, 100*time.Millisecond)
	r.produce(keys("k", 4000, 4000)...)
	r.wait(10 * time.Second)
	if accepted, refused := q.between(0, 10); refused < accepted || r.attempts > 0 || len(r.letters) > 0 {
		t.Errorf("%d refusals for %d records made %d attempts and %d dead letters", refused, accepted, r.attempts, len(r.letters))
	}
}

func TestARefusalDoesNotUseUpALastTry(t *testing.T) {
	r, random := newRig(t, nil), rand.New(rand.NewPCG(5, 5))
	r.latency = about(20 * time.Millisecond)
	r.target = func(record *dlq.Record) sink.Outcome {
		switch {
		case random.IntN(2) == 0:
			return throttled
		case record.ID.Offset == 0:
			return failed
		}
		return ok
	}
	r.produce(keys("poisoned", 20, 1)...)
	for second := range 600 {
		r.produce(keys(fmt.Sprint("other", second, "-"), 20, 20)...)
		r.wait(time.Second)
	}
	if len(r.letters) != 1 || r.letters[0].ID.Offset != 0 {
		t.Errorf("want the first record alone to be dead-lettered: %d are", len(r.letters))
	}
}

func TestMaxAgeRunsFromTheFirstRefusal(t *testing.T) {
	r := newRig(t, func(r *rig) { r.settings.Retry.MaxAge = 5 * time.Second })
	r.latency, r.target = about(5*time.Millisecond), always(throttled)
	r.produce(keys("k", 64, 64)...)
	r.wait(100 * time.Millisecond)
	if r.opened == 64 {
		t.Fatal("no record waits in memory")
	}
	r.wait(5100 * time.Millisecond)
	if len(r.letters) != 64 {
		t.Errorf("%d of 64 have expired", len(r.letters))
	}
}

func TestRateLimitCanBeSharedByPartitions(t *testing.T) {
	for shared, want := range map[bool]int{false: 1000, true: 250} {
		r := newRig(t, func(r *rig) {
			r.growTo(2)
			r.settings.RateLimit, r.settings.SharedRateLimit = 100, shared
		})
		r.in.SetSourcePartitions(8)
		r.target = always(ok)
		r.produce(keys("k", 2000, 2000)...)
		r.wait(10 * time.Second)
		if sent := len(r.sent); sent < want-2 || sent > want+2 {
			t.Errorf("%d requests in 10 s, want %d", sent, want)
		}
	}
}
