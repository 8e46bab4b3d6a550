package dispatch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"reseek/config"
	"reseek/connector/internal/core"
	"reseek/connector/sink"
	"reseek/dlq"
)

// In these stories the key "acme/7" belongs to the destination "acme".

func tenantOf(r *dlq.Record) string {
	name, _, _ := strings.Cut(string(r.Key), "/")
	return name
}

func withDestinations(r *rig) { r.settings.Destinations.By = "{key}" }

// table gives each name a host of its own, unless it has a row.
type table map[string]config.Route

func (t table) Hosts() int { return 1 << 20 }

func (t table) Route(name string) config.Route {
	if row, has := t[name]; has {
		return row
	}
	return config.Route{Host: name}
}

// tenants is a target that treats each destination as it is told to, and notes what it has accepted.
type tenants struct {
	r       *rig
	answer  map[string]sink.Outcome  // by the start of the name or of the key; otherwise ok
	latency map[string]time.Duration // likewise; otherwise 5 ms

	requests map[string]int // by destination
	accepted map[string]int
	latest   map[string]time.Duration // from a record's production until it was sent and accepted
	lastOf   map[string]int64         // by key
}

func (r *rig) faceTenants() *tenants {
	t := &tenants{
		r: r, answer: map[string]sink.Outcome{}, latency: map[string]time.Duration{},
		requests: map[string]int{}, accepted: map[string]int{}, latest: map[string]time.Duration{}, lastOf: map[string]int64{},
	}
	var took time.Duration
	r.latency = func() time.Duration { return took }
	r.target = func(record *dlq.Record) sink.Outcome {
		took = byPrefix(t.latency, record, 5*time.Millisecond)
		outcome := byPrefix(t.answer, record, ok)
		t.note(record, outcome)
		return outcome
	}
	return t
}

func byPrefix[T any](values map[string]T, record *dlq.Record, otherwise T) T {
	for prefix, value := range values {
		if strings.HasPrefix(string(record.Key), prefix) {
			return value
		}
	}
	return otherwise
}

func (t *tenants) note(record *dlq.Record, outcome sink.Outcome) {
	name, key := tenantOf(record), string(record.Key)
	t.requests[name]++
	if outcome.Result != sink.Delivered {
		return
	}
	if last, seen := t.lastOf[key]; seen && last >= record.ID.Offset {
		t.r.Fatalf("%v of key %s is accepted after offset %d", record.ID, key, last)
	}
	t.lastOf[key] = record.ID.Offset
	t.accepted[name]++
	t.latest[name] = max(t.latest[name], t.r.now.Sub(record.Timestamp))
}

func total[T int | time.Duration](byName map[string]T, prefix string) (sum, most T) {
	for name, n := range byName {
		if strings.HasPrefix(name, prefix) {
			sum, most = sum+n, max(most, n)
		}
	}
	return sum, most
}

// produceSteadily produces a record for each name every interval, with keys that cycle, and returns how many each got.
func (r *rig) produceSteadily(lasts, interval time.Duration, distinctKeys int, names ...string) (each int) {
	for ; each < int(lasts/interval); each++ {
		var keys []string
		for _, name := range names {
			keys = append(keys, fmt.Sprint(name, "/", each%distinctKeys))
		}
		r.produce(keys...)
		r.wait(interval)
	}
	return each
}

func (t *tenants) expectOnTime(prefix string, records int, within time.Duration) {
	t.r.Helper()
	accepted, _ := total(t.accepted, prefix)
	if _, latest := total(t.latest, prefix); accepted != records || latest > within {
		t.r.Fatalf("%d of the %d records of %s* were accepted, the latest after %v", accepted, records, prefix, latest)
	}
}

// expectAllDelivered mends the target first.
func (t *tenants) expectAllDelivered(records int, within time.Duration) {
	t.r.Helper()
	clear(t.answer)
	clear(t.latency)
	for end := t.r.now.Add(within); t.r.now < end && (t.r.unfinished() > 0 || t.r.openBacklogs() > 0); {
		t.r.wait(100 * time.Millisecond)
	}
	if accepted, _ := total(t.accepted, ""); accepted != records || len(t.r.letters) > 0 || t.r.openBacklogs() > 0 {
		t.r.Fatalf("%d of %d records were accepted, with %d dead letters and %d backlogs left", accepted, records, len(t.r.letters), t.r.openBacklogs())
	}
}

