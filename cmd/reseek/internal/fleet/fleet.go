// Package fleet keeps a process's connectors as its config describes them: it gives each its
// target and metrics, follows their secrets and tables, and applies a reload.
//
// fleet.go starts the connectors, and reload.go changes them.
package fleet

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"reseek/cmd/reseek/internal/metrics"
	"reseek/cmd/reseek/internal/supervisor"
	"reseek/config"
	"reseek/connector/sink"
)

// Loader reads the config again, to replace the one that is in force.
type Loader func(inForce *config.Config) (*config.Config, error)

// Options says what a fleet runs.
type Options struct {
	Config  *config.Config
	Only    string               // the one connector to run, or empty for all
	Sinks   map[string]sink.Sink // by connector, in place of the targets that their settings describe
	Metrics prometheus.Registerer
	Log     *slog.Logger

	// The rest is for a fleet that has the process to itself, and is otherwise nil.
	Load        Loader
	SetLogLevel func(config.LogLevel)
	TuneMemory  func(context.Context, []*config.Connector, *slog.Logger) // runs until the context ends
}

// Fleet is a process's connectors. Its methods are safe for concurrent use.
type Fleet struct {
	opts       Options
	ctx        context.Context // ends when the fleet begins to stop
	stop       context.CancelFunc
	supervisor *supervisor.Supervisor
	reloads    *metrics.Reloads
	announcer  *announcer
	latest     atomic.Pointer[snapshot]

	// changeLock has one slot. Whoever holds it may change the fleet, and use the fields below.
	changeLock       chan struct{}
	members          map[string]*member
	stopMemoryTuning context.CancelFunc
}

// snapshot is the fleet at one moment. It never changes.
type snapshot struct {
	config     *config.Config
	connectors []*supervisor.Connector // sorted by name
	state      State
}

// New makes the connectors' targets. Run then runs them until ctx ends.
func New(ctx context.Context, opts Options) (*Fleet, error) {
	f := &Fleet{
		opts: opts, supervisor: supervisor.New(opts.Log), announcer: newAnnouncer(opts.Log),
		changeLock: make(chan struct{}, 1), members: map[string]*member{}, stopMemoryTuning: func() {},
	}
	setups, err := f.makeTargets(opts.Config, func(string) bool { return true })
	if err != nil {
		return nil, err
	}
	f.ctx, f.stop = context.WithCancel(ctx)
	if opts.Load != nil {
		f.reloads = metrics.NewReloads(opts.Metrics)
	}
	for _, setup := range setups {
		f.add(setup)
	}
	f.publish(opts.Config, newState())
	f.restartMemoryTuning()
	f.logWarnings(opts.Config)
	return f, nil
}

// Run returns nil once the connectors have drained, or [supervisor.ErrAllFailed].
func (f *Fleet) Run() error {
	var background sync.WaitGroup
	background.Go(func() { followSecrets(f.ctx, func() *config.Config { return f.latest.Load().config }, f.opts.Log) })
	background.Go(func() { f.announcer.run(f.ctx, f.latest.Load) })
	err := f.supervisor.Run(f.ctx)
	f.stop()
	background.Wait()
	return err
}

// Connectors returns the present connectors, sorted by name. The caller must not change the slice.
func (f *Fleet) Connectors() []*supervisor.Connector { return f.latest.Load().connectors }

// State says whether the fleet runs what its config files say.
func (f *Fleet) State() State { return f.latest.Load().state }

func (f *Fleet) runs(name string) bool { return f.opts.Only == "" || f.opts.Only == name }

func (f *Fleet) publish(cfg *config.Config, state State) {
	next := &snapshot{config: cfg, state: state}
	for i := range cfg.Connectors {
		if m := f.members[cfg.Connectors[i].Name]; m != nil {
			next.connectors = append(next.connectors, m.connector)
		}
	}
	f.latest.Store(next)
	f.announcer.wake()
}

// restartMemoryTuning has memory tuned for the present connectors.
func (f *Fleet) restartMemoryTuning() {
	if f.opts.TuneMemory == nil {
		return
	}
	var settings []*config.Connector
	for _, c := range f.Connectors() {
		settings = append(settings, c.Settings())
	}
	f.stopMemoryTuning()
	ctx, stop := context.WithCancel(f.ctx)
	f.stopMemoryTuning = stop
	go f.opts.TuneMemory(ctx, settings, f.opts.Log)
}

func (f *Fleet) logWarnings(cfg *config.Config) {
	for _, line := range cfg.Warnings() {
		f.opts.Log.Warn("the config may have a mistake", "warning", line)
	}
}
