package operate

import (
	"bytes"
	"cmp"
	"context"
	"fmt"

	"reseek/dlq"
)

// PlanRedrive plans to deliver the dead letters that f picks. Unless value is nil, f must pick one, and value replaces its own.
// It warns of the dead letters that newer records have overtaken or, with skipOvertaken, leaves them out.
func (o *Operator) PlanRedrive(ctx context.Context, f Filter, value []byte, skipOvertaken bool) (*Plan, error) {
	if value != nil && o.settings.Storage.NoCopies {
		return nil, errNoCopies
	}
	sources, err := o.sources(ctx)
	if err != nil {
		return nil, err
	}
	r := redrive{o: o, value: value, topics: map[string]dlq.Topic{}}
	for _, topic := range sources {
		r.topics[topic.Name] = topic
	}
	deadLetters, err := o.readDeadLetters(ctx, f.IDs)
	if err != nil {
		return nil, err
	}
	r.skipOvertaken = skipOvertaken
	r.overtakers, err = o.searchForOvertakers(ctx, deadLetters, &f, r.topics, skipOvertaken)
	if err != nil {
		return nil, err
	}
	plan := o.newPlan(dlq.Redrive)
	letters, err := deadLetters.selectLetters(ctx, plan, f, value != nil, func(l DeadLetter) bool { return r.admitOrNote(plan, l) })
	r.overtakers = nil // which can be large, and is not needed while the redrive runs
	if err != nil {
		return nil, err
	}
	if value != nil && plan.Count > 1 {
		return nil, fmt.Errorf("%d dead letters match, from %s on, and only one can be given a new value; pick it by ID or by time", plan.Count, plan.Sample[0])
	}
	plan.pacedCounts = letters.counts
	plan.run = func(ctx context.Context, c *commandSender) error {
		return letters.each(ctx, c, func(l DeadLetter, resolution dlq.Resolution) error { return r.send(ctx, c, l, resolution) })
	}
	return plan, plan.checkOwners(ctx, letters.deadLetters.references)
}

type redrive struct {
	o      *Operator
	value  []byte
	topics map[string]dlq.Topic

	overtakers    *overtakeSearch
	skipOvertaken bool
}

// admitOrNote reports whether l is to be redriven. It adds to plan the reason for leaving l out, or a warning about l.
func (r *redrive) admitOrNote(plan *Plan, l DeadLetter) bool {
	switch why, warning := r.whyRefused(l), r.overtakers.warning(l); {
	case why != "":
		plan.Refused.add(why, l.ID, 1)
		return false
	case warning == whyOvertaken && r.skipOvertaken:
		plan.Skipped.add(warning, l.ID, 1)
		return false
	case warning == whyOvertaken:
		plan.Overtaken++
		plan.Warnings.add(warning, l.ID, 1)
	case warning != "":
		plan.Warnings.add(warning, l.ID, 1)
	}
	return true
}

func (r *redrive) whyRefused(l DeadLetter) string {
	if l.ID.Partition.Number >= r.topics[l.ID.Partition.Topic].Partitions {
		return "the connector reads no such partition now, so no instance would send it; restore the topic or the topics setting"
	}
	if _, _, err := l.Redriven(r.value); err != nil {
		return err.Error()
	}
	return ""
}

func (r *redrive) send(ctx context.Context, c *commandSender, l DeadLetter, resolution dlq.Resolution) error {
	copied := r.value != nil || l.Record != nil && !r.o.settings.Storage.NoCopies
	// The source is needed in two cases. Without a copy, the owner will read the record there.
	// And if the dead letter has no payload, only the source has the key and headers for a new value.
	if !copied || l.Record == nil && l.Reference.Reason != dlq.Lost {
		source, err := r.o.seekIn(ctx, l.ID.Partition, r.topics[l.ID.Partition.Topic].ID, l.Reference.Want(l.ID.Offset))
		switch {
		case err != nil:
			return err
		case source == nil && !copied && l.Record == nil:
			c.countRefused("the dead letter has no payload and the source no longer has the record; give a value to send in its place", l.ID)
			return nil
		case !copied && (source == nil || l.Record != nil && !bytes.Equal(source.Value, l.Record.Value)):
			c.countRefused("the source no longer has this value, and storage.copies is false; set it to true", l.ID)
			return nil
		}
		l.Record = source
	}
	record, generation, err := l.Redriven(r.value)
	if err != nil {
		return err
	}
	destination, err := r.destinationOf(ctx, l)
	if err != nil {
		return err
	}
	opens := r.o.newReference(record, destination)
	opens.Generation = generation
	next := unsentCommand{id: l.ID, command: l.Reference.Command(dlq.Redrive)}
	next.command.Opens, next.command.Resolves = &opens, &resolution
	if copied {
		next.copy = cloneRecord(record)
	}
	return c.addCommand(ctx, next)
}

// destinationOf names a dead letter's destination from the record as it was produced, since no edit may change it.
// The name in the letter is the last resort, because destinations.by may have changed since it was written.
func (r *redrive) destinationOf(ctx context.Context, l DeadLetter) (string, error) {
	stored := l.Reference.Destination
	switch {
	case !r.o.HasDestinations():
		return "", nil
	case l.Record == nil:
		return stored, nil
	}
	name := r.o.destinationOf(l.Record)
	if name == stored || l.Reference.Generation == 0 { // only a later generation can have been edited
		return name, nil
	}
	original, err := r.o.seekIn(ctx, l.ID.Partition, r.topics[l.ID.Partition.Topic].ID, l.Reference.Want(l.ID.Offset))
	switch {
	case err != nil:
		return "", err
	case original != nil:
		return r.o.destinationOf(original), nil
	}
	return cmp.Or(stored, name), nil
}

// cloneRecord copies r out of the batch that it was read from, which r would otherwise keep in memory.
func cloneRecord(r *dlq.Record) *dlq.Record {
	clone := *r
	clone.Key, clone.Value, clone.Headers = bytes.Clone(r.Key), bytes.Clone(r.Value), nil
	for _, h := range r.Headers {
		clone.Headers = append(clone.Headers, dlq.Header{Key: h.Key, Value: bytes.Clone(h.Value)})
	}
	return &clone
}