func (r *rig) openBacklogs() (n int) {
	for _, part := range r.partitions {
		open, _ := part.ledger.Backlogs()
		n += len(open)
	}
	return n
}

func TestASickDestinationDelaysNoOther(t *testing.T) {
	timedOut := sink.Outcome{Result: sink.Unavailable}
	for _, tc := range []struct {
		name    string
		answer  sink.Outcome
		latency time.Duration
	}{
		{"no connection", unreachable, time.Millisecond},
		{"no answer", timedOut, 30 * time.Second},
		{"very slow", ok, 10 * time.Second},
		{"slow", ok, 400 * time.Millisecond},
		{"429", sink.Outcome{Result: sink.Unavailable, Status: 429, RetryAfter: time.Second}, time.Millisecond},
		{"500", failed, time.Millisecond},
	} {
		for _, limit := range []int{200_000, 100} {
			t.Run(fmt.Sprint(tc.name, " with a cap of ", limit), func(t *testing.T) {
				r := newRig(t, func(r *rig) {
					withDestinations(r)
					r.routes, r.settings.Retry.MaxReferences, r.settings.Retry.MaxAttempts = table{}, limit, 20
				})
				target := r.faceTenants()
				target.answer["sick"], target.latency["sick"] = tc.answer, tc.latency
				each := r.produceSteadily(12*time.Second, 10*time.Millisecond, 300, slices.Concat(keys("well", 4, 4), keys("sick", 8, 2))...)
				r.wait(time.Second)
				target.expectOnTime("well", 4*each, 700*time.Millisecond)
				if r.peak > min(limit+400, 5000) || r.openBacklogs() == 0 || r.attempts > 1 {
					t.Errorf("there were %d references at once and %d attempts, and %d backlogs are open", r.peak, r.attempts, r.openBacklogs())
				}
				if _, down := r.in.Outage(); down {
					t.Error("the whole target is called down")
				}
				target.expectAllDelivered(12*each, 2*time.Minute)
			})
		}
	}
}

func TestSlotsAreShared(t *testing.T) {
	tellAll(t, []story{
		{"one that has never answered gets a quarter at most", withDestinations, func(r *rig) {
			r.produce(keys("a/", 500, 500)...)
			r.wait(5 * time.Second)
			if len(r.inFlight) != 16 {
				r.Errorf("%d requests are in flight", len(r.inFlight))
			}
		}},
		{"one alone earns three quarters, and keeps no more when it hangs", withDestinations, func(r *rig) {
			target := r.faceTenants()
			r.produce(keys("a/", 20_000, 5000)...)
			r.wait(time.Second)
			target.latency["a"] = time.Hour
			r.wait(time.Second)
			if len(r.answers) != 48 || r.opened > 0 && target.accepted["a"] < 9000 {
				r.Errorf("%d requests are in flight, after %d", len(r.answers), target.accepted["a"])
			}
			r.produce("b/1")
			r.wait(time.Second)
			target.expectOnTime("b", 1, time.Second)
		}},
		{"a backfill of quick destinations opens no reference", withDestinations, func(r *rig) {
			target := r.faceTenants()
			r.produce(slices.Concat(keys("a/", 30_000, 5000), keys("b/", 100, 5), keys("c/", 10_000, 5000))...)
			target.expectAllDelivered(40_100, 5*time.Second)
			if r.opened > 0 {
				r.Errorf("%d references were opened", r.opened)
			}
		}},
		{"more hang than there are slots", withDestinations, func(r *rig) {
			target := r.faceTenants()
			target.answer["sick"], target.latency["sick"] = sink.Outcome{Result: sink.Unavailable}, 2*time.Second
			r.in.SetRoutes(table{})
			r.produceSteadily(6*time.Second, 100*time.Millisecond, 10, keys("sick", 100, 100)...) // until each has timed out once
			each := r.produceSteadily(5*time.Second, 100*time.Millisecond, 10, slices.Concat(keys("sick", 100, 100), keys("well", 10, 10))...)
			target.expectOnTime("well", 10*each, 100*time.Millisecond)
		}},
		{"a row's limits bind its destination alone", withDestinations, func(r *rig) {
			target := r.faceTenants()
			r.in.SetRoutes(table{"paced": {RateLimit: 50}, "narrow": {Concurrency: 1}})
			each := r.produceSteadily(10*time.Second, 10*time.Millisecond, 1000, slices.Repeat([]string{"paced", "narrow", "well"}, 4)...)
			r.wait(20 * time.Millisecond)
			target.expectOnTime("well", 4*each, 100*time.Millisecond)
			if paced, narrow := target.accepted["paced"], target.accepted["narrow"]; paced < 450 || paced > 505 || narrow < 1800 || narrow > 2005 {
				r.Errorf("%d and %d were accepted", paced, narrow)
			}
		}},
		{"rate_limit is for all together", func(r *rig) { withDestinations(r); r.settings.RateLimit = 100 }, func(r *rig) {
			target := r.faceTenants()
			r.produceSteadily(5*time.Second, 10*time.Millisecond, 100, keys("t", 4, 4)...)
			if sum, most := total(target.accepted, "t"); sum < 480 || sum > 505 || most > 130 {
				r.Errorf("accepted: %v", target.accepted)
			}
		}},
	})
}

