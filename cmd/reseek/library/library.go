// Package library runs connectors inside another program, as reseek run does, and lets that program bring sinks of its own.
package library

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"reseek/cmd/reseek/internal/fleet"
	"reseek/config"
	"reseek/connector/sink"
)

// Run delivers the records of cfg's connectors until ctx ends, then drains them and returns nil.
// A connector that fails is logged, and shows in the metrics. Once all have failed, Run returns an error.
//
// A connector's records go through its mapping to the sink under its name in sinks or, if there is none, to the
// target that its settings describe. Run follows the files of secrets and tables, and puts each connector's
// metrics in registry, unless that is nil. It handles no signal, opens no port and leaves the garbage collector alone.
func Run(ctx context.Context, cfg *config.Config, sinks map[string]sink.Sink, registry prometheus.Registerer, log *slog.Logger) error {
	if err := checkSinks(cfg, sinks); err != nil {
		return err
	}
	if registry == nil {
		registry = prometheus.NewRegistry()
	}
	all, err := fleet.New(ctx, fleet.Options{Config: cfg, Sinks: sinks, Metrics: registry, Log: log})
	if err != nil {
		return err
	}
	return all.Run()
}

func checkSinks(cfg *config.Config, sinks map[string]sink.Sink) error {
	for name := range sinks {
		if !slices.ContainsFunc(cfg.Connectors, func(c config.Connector) bool { return c.Name == name }) {
			return fmt.Errorf("there is a sink for %q, but no such connector; correct the name, or add the connector to the config", name)
		}
	}
	for _, c := range cfg.Connectors {
		hasTarget := c.HTTP.URL.IsSet() || c.Kafka.IsSet() || !c.Destinations.Table().UsesConnectorTarget()
		if sinks[c.Name] == nil && !hasTarget {
			return fmt.Errorf("connector %s has no target; give it a sink, http.url or kafka.topic", c.Name)
		}
	}
	return nil
}
