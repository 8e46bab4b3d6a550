package loop

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"reseek/config"
	"reseek/connector/internal/dispatch"
	"reseek/connector/internal/fill"
	"reseek/connector/internal/logging"
	"reseek/connector/internal/naming"
	"reseek/connector/internal/tracing"
	"reseek/connector/sink"
	"reseek/dlq"
)

// senders are the goroutines that call the sink. The dispatcher never has more requests
// out than concurrency, so neither channel fills and neither side waits for the other.
type senders struct {
	connector string // the connector's name
	namer     *naming.Namer
	target    sink.Sink
	tracer    *tracing.Tracer
	log       *logging.Logger
	fail      func(error)
	jobs      chan job
	answers   chan answer
	started   int          // goroutines
	lease     atomic.Int64 // when the lease ends; checked again here, in case the process was frozen with jobs in the channel
}

type job struct {
	ctx     context.Context
	others  []context.Context // of the request's other partitions; the request is cut short when any of them ends
	request *dispatch.Request
}

type answer struct {
	request   *dispatch.Request
	outcomes  []sink.Outcome
	abandoned bool
	spans     *tracing.Attempts
}

func newSenders(settings *config.Connector, namer *naming.Namer, target sink.Sink, log *logging.Logger, fail func(error)) *senders {
	return &senders{
		connector: settings.Name,
		namer:     namer,
		target:    target,
		tracer:    tracing.New(settings),
		log:       log,
		fail:      fail,
		jobs:      make(chan job, settings.Concurrency),
		answers:   make(chan answer, settings.Concurrency),
	}
}

func (s *senders) close() { close(s.jobs) }

// send hands a job to a sender. inFlight is how many jobs are unanswered, with this one. A goroutine is started only if all
// are busy.
func (s *senders) send(j job, inFlight int, tasks *sync.WaitGroup) {
	if s.started < inFlight {
		s.started++
		tasks.Go(s.work)
	}
	s.jobs <- j
}

// joinContexts makes j's context end with any of the others. Call the result once the job is done.
func (j *job) joinContexts() (unjoin func()) {
	if len(j.others) == 0 {
		return func() {}
	}
	ctx, cancel := context.WithCancel(j.ctx)
	stops := make([]func() bool, len(j.others))
	for i, other := range j.others {
		stops[i] = context.AfterFunc(other, cancel)
		if other.Err() != nil {
			cancel() // at once, and not in another goroutine
		}
	}
	j.ctx = ctx
	return func() {
		for _, stop := range stops {
			stop()
		}
		cancel()
	}
}

// work is a sender's goroutine.
func (s *senders) work() {
	var batch []sink.Delivery
	for j := range s.jobs {
		unjoin := j.joinContexts()
		a := answer{request: j.request, abandoned: true}
		if time.Now().UnixMilli() < s.lease.Load() && j.ctx.Err() == nil {
			for _, item := range j.request.Items {
				batch = append(batch, sink.Delivery{
					Record: item.Record, Attempt: item.Attempt, Reopened: item.Generation != 0, Destination: j.request.Destination,
					IdempotencyKey: IdempotencyKey(s.connector, item.Record, item.Generation, item.ContentKey), OrderKey: item.OrderKey,
				})
			}
			a = s.tryBatch(j, batch)
			clear(batch)
			batch = batch[:0]
		}
		unjoin()
		s.answers <- a
	}
}

// tryBatch gets the outcomes of a job's batch, and traces the try.
func (s *senders) tryBatch(j job, batch []sink.Delivery) answer {
	ctx, spans := s.tracer.Start(j.ctx, batch)
	a := answer{request: j.request, spans: spans}
	if s.namer.IsSet() && j.request.Destination == "" {
		a.outcomes = s.explainUnnamed(j.request)
	} else {
		a.outcomes, a.abandoned = s.deliver(ctx, batch)
	}
	spans.End(a.outcomes)
	return a
}

// explainUnnamed gives the outcomes of records that name no destination. No sink sees them.
func (s *senders) explainUnnamed(request *dispatch.Request) []sink.Outcome {
	outcomes := make([]sink.Outcome, len(request.Items))
	for i, item := range request.Items {
		_, err := s.namer.Name(item.Record)
		if err == nil {
			err = errors.New("the record named no destination before it was edited; produce it again with one")
		}
		outcomes[i] = fill.Invalid("destinations.by", err)
	}
	return outcomes
}

// deliver calls the sink. Unless the request is abandoned, there is a known outcome for each record.
func (s *senders) deliver(ctx context.Context, batch []sink.Delivery) (outcomes []sink.Outcome, abandoned bool) {
	first := batch[0].Record.ID
	returned := false
	defer func() {
		if !returned {
			s.failConnector(first, describePanic(recover()))
			abandoned = true
		}
	}()
	outcomes = s.target.Deliver(ctx, batch)
	returned = true

	if ctx.Err() != nil && !slices.ContainsFunc(outcomes, isAnswered) {
		return nil, true
	}
	if problem := checkOutcomes(outcomes, len(batch)); problem != nil {
		s.failConnector(first, problem)
		return nil, true
	}
	return outcomes, false
}

// failConnector also logs the fault, because Run returns no error once it has been asked to stop.
func (s *senders) failConnector(first dlq.ID, problem error) {
	err := sinkFault(first, problem)
	s.log.Limited(slog.LevelError, "sink is faulty", slog.String("error", err.Error()))
	s.fail(err)
}

func isAnswered(outcome sink.Outcome) bool {
	return outcome.Status != 0 || outcome.Result == sink.Delivered
}
