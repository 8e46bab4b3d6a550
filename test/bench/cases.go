package main

import (
	"context"
	"slices"
	"time"

	"reseek/test/bench/internal/peers"
	"reseek/test/bench/internal/target"
	"reseek/test/bench/internal/workload"
)

const (
	reseekSink   = "reseek"
	baselineSink = "baseline"
)

var (
	peerSinks = []string{peers.Camel, peers.Spring, peers.Parallel}
	allSinks  = append([]string{reseekSink, baselineSink}, peerSinks...)
)

// reseek's defaults, which the other sinks are given too.
const (
	defaultConcurrency   = 64
	defaultBackoff       = time.Second
	defaultMaxReferences = 200_000
)

// benchCase is a workload, a target's behaviour, and how to measure the sinks that run between them.
type benchCase struct {
	name    string
	sinks   []string
	needs   []string // the cases that it is compared with
	script  target.Script
	measure func(*trial, context.Context) error

	// A sink is left at its default where these are zero.
	concurrency, batch, maxReferences int
	backoff, timeout, batchWait       time.Duration
	inOrder, mixPartitions            bool

	moreConnectors int // reseek runs these beside the first, each with an empty topic

	once       bool // the case runs in the last round only, where deleting its topics disturbs no later round
	stopsPeers bool // some peers would take minutes, so each gets a few seconds, in the last round only
	tls        bool
	outcomes   bool          // reseek writes the outcomes topic
	ownTopic   bool          // the trial makes its own topic, which usually starts empty
	referenced bool          // every record starts as an open reference
	limit      time.Duration // stops the run early, if it is not zero
}