func TestManyDestinationsBehindOneDeadHostAreOneOutage(t *testing.T) {
	for _, tc := range []struct {
		answer               sink.Outcome
		requests, references int
	}{
		{unreachable, 150, 150},
		{unavailable, 700, 2500},
		{failed, 700, 2500},
	} {
		t.Run(fmt.Sprint(tc.answer.Status), func(t *testing.T) {
			r := newRig(t, withDestinations)
			target := r.faceTenants()
			target.answer[""] = tc.answer
			each := r.produceSteadily(40*time.Second, 2*time.Second, 3, keys("t", 500, 500)...)
			_, down := r.in.Outage()
			if requests, _ := total(target.requests, ""); !down || requests > tc.requests || r.peak > tc.references {
				t.Errorf("down: %t, after %d requests and %d references", down, requests, r.peak)
			}
			for _, ref := range r.ledger.Open {
				if ref.Attempts > 0 {
					t.Fatalf("the outage has cost %+v an attempt", ref)
				}
			}
			target.expectAllDelivered(500*each, 30*time.Second)
		})
	}
}

func TestOneRefusedKeyOfEachDestinationDoesNotStopTheirHostForEver(t *testing.T) {
	const tenants, each = 3, 1000
	r := newRig(t, withDestinations)
	target := r.faceTenants()
	for i := range tenants {
		target.answer[fmt.Sprintf("t%d/bad", i)] = unavailable
		r.produce(fmt.Sprintf("t%d/bad", i))
	}
	r.wait(5 * time.Second)
	for i := range tenants * each {
		r.produce(fmt.Sprintf("t%d/bad", i%tenants))
	}
	r.wait(10 * time.Second)
	if _, down := r.in.Outage(); !down || r.openBacklogs() == 0 {
		t.Fatalf("down: %t, with %d backlogs", down, r.openBacklogs())
	}
	r.produce("t0/good")
	r.wait(10 * time.Minute)
	if target.accepted["t0"] != 1 {
		t.Errorf("the good record was not reached, after %v requests and %d references", target.requests, r.peak)
	}
}

func TestMostOfAHostsProbesGoToUntriedRecords(t *testing.T) {
	const tenants, records = 3, 1200
	r := newRig(t, withDestinations)
	for offset := range int64(records) {
		key := fmt.Appendf(nil, "t%d/%d", offset%tenants, offset)
		record := &dlq.Record{ID: orders.At(offset), TopicID: topicID, Key: key, Value: []byte("v")}
		reference := dlq.Refer(record)
		reference.Destination = tenantOf(record)
		r.log, r.ledger.Open[offset] = append(r.log, record), &reference
	}
	r.faceTenants().answer[""] = unavailable
	r.settings.Concurrency, r.commit.Offset = 1, records
	r.restart()
	tried := func() int { return len(slices.Compact(slices.Sorted(slices.Values(r.sent)))) }

	r.wait(10 * time.Minute)
	sentBefore, triedBefore := len(r.sent), tried()
	r.wait(30 * time.Minute)
	probes, untried := len(r.sent)-sentBefore, tried()-triedBefore
	if untried < probes*3/5 { // look-aheads, first tries and retries take a third each
		t.Errorf("%d of %d probes were of untried records", untried, probes)
	}
}

