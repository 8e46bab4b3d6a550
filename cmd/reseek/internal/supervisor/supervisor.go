// Package supervisor runs a process's connectors, and restarts, replaces, removes, pauses and describes them on request.
package supervisor

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
	"reseek/connector"
	"reseek/connector/sink"
)

// ErrAllFailed reports that no connector is left running. Each failure has been logged.
var ErrAllFailed = errors.New("every connector has failed")

// Supervisor keeps connectors running. A connector that fails waits for a restart, as long as another still runs.
type Supervisor struct {
	log     *slog.Logger
	running sync.WaitGroup

	// mu guards the fields below and the state of every Connector, so that "all have failed" is decided at one moment.
	mu         sync.Mutex
	connectors []*Connector
	ctx        context.Context // nil until Run
	stop       context.CancelCauseFunc
	runs       map[*config.Connector]chan struct{} // the runs under way, each with a channel that is closed at its end
}

// Setup is what a connector runs with.
type Setup struct {
	Config   *config.Config
	Settings *config.Connector // one of Config's
	Target   sink.Sink
	Close    func() // is called once Target is no longer used
}

// version is a connector as one Setup describes it.
type version struct {
	Setup
	inner *connector.Connector
}

// Connector is a supervised connector. Its methods are safe for concurrent use.
type Connector struct {
	supervisor *Supervisor
	latest     atomic.Pointer[version]
	hooks      []kgo.Hook
	wake       chan struct{} // one slot; ends the wait after a failure
	cached     snapshotCache
	history    *history

	// The supervisor's mu guards these.
	current       *version           // differs from latest until it has drained
	earlierTotals connector.Totals   // of the versions before current
	remove        context.CancelFunc // nil until the supervisor runs
	interrupt     context.CancelFunc // ends the present run; nil between runs
	restarting    bool
	failure       error
}

// New returns a supervisor with no connectors.
func New(log *slog.Logger) *Supervisor {
	return &Supervisor{log: log, runs: map[*config.Connector]chan struct{}{}}
}

// Add adds a connector, which starts at once if the supervisor is running.
func (s *Supervisor) Add(setup Setup, hooks ...kgo.Hook) *Connector {
	c := &Connector{supervisor: s, hooks: hooks, wake: make(chan struct{}, 1), history: &history{began: time.Now()}}
	c.current = c.newVersion(setup)
	c.latest.Store(c.current)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connectors = append(s.connectors, c)
	if s.ctx != nil && s.ctx.Err() == nil {
		s.start(c)
	}
	return c
}

func (c *Connector) newVersion(setup Setup) *version {
	counted := countingSink{Sink: setup.Target, history: c.history}
	return &version{Setup: setup, inner: connector.New(setup.Config, setup.Settings, counted, c.supervisor.log, c.hooks...)}
}

// start needs s.mu.
func (s *Supervisor) start(c *Connector) {
	var ctx context.Context
	ctx, c.remove = context.WithCancel(s.ctx)
	s.running.Go(func() { c.keepRunning(ctx) })
}

// Run returns nil once ctx has ended and the connectors have drained, or ErrAllFailed.
func (s *Supervisor) Run(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	s.mu.Lock()
	s.ctx, s.stop = ctx, stop
	for _, c := range s.connectors {
		s.start(c)
	}
	s.mu.Unlock()

	<-ctx.Done()
	s.mu.Lock() // an Add that is under way has then started its connector, and no later one will
	err := context.Cause(ctx)
	s.mu.Unlock()
	s.running.Wait()
	if errors.Is(err, ErrAllFailed) {
		return err
	}
	return nil
}

func (c *Connector) keepRunning(ctx context.Context) {
	defer c.closeTargets()
	for ctx.Err() == nil {
		run, interrupt := context.WithCancel(ctx)
		v := c.beginRun(interrupt)
		err := c.supervisor.runAlone(run, v)
		interrupt()
		if err == nil {
			continue
		}
		c.supervisor.log.Error("connector failed", "connector", v.Settings.Name, "error", err)
		c.recordFailure(err)
		select {
		case <-c.wake:
		case <-ctx.Done():
		}
	}
}

// beginRun returns the version to run, and closes the one that it replaces.
func (c *Connector) beginRun(interrupt context.CancelFunc) *version {
	c.supervisor.mu.Lock()
	c.interrupt, c.restarting = interrupt, false
	select {
	case <-c.wake: // this run is the restart that was asked for
	default:
	}
	before, next := c.current, c.latest.Load()
	if before != next {
		c.current = next
		c.earlierTotals = addTotals(c.earlierTotals, before.inner.Snapshot(context.Background()).Totals)
	}
	c.supervisor.mu.Unlock()
	if before != next {
		before.Close()
	}
	return next
}

// recordFailure records a failure, unless a restart has been asked for since the run began.
func (c *Connector) recordFailure(err error) {
	c.supervisor.mu.Lock()
	defer c.supervisor.mu.Unlock()
	c.interrupt = nil
	if !c.restarting {
		c.failure = err
	}
	c.supervisor.stopIfAllFailed()
}

// stopIfAllFailed needs s.mu.
func (s *Supervisor) stopIfAllFailed() {
	if s.stop != nil && !slices.ContainsFunc(s.connectors, func(c *Connector) bool { return c.failure == nil }) {
		s.stop(ErrAllFailed)
	}
}

// Restart has this instance drain the connector and run it again. It does not wait for that.
func (c *Connector) Restart() {
	c.supervisor.mu.Lock()
	defer c.supervisor.mu.Unlock()
	c.restart()
}

// restart needs the supervisor's mu.
func (c *Connector) restart() {
	c.restarting, c.failure = true, nil
	if c.interrupt != nil {
		c.interrupt()
	}
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// Settings returns the connector's latest settings, which the caller must not change.
func (c *Connector) Settings() *config.Connector { return c.latest.Load().Settings }

// Ready reports whether the connector is running, is a member of its group, and can use Kafka.
func (c *Connector) Ready() bool {
	c.supervisor.mu.Lock()
	inner := c.current.inner
	c.supervisor.mu.Unlock()
	return inner.Ready() && len(inner.Stalls()) == 0
}
