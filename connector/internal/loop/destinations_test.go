package loop

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"reseek/connector/internal/core"
	"reseek/connector/internal/dispatch"
	"reseek/connector/internal/health"
	"reseek/connector/internal/logging"
	"reseek/dlq"
)

var troubleBegan = time.Unix(1_800_000_000, 0)

func inState(name string, state dlq.DestinationState, partitions ...*core.Partition) dispatch.DestinationStatus {
	condition := dlq.DestinationCondition{Name: name, State: state, Since: dlq.TimeOf(troubleBegan)}
	return dispatch.DestinationStatus{DestinationCondition: condition, Partitions: partitions}
}

func TestSurveyCountsAllAndNamesTheWorstTen(t *testing.T) {
	blip, paused, withBacklog := inState("blip", dlq.DestinationDown), inState("paused", dlq.DestinationDown), inState("backlog", dlq.DestinationSlow)
	blip.Since = blip.Since.Add(scopeGrace / 2)
	paused.Paused = true
	withBacklog.Backlogs = 1
	all := []dispatch.DestinationStatus{inState("well", ""), blip, paused, withBacklog}
	for i := range 100 {
		slow := inState(fmt.Sprint("slow-", i), dlq.DestinationSlow)
		slow.References = i
		all = append(all, slow)
	}
	all = append(all, inState("behind", dlq.DestinationHostDown), inState("dead", dlq.DestinationDown))

	s := newSurvey(all, nil, troubleBegan.Add(scopeGrace))
	var worst []string
	for _, d := range s.Worst {
		worst = append(worst, d.Name)
	}
	if diff := cmp.Diff("dead behind backlog slow-99 slow-98 slow-97 slow-96 slow-95 slow-94 slow-93", strings.Join(worst, " ")); diff != "" {
		t.Error(diff)
	}
	want := map[dlq.DestinationState]int{"": 2, dlq.DestinationDown: 1, dlq.DestinationHostDown: 1, dlq.DestinationSlow: 101}
	if diff := cmp.Diff(want, s.States); diff != "" || s.Paused != 1 {
		t.Errorf("%d paused; %s", s.Paused, diff)
	}
}

func TestDestinationLog(t *testing.T) {
	var output bytes.Buffer
	log := logging.New(slog.New(slog.NewJSONHandler(&output, nil)))
	var many []dispatch.DestinationStatus
	for i := range 1000 {
		many = append(many, inState(fmt.Sprint("tenant-", i), dlq.DestinationHostDown))
	}
	host := map[string]health.Outage{"": {Since: dlq.TimeOf(troubleBegan)}}
	two := []dispatch.DestinationStatus{inState("acme", dlq.DestinationDown), inState("new", dlq.DestinationUnknown)}

	var logged destinationLog
	now := troubleBegan
	for _, step := range []struct {
		name       string
		after      time.Duration
		all        []dispatch.DestinationStatus
		hosts      map[string]health.Outage
		targetDown bool
		want       string
	}{
		{"a blip says nothing", scopeGrace / 2, two, nil, false, ""},
		{"one that lasts does", scopeGrace, two, nil, false, "destination down acme; destination unknown new"},
		{"but only once", time.Second, two, nil, false, ""},
		{"then one line stands for all", logging.MaxGap, two, nil, false, "destinations still waiting"},
		{"a row appears", time.Second, two[:1], nil, false, "destination cleared new"},
		{"one that is only slow is back", time.Second, []dispatch.DestinationStatus{inState("acme", dlq.DestinationSlow)}, nil, false, "destination cleared acme"},
		{"the target's outage is not told twice", time.Second, many, host, true, ""},
		{"a host's is one line", time.Second, many, host, false, "host down default"},
		{"and so is its end", time.Second, nil, nil, false, "host cleared default"},
	} {
		now = now.Add(step.after)
		s := newSurvey(step.all, step.hosts, now)
		logged.update(log, &s, step.targetDown, now)
		var lines []string
		for text := range strings.Lines(output.String()) {
			var line struct{ Msg, Destination, Host string }
			if err := json.Unmarshal([]byte(text), &line); err != nil {
				t.Fatal(err)
			}
			lines = append(lines, strings.TrimSpace(line.Msg+" "+line.Destination+line.Host))
		}
		output.Reset()
		if got := strings.Join(lines, "; "); got != step.want {
			t.Errorf("%s: got %q, want %q", step.name, got, step.want)
		}
	}
}

