package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

// injectedFault is a fault, with the times at which it happened.
type injectedFault struct {
	fault
	from, to   time.Time
	metRequest bool // the target was working on a request, from the victim if that is an instance
}

// injector injects the planned faults while records flow. Faults overlap, except those with one victim.
type injector struct {
	system   *system
	opts     options
	begun    atomic.Int64 // faults whose victim is ready for them
	injected []injectedFault

	backlogs  pileUpBacklogs
	followers int // records produced after the faults; see finish

	// Each lock is held from before a fault until its victim has recovered.
	instanceBusy           [instances]sync.Mutex
	brokerBusy, targetBusy sync.Mutex
}

func newInjector(w *system, o options) *injector {
	return &injector{system: w, opts: o, injected: make([]injectedFault, o.faults)}
}

func (s *injector) run(ctx context.Context) error {
	all, ctx := errgroup.WithContext(ctx)
	all.Go(func() error { return s.produce(ctx) })
	all.Go(func() (err error) {
		s.backlogs, err = s.system.target.pileUp.end(ctx, s.system.client)
		return err
	})
	began := time.Now()
	for i, f := range plan(s.opts.seed, s.opts.faults) {
		// After a delay the schedule catches up, but not all at once.
		due := began.Add(time.Duration(i+1) * s.opts.gap)
		if err := sleep(ctx, max(time.Until(due), s.opts.gap/3)); err != nil {
			break
		}
		busy, sender := &s.targetBusy, anyInstance
		if f.hitsInstance() {
			busy, sender = &s.instanceBusy[f.victim], f.victim
		} else if f.hitsBroker() {
			busy = &s.brokerBusy
		}
		busy.Lock()
		s.begun.Add(1)
		met := s.system.target.awaitRequest(ctx, sender, 4*sessionTimeout)
		all.Go(func() error {
			defer busy.Unlock()
			log.Printf("fault %d: %s; %d requests so far", i+1, f, s.system.target.count())
			s.injected[i] = injectedFault{fault: f, from: time.Now(), metRequest: met}
			err := s.inject(ctx, f)
			s.injected[i].to = time.Now()
			if err != nil {
				return fmt.Errorf("fault %d, %s: %w", i+1, f, err)
			}
			return nil
		})
	}
	return all.Wait()
}

// produce spreads the records over the faults. Each fault has a share of the records, which
// flows until the next fault. A slow recovery therefore cannot use up the records of later faults.
func (s *injector) produce(ctx context.Context) error {
	client := s.system.client
	random := rand.New(rand.NewPCG(s.opts.seed, 1))
	results := kgo.AbortingFirstErrPromise(client)
	shares := int64(s.opts.faults + 1) // The first warms up.
	share := float64(s.opts.records) / float64(shares)
	due, last := 0.0, time.Now()
	for number := 0; number < s.opts.records; {
		if err := sleep(ctx, 50*time.Millisecond); err != nil {
			return err
		}
		elapsed := time.Since(last)
		last = last.Add(elapsed)
		allowed := float64(int64(s.opts.records) * (s.begun.Load() + 1) / shares)
		due = min(due+max(allowed-due, share)*float64(elapsed)/float64(s.opts.gap), allowed)
		for ; float64(number) < due; number++ {
			r := newRecord(random, number, s.opts.destinations)
			s.system.target.pileUp.noteProduced(r)
			client.Produce(ctx, r, results.Promise())
		}
	}
	if err := results.Err(); err != nil {
		return fmt.Errorf("produce: %w", err)
	}
	return nil
}

// finish waits for the last records. By the manual's rule, a bad record spends no attempts after
// an outage until something else succeeds. So if the wait is long, healthy records follow for every tenant and partition.
func (s *injector) finish(ctx context.Context) error {
	const usualWait, followers = 30 * time.Second, 10 * partitions * tenants
	log.Print("the faults are over; waiting for the rest of the records")
	brief, cancel := context.WithTimeout(ctx, usualWait)
	defer cancel()
	err := s.system.awaitFinished(brief)
	if err == nil {
		return nil
	}
	log.Printf("%v; producing %d healthy records more", err, followers)
	random := rand.New(rand.NewPCG(s.opts.seed, 2))
	records := make([]*kgo.Record, followers)
	for i := range records {
		records[i] = newHealthyRecord(random, s.opts.records+i)
	}
	s.followers = followers
	if err := s.system.client.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return fmt.Errorf("produce: %w", err)
	}
	return s.system.awaitFinished(ctx)
}

func (s *injector) inject(ctx context.Context, f fault) error {
	w := s.system
	switch {
	case f.hitsInstance():
		return w.instances[f.victim].inject(ctx, f)
	case f.hitsBroker():
		return w.restartBroker(ctx, f)
	default:
		return w.target.inject(ctx, f)
	}
}

func (s *injector) summary() string {
	counts, met := map[kind]int{}, 0
	for _, st := range s.injected {
		counts[st.kind]++
		if st.metRequest {
			met++
		}
	}
	var kinds []string
	for _, k := range slices.Sorted(maps.Keys(counts)) {
		kinds = append(kinds, fmt.Sprintf("%s: %d", k, counts[k]))
	}
	return fmt.Sprintf("faults         %d, of which %d met a request in flight (%s)\n", len(s.injected), met, strings.Join(kinds, ", ")) +
		fmt.Sprintf("backlogs       %d at the recovery, with a cap of %d references\n", len(s.backlogs.open), referenceCap(s.opts.records))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
