package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	flowBeginMark = "<!-- begin: written by make bench BENCH='-cases flow -docs' -->\n"
	flowEndMark   = "<!-- end of the flow results -->\n"
)

func (r *results) flowMarkdown() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s on %s, %s.", r.Version, r.Machine, r.Date)
	if time.Duration(r.FlowSeconds)*time.Second != fullDuration {
		fmt.Fprintf(&b, " **Measured for %d s, and not the %g s that the goals are for.**", r.FlowSeconds, fullDuration.Seconds())
	}
	b.WriteString(r.caveats())
	all := flowCases(fullDuration, 1)
	b.WriteString("\n\n| Case | Goal | Measured | |\n| --- | --- | ---: | --- |\n")
	for _, c := range all {
		for _, v := range r.goalResults(c.goals) {
			fmt.Fprintf(&b, "| `%s`: %s | %s | %s | %s |\n", c.name, v.subject, v.wanted(), v.measured(), v.status())
		}
	}
	b.WriteString("\n| Case | Sink | Records/s | Used | Refusals for 10 records | References | Given up | Also |\n")
	b.WriteString("| --- | --- | ---: | ---: | ---: | ---: | ---: | --- |\n")
	for _, c := range all {
		for _, sink := range append([]string{reseekSink, unpacedSink}, peerSinks...) {
			b.WriteString(r.flowRow(c.name, sink))
		}
	}
	return b.String()
}

// flowRow returns a sink's figures in a case, over all its slices, or nothing if it did not run.
func (r *results) flowRow(name, sink string) string {
	start := fmt.Sprintf("| `%s` | %s |", name, sinkTitles[sink])
	rates, err := r.values(name, sink, rate)
	switch {
	case errors.Is(err, errNotRun):
		return ""
	case err != nil:
		return fmt.Sprintf("%s | | | | | %s |\n", start, goalResult{err: err}.status())
	}
	total := func(f figure) float64 { return (&figureReader{results: r}).total(name, sink, f) }
	has := func(f figure) bool {
		_, err := r.values(name, sink, f)
		return err == nil
	}

	var usedCell, referencesCell string
	if has(used) {
		usedCell = number(total(used)) + percent
	}
	if has(references) {
		referencesCell = wholeNumber(total(references))
	}
	var also []string
	if has(halvingFollowed) {
		also = append(also, "halving "+followedText(total(halvingFollowed)), "doubling "+followedText(total(doublingFollowed)))
	}
	if total(abandoned) > 0 {
		also = append(also, "left "+wholeNumber(total(abandoned))+" requests before their answer")
	}
	if has(left) && total(left) == 0 {
		also = append(also, "reached the end of the backlog")
	}
	if len(rates) > 1 {
		also = append(also, fmt.Sprintf("slices from %s to %s a second", number(slices.Min(rates)), number(slices.Max(rates))))
	}
	cells := []string{
		number(total(records) / total(seconds)), usedCell, number(10 * total(refused) / max(total(records), 1)),
		referencesCell, wholeNumber(total(givenUp)), strings.Join(also, "; "),
	}
	return start + " " + strings.Join(cells, " | ") + " |\n"
}

func followedText(after float64) string {
	if after == never {
		return "never followed"
	}
	return fmt.Sprintf("followed in %g s", after)
}

// publishFlow writes the tables to dir, and to the manual if docs is set.
func (r *results) publishFlow(dir string, docs bool) error {
	tables := r.flowMarkdown()
	err := os.WriteFile(filepath.Join(dir, "flow.md"), []byte(tables), 0o644)
	if err != nil || !docs {
		return err
	}
	return replaceInDocs(flowBeginMark, flowEndMark, "\n"+tables+"\n")
}
