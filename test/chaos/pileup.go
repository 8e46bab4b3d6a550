package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/stored"
)

// pileUp is the time, from the start of a run, in which a tenant is dead and a key is stuck. It ends
// only once every healthy record in the first three fifths of the run has been accepted. Several times the cap of
// waiting records lie among the healthy ones. If a partition stops at the cap, the pile-up never ends and the run fails.
type pileUp struct {
	until int // the number of the first record that it does not wait for

	mu       sync.Mutex
	produced int
	awaited  map[int]struct{} // the numbers of the healthy records that are not yet accepted
	over     bool
}

// referenceCap is the instances' retry.max_references. The stuck key gets three times as many records before it recovers.
func referenceCap(records int) int { return records / 100 }

func newPileUp(records int) *pileUp {
	return &pileUp{until: records * 3 / 5, awaited: map[int]struct{}{}}
}

// noteProduced is called before the record is sent to Kafka.
func (p *pileUp) noteProduced(r *kgo.Record) {
	p.mu.Lock()
	defer p.mu.Unlock()
	number := numberOf(r.Value)
	p.produced = number + 1
	if number < p.until && behaviourOf(r.Value) == healthy {
		p.awaited[number] = struct{}{}
	}
}

func (p *pileUp) noteAccepted(value []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.awaited, numberOf(value))
}

func (p *pileUp) isOver() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.over
}

func (p *pileUp) progress() (produced, awaited int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.produced, len(p.awaited)
}

// pileUpBacklogs are the backlogs that a pile-up made.
type pileUpBacklogs struct {
	written []stored.Backlog // at any time
	open    []stored.Backlog // at its end
}

// end lets the tenant and the key recover when their time has come.
func (p *pileUp) end(ctx context.Context, client *kgo.Client) (backlogs pileUpBacklogs, err error) {
	for produced := 0; produced < p.until; produced, _ = p.progress() {
		if err := sleep(ctx, pollInterval); err != nil {
			return backlogs, err
		}
	}
	err = await(ctx, "healthy traffic to pass the dead tenant and the stuck key", func() error {
		if _, awaited := p.progress(); awaited > 0 {
			return fmt.Errorf("%d healthy records are held up", awaited)
		}
		return nil
	})
	if err != nil {
		return backlogs, err
	}
	ctx, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	records, err := stored.NewTail(client, referenceTopic).Read(ctx)
	backlogs.open = stored.OpenBacklogs(records)
	for _, r := range records {
		if b, isBacklog := stored.ParseBacklog(r); isBacklog {
			backlogs.written = append(backlogs.written, b)
		}
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	p.over = true
	log.Printf("the dead tenant and the stuck key recover, with %d backlogs open", len(backlogs.open))
	return backlogs, err
}

// check fails a run that has not put both kinds of backlog to the test. The tenant's own backlog need not last until the
// recovery. A new owner that has yet to learn of the outage passes its records on to backlogs of the tenant's keys.
func (b pileUpBacklogs) check(destinations bool) error {
	ofStuckKey := func(b stored.Backlog) bool { return b.KeyHash == stored.KeyHash([]byte(stuckKey)) }
	ofTenant := func(b stored.Backlog) bool { return b.Selector == stored.Selector{Destination: deadTenant} }
	ofTenantOrItsKey := func(b stored.Backlog) bool { return b.Destination == deadTenant }
	var errs []error
	if !slices.ContainsFunc(b.open, ofStuckKey) {
		errs = append(errs, errors.New("the stuck key had no backlog when it recovered"))
	}
	if destinations && !slices.ContainsFunc(b.written, ofTenant) {
		errs = append(errs, errors.New("the dead tenant never had a backlog of its own"))
	}
	if destinations && !slices.ContainsFunc(b.open, ofTenantOrItsKey) {
		errs = append(errs, errors.New("the dead tenant had no records in a backlog when it recovered"))
	}
	return errors.Join(errs...)
}
