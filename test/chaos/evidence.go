package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/test/internal/record"
	"reseek/test/internal/stored"
)

// evidence is what the checker goes by. Only the releases come from reseek's log, and they can explain only a repeat.
type evidence struct {
	source      []*kgo.Record // each partition's in order
	requests    []request     // in order of arrival
	deadLetters []stored.DeadLetter
	outcomes    []stored.Outcome // checked against the rest, and never relied on
	references  stored.References
	backlogs    []stored.Backlog // those still open
	commits     map[int32]int64
	injected    []injectedFault
	undrained   []release
}

// place is where a record is in the source topic.
type place struct {
	partition int32
	offset    int64
}

func placeOf(id record.ID) place { return place{id.Partition.Number, id.Offset} }

func (p place) String() string { return fmt.Sprintf("%s/%d/%d", sourceTopic, p.partition, p.offset) }

// request is one line of the target's log.
type request struct {
	place
	instance                int
	content, idempotencyKey uint64 // digests; the first is of the key and the body
	status                  int    // 0 if the sender left before the answer
	arrived, answered       time.Time
}

func (r request) String() string {
	return fmt.Sprintf("%s from instance %d at %s", r.place, r.instance+1, r.arrived.Format("15:04:05.000"))
}

// release is a partition that an instance let go without a drain.
type release struct {
	instance  int
	partition int32
	at        time.Time
}

// gather collects the evidence once the instances have stopped.
func (w *system) gather(ctx context.Context, injected []injectedFault) (evidence, error) {
	ctx, cancel := context.WithTimeout(ctx, waitLimit)
	defer cancel()
	var errs []error
	read := func(topic string) []*kgo.Record {
		records, err := stored.NewTail(w.client, topic).Read(ctx)
		errs = append(errs, err)
		return records
	}
	written := read(referenceTopic)
	e := evidence{
		source: read(sourceTopic), requests: w.target.log(),
		references: stored.ParseReferences(written), backlogs: stored.OpenBacklogs(written),
		commits: map[int32]int64{}, injected: injected,
	}
	letters, lettersErr := stored.ParseDeadLetters(read(deadLetterTopic))
	e.deadLetters = letters
	outcomes, outcomesErr := stored.ParseOutcomes(read(outcomeTopic))
	e.outcomes = outcomes
	commits, commitsErr := w.admin.FetchOffsets(ctx, group)
	for p, commit := range commits[sourceTopic] {
		e.commits[p] = commit.At
	}
	for _, in := range w.instances {
		releases, err := in.undrained()
		e.undrained = append(e.undrained, releases...)
		errs = append(errs, err)
	}
	return e, errors.Join(append(errs, lettersErr, outcomesErr, commitsErr, commits.Error())...)
}
