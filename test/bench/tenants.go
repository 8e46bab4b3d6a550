package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"reseek/test/bench/internal/target"
	"reseek/test/bench/internal/workload"
	"reseek/test/internal/port"
)

// measureTenants runs the tenants cases once, one trial at a time.
func measureTenants(ctx context.Context, o options) (*results, error) {
	tb, err := newTestbed(o)
	if err != nil {
		return nil, err
	}
	defer tb.close()
	tb.results.Set = tenantsSet
	tb.results.Rounds = 1
	planned := planTenants(o)
	began := time.Now()
	if o.earlier != "" {
		tb.results.Earlier, err = versionOf(ctx, o.earlier)
		if err != nil {
			return nil, err
		}
	}
	if err := tb.prepare(ctx, planned); err != nil {
		return nil, err
	}
	for _, c := range planned {
		for turn, sink := range c.sinks {
			t := trialResult{Case: c.name, Sink: sink, Round: turn + 1, Skipped: "no -earlier"}
			if sink != earlierSink || o.earlier != "" {
				t = tb.runTrial(ctx, c, sink, turn+1)
			}
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			tb.results.Trials = append(tb.results.Trials, t)
			log.Printf("%-18s %-8s %s", c.name, sink, t.summary())
			if err := tb.results.save(o.out); err != nil {
				return nil, err
			}
		}
	}
	log.Printf("took %s; the results are in %s", time.Since(began).Round(time.Second), o.out)
	return tb.results, nil
}

func (t *trial) tablePath() string { return filepath.Join(t.dir, t.name+"-tenants.yaml") }

// writeTable gives each tenant a row. One that refuses connections gets a port of its own, on which nothing listens.
func (t *trial) writeTable() error {
	var table []byte
	for tenant := range t.script.Workload.Tenants + 1 { // The last is the pile's.
		url := t.targetURL
		if t.script.AilmentOf(tenant) == target.RefusesConnections {
			dead, err := port.Reserve()
			if err != nil {
				return err
			}
			t.deadPorts = append(t.deadPorts, dead)
			url = "http://" + dead.Addr
		}
		table = fmt.Appendf(table, "%s: {http: {url: %q}}\n", workload.TenantName(tenant), url+target.RecordsPath)
	}
	return os.WriteFile(t.tablePath(), table, 0o600)
}
