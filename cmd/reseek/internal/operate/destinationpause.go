package operate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"reseek/dlq"
)

// PlanDestinationPause is a dry run of SetDestinationPaused.
func (o *Operator) PlanDestinationPause(ctx context.Context, name string, paused bool) (Pause, error) {
	p, _, err := o.beginDestinationPause(ctx, name, paused)
	if err != nil {
		return p, err
	}
	err = o.warnAboutDestination(ctx, &p)
	return p, err
}

// SetDestinationPaused stops or resumes sending to one destination, on every instance, present or future.
// It waits up to wait for the running owners to confirm. An owner that has confirmed a pause starts no
// further request, but may have some in flight.
func (o *Operator) SetDestinationPaused(ctx context.Context, name string, paused bool, wait time.Duration) (Pause, error) {
	p, partitions, err := o.beginDestinationPause(ctx, name, paused)
	if err == nil && !paused { // before the resume, since afterwards nothing tells whether the destination was paused
		err = o.warnAboutDestination(ctx, &p)
	}
	if err != nil {
		return p, err
	}
	writing, cancel := writeContext(ctx)
	defer cancel()
	if err := o.store.SetDestinationPaused(writing, name, paused, o.by); err != nil {
		return p, fmt.Errorf("%w; the %s may hold for some partitions only, so run it again", err, pauseAction(paused))
	}
	o.log.Info("operator command", "action", pauseAction(paused), "destination", name)

	if p.Running && wait > 0 {
		err = o.awaitOwners(ctx, &p, partitions, wait)
	}
	if errors.Is(err, ErrUnanswered) {
		err = fmt.Errorf("%w for %d of %d partitions in %s; the %s is stored and will be applied, and running this again tells whether it has been",
			ErrUnanswered, p.Partitions-p.Applied, p.Partitions, wait, pauseAction(paused))
	}
	if err == nil && paused { // last, since it reads the whole reference topic, and a pause may be urgent
		err = o.warnAboutDestination(ctx, &p)
	}
	return p, err
}

func (o *Operator) beginDestinationPause(ctx context.Context, name string, paused bool) (p Pause, partitions []dlq.Partition, err error) {
	p = Pause{Connector: o.settings.Name, Destination: name, Paused: paused}
	if err := errors.Join(RequireDestinations(o.settings), CheckName("the destination", name)); err != nil {
		return p, nil, err
	}
	if err := o.openStore(ctx); err != nil {
		return p, nil, err
	}
	topics, err := o.sources(ctx)
	if err != nil {
		return p, nil, err
	}
	for _, topic := range topics {
		for number := range topic.Partitions {
			partitions = append(partitions, dlq.Partition{Topic: topic.Name, Number: number})
		}
	}
	p.Partitions = len(partitions)
	p.Running, err = o.isRunning(ctx)
	return p, partitions, err
}

// awaitOwners counts in p the owners that have applied the pause or resume. It sends each a command that
// does nothing. An owner reads the reference topic in order, so its receipt proves that it has read the pause too.
func (o *Operator) awaitOwners(ctx context.Context, p *Pause, partitions []dlq.Partition, wait time.Duration) error {
	plan := o.newPlan(dlq.Confirm)
	plan.Running = true
	c := newCommandSender(ctx, plan, ApplyOptions{Wait: wait})
	defer c.close()
	unsupported := 0
	answered := func(result dlq.Result) {
		if result == dlq.Applied {
			p.Applied++
		} else {
			unsupported++
		}
	}
	controls := make([]controlCommand, len(partitions))
	for i, partition := range partitions {
		controls[i] = controlCommand{id: partition.At(noRecord), command: dlq.Command{Action: dlq.Confirm}, onReceipt: answered}
	}
	err := c.sendControlCommands(ctx, controls)
	if err == nil {
		err = c.awaitReceipts(ctx, 0, wait)
	}
	p.Running = c.result.Running
	if err == nil && unsupported > 0 {
		return fmt.Errorf("the owners of %d of %d partitions run an earlier release, which sends to every destination; "+
			"the %s is stored, and applies once they are upgraded", unsupported, p.Partitions, pauseAction(p.Paused))
	}
	return err
}

// noRecord is an offset that no log reaches, for a command that is about no record.
const noRecord = math.MaxInt64

// warnAboutDestination sets p.Warning if the pause or resume may not have the effect that the operator meant.
func (o *Operator) warnAboutDestination(ctx context.Context, p *Pause) error {
	s, err := o.readReferences(ctx)
	if err != nil {
		return unlessStillReading(err)
	}
	switch {
	case p.Paused && !o.knowsDestination(s, p.Destination):
		p.Warning = unknownNameWarning
	case p.Paused:
	case s.pausedDestinations[p.Destination] == nil:
		p.Warning = "it was not paused; check its spelling"
	case s.pause != nil:
		p.Warning = "the whole connector is still paused, so nothing is sent until that is resumed"
	}
	return nil
}

func (o *Operator) knowsDestination(s *referenceSnapshot, name string) bool {
	table := o.settings.Destinations.Table()
	if table != nil && slices.Contains(table.Names(), name) {
		return true
	}
	for r := range s.allCandidates(&Filter{}) {
		if r.Destination == name {
			return true
		}
	}
	return slices.ContainsFunc(s.pickBacklogs(&Filter{}), func(b Backlog) bool { return b.Destination == name })
}

// warnOfPausedDestinations sets p.Warning if destinations stay paused after the connector is resumed.
func (o *Operator) warnOfPausedDestinations(ctx context.Context, p *Pause) error {
	if p.Paused || !o.HasDestinations() {
		return nil
	}
	s, err := o.readReferences(ctx)
	if err != nil {
		return unlessStillReading(err)
	}
	switch n := len(s.pausedDestinations); {
	case n == 1:
		p.Warning = fmt.Sprintf("destination %q stays paused until it is resumed by name", s.firstPausedNames()[0])
	case n > 1:
		p.Warning = fmt.Sprintf("%d destinations, such as %q, stay paused until each is resumed by name", n, s.firstPausedNames()[0])
	}
	return nil
}

// unlessStillReading drops a StillReading error, because a warning that takes too long to work out is not worth failing for.
func unlessStillReading(err error) error {
	if errors.As(err, new(StillReading)) {
		return nil
	}
	return err
}
