package check

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"reseek/cmd/reseek/internal/display"
	"reseek/config"
)

const (
	rowsAtOnce = 32
	// rowsTimeLimit is the time after which no further test of a row begins.
	rowsTimeLimit  = time.Minute
	maxRowProblems = 20
)

// rowTest is one test of a connection, and the rows that share that connection.
type rowTest struct {
	settings *config.Connector
	names    []string
	findings []Finding // nil if time ran out first
}

// rowSettings returns the settings of a connector that sends only to the named destination.
func rowSettings(settings *config.Connector, name string) *config.Connector {
	alone := *settings
	alone.Destinations = config.Destinations{}
	if row := settings.Destinations.Table().HTTP(name); row != nil {
		alone.HTTP = row.HTTP
	}
	return &alone
}

// checkOneDestination returns every finding for one destination. checkRows gives only a summary of all of them.
func checkOneDestination(ctx context.Context, settings *config.Connector, name string) []Finding {
	d := &settings.Destinations
	if d.Table().Route(name).Unknown {
		return oneFinding(Fail, "%s has no row for %q, and on_unknown is %s; add one, or correct the name, in which case matters", d.File, name, d.OnUnknown)
	}
	if settings.Kafka.IsSet() {
		return oneFinding(OK, "%q goes to the connector's Kafka target", name)
	}
	findings := checkTarget(ctx, rowSettings(settings, name))
	for i := range findings {
		findings[i].Text = strconv.Quote(name) + ": " + findings[i].Text
	}
	return findings
}

// checkRows tests each row whose connection differs from the connector's.
func checkRows(ctx context.Context, settings *config.Connector) []Finding {
	tests := planRowTests(settings)
	if len(tests) == 0 {
		return nil
	}
	lastStart := time.Now().Add(rowsTimeLimit)
	slots := make(chan struct{}, rowsAtOnce)
	var running sync.WaitGroup
	for _, test := range tests {
		slots <- struct{}{}
		if time.Now().After(lastStart) || ctx.Err() != nil {
			break
		}
		running.Go(func() {
			defer func() { <-slots }()
			test.findings = checkTarget(ctx, test.settings)
		})
	}
	running.Wait()
	return sumUpRows(tests)
}

// planRowTests groups the rows that would make the same connection into one test, so that a host with thousands of rows
// is contacted once.
func planRowTests(settings *config.Connector) []*rowTest {
	table := settings.Destinations.Table()
	var tests []*rowTest
	byHost := map[string]*rowTest{}
	for _, name := range table.Names() {
		row, host := table.HTTP(name), table.Route(name).Host
		switch {
		case row == nil:
		case row.OwnTLS, row.OwnLogin && (row.Access.OAuth2.IsSet() || row.Access.SigV4.IsSet()):
			tests = append(tests, &rowTest{settings: rowSettings(settings, name), names: []string{name}})
		case !row.OwnURL: // the check of the connector's target covers it
		case byHost[host] != nil:
			byHost[host].names = append(byHost[host].names, name)
		default:
			byHost[host] = &rowTest{settings: rowSettings(settings, name), names: []string{name}}
			tests = append(tests, byHost[host])
		}
	}
	return tests
}

// sumUpRows returns one finding for all the rows that pass, and one for each problem, with the rows that have it.
func sumUpRows(tests []*rowTest) []Finding {
	var passed int
	var untested []string
	rowsWith := map[Finding][]string{}
	for _, test := range tests {
		problems := slices.DeleteFunc(slices.Clone(test.findings), func(f Finding) bool { return f.Level == OK })
		switch {
		case test.findings == nil:
			untested = append(untested, test.names...)
		case len(problems) == 0:
			passed += len(test.names)
		}
		for _, problem := range problems {
			rowsWith[problem] = append(rowsWith[problem], test.names...)
		}
	}

	var findings []Finding
	if passed > 0 {
		findings = oneFinding(OK, "connected to the target of %s; no request was sent", display.Count(passed, "row"))
	}
	// Failures sort before warnings, and then those of the most rows.
	problems := slices.SortedFunc(maps.Keys(rowsWith), func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Level, b.Level), cmp.Compare(len(rowsWith[b]), len(rowsWith[a])), cmp.Compare(rowsWith[a][0], rowsWith[b][0]), cmp.Compare(a.Text, b.Text))
	})
	shown := min(len(problems), maxRowProblems)
	for _, problem := range problems[:shown] {
		findings = append(findings, finding(problem.Level, "%s: %s", someNames(rowsWith[problem]), problem.Text))
	}
	if rest := problems[shown:]; len(rest) > 0 {
		var names []string
		for _, problem := range rest {
			names = append(names, rowsWith[problem]...)
		}
		findings = append(findings, finding(rest[0].Level, "%s: other problems; see each with --destination NAME", someNames(names)))
	}
	if len(untested) > 0 {
		findings = append(findings, finding(Warn, "%s: not tested within %s; test each with --destination NAME", someNames(untested), formatDuration(rowsTimeLimit)))
	}
	return findings
}

// someNames lists the first few destinations in quotes, since a destination's name can be any text.
func someNames(names []string) string {
	var quoted []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		quoted = append(quoted, strconv.Quote(name))
	}
	return listSome(quoted)
}
