package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"reseek/test/bench/internal/peers"
)

const (
	docsPage  = "docs/performance.md"
	chartFile = "performance.svg"
	beginMark = "<!-- begin: written by make bench BENCH=-docs -->\n"
	endMark   = "<!-- end -->\n"
)

var sinkTitles = map[string]string{
	reseekSink: "reseek", baselineSink: "baseline", peers.Camel: "Camel", peers.Spring: "Spring Kafka", peers.Parallel: "Parallel Consumer",
	unpacedSink: "reseek, `pacing: off`", earlierSink: "the earlier build",
}

// caveats says how the run differed from the method.
func (r *results) caveats() string {
	var b strings.Builder
	if r.Scale != 1 {
		fmt.Fprintf(&b, " **The numbers of records and references are %g times those named.**", r.Scale)
	}
	if len(r.Env) > 0 {
		fmt.Fprintf(&b, " reseek ran with `%s`.", strings.Join(r.Env, " "))
	}
	if r.Profiled {
		b.WriteString(" **reseek was being profiled.**")
	}
	return b.String()
}

func (r *results) markdown() string {
	if r.ofFlow() {
		return r.flowMarkdown()
	}
	if r.ofTenants() {
		return r.tenantsMarkdown()
	}
	if r.ofBatches() {
		return r.batchesMarkdown()
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s on %s, %s. Medians; rounds: %d.", r.Version, r.Machine, r.Date, r.Rounds)
	b.WriteString(r.caveats())
	b.WriteString(r.tables(goals, cases(1)))
	return b.String()
}

// tables returns a table of how the goals were met, and one of the cases' figures.
func (r *results) tables(goals []goal, cases []benchCase) string {
	var b strings.Builder
	b.WriteString("\n\n| Case | Goal | Measured | |\n| --- | --- | ---: | --- |\n")
	for _, v := range r.goalResults(goals) {
		fmt.Fprintf(&b, "| %s | %s | %s | %s |\n", v.subject, v.wanted(), v.measured(), v.status())
	}
	b.WriteString("\n| Case | Sink | Records/s | CPU per record, µs | Peak memory, MiB | Repeats | Also |\n")
	b.WriteString("| --- | --- | ---: | ---: | ---: | ---: | --- |\n")
	for _, c := range cases {
		for turn, sink := range c.sinks {
			if slices.Index(c.sinks, sink) == turn {
				b.WriteString(r.row(c.name, sink))
			}
		}
	}
	return b.String()
}

// row returns a sink's figures in a case, or nothing if it did not run.
func (r *results) row(name, sink string) string {
	cells := []string{"`" + name + "`", sinkTitles[sink]}
	switch _, err := r.median(name, sink, memory); {
	case errors.Is(err, errFailed):
		return "| " + strings.Join(cells, " | ") + " | | | | | **failed** |\n"
	case err != nil:
		return ""
	}
	format := func(f figure, layout string) string {
		value, err := r.median(name, sink, f)
		if err != nil {
			return ""
		}
		if f == connections || f == goroutines {
			return fmt.Sprintf(layout, wholeNumber(value))
		}
		if f == repeats && value < 100 {
			return fmt.Sprint(value)
		}
		return fmt.Sprintf(layout, number(value))
	}
	also := []string{
		format(p50, "p50 %s ms"), format(p99, "p99 %s ms"), format(produced, "producing took up to %s ms"),
		format(stored, "%s KiB in its topics"), format(core, "%s%% of a core"),
		format(resident, "%s MiB resident"), format(connections, "%s broker connections"), format(goroutines, "%s goroutines"),
		format(kafkaTraffic, "%s bytes a second with Kafka"),
		format(references, "%s references"), format(takeover, "taken over in %s s"), format(heap, "%s MiB of live heap"),
		format(batchSize, "%s records in a request"), format(drained, "%s records drained"), format(drainRate, "%s drained a second"),
	}
	stoppedEarly := slices.ContainsFunc(r.Trials, func(t trialResult) bool { return t.Case == name && t.Sink == sink && t.StoppedEarly })
	switch {
	case stoppedEarly && name == "cap":
		also = append(also, format(records, "every partition waits after %s healthy records"))
	case stoppedEarly:
		also = append(also, format(records, "stopped after %s records"))
	}
	cells = append(cells, format(rate, "%s"), format(cpu, "%s"), format(memory, "%s"), format(repeats, "%s"),
		strings.Join(slices.DeleteFunc(also, func(part string) bool { return part == "" }), "; "))
	return "| " + strings.Join(cells, " | ") + " |\n"
}

// publish writes the tables and the chart to dir, and to the manual if docs is set.
func (r *results) publish(dir string, docs bool) error {
	if r.ofFlow() {
		return r.publishFlow(dir, docs)
	}
	if r.ofTenants() {
		return r.publishTenants(dir, docs)
	}
	if r.ofBatches() {
		return r.publishBatches(dir, docs)
	}
	tables, chart := r.markdown(), []byte(r.chart())
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, "results.md"), []byte(tables), 0o644),
		os.WriteFile(filepath.Join(dir, chartFile), chart, 0o644),
	); err != nil || !docs {
		return err
	}
	picture := "\n![Each sink's CPU, rate, memory and latency, from the table below](" + chartFile + ")\n\n"
	if err := replaceInDocs(beginMark, endMark, picture+tables+"\n"); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(filepath.Dir(docsPage), chartFile), chart, 0o644)
}

// replaceInDocs puts text between two lines of the manual.
func replaceInDocs(begin, end, text string) error {
	page, err := os.ReadFile(docsPage)
	if err != nil {
		return fmt.Errorf("%w; run with -from from the top of the repository", err)
	}
	before, rest, _ := strings.Cut(string(page), begin)
	_, after, marked := strings.Cut(rest, end)
	if !marked {
		return fmt.Errorf("%s lacks the lines %q and %q; put them back, and run with -from", docsPage, begin, end)
	}
	return os.WriteFile(docsPage, []byte(before+begin+text+end+after), 0o644)
}
