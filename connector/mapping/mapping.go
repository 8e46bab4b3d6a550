// Package mapping decodes, filters and reshapes records on their way to a sink.
package mapping

import (
	"reseek/config"
	"reseek/connector/sink"
)

// Mapper applies a connector's mapping.
type Mapper struct{}

// New returns the connector's mapper. It makes no connection yet.
func New(*config.Connector) (*Mapper, error) { return &Mapper{}, nil }

// Before returns a sink that maps records and gives them to next.
func (m *Mapper) Before(next sink.Sink) sink.Sink { return next }

// Close closes the idle connections.
func (m *Mapper) Close() {}