func TestDeadDestinationsDoNotTakeTheirHostWithThem(t *testing.T) {
	r := newRig(t, withDestinations)
	target := r.faceTenants()
	target.answer["sick"] = unavailable
	r.produceSteadily(time.Minute, time.Second, 20, keys("sick", 100, 20)...)
	each := r.produceSteadily(30*time.Second, 5*time.Second, 3, "well")
	target.expectOnTime("well", each, 100*time.Millisecond)
	if _, down := r.in.Outage(); down {
		t.Error("the host is called down, though only the same destinations fail as when it took records")
	}
}

func TestAnUnknownOrPausedDestinationWaits(t *testing.T) {
	r := newRig(t, func(r *rig) {
		withDestinations(r)
		r.settings.Destinations.OnUnknown, r.routes = config.UnknownWait, table{"new": {Unknown: true}}
	})
	target := r.faceTenants()
	r.p.SetDestinationPaused("paused", true)
	each := r.produceSteadily(5*time.Second, time.Millisecond, 50, "new", "paused", "well")
	r.wait(time.Second)
	target.expectOnTime("well", each, 200*time.Millisecond)
	if len(target.requests) != 1 || r.openBacklogs() != 2 {
		t.Fatalf("requests: %v; %d backlogs", target.requests, r.openBacklogs())
	}
	r.in.SetRoutes(table{})
	r.p.SetDestinationPaused("paused", false)
	target.expectAllDelivered(3*each, 5*time.Second)
}

func TestDestinationsAreRemovedAndAFloodIsBounded(t *testing.T) {
	r := newRig(t, func(r *rig) { withDestinations(r); r.thresholds.Tracked = 100 })
	target := r.faceTenants()
	r.produce(keys("t", 5000, 5000)...)
	target.expectAllDelivered(5000, 5*time.Second)
	r.wait(2 * time.Second)
	if n := len(r.in.destinations); n > 100 {
		t.Errorf("%d destinations are remembered just after a flood", n)
	}
	r.wait(10 * time.Second)
	if len(r.in.destinations)+len(r.in.byName)+len(r.in.hosts)+r.in.tracked > 0 {
		t.Errorf("%d idle destinations are remembered", len(r.in.destinations))
	}
}

func TestAStuckKeyGetsABacklogAtTheCap(t *testing.T) {
	for name, configure := range map[string]func(*rig){"without destinations": func(*rig) {}, "with them": withDestinations} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, func(r *rig) {
				configure(r)
				r.settings.Retry.MaxReferences, r.settings.Retry.MaxAttempts, r.settings.Retry.MaxBackoff = 500, 0, 2*time.Second
			})
			target := r.faceTenants()
			target.answer["t/stuck"], target.latency[""] = failed, time.Millisecond
			for range 500 {
				r.produce(slices.Concat(keys("t/stuck", 20, 1), keys("t/", 5, 5))...)
				r.wait(10 * time.Millisecond)
			}
			target.expectOnTime("t", 2500, 200*time.Millisecond)
			r.restart()
			if r.peak > 510 || r.openBacklogs() != 1 || !r.commit.Backlogs || r.commit.Offset != 12_500 {
				t.Errorf("there were %d references at once, %d backlogs are open, and the commit is %+v", r.peak, r.openBacklogs(), r.commit)
			}
			target.expectAllDelivered(12_500, time.Minute) // of which 50 s are the key's requests, one after another
			r.wait(3 * time.Second)
			if r.peak > 800 || r.commit.Backlogs {
				t.Errorf("there were %d references at once, and the commit is %+v", r.peak, r.commit)
			}
		})
	}
}

func TestABurstForADeadDestinationStopsAtTheCap(t *testing.T) {
	r := newRig(t, func(r *rig) { withDestinations(r); r.routes, r.settings.Retry.MaxReferences = table{}, 40 })
	target := r.faceTenants()
	target.answer["dead"] = unavailable
	r.produce(keys("dead/first", 8, 8)...)
	r.wait(2100 * time.Millisecond)

	r.produce(keys("dead/", 1000, 20)...)
	r.wait(5 * time.Second)
	if r.peak > 50 || r.openBacklogs() != 1 {
		t.Errorf("there were %d references at once, and %d backlogs are open", r.peak, r.openBacklogs())
	}
	target.expectAllDelivered(1008, time.Minute)
}

