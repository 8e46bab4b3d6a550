package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// report is the checker's verdict. Any finding fails the run.
type report struct {
	records, sent, referenced int
	delivered, dead, reported int
	repeats                   map[cause]int
	late                      int // requests of a stalled instance that came after newer ones

	lost, stuck, reordered findings
	needless               findings // repeats that no fault explains
	wronglyDead            findings // dead letters of records that were not at fault
	corrupt                findings
	unreported, untrue     findings // finished records with no outcome, and outcomes that are not what happened
}

// findings counts the breaches of one promise, and keeps the first few.
type findings struct {
	count    int
	examples []string
}

func (f *findings) add(format string, args ...any) {
	f.count++
	if f.count <= 10 {
		f.examples = append(f.examples, fmt.Sprintf(format, args...))
	}
}

func (r *report) breaches() map[string]findings {
	all := map[string]findings{
		"lost": r.lost, "stuck": r.stuck, "reordered": r.reordered,
		"repeated without a cause": r.needless, "wrongly dead-lettered": r.wronglyDead, "corrupt": r.corrupt,
		"without an outcome": r.unreported, "untrue outcomes": r.untrue,
	}
	maps.DeleteFunc(all, func(_ string, f findings) bool { return f.count == 0 })
	return all
}

func (r *report) err() error {
	var errs []error
	breaches := r.breaches()
	for _, name := range slices.Sorted(maps.Keys(breaches)) {
		errs = append(errs, fmt.Errorf("%d %s:\n  %s", breaches[name].count, name, strings.Join(breaches[name].examples, "\n  ")))
	}
	return errors.Join(errs...)
}

func (r *report) String() string {
	repeats, causes := 0, ""
	for _, why := range slices.Sorted(maps.Keys(r.repeats)) {
		repeats += r.repeats[why]
		causes += fmt.Sprintf("; %d %s", r.repeats[why], why)
	}
	return fmt.Sprintf(`records        %d, in %d requests; %d had a reference
delivered      %d
dead-lettered  %d; %d wrongly
stuck          %d
lost           %d
repeated       %d%s
reordered      %d; besides, %d requests came late from a stalled instance
corrupt        %d
outcomes       %d; %d untrue, %d missing
`, r.records, r.sent, r.referenced, r.delivered, r.dead, r.wronglyDead.count, r.stuck.count, r.lost.count,
		repeats, causes, r.reordered.count, r.late, r.corrupt.count, r.reported, r.untrue.count, r.unreported.count)
}