func TestAReportIsBoundedWhateverItsNames(t *testing.T) {
	busy, quiet := new(core.Partition), new(core.Partition)
	all := []dispatch.DestinationStatus{inState("well", "", busy, quiet)}
	for i := range 5000 {
		d := inState(fmt.Sprint(strings.Repeat("\x01\u2028\"", 39), i), dlq.DestinationUnknown, busy)
		d.Cause = strings.Repeat("long ", 1000)
		all = append(all, d)
	}
	all = append(all, inState("zeta", dlq.DestinationDown, busy, quiet))

	reports := buildReports(newSurvey(all, nil, troubleBegan.Add(time.Hour)).troubled)
	for p, want := range map[*core.Partition]int{busy: 5001, quiet: 1} {
		report := reports[p]
		stored, err := json.Marshal(report.Report)
		if err != nil || len(stored) > report.bytes || report.bytes > maxReportBytes {
			t.Errorf("%d bytes, taken for %d: %v", len(stored), report.bytes, err)
		}
		if got := len(report.Destinations) + report.More; got != want || report.Destinations[0].Name != "zeta" {
			t.Errorf("it accounts for %d of %d, and begins with %q", got, want, report.Destinations[0].Name)
		}
	}
}

func TestWhenAReportIsWritten(t *testing.T) {
	of := func(state dlq.DestinationState, cause string, more int) dlq.Report {
		return dlq.Report{Destinations: []dlq.DestinationCondition{{Name: "acme", State: state, Cause: cause}}, More: more}
	}
	down := of(dlq.DestinationDown, "status 503", 0)
	for _, tc := range []struct {
		name   string
		stored storedReport
		wanted dlq.Report
		age    time.Duration
		want   bool
	}{
		{"not with nothing wrong", storedReport{}, dlq.Report{}, time.Hour, false},
		{"to remove a former owner's", storedReport{inherited: true}, dlq.Report{}, 0, true},
		{"when trouble begins", storedReport{}, down, 0, true},
		{"not while it stays the same", storedReport{last: down}, down, time.Hour, false},
		{"when a state changes", storedReport{last: down}, of(dlq.DestinationSlow, "status 503", 0), 0, true},
		{"when it first leaves some out", storedReport{last: down}, of(dlq.DestinationDown, "status 503", 1), 0, true},
		{"not at once for another cause", storedReport{last: down}, of(dlq.DestinationDown, "timeout", 0), time.Second, false},
		{"but in the end", storedReport{last: down}, of(dlq.DestinationDown, "timeout", 0), reportDetailGap, true},
		{"when trouble ends", storedReport{last: down}, dlq.Report{}, 0, true},
	} {
		tc.stored.writtenAt = troubleBegan
		if got := tc.stored.outdatedBy(&tc.wanted, troubleBegan.Add(tc.age)); got != tc.want {
			t.Errorf("%s: got %t", tc.name, got)
		}
	}
}

func TestReportsKeepToTheirAllowance(t *testing.T) {
	const seconds = 3600
	var budget reportBudget
	written := 0
	for second := range seconds {
		for budget.spend(maxReportBytes, troubleBegan.Add(time.Duration(second)*time.Second)) {
			written += maxReportBytes
		}
	}
	if steady := seconds * reportBytesPerSec; written < steady || written > steady+reportBurstBytes {
		t.Errorf("%d bytes in an hour", written)
	}
}
