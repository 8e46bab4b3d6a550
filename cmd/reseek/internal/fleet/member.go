package fleet

import (
	"context"
	"errors"
	"sync"

	"reseek/cmd/reseek/internal/metrics"
	"reseek/cmd/reseek/internal/supervisor"
	"reseek/cmd/reseek/internal/target"
	"reseek/config"
	"reseek/connector/sink"
)

// member is a connector and all that was started or registered for it.
type member struct {
	connector          *supervisor.Connector
	metrics            metrics.Connector
	withMetrics        func(sink.Sink) sink.Sink
	ctx                context.Context
	stop               context.CancelFunc
	stopFollowingTable func()
}

// makeTargets makes a target for each wanted connector that this process runs. If any fails, it closes the others.
func (f *Fleet) makeTargets(cfg *config.Config, wanted func(name string) bool) ([]supervisor.Setup, error) {
	var setups []supervisor.Setup
	for i := range cfg.Connectors {
		if settings := &cfg.Connectors[i]; f.runs(settings.Name) && wanted(settings.Name) {
			setups = append(setups, supervisor.Setup{Config: cfg, Settings: settings, Close: func() {}})
		}
	}
	errs := make([]error, len(setups))
	var making sync.WaitGroup // at once, since a Kafka target may wait some seconds for its brokers
	for i := range setups {
		making.Go(func() { errs[i] = f.makeTarget(&setups[i]) })
	}
	making.Wait()
	if err := errors.Join(errs...); err != nil {
		for _, setup := range setups {
			setup.Close()
		}
		return nil, err
	}
	return setups, nil
}

func (f *Fleet) makeTarget(setup *supervisor.Setup) (err error) {
	var out *target.Target
	if own := f.opts.Sinks[setup.Settings.Name]; own != nil {
		out, err = target.FromSink(own, setup.Settings)
	} else {
		out, err = target.New(setup.Config, setup.Settings)
	}
	if err == nil {
		setup.Target, setup.Close = out, out.Close
	}
	return err
}

func (f *Fleet) add(setup supervisor.Setup) {
	name := setup.Settings.Name
	m := &member{metrics: metrics.ForConnector(f.opts.Metrics, name)}
	m.ctx, m.stop = context.WithCancel(f.ctx)
	m.withMetrics = m.metrics.Sinks()
	setup.Target = m.withMetrics(setup.Target)
	m.connector = f.supervisor.Add(setup, m.metrics.KafkaHook())
	m.metrics.Watch(m.connector.Status)
	m.metrics.WatchDeadLetters(m.ctx, m.connector.Status, m.connector.CountDeadLetters, f.opts.Log.With("connector", name))
	f.followTable(m, setup.Settings)
	f.members[name] = m
}

func (f *Fleet) replace(m *member, setup supervisor.Setup) {
	setup.Target = m.withMetrics(setup.Target)
	m.connector.Replace(setup)
	m.stopFollowingTable()
	f.followTable(m, setup.Settings)
}

func (f *Fleet) remove(name string) {
	m := f.members[name]
	delete(f.members, name)
	m.connector.Remove()
	m.stop()
	m.stopFollowingTable()
	m.metrics.Remove()
}

func (f *Fleet) followTable(m *member, settings *config.Connector) {
	m.stopFollowingTable = func() {}
	destinations := &settings.Destinations
	if destinations.Table() == nil {
		return
	}
	ctx, stop := context.WithCancel(m.ctx)
	measured := m.metrics.Table(destinations)
	go followTableFile(ctx, destinations, measured, f.opts.Log.With("connector", settings.Name))
	m.stopFollowingTable = func() {
		stop()
		measured.Remove()
	}
}
