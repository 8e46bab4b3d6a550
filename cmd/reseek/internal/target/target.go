// Package target puts together the sink that a connector's settings describe.
package target

import (
	"context"
	"time"

	"reseek/config"
	"reseek/connector/httpsink"
	"reseek/connector/kafkasink"
	"reseek/connector/mapping"
	"reseek/connector/sink"
)

// loopWait is how long a start waits to learn whether a Kafka target is on the source's cluster.
const loopWait = 5 * time.Second

// Target is a connector's sink, behind its mapping.
type Target struct {
	sink.Sink
	// Close releases its connections. Call it after the last Deliver has returned.
	Close func()
}

// Takes implements [sink.BatchTaker].
func (t *Target) Takes() sink.Batches { return sink.BatchesOf(t.Sink) }

// New returns the connector's target. It connects only to check that a Kafka target does not lead back to the source topic.
func New(cfg *config.Config, settings *config.Connector) (*Target, error) {
	mapper, err := mapping.New(settings)
	if err != nil {
		return nil, err
	}
	out, err := newSink(cfg, settings)
	if err != nil {
		mapper.Close()
		return nil, err
	}
	closeBoth := func() {
		out.Close()
		mapper.Close()
	}
	return &Target{Sink: mapper.Before(out), Close: closeBoth}, nil
}

type closingSink interface {
	sink.Sink
	Close()
}

func newSink(cfg *config.Config, settings *config.Connector) (closingSink, error) {
	if !settings.Kafka.IsSet() {
		return httpsink.New(settings)
	}
	out, err := kafkasink.New(cfg, settings)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), loopWait)
	defer cancel()
	if err := out.CheckLoop(ctx); err != nil {
		out.Close()
		return nil, err
	}
	return out, nil
}

// FromSink returns a program's own sink behind the connector's mapping. Closing the target leaves that sink open.
func FromSink(own sink.Sink, settings *config.Connector) (*Target, error) {
	mapper, err := mapping.New(settings)
	if err != nil {
		return nil, err
	}
	return &Target{Sink: mapper.Before(own), Close: mapper.Close}, nil
}
