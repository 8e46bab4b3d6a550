package loop

import (
	"bytes"
	"log/slog"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"reseek/config"
	"reseek/connector/internal/dispatch"
	"reseek/connector/internal/health"
	"reseek/connector/internal/logging"
	"reseek/connector/sink"
	"reseek/dlq"
)

// seconds returns n samples, each spent wholly on one reason.
func seconds(n int, reason dispatch.Wait, rate float64) []sample {
	s := sample{limit: 8, rate: rate}
	s.waited[reason] = time.Second
	return slices.Repeat([]sample{s}, n)
}

// tell returns each explanation that the commits would carry, and the log.
func tell(samples []sample) (explanations []string, log string) {
	var (
		text    bytes.Buffer
		held    holdBack
		heldLog holdBackLog
	)
	logger := logging.New(slog.New(slog.NewTextHandler(&text, nil)))
	settings := &config.Connector{Concurrency: 64, RateLimit: 0.5}
	now := time.Unix(0, 0)
	explanations = []string{""}
	for _, s := range samples {
		now = now.Add(sampleInterval)
		held.add(s)
		explanation := explainRunning(&held, nil, settings, now)
		heldLog.update(logger, &held, &dispatch.Status{Limit: s.limit, Rate: s.rate}, explanation, now)
		explanations = append(explanations, explanation)
	}
	return slices.Compact(explanations)[1:], text.String()
}

func TestWhatHoldsSendingBackIsToldSteadily(t *testing.T) {
	unbounded := math.Inf(1)
	idle := seconds(5, dispatch.Idle, unbounded)
	wavering := slices.Concat(seconds(2, dispatch.Pace, 198), seconds(2, dispatch.Pace, 212), seconds(1, dispatch.Throttled, 185))
	for _, tc := range []struct {
		name         string
		samples      []sample
		want         []string // part of each explanation, or "" for none
		starts, ends int      // lines in the log
	}{
		{"idle", seconds(99, dispatch.Idle, 200), nil, 0, 0},
		{"routine", slices.Concat(seconds(99, dispatch.Backoff, 200), seconds(99, dispatch.Order, 200)), nil, 0, 0},
		{"a moment's refusals", slices.Concat(idle, seconds(1, dispatch.Throttled, 50), idle), nil, 0, 0},
		{"a quota, then idle", slices.Concat(seconds(20, dispatch.Pace, 203), idle), []string{"about 200 requests", ""}, 1, 1},
		{"a pace that wavers", slices.Repeat(wavering, 30), []string{"about 200 requests"}, 3, 0},
		{"a quota that halves", slices.Concat(seconds(9, dispatch.Pace, 200), seconds(9, dispatch.Pace, 97)), []string{"200", "97"}, 1, 0},
		{"a gap in the traffic", slices.Repeat(slices.Concat(seconds(3, dispatch.Pace, 2.53), idle[:2]), 9), []string{"about 2.5 "}, 1, 0},
		{"bursts", slices.Repeat(slices.Concat(seconds(4, dispatch.Pace, 200), idle), 3), []string{"200", "", "200", "", "200", ""}, 1, 1},
		{"a queue", seconds(9, dispatch.TargetSlow, unbounded), []string{"in flight to about 8"}, 1, 0},
		{"refusals", seconds(9, dispatch.Throttled, unbounded), []string{"only probes"}, 1, 0},
		{"rate_limit", seconds(99, dispatch.RateLimit, 0.5), []string{"rate_limit (0.5 a second)"}, 0, 0},
		{"a quota lifts", slices.Concat(seconds(9, dispatch.Pace, 200), seconds(9, dispatch.Concurrency, 900)), []string{"quota", "concurrency (64)"}, 1, 1},
		{"a short wait for Kafka", slices.Concat(idle, idle, seconds(4, dispatch.Commit, unbounded), idle), nil, 0, 0},
		{"a long wait for a commit", slices.Concat(seconds(30, dispatch.Commit, unbounded), idle), []string{"take a commit", ""}, 1, 1},
		{"a long wait for payloads", seconds(30, dispatch.Seek, unbounded), []string{"read again"}, 1, 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			got, log := tell(tc.samples)
			matches := func(got, want string) bool { return strings.Contains(got, want) && (got == "") == (want == "") }
			if !slices.EqualFunc(got, tc.want, matches) {
				t.Errorf("the commits say %q, want %q", got, tc.want)
			}
			if strings.Count(log, "sending held back") != tc.starts || strings.Count(log, "sending no longer held back") != tc.ends {
				t.Errorf("want %d starts and %d ends in:\n%s", tc.starts, tc.ends, log)
			}
		})
	}
}

func TestEachScopeIsLoggedWhileItIsDown(t *testing.T) {
	var text bytes.Buffer
	var scopes scopeLog
	logger := logging.New(slog.New(slog.NewTextHandler(&text, nil)))
	began := time.Unix(1000, 0)
	topic := health.Outage{Scope: sink.TopicScope, Since: dlq.TimeOf(began), Cause: "forbidden"}
	for _, step := range []struct {
		after           time.Duration
		down            []health.Outage
		errors, cleared int
	}{
		{0, []health.Outage{topic, topic}, 2, 0},
		{time.Second, []health.Outage{topic, topic}, 0, 0},
		{2 * time.Second, []health.Outage{topic}, 0, 1},
		{time.Minute, []health.Outage{topic}, 1, 0},
		{2 * time.Minute, nil, 0, 1},
	} {
		text.Reset()
		scopes.update(logger, step.down, began.Add(step.after))
		log := text.String()
		if strings.Count(log, `"scope down" kind=topic cause=forbidden`) != step.errors || strings.Count(log, "scope cleared") != step.cleared {
			t.Errorf("after %s, want %d down and %d cleared in:\n%s", step.after, step.errors, step.cleared, log)
		}
	}
}
