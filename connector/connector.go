// Package connector runs one connector: it joins the group, owns the partitions
// that it is assigned, and does the I/O that the pure core decides on.
package connector

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
	"reseek/connector/internal/logging"
	"reseek/connector/sink"
)

// Connector delivers the records of some source topics to one target.
type Connector struct {
	config   *config.Config
	settings *config.Connector
	target   sink.Sink
	log      *logging.Logger
	hooks    []kgo.Hook
	ready    atomic.Bool
	running  atomic.Pointer[session] // nil between sessions
	totals   totals
}

// New returns a connector for one of cfg's connectors. It does nothing until Run,
// which may be called again once it has returned. The hooks observe every Kafka client.
func New(cfg *config.Config, settings *config.Connector, target sink.Sink, log *slog.Logger, hooks ...kgo.Hook) *Connector {
	return &Connector{
		config: cfg, settings: settings, target: target, hooks: hooks,
		log: logging.New(log.With("connector", settings.Name)),
	}
}

// errStartOver ends a session whose own topics have been deleted. The next
// one creates them again, or says why that would not be safe.
var errStartOver = errors.New("one of the connector's own topics was deleted")

// Run delivers records until ctx ends, then drains and returns nil. It waits out every fault
// that can pass, and says so in the log. An error is one that only an operator can cure.
func (c *Connector) Run(ctx context.Context) error {
	defer c.log.Summarise()
	for {
		err := c.runSession(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if !errors.Is(err, errStartOver) {
			return err
		}
		c.log.Error("connector starting over", "error", err)
	}
}

// Ready reports whether the connector is running and a member of its group.
func (c *Connector) Ready() bool { return c.ready.Load() }
