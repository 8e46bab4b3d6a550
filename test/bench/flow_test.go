package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"reseek/test/bench/internal/target"
)

func steady(length, accepted, refused int) []target.Second {
	return slices.Repeat([]target.Second{{Accepted: accepted, Refused: refused}}, length)
}

func TestSecondsToFollow(t *testing.T) {
	for _, tc := range []struct {
		name     string
		timeline []target.Second
		want     int
	}{
		{"just within both goals", steady(40, 90, 9), 0},
		{"too slow", steady(40, 89, 0), never},
		{"too many refusals", steady(40, 100, 11), never},
		{"after a pause", slices.Concat(steady(12, 0, 0), steady(28, 100, 0)), 12},
		{"a dip that the average absorbs", slices.Concat(steady(20, 100, 0), steady(1, 50, 0), steady(19, 100, 0)), 0},
		{"a relapse starts the count again", slices.Concat(steady(32, 100, 0), steady(1, 100, 99), steady(7, 100, 0)), 33},
		{"a relapse at the end", slices.Concat(steady(39, 100, 0), steady(1, 0, 0)), never},
	} {
		t.Run(tc.name, func(t *testing.T) {
			if got := secondsToFollow(tc.timeline, 100); got != tc.want {
				t.Errorf("got %d, want %d", got, tc.want)
			}
		})
	}
}

// flowResult is a trial at the full duration, with the given figures for what reseek stored.
func flowResult(name, sink string, timeline []target.Second, referenced, dead float64) trialResult {
	all := flowCases(fullDuration, 1)
	c := all[slices.IndexFunc(all, func(c flowCase) bool { return c.name == name })]
	figures := flowFigures(c, timeline)
	figures[references] = referenced
	figures[givenUp] = dead
	return trialResult{Case: name, Sink: sink, Figures: figures}
}

func TestVerdictsOnFlowGoals(t *testing.T) {
	delivering := func(name, sink string, timeline []target.Second) trialResult {
		return flowResult(name, sink, timeline, 0, 0)
	}
	for _, tc := range []struct {
		name   string
		trials []trialResult
		want   []string
	}{
		{
			"a quota, just met", []trialResult{flowResult("bucket", reseekSink, steady(60, 180, 18), 1999, 0)},
			[]string{"at least 90% | 90% | met", "at most 1 | 1 | met", "under 2000 | 1,999 | met", "at most 0 | 0 | met"},
		},
		{
			"a quota, just missed", []trialResult{flowResult("bucket", reseekSink, steady(60, 179, 18), 2000, 1)},
			[]string{"| 89.5% | **not met**", "| 1.01 | **not met**", "| 2,000 | **not met**", "at most 0 | 1 | **not met**"},
		},
		{
			"a sink that slows down and stays slow", []trialResult{delivering("changing", reseekSink, slices.Concat(steady(27, 100, 100), steady(73, 100, 0)))},
			[]string{"halving followed in | at most 30 s | 7 s | met", "doubling followed in | at most 30 s | never | **not met**"},
		},
		{
			"a queue", []trialResult{delivering("queue", reseekSink, steady(60, 136, 0)), delivering("queue-timeout", reseekSink, steady(60, 135, 0))},
			[]string{"at least 85% | 85% | met", "at least 85% | 84.4% | **not met**"},
		},
		{
			"one bad slice counts", []trialResult{
				delivering("healthy", reseekSink, steady(10, 100, 0)), delivering("healthy", reseekSink, steady(10, 100, 0)),
				delivering("healthy", reseekSink, steady(10, 70, 0)), delivering("healthy", unpacedSink, steady(30, 100, 0)),
			},
			[]string{"at least 97% | 90% | **not met**"},
		},
		{
			"a skipped case says why", []trialResult{{Case: "nginx", Sink: reseekSink, Skipped: "nginx is not installed"}},
			[]string{"`nginx`: dead letters | at most 0 |  | skipped: nginx is not installed"},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got := (&results{Scale: 1, FlowSeconds: 60, Trials: tc.trials}).markdown()
			for _, want := range tc.want {
				if !strings.Contains(got, want) {
					t.Errorf("want %q in:\n%s", want, got)
				}
			}
		})
	}
}

func TestFlowPlanRunsOnlyTheComparisonsAlone(t *testing.T) {
	o, err := parseFlags([]string{"-cases", "bucket,shared,flaky,healthy", "-sinks", "reseek,camel"})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, wave := range planFlow(o) {
		var runs []string
		for _, run := range wave {
			runs = append(runs, fmt.Sprint(run.name, " ", run.sink, " ", run.length))
		}
		got = append(got, strings.Join(runs, ", "))
	}
	want := slices.Concat(
		[]string{"bucket reseek 60, shared reseek 60", "bucket camel 60", "flaky reseek 60", "flaky unpaced 60", "flaky camel 10"},
		slices.Repeat([]string{"healthy reseek 10", "healthy unpaced 10", "healthy unpaced 10", "healthy reseek 10"}, 3),
		[]string{"healthy camel 10"},
	)
	if !slices.Equal(got, want) || len(plan(o)) > 0 {
		t.Errorf("got %q and %d speed cases, want %q and none", got, len(plan(o)), want)
	}
}

func TestFlowResultsReplaceOnlyTheirOwnPartOfTheDocs(t *testing.T) {
	page, err := os.ReadFile("../../" + docsPage)
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	if err := os.Mkdir("docs", 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(docsPage, page, 0o644); err != nil {
		t.Fatal(err)
	}
	r := &results{Scale: 1, FlowSeconds: 60, Trials: []trialResult{flowResult("bucket", reseekSink, steady(60, 180, 0), 222_222, 0)}}
	if err := r.publish(".", true); err != nil {
		t.Fatal(err)
	}
	before, _, _ := strings.Cut(string(page), flowBeginMark)
	_, after, _ := strings.Cut(string(page), flowEndMark)
	written, _ := os.ReadFile(docsPage)
	got := string(written)
	if !strings.HasPrefix(got, before) || !strings.HasSuffix(got, after) || !strings.Contains(got, "222,222") {
		t.Errorf("want the new figures, and the rest unchanged:\n%s", got)
	}
	if _, err := os.Stat("docs/" + chartFile); err == nil {
		t.Error("the chart of the speed cases was replaced")
	}
}