// This owner may be stale too, and its tombstone could then end a reference that the next owner's cursor has written.
func TestAStaleWriteIsTombstonedOnlyIfItsRecordIsFinished(t *testing.T) {
	r := newRig(t, func(r *rig) { r.settings.Retry.MaxReferences, r.settings.Retry.MaxAttempts = 10, 0 })
	r.faceTenants().answer["t/stuck"] = failed
	r.produce(slices.Concat(keys("t/stuck", 100, 1), keys("t/", 1, 1))...)
	r.wait(5 * time.Second)
	const inBacklog, finished = 99, 100

	r.stalled = true // so that the writes stay to be seen
	for _, offset := range []int64{inBacklog, finished} {
		stale := dlq.Refer(r.log[offset])
		stale.State = dlq.Waiting
		r.p.Overwrite(offset, stale.Encode())
	}
	r.wait(core.TickInterval)
	var tombstoned []int64
	for _, w := range r.writes {
		if w == (dlq.Write{Offset: w.Offset}) {
			tombstoned = append(tombstoned, w.Offset)
		}
	}
	if r.openBacklogs() != 1 || !slices.Equal(tombstoned, []int64{finished}) {
		t.Errorf("%v are tombstoned, with %d backlogs open", tombstoned, r.openBacklogs())
	}
}

func TestAStuckKeyHoldsUpNoOtherInItsDestinationsBacklog(t *testing.T) {
	r := newRig(t, func(r *rig) {
		withDestinations(r)
		r.routes, r.settings.Retry.MaxReferences, r.settings.Retry.MaxAttempts, r.settings.Retry.MaxBackoff = table{}, 500, 0, 2*time.Second
	})
	target := r.faceTenants()
	target.answer["t"] = unreachable
	for range 500 {
		r.produce(slices.Concat(keys("t/stuck", 5, 1), keys("t/", 5, 5))...)
		r.wait(10 * time.Millisecond)
	}
	target.answer = map[string]sink.Outcome{"t/stuck": failed}
	r.wait(15 * time.Second)
	if open, _ := r.ledger.Backlogs(); target.accepted["t"] != 2500 || len(open) != 1 || open[0].KeyHash == 0 || r.peak > 800 {
		t.Fatalf("%d were accepted, with %d references at once and the backlogs %+v", target.accepted["t"], r.peak, open)
	}
	target.expectAllDelivered(5000, 30*time.Second)
}

func TestABacklogDrainsWhileOthersHoldTheReferencesFarPastTheCap(t *testing.T) {
	const dead, limit, waiting = 550, 3000, 3000
	r := newRig(t, func(r *rig) { withDestinations(r); r.routes, r.settings.Retry.MaxAttempts = table{}, 1000 })
	target := r.faceTenants()
	target.answer["dead"] = failed
	pileUp := func(each int) {
		for i := range dead * each {
			r.produce(fmt.Sprintf("dead%d/stuck", i%dead))
		}
		r.wait(5 * time.Second)
	}
	pileUp(10)
	r.settings.Retry.MaxReferences = limit
	r.restart()
	pileUp(2)
	r.p.SetDestinationPaused("well", true)
	r.produce(keys("well/", waiting, 50)...)
	r.wait(5 * time.Second)
	if r.openBacklogs() <= dead {
		t.Fatalf("only %d backlogs are open", r.openBacklogs())
	}
	r.p.SetDestinationPaused("well", false)
	r.wait(10 * time.Second)
	if target.accepted["well"] != waiting {
		t.Errorf("%d of %d records were accepted", target.accepted["well"], waiting)
	}
}

func TestBacklogsShareTheirScans(t *testing.T) {
	oneHost := table{}
	for _, name := range keys("sick", 50, 50) {
		oneHost[name] = config.Route{Host: "shared"}
	}
	r := newRig(t, func(r *rig) { withDestinations(r); r.routes, r.settings.Retry.MaxReferences = oneHost, 2000 })
	target := r.faceTenants()
	target.answer["sick"] = unreachable
	each := r.produceSteadily(6*time.Second, 10*time.Millisecond, 20, keys("sick", 50, 50)...)
	if r.openBacklogs() != 50 {
		t.Fatalf("%d backlogs are open", r.openBacklogs())
	}
	target.expectAllDelivered(50*each, 30*time.Second)
	if r.scanned > 5*len(r.log) {
		t.Errorf("scans read %d records of a log of %d", r.scanned, len(r.log))
	}
}
