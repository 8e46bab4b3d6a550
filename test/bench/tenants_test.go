package main

import (
	"strings"
	"testing"
)

func TestVerdictsOnTenantGoals(t *testing.T) {
	trial := func(name, sink string, figures map[figure]float64) trialResult {
		return trialResult{Case: name, Sink: sink, Figures: figures}
	}
	type figures = map[figure]float64
	r := &results{Set: tenantsSet, Scale: 1, Trials: []trialResult{
		trial(wellCase, reseekSink, figures{seconds: 36, rate: 10_000}),
		trial(sickCase, reseekSink, figures{seconds: 40}),
		trial(wellLiveCase, reseekSink, figures{p99: 100}),
		trial(sickLiveCase, reseekSink, figures{p99: 1101}),
		trial(plainCase, reseekSink, figures{rate: 20_000, cpu: 52}),
		trial(plainCase, earlierSink, figures{cpu: 50}),
		trial(keyPileCase, reseekSink, figures{rate: 17_000, memoryGrowth: 11, writesPer1000: 0, takeover: 5}),
		trial(deadPileCase, reseekSink, figures{rate: 9500, memoryGrowth: 2, writesPer1000: 11, takeover: 1, drainRate: 6000}),
	}}
	var got []string
	for _, v := range r.goalResults(tenantGoals) {
		got = append(got, v.measured()+" "+strings.Trim(v.status(), "*"))
	}
	want := "90% met; 1,001 ms not met; 85% not met; 11% not met; 0 met; 5 s not met; 95% met; 2% met; 11 not met; 1 s met; 60% met; 104% not met"
	if text := strings.Join(got, "; "); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}
