package loop

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"reseek/config"
	"reseek/connector/internal/core"
	"reseek/connector/internal/dispatch"
	"reseek/connector/internal/group"
	"reseek/connector/internal/logging"
	"reseek/connector/internal/naming"
	"reseek/connector/internal/stall"
	"reseek/connector/internal/tracing"
	"reseek/connector/internal/wait"
	"reseek/connector/sink"
	"reseek/dlq"
)

const maxEvents = 256 // how many functions may wait for the loop to run them

// Options are what a Loop needs.
type Options struct {
	Settings   *config.Connector
	Namer      *naming.Namer
	Target     sink.Sink
	Group      Group
	Sources    Sources
	Log        *logging.Logger
	Stalls     *stall.Watch
	Tasks      *sync.WaitGroup // counts the goroutines that the loop starts
	CountEvent func(*core.Event)
	CountWaits func([dispatch.Waits]time.Duration) // takes the time waited since its last call
	Fail       func(error)                         // stops the connector
}

// Group is what the loop needs of the consumer group.
type Group interface {
	// Commit waits for Kafka, so the loop calls it from another goroutine.
	Commit([]*group.PendingCommit)
	// HeartbeatFailure says why the lease is not being renewed, or returns nil. It does not wait.
	HeartbeatFailure() error
}

// Sources is what the loop needs of the source topics.
type Sources interface {
	All() []dlq.Topic
	Exists(topic string) bool
	Source(topic string) core.Source
}

// Loop is the one goroutine that touches the dispatcher and the core. Other goroutines hand it functions to run, with Do. Its
// exported methods are for those goroutines: the loop itself must not call them.
type Loop struct {
	opts    Options
	ctx     context.Context
	events  chan func()
	senders *senders

	dispatcher    *dispatch.Dispatcher
	table         *config.Table // the table of destinations that the dispatcher was last given
	partitions    map[*core.Partition]*ownedPartition
	deletedTopics map[dlq.TopicID]bool // source topics

	commits commitState
	failing failingState
	reports reportState
	waits   waitState
	spans   tracing.Recent
}

// New returns a loop that runs until ctx ends.
func New(ctx context.Context, opts Options) *Loop {
	random := rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64()))
	return &Loop{
		opts:          opts,
		ctx:           ctx,
		events:        make(chan func(), maxEvents),
		senders:       newSenders(opts.Settings, opts.Namer, opts.Target, opts.Log, opts.Fail),
		dispatcher:    dispatch.New(opts.Settings, dispatch.Defaults(), random, dlq.TimeOf(time.Now())),
		partitions:    map[*core.Partition]*ownedPartition{},
		deletedTopics: map[dlq.TopicID]bool{},
		commits:       commitState{renewed: time.Now()},
		waits:         waitState{nextSample: time.Now().Add(sampleInterval)},
	}
}

// Do has the loop run f, unless it has ended.
func (l *Loop) Do(f func()) {
	select {
	case l.events <- f:
	case <-l.ctx.Done():
	}
}

// RenewLease lets requests be sent until the given time.
func (l *Loop) RenewLease(until time.Time) {
	l.senders.lease.Store(until.UnixMilli())
	l.Do(func() { l.dispatcher.Renew(dlq.TimeOf(until)) })
}

// Run is the loop's goroutine. Each time round, it takes in all that has happened, and then starts the I/O, the requests and
// the commit that follow from it.
func (l *Loop) Run() {
	defer l.senders.close()
	var wake dlq.Time
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		var now time.Time
		advance := func() {
			now = time.Now()
			l.dispatcher.Advance(dlq.TimeOf(now))
		}
		select {
		case f := <-l.events:
			advance()
			f()
		case a := <-l.senders.answers:
			advance()
			l.takeAnswer(a, now)
		case <-timer.C:
			advance()
			wake = 0
		case <-l.ctx.Done():
			return
		}
		for range len(l.senders.answers) {
			l.takeAnswer(<-l.senders.answers, now)
		}
		for range len(l.events) {
			(<-l.events)()
		}

		l.followTable()
		l.startIO()
		l.spans.ForgetSuccesses()
		l.sendRequests()
		l.report(now)
		l.commit(now)
		if next := l.nextWake(now); next != wake {
			wake = next
			timer.Reset(wake.Std().Sub(now))
		}
	}
}

// nextWake lets a loop with nothing to do sleep until its next report.
func (l *Loop) nextWake(now time.Time) dlq.Time {
	if l.dispatcher.AtRest() {
		return dlq.TimeOf(wait.NextTick(now, reportInterval))
	}
	return l.dispatcher.Wake()
}

// takeAnswer gives the dispatcher the answer that a sender brought back.
func (l *Loop) takeAnswer(a answer, now time.Time) {
	if a.abandoned {
		l.dispatcher.Abandon(a.request)
	} else {
		l.noteOutcomes(&a, dlq.TimeOf(now))
		l.spans.Note(a.spans, a.outcomes)
		l.dispatcher.Answer(a.request, a.outcomes)
	}
}

func (l *Loop) followTable() {
	if table := l.opts.Settings.Destinations.Table(); table != l.table {
		l.table = table
		l.dispatcher.SetRoutes(table)
	}
}

// startIO hands each partition's owner the reads and writes that the core asks for.
func (l *Loop) startIO() {
	for changed, actions := range l.dispatcher.PlanActions() {
		p := l.partitions[changed]
		if p.owner.Ended() {
			continue
		}
		l.reportActions(&actions)
		p.owner.StartIO(actions)
	}
}

// sendRequests hands the senders every request that may start now.
func (l *Loop) sendRequests() {
	for req := l.dispatcher.StartRequest(); req != nil; req = l.dispatcher.StartRequest() {
		owner := l.partitions[req.Partition].owner
		if owner.Ended() {
			l.remove(owner)
			l.dispatcher.Abandon(req)
			continue
		}
		j := job{ctx: owner.RequestContext(), request: req}
		for _, other := range req.OtherPartitions() {
			j.others = append(j.others, l.partitions[other].owner.RequestContext())
		}
		l.senders.send(j, l.dispatcher.InFlight(), l.opts.Tasks)
	}
}
