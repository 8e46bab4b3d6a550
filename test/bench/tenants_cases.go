package main

import (
	"context"
	"slices"
	"time"

	"reseek/test/bench/internal/target"
	"reseek/test/bench/internal/workload"
)

// earlierSink is the reseek that -earlier names.
const earlierSink = "earlier"

const (
	wellCase     = "tenants-well"
	sickCase     = "tenants-sick"
	wellLiveCase = "tenants-well-live"
	sickLiveCase = "tenants-sick-live"
	plainCase    = "no-destinations"
	keyPileCase  = "pile-key"
	deadPileCase = "pile-tenant"

	liveTime     = 35 * time.Second // outlasts the default http.timeout, so that the requests which hang are given up and sent again
	recoveryTime = 30 * time.Second
)

// tenantCases returns the cases of the set, each after those whose figures it uses.
func tenantCases(scale float64) []benchCase {
	scaled := func(n int) int { return int(float64(n) * scale) }
	plain := workload.Workload{Records: scaled(200_000), Keys: 16_000, Partitions: 8, Size: 256}
	tenants := plain
	tenants.Records = scaled(400_000)
	tenants.Tenants = 1000
	keyPile := plain
	keyPile.Records = scaled(2_400_000)
	keyPile.Pile = workload.Pile{Records: scaled(2_000_000), Keys: 1}
	deadPile := tenants
	deadPile.Records = keyPile.Records
	deadPile.Pile = workload.Pile{Records: keyPile.Pile.Records, Keys: 10_000}

	type script = target.Script
	alone := []string{reseekSink}
	well := []string{wellCase}
	limit := scaled(defaultMaxReferences)
	live := func(t *trial, ctx context.Context) error {
		return t.measureAtHalfRate(ctx, t.results.figure(wellCase, reseekSink, 1, rate), liveTime)
	}
	return []benchCase{
		{name: wellCase, sinks: alone, script: script{Workload: tenants}, measure: (*trial).deliverTopic},
		{name: sickCase, sinks: alone, needs: well, script: script{Workload: tenants, SickTenants: true}, measure: (*trial).deliverHealthy},
		{name: wellLiveCase, sinks: alone, needs: well, ownTopic: true, script: script{Workload: tenants}, measure: live},
		{
			name: sickLiveCase, sinks: alone, needs: []string{wellCase, wellLiveCase}, ownTopic: true,
			script: script{Workload: tenants, SickTenants: true}, measure: live,
		},
		{
			name: deadPileCase, sinks: alone, needs: well, ownTopic: true, maxReferences: limit,
			script: script{Workload: deadPile}, measure: (*trial).pileAndRecovery,
		},
		{
			name: plainCase, script: script{Workload: plain}, measure: (*trial).deliverTopic,
			// In turns, so that both meet the same noise.
			sinks: []string{reseekSink, earlierSink, earlierSink, reseekSink, earlierSink, reseekSink, reseekSink, earlierSink},
		},
		{
			name: keyPileCase, sinks: alone, needs: []string{plainCase}, ownTopic: true, maxReferences: limit,
			script: script{Workload: keyPile}, measure: (*trial).deliverAroundPile,
		},
	}
}

// planTenants returns the chosen cases and those that they need.
func planTenants(o options) []benchCase {
	if !slices.Contains(o.sinks, reseekSink) {
		return nil
	}
	all := tenantCases(o.scale)
	var wanted []string
	for _, c := range all {
		if slices.Contains(o.cases, c.name) {
			wanted = slices.Concat(wanted, c.needs, []string{c.name})
		}
	}
	return slices.DeleteFunc(all, func(c benchCase) bool { return !slices.Contains(wanted, c.name) })
}

var tenantGoals = slices.Concat(
	[]goal{
		// Both cases read one topic, so the healthy tenants have the same records in each.
		{"80 of 1,000 tenants are sick: the others' rate, to that with none", atLeast, 90, percent, toCase(wellCase, sickCase, seconds, 100)},
		{"The same: their p99 delay, beyond that with none", atMost, 1000, " ms", func(r *figureReader) float64 {
			return max(r.reseek(sickLiveCase, p99)-r.reseek(wellLiveCase, p99), 0)
		}},
	},
	pileGoals("key", keyPileCase, plainCase),
	pileGoals("tenant", deadPileCase, wellCase),
	[]goal{
		{"That tenant recovers: rate, to first delivery", atLeast, 60, percent, func(r *figureReader) float64 {
			return 100 * r.reseek(deadPileCase, drainRate) / r.reseek(wellCase, rate)
		}},
		{"No destinations: CPU per record, to the earlier build's", atMost, 103, percent, func(r *figureReader) float64 {
			return 100 * r.reseek(plainCase, cpu) / r.median(plainCase, earlierSink, cpu)
		}},
	},
)

func pileGoals(behind, name, without string) []goal {
	return []goal{
		{"2,000,000 records behind one " + behind + ": healthy rate, to that with none", atLeast, 90, percent, toCase(name, without, rate, 100)},
		{"The same: growth of peak memory in the second million", atMost, 10, percent, reseekFigure(name, memoryGrowth)},
		{"The same: writes to the reference topic for 1,000 of the second million", atMost, 10, "", reseekFigure(name, writesPer1000)},
		{"The same: takeover", under, 5, " s", reseekFigure(name, takeover)},
	}
}
