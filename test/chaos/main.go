// Chaos runs three instances of reseek on three Kafka brokers, breaks one thing after another
// while records flow, and then checks what became of each record. For the first three fifths, one
// tenant is dead and one key is stuck, and both pass the cap on references. It needs Java 17 and, once, Maven.
//
// Read run in main.go first, then inject.go for the faults and check.go for the verdict.
//
// The seed fixes the faults, their order and how the target treats each record. It cannot fix
// the timing, so a failure's logs are kept.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"os/signal"
	"syscall"
	"time"
)

type options struct {
	records, faults int
	gap             time.Duration
	seed            uint64
	destinations    bool
}

// fewestRecords keeps the cap above the number of keys that fail at once in the ordinary course of a run.
const fewestRecords = 20_000

func main() {
	var o options
	flag.IntVar(&o.records, "records", 1_000_000, fmt.Sprint("how many records to produce, at least ", fewestRecords))
	flag.IntVar(&o.faults, "faults", 200, "how many faults to inject; every twenty include each kind")
	flag.DurationVar(&o.gap, "gap", 3*time.Second, "the time from one fault to the next")
	flag.Uint64Var(&o.seed, "seed", rand.Uint64(), "picks the faults and the records that fail")
	flag.BoolVar(&o.destinations, "destinations", true, "give each tenant a destination, and have one of them dead")
	flag.Parse()
	if o.records < fewestRecords || o.faults < 1 || o.gap <= 0 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	log.SetFlags(log.Ltime | log.Lmicroseconds)
	if err := runInTempDir(o); err != nil {
		log.Fatalf("FAIL: %v\nrun it again with: make chaos CHAOS='-seed %d -records %d -faults %d -gap %s -destinations=%t'",
			err, o.seed, o.records, o.faults, o.gap, o.destinations)
	}
	log.Print("ok")
}

func runInTempDir(o options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "reseek-chaos-")
	if err != nil {
		return err
	}
	log.Printf("seed %d, %d records, %d faults, logs in %s", o.seed, o.records, o.faults, dir)
	if err := run(ctx, o, dir); err != nil {
		return fmt.Errorf("%w\nthe instances' logs are in %s", err, dir)
	}
	return os.RemoveAll(dir)
}

func run(ctx context.Context, o options, dir string) error {
	w := &system{}
	defer w.close()
	if err := w.start(ctx, o, dir); err != nil {
		return err
	}
	began := time.Now()
	s := newInjector(w, o)
	if err := s.run(ctx); err != nil {
		return err
	}
	// A run that does not finish is checked all the same, to name the records that are stuck.
	unfinished := s.finish(ctx)
	log.Printf("finished after %s; checking", time.Since(began).Round(time.Second))
	stopped := w.stopInstances()
	e, err := w.gather(ctx, s.injected)
	if err != nil {
		return errors.Join(unfinished, stopped, err)
	}
	if produced := o.records + s.followers; len(e.source) != produced {
		return fmt.Errorf("the source topic holds %d of the %d records produced", len(e.source), produced)
	}
	r := check(e)
	fmt.Print(s.summary(), r)
	return errors.Join(unfinished, stopped, r.err(), s.backlogs.check(o.destinations))
}
