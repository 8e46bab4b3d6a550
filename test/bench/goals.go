package main

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"reseek/test/bench/internal/peers"
)

// goal is one claim about reseek.
type goal struct {
	subject string
	bound   bound
	limit   float64
	unit    string
	measure func(*figureReader) float64
}

type bound string

const (
	atMost  bound = "at most"
	under   bound = "under"
	atLeast bound = "at least"
	over    bound = "over"
)

const (
	times   = "×"
	percent = "%"
)

var goals = []goal{
	{"One request per record: CPU, to the best peer's", atMost, 0.85, times, toLowestPeer("single", cpu)},
	{"One request per record: CPU, to the baseline's", atMost, 0.7, times, toBaseline("single", cpu, 1)},
	{"One request per record: rate, to the best peer's", atLeast, 115, percent, toFastestPeer("single")},
	{"The same over TLS: CPU, to the best peer's", under, 1, times, toLowestPeer("tls", cpu)},
	{"The same over TLS: rate, to the best peer's", over, 100, percent, toFastestPeer("tls")},
	{"NDJSON batches of 100: CPU, to the baseline's", atMost, 1.5, times, toBaseline("batch", cpu, 1)},
	{"20 ms target, 512 in flight: rate, to the baseline's", atLeast, 100, percent, toBaseline("slow", rate, 100)},
	{"The same with one partition", atLeast, 85, percent, toBaseline("slow-1", rate, 100)},
	{"1% of keys fail: healthy rate, to that with none", atLeast, 95, percent, toCase("failing", "single", rate, 100)},
	{"With outcomes: rate, to that without", atLeast, 85, percent, toCase("outcomes", "single", rate, 100)},
	{"Draining 1,000,000 references: rate, to first delivery", atLeast, 75, percent, toCase("drain", "single", rate, 100)},
	{"The same from 1 MiB zstd batches", atLeast, 60, percent, toCase("drain-zstd", "single", rate, 100)},
	{"Latency at the same load: p99, to the baseline's", atMost, 1.25, times, toBaseline("latency", p99, 1)},
	{"Latency at the same load: p99, to the best peer's", under, 1, times, toLowestPeer("latency", p99)},
	{"64 KiB records fail 5 times: retry topics' bytes, to reseek's", atLeast, 100, times, func(r *figureReader) float64 {
		return r.median("bytes", peers.Spring, stored) / r.reseek("bytes", stored)
	}},
	{"Memory when idle", under, 40, " MiB", reseekFigure("idle", memory)},
	{"Memory with a backlog", under, 96, " MiB", reseekFigure("single", memory)},
	{"Memory with ten times the backlog", under, 96, " MiB", reseekFigure("records", memory)},
	{"Memory with a backlog in 80 partitions", under, 96, " MiB", reseekFigure("partitions", memory)},
	{"Memory with a backlog in 200 partitions, in 1 MiB batches", under, 96, " MiB", reseekFigure("memory-200", memory)},
	{"The same with the target down for 15 s", under, 96, " MiB", reseekFigure("memory-down", memory)},
	{"Memory with a backlog, at the cap on references", under, 96, " MiB", reseekFigure("cap", memory)},
	{"Memory with 1,000 busy partitions", under, 128, " MiB", reseekFigure("memory-1000", memory)},
	{"Memory with records of 15 MiB", under, 128 + 3*hugeRecordMiB, " MiB", reseekFigure("memory-huge", memory)},
	{"100 idle connectors: broker connections", under, 200, "", reseekFigure("idle-100", connections)},
	{"100 idle connectors: memory", under, 100, " MiB", reseekFigure("idle-100", resident)},
	{"100 idle connectors: CPU, of one core", under, 3, percent, reseekFigure("idle-100", core)},
	{"Live heap per open reference", atMost, 200, " bytes", func(r *figureReader) float64 {
		more := func(f figure) float64 { return r.reseek("drain", f) - r.reseek("drain-tenth", f) }
		return more(heap) * (1 << 20) / more(references)
	}},
	{"Taking over 1,000,000 references", atMost, 10, " s", reseekFigure("drain", takeover)},
	{"Ten times the records: CPU per record", atMost, 1.3, times, toCase("records", "single", cpu, 1)},
	{"Ten times the keys: CPU per record", atMost, 1.3, times, toCase("keys", "single", cpu, 1)},
	{"Ten times the partitions: CPU per record", atMost, 1.3, times, toCase("partitions", "single", cpu, 1)},
	{"Ten times the references: CPU per record", atMost, 1.3, times, toCase("drain", "drain-tenth", cpu, 1)},
	{"CPU when idle, of one core", under, 1, percent, reseekFigure("idle", core)},
}

