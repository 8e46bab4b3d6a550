package loop

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"reseek/config"
	"reseek/connector/internal/core"
	"reseek/connector/sink"
)

// senders are the goroutines that call the sink. The core never has more requests
// out than concurrency, so neither channel fills and neither side waits for the other.
type senders struct {
	connector string // its name
	target    sink.Sink
	jobs      chan job
	answers   chan answer
	lease     atomic.Int64 // as the core has it, for a process that stalls with jobs in the channel
}

type job struct {
	ctx     context.Context
	request *core.Request
}

type answer struct {
	request   *core.Request
	outcomes  []sink.Outcome
	abandoned bool
}

func newSenders(settings *config.Connector, target sink.Sink) *senders {
	return &senders{
		connector: settings.Name,
		target:    target,
		jobs:      make(chan job, settings.Concurrency),
		answers:   make(chan answer, settings.Concurrency),
	}
}

func (s *senders) start(tasks *sync.WaitGroup) {
	for range cap(s.jobs) {
		tasks.Go(s.work)
	}
}

func (s *senders) close() { close(s.jobs) }

func (s *senders) send(ctx context.Context, request *core.Request) {
	s.jobs <- job{ctx: ctx, request: request}
}

func (s *senders) work() {
	var batch []sink.Delivery
	for j := range s.jobs {
		a := answer{request: j.request, abandoned: true}
		if time.Now().UnixMilli() < s.lease.Load() && j.ctx.Err() == nil {
			for _, item := range j.request.Items {
				batch = append(batch, sink.Delivery{
					Record: item.Record, Attempt: item.Attempt, Reopened: item.Generation != 0,
					IdempotencyKey: IdempotencyKey(s.connector, item.Record, item.Generation),
				})
			}
			a.outcomes = s.target.Deliver(j.ctx, batch)
			clear(batch)
			batch = batch[:0]
			a.abandoned = j.ctx.Err() != nil && !slices.ContainsFunc(a.outcomes, isAnswered)
		}
		s.answers <- a
	}
}

func isAnswered(outcome sink.Outcome) bool {
	return outcome.Status != 0 || outcome.Result == sink.Delivered
}
