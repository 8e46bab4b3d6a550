// Package connector runs one connector: it joins the consumer group, reads the partitions that it is assigned, and
// delivers their records to a [sink.Sink]. Start with [New] and [Connector.Run].
//
// This package only wires together the packages under internal, in session.go. docs/architecture.md describes them, and
// follows one failed record through them.
package connector

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
	"reseek/connector/internal/logging"
	"reseek/connector/internal/stall"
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
	stalls   atomic.Pointer[[]stall.Stall]
	totals   totals
}

// New returns a connector for one of cfg's connectors. It does nothing until Run, which may be called again once it has
// returned.
//
// The hooks observe every Kafka client. The connectors of one config share a few clients. A shared client's errors go to the
// broker hooks of all those connectors, and its traffic to the hooks of only one.
func New(cfg *config.Config, settings *config.Connector, target sink.Sink, log *slog.Logger, hooks ...kgo.Hook) *Connector {
	log = log.With("connector", settings.Name)
	return &Connector{
		config: cfg, settings: withinBatchesOf(target, settings, log), target: target, log: logging.New(log),
		hooks: append(slices.Clip(hooks), logging.NewThrottleHook(log)),
	}
}

// errStartOver ends a session whose own topics have been deleted. The next session creates them again, or says why that would
// not be safe.
var errStartOver = errors.New("one of the connector's own topics was deleted")

// Run delivers records until ctx ends, then drains and returns nil. It waits out every fault
// that can pass, and says so in the log. An error is one that only an operator can cure.
func (c *Connector) Run(ctx context.Context) error {
	defer c.log.Summarise()
	defer c.stalls.Store(nil)
	var absence time.Duration
	for ctx.Err() == nil {
		began := time.Now()
		err := c.runSession(ctx)
		left, stalled := errors.AsType[leftGroupError](err)
		switch {
		case ctx.Err() != nil:
		case stalled:
			absence = nextAbsence(absence, time.Since(began))
			c.awaitRejoining(ctx, left.stalls, absence)
		case errors.Is(err, errStartOver):
			c.log.Error("connector starting over", "error", err)
		default:
			return err
		}
		c.stalls.Store(nil)
	}
	return nil
}

// Ready reports whether the connector is running and a member of its group.
func (c *Connector) Ready() bool { return c.ready.Load() }