// cases returns every case, each after those whose figures it uses.
func cases(scale float64) []benchCase {
	scaled := func(n int) int { return int(float64(n) * scale) }
	standard := workload.Workload{Records: scaled(200_000), Keys: 10_000, Partitions: 8, Size: 1024}
	half, million, tenfold, keys, partitions, thousand, onePartition := standard, standard, standard, standard, standard, standard, standard
	half.Records = scaled(100_000)
	million.Records = scaled(1_000_000)
	tenfold.Records = 10 * standard.Records
	keys.Keys = 100_000
	partitions.Partitions = 80
	thousand.Partitions = 1000
	onePartition.Partitions = 1
	narrow := half
	narrow.Partitions = 1
	zstd := million
	zstd.Zstd = true
	large := workload.Workload{Records: scaled(1000), Keys: 10_000, Partitions: 8, Size: 64 << 10, Incompressible: true}
	wide := workload.Workload{Records: scaled(400_000), Keys: 10_000, Partitions: 200, Size: 1024, LargeBatches: true}
	huge := workload.Workload{Records: max(scaled(48), 8), Keys: 10_000, Partitions: 8, Size: hugeRecordMiB << 20}

	const memoryLimit = 30 * time.Second // a build that crawls still shows its peak
	const slow = 20 * time.Millisecond
	type script = target.Script
	alone := allSinks[:1] // reseek
	pair := allSinks[:2]  // reseek and the baseline
	single := []string{"single"}
	raised := 2 * million.Records // a cap on references that no case reaches
	return []benchCase{
		{name: "single", sinks: allSinks, script: withWarmUp(script{Workload: standard}), measure: (*trial).deliverTopic},
		{name: "tls", sinks: allSinks, tls: true, script: withWarmUp(script{Workload: standard}), measure: (*trial).deliverTopic},
		{
			name: "failing", sinks: append([]string{reseekSink}, peerSinks...), needs: single, stopsPeers: true,
			script: withWarmUp(script{Workload: standard, FailingKeys: standard.Keys / 100}), measure: (*trial).deliverTopic,
		},
		{name: "outcomes", sinks: alone, needs: single, outcomes: true, script: withWarmUp(script{Workload: standard}), measure: (*trial).deliverTopic},
		{name: "records", sinks: alone, needs: single, once: true, script: withWarmUp(script{Workload: tenfold}), measure: (*trial).deliverTopic},
		{name: "keys", sinks: alone, needs: single, once: true, script: withWarmUp(script{Workload: keys}), measure: (*trial).deliverTopic},
		{name: "partitions", sinks: alone, needs: single, script: withWarmUp(script{Workload: partitions}), measure: (*trial).deliverTopic},
		{
			name: "drain", sinks: alone, needs: []string{"single", "drain-tenth"}, once: true,
			script: withWarmUp(script{Workload: million}), referenced: true, maxReferences: raised, measure: (*trial).retryAll,
		},
		{
			name: "drain-tenth", sinks: alone, once: true,
			script: withWarmUp(script{Workload: half}), referenced: true, maxReferences: raised, measure: (*trial).retryAll,
		},
		{
			name: "drain-zstd", sinks: alone, needs: single, once: true, limit: 10 * time.Second,
			script: script{Workload: zstd}, referenced: true, maxReferences: raised, measure: (*trial).retryAll,
		},
		{
			name: "cap", sinks: alone, once: true, maxReferences: scaled(defaultMaxReferences),
			script: script{Workload: zstd, FailingKeys: zstd.Keys / 2}, measure: (*trial).pastTheCap,
		},
		{name: "batch", sinks: pair, batch: 100, script: withWarmUp(script{Workload: standard, Batches: true}), measure: (*trial).deliverTopic},
		{name: "slow", sinks: allSinks, stopsPeers: true, concurrency: 512, script: withWarmUp(script{Workload: half, Delay: slow}), measure: (*trial).deliverTopic},
		{name: "slow-1", sinks: pair, once: true, concurrency: 512, script: withWarmUp(script{Workload: narrow, Delay: slow}), measure: (*trial).deliverTopic},
		{
			name: "bytes", sinks: []string{reseekSink, peers.Spring}, once: true, backoff: 200 * time.Millisecond,
			script: script{Workload: large, Failures: 5}, measure: (*trial).measureStorage,
		},
		{name: "latency", sinks: allSinks, needs: single, ownTopic: true, script: script{Workload: standard}, measure: (*trial).measureLatency},
		{name: "idle", sinks: alone, once: true, ownTopic: true, script: script{Workload: standard}, measure: (*trial).idle},
		{name: "memory-200", sinks: alone, once: true, ownTopic: true, limit: memoryLimit, script: script{Workload: wide}, measure: (*trial).deliverOwnTopic},
		{name: "memory-down", sinks: alone, once: true, ownTopic: true, limit: memoryLimit, script: script{Workload: wide}, measure: (*trial).deliverAfterOutage},
		{name: "memory-huge", sinks: alone, once: true, ownTopic: true, limit: memoryLimit, script: script{Workload: huge}, measure: (*trial).deliverOwnTopic},
		{name: "memory-1000", sinks: alone, once: true, ownTopic: true, limit: memoryLimit, script: script{Workload: thousand}, measure: (*trial).deliverOwnTopic},
		{name: "thin", sinks: alone, once: true, ownTopic: true, script: script{Workload: thousand}, measure: (*trial).measureThinTraffic},
		{name: "idle-100", sinks: alone, once: true, ownTopic: true, moreConnectors: 99, script: script{Workload: onePartition}, measure: (*trial).manyIdle},
	}
}

// withWarmUp leaves the first fifth of the records out of the rate and the CPU.
func withWarmUp(script target.Script) target.Script {
	script.WarmUp = script.Workload.Records / 5
	return script
}

// runs reports whether a sink runs the case in a round.
func (c benchCase) runs(sink string, lastRound bool) bool {
	stopped := c.stopsPeers && slices.Contains(peerSinks, sink)
	return lastRound || !c.once && !stopped
}

// plan returns the chosen cases and those that they need, each with only the sinks that are to run it.
func plan(o options) []benchCase {
	all := cases(o.scale)
	wanted := map[string][]string{}
	for _, c := range all {
		for _, sink := range c.sinks {
			if slices.Contains(o.cases, c.name) && slices.Contains(o.sinks, sink) {
				for _, name := range append([]string{c.name}, c.needs...) {
					wanted[name] = append(wanted[name], sink)
				}
			}
		}
	}
	var planned []benchCase
	for _, c := range all {
		c.sinks = slices.DeleteFunc(slices.Clone(c.sinks), func(sink string) bool { return !slices.Contains(wanted[c.name], sink) })
		if len(c.sinks) > 0 {
			planned = append(planned, c)
		}
	}
	return planned
}
