// Bench measures reseek on Apache Kafka, beside a bare Go loop and some Java peers, and says which of the goals in
// docs/performance.md it meets. It needs Linux, JDK 17 and, once, Maven.
//
// A case is a workload and a target's behaviour, and a trial is one sink's run through one case. Read cases.go first,
// then trial.go and measures.go. The files named flow*, tenants* and batches* have further sets of cases.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

type options struct {
	cases, sinks, env          []string
	rounds                     int
	scale                      float64
	binary, profile, out, from string
	earlier                    string
	docs                       bool
	duration                   time.Duration
}

func main() {
	log.SetFlags(log.Ltime)
	if role, isChild := os.LookupEnv(roleVariable); isChild {
		log.Fatal(runRole(role, os.Args[len(os.Args)-1]))
	}
	o, err := parseFlags(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
	if err := run(o); err != nil {
		log.Fatalf("FAIL: %v", err)
	}
}

// Each set of cases has results of its own, and its name stands for all its cases.
const (
	speedSet   = "speed"
	flowSet    = "flow"
	tenantsSet = "tenants"
	batchesSet = "batches"
)

func caseSets() map[string][]string {
	sets := map[string][]string{}
	for _, c := range cases(1) {
		sets[speedSet] = append(sets[speedSet], c.name)
	}
	for _, c := range flowCases(fullDuration, 1) {
		sets[flowSet] = append(sets[flowSet], c.name)
	}
	for _, c := range tenantCases(1) {
		sets[tenantsSet] = append(sets[tenantsSet], c.name)
	}
	for _, c := range batchCases(1) {
		sets[batchesSet] = append(sets[batchesSet], c.name)
	}
	return sets
}

func parseFlags(args []string) (options, error) {
	sets := caseSets()
	setNames := []string{speedSet, flowSet, tenantsSet, batchesSet}
	o := options{sinks: allSinks, cases: slices.Concat(setNames, sets[speedSet], sets[flowSet], sets[tenantsSet], sets[batchesSet])}
	flags := flag.NewFlagSet("bench", flag.ExitOnError)
	pick := func(name string, chosen *[]string) {
		known := *chosen
		flags.Func(name, "a `list` with commas, from: "+strings.Join(known, ", "), func(list string) error {
			*chosen = strings.Split(list, ",")
			if i := slices.IndexFunc(*chosen, func(name string) bool { return !slices.Contains(known, name) }); i >= 0 {
				return fmt.Errorf("there is no %q", (*chosen)[i])
			}
			return nil
		})
	}
	pick("cases", &o.cases)
	pick("sinks", &o.sinks)
	flags.Func("env", "a variable for reseek, as `NAME=VALUE`; may be repeated. The connector is named "+connectorName, func(pair string) error {
		if !strings.Contains(pair, "=") {
			return errors.New("write it as NAME=VALUE")
		}
		o.env = append(o.env, pair)
		return nil
	})
	flags.IntVar(&o.rounds, "rounds", 3, "how often to run the speed cases, of which some run only once; figures are medians")
	flags.DurationVar(&o.duration, "duration", fullDuration, "how long to measure a flow case, from 6s to 5m")
	flags.Float64Var(&o.scale, "scale", 1, "multiplies the number of records, from 0.01 to 10")
	flags.StringVar(&o.binary, "binary", "", "the reseek to measure, instead of building one")
	flags.StringVar(&o.earlier, "earlier", "", "an earlier build of reseek, which the case "+plainCase+" compares with")
	flags.StringVar(&o.profile, "profile", "", "save CPU and heap profiles of reseek in this `directory`")
	flags.StringVar(&o.out, "out", "bin/bench", "the `directory` for the results, table and chart")
	flags.StringVar(&o.from, "from", "", "measure nothing, and report the results in this `file`")
	flags.BoolVar(&o.docs, "docs", false, "replace the results of each set that ran, in "+docsPage)
	_ = flags.Parse(args) // which exits on an error
	for name, members := range sets {
		if slices.Contains(o.cases, name) {
			o.cases = append(o.cases, members...)
		}
	}
	switch {
	case flags.NArg() > 0:
		return o, fmt.Errorf("%q is not a flag; see -help", flags.Arg(0))
	case o.rounds < 1:
		return o, errors.New("-rounds must be at least 1")
	case !(o.scale >= 0.01 && o.scale <= 10):
		return o, errors.New("-scale must be from 0.01 to 10")
	case o.duration < sliceCount*time.Second || o.duration > 5*time.Minute:
		return o, errors.New("-duration must be from 6s to 5m")
	case o.from == "" && len(plan(o)) == 0 && len(planFlow(o)) == 0 && len(planTenants(o)) == 0 && len(planBatches(o)) == 0:
		return o, errors.New("none of those sinks takes part in those cases; add reseek to -sinks")
	}
	return o, nil
}

func run(o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := os.MkdirAll(o.out, 0o755); err != nil {
		return err
	}
	if o.from != "" {
		r, err := loadResults(o.from)
		if err != nil {
			return err
		}
		return r.present(o)
	}
	var sets []func(context.Context, options) (*results, error)
	if len(plan(o)) > 0 {
		sets = append(sets, measure)
	}
	if len(planFlow(o)) > 0 {
		sets = append(sets, measureFlow)
	}
	if len(planTenants(o)) > 0 {
		sets = append(sets, measureTenants)
	}
	if len(planBatches(o)) > 0 {
		sets = append(sets, measureBatches)
	}
	var failures error
	for _, measureSet := range sets {
		r, err := measureSet(ctx, o)
		if err != nil {
			return errors.Join(failures, err)
		}
		failures = errors.Join(failures, r.present(o))
	}
	return failures
}

// present prints and publishes the results, and returns what failed.
func (r *results) present(o options) error {
	fmt.Print("\n", r.markdown())
	return errors.Join(r.publish(o.out, o.docs), r.failures())
}
