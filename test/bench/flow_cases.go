package main

import (
	"slices"
	"time"

	"reseek/test/bench/internal/peers"
	"reseek/test/bench/internal/target"
	"reseek/test/bench/internal/workload"
)

// unpacedSink is reseek with pacing off. It runs wherever reseek is compared with it.
const unpacedSink = "unpaced"

const (
	fullDuration = time.Minute

	quotaPerSecond = 200
	quotaBurst     = 20

	// The time of a case that runs alone is cut into this many slices. A peer runs for one slice only.
	sliceCount = 6
)

// flowCase runs sinks for a fixed time against a target that may not take all that they can send.
type flowCase struct {
	benchCase
	goals     []goal
	length    int // in seconds, from the first request
	instances int // of reseek, if not one
	nginx     bool

	// capacity is the records a second that the target can take at first. Where it is
	// zero only the CPU limits them, so the case runs alone and is compared with pacing off.
	capacity int
	sliced   bool // reseek takes turns with pacing off, so that both meet the same noise
}

func (c flowCase) runsAlone() bool { return c.capacity == 0 }

// flowCases returns every case for a duration.
func flowCases(duration time.Duration, scale float64) []flowCase {
	length := int(duration / time.Second)
	backlog := func(records, size int) workload.Workload {
		return workload.Workload{Records: int(float64(records) * scale), Keys: 10_000, Partitions: 8, Size: size}
	}
	small := backlog(max(500*length, 10_000), 1024) // enough that even a short run could miss the goal for references
	large := backlog(25_000*length, 256)

	withPeers := append([]string{reseekSink}, peerSinks...)
	newCase := func(name string, load workload.Workload, capacity int, strain target.Strain, goals []goal) flowCase {
		script := target.Script{Workload: load, Strain: &strain}
		return flowCase{benchCase: benchCase{name: name, sinks: withPeers, script: script}, goals: goals, length: length, capacity: capacity}
	}
	quotaCase := func(name string, strain target.Strain) flowCase {
		return newCase(name, small, quotaPerSecond, strain, quotaGoals(name))
	}
	queueCase := func(name string) flowCase {
		strain := target.Strain{Workers: 8, Work: 50 * time.Millisecond}
		return newCase(name, small, strain.Workers*int(time.Second/strain.Work), strain, queueGoals(name))
	}
	steady := []target.Step{{PerSecond: quotaPerSecond}}

	behindNginx := quotaCase("nginx", target.Strain{})
	behindNginx.nginx = true

	shared := quotaCase("shared", target.Strain{Quota: steady, Burst: quotaBurst})
	shared.instances = 3
	shared.sinks = []string{reseekSink}

	// At the full duration each quota lasts 40 s. A sink has 30 s to follow the change, and the other 10 s show that it
	// stays there.
	lead := length / 3
	steps := []target.Step{steady[0], {From: lead, PerSecond: quotaPerSecond / 2}, {From: 3 * lead, PerSecond: quotaPerSecond}}
	changing := newCase("changing", small, quotaPerSecond, target.Strain{Quota: steps, Burst: quotaBurst}, changeGoals("changing"))
	changing.length = 5 * lead

	impatient := queueCase("queue-timeout")
	impatient.concurrency = 256
	impatient.timeout = 500 * time.Millisecond
	impatient.sinks = []string{reseekSink}

	healthy := newCase("healthy", large, 0, target.Strain{}, unpacedGoals("healthy", 97))
	healthy.sliced = true

	return []flowCase{
		quotaCase("bucket", target.Strain{Quota: steady, Burst: quotaBurst}),
		quotaCase("bucket-retry-after", target.Strain{Quota: steady, Burst: quotaBurst, RetryAfter: true}),
		quotaCase("window", target.Strain{Quota: steady, Window: true}),
		quotaCase("window-retry-after", target.Strain{Quota: steady, Window: true, RetryAfter: true}),
		behindNginx,
		shared,
		changing,
		queueCase("queue"),
		impatient,
		newCase("flaky", large, 0, target.Strain{FailingShare: 0.3}, unpacedGoals("flaky", 85)),
		healthy,
	}
}

// flowRun is one sink's turn at a case.
type flowRun struct {
	flowCase
	sink  string
	slice int // from 1
}

// planFlow returns the chosen runs in waves. The runs of a wave go side by side.
func planFlow(o options) [][]flowRun {
	// The JVMs would take reseek's CPU, and Parallel Consumer, which never slows down, that of the other peers.
	var ours, serialPeers, parallelPeer []flowRun
	var alone []flowRun
	for _, c := range flowCases(o.duration, o.scale) {
		for _, sink := range c.sinks {
			run := flowRun{flowCase: c, sink: sink, slice: 1}
			switch {
			case !slices.Contains(o.cases, c.name), !slices.Contains(o.sinks, sink):
			case c.runsAlone() && sink == reseekSink:
				alone = append(alone, turnsWithUnpaced(c)...)
			case c.runsAlone():
				run.length /= sliceCount
				alone = append(alone, run)
			case sink == reseekSink:
				ours = append(ours, run)
			case sink == peers.Parallel:
				parallelPeer = append(parallelPeer, run)
			default:
				serialPeers = append(serialPeers, run)
			}
		}
	}
	waves := [][]flowRun{ours, serialPeers, parallelPeer}
	for _, run := range alone {
		waves = append(waves, []flowRun{run})
	}
	return slices.DeleteFunc(waves, func(wave []flowRun) bool { return len(wave) == 0 })
}

// turnsWithUnpaced orders the slices A B B A, so that a machine that drifts favours neither.
func turnsWithUnpaced(c flowCase) []flowRun {
	count := 1
	if c.sliced {
		count = sliceCount
	}
	c.length /= count
	var runs []flowRun
	sinks := []string{reseekSink, unpacedSink}
	for slice := range count {
		for _, sink := range sinks {
			runs = append(runs, flowRun{flowCase: c, sink: sink, slice: slice + 1})
		}
		slices.Reverse(sinks)
	}
	return runs
}