// reseekFigure takes one of reseek's figures as it is.
func reseekFigure(name string, f figure) func(*figureReader) float64 {
	return func(r *figureReader) float64 { return r.reseek(name, f) }
}

// toBaseline compares reseek with the baseline in the same case.
func toBaseline(name string, f figure, factor float64) func(*figureReader) float64 {
	return func(r *figureReader) float64 { return factor * r.reseek(name, f) / r.median(name, baselineSink, f) }
}

// toLowestPeer compares reseek with the best peer, in a figure of which less is better.
func toLowestPeer(name string, f figure) func(*figureReader) float64 {
	return func(r *figureReader) float64 { return r.reseek(name, f) / slices.Min(r.ofPeers(name, f)) }
}

// toFastestPeer gives reseek's rate as a percentage of the best peer's.
func toFastestPeer(name string) func(*figureReader) float64 {
	return func(r *figureReader) float64 { return 100 * r.reseek(name, rate) / slices.Max(r.ofPeers(name, rate)) }
}

// toCase compares reseek with itself in another case.
func toCase(name, other string, f figure, factor float64) func(*figureReader) float64 {
	return func(r *figureReader) float64 { return factor * r.reseek(name, f) / r.reseek(other, f) }
}

// figureReader reads figures from the results, and remembers if one was missing.
type figureReader struct {
	results *results
	err     error
}

func (r *figureReader) median(name, sink string, f figure) float64 {
	value, err := r.results.median(name, sink, f)
	r.remember(err)
	return value
}

func (r *figureReader) ofPeers(name string, f figure) []float64 {
	var medians []float64
	for _, peer := range peerSinks {
		medians = append(medians, r.median(name, peer, f))
	}
	return medians
}

func (r *figureReader) total(name, sink string, f figure) (sum float64) {
	values, err := r.results.values(name, sink, f)
	r.remember(err)
	for _, value := range values {
		sum += value
	}
	return sum
}

func (r *figureReader) remember(err error) {
	if err != nil && !errors.Is(r.err, errFailed) {
		r.err = err
	}
}

func (r *figureReader) reseek(name string, f figure) float64 { return r.median(name, reseekSink, f) }

// goalResult is how reseek did against a goal. With an error, it has no value and is not met.
type goalResult struct {
	goal
	value float64
	err   error
}

func (r *results) goalResults(goals []goal) []goalResult {
	var all []goalResult
	for _, g := range goals {
		medians := &figureReader{results: r}
		value := g.measure(medians)
		all = append(all, goalResult{goal: g, value: value, err: medians.err})
	}
	return all
}

func (v goalResult) met() bool {
	if v.err != nil {
		return false
	}
	switch v.bound {
	case atMost:
		return v.value <= v.limit
	case over:
		return v.value > v.limit
	case under:
		return v.value < v.limit
	}
	return v.value >= v.limit
}

func (v goalResult) wanted() string { return fmt.Sprintf("%s %g%s", v.bound, v.limit, v.unit) }

func (v goalResult) measured() string {
	if v.err != nil {
		return ""
	}
	if math.IsInf(v.value, 1) && v.unit == " s" {
		return "never"
	}
	if v.value == math.Trunc(v.value) && v.unit != times {
		return wholeNumber(v.value) + v.unit
	}
	return number(v.value) + v.unit
}

func (v goalResult) status() string {
	switch {
	case errors.Is(v.err, errFailed):
		return "**failed**"
	case v.err != nil:
		return v.err.Error()
	case v.met():
		return "met"
	}
	return "**not met**"
}
