// Package target puts together the sink that a connector's settings describe.
package target

import (
	"reseek/config"
	"reseek/connector/httpsink"
	"reseek/connector/mapping"
	"reseek/connector/sink"
)

// Target is a connector's sink, behind its mapping.
type Target struct {
	sink.Sink
	// Close releases its connections. Call it after the last Deliver has returned.
	Close func()
}

// New returns the connector's target. It makes no connection yet.
func New(_ *config.Config, settings *config.Connector) (*Target, error) {
	mapper, err := mapping.New(settings)
	if err != nil {
		return nil, err
	}
	out, err := httpsink.New(settings)
	if err != nil {
		return nil, err
	}
	return &Target{Sink: mapper.Before(out), Close: func() { out.Close(); mapper.Close() }}, nil
}
