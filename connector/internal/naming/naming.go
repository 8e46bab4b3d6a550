// Package naming reads the name of a record's destination from the record, as destinations.by says.
package naming

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"reseek/config"
	"reseek/connector/internal/fill"
	"reseek/connector/sink"
	"reseek/dlq"
)

const maxNameBytes = 200

// Namer fills destinations.by. It is safe for concurrent use.
type Namer struct {
	template config.Template
	hash     uint32 // of destinations.by, or 0 if that is not set
}

// New returns a connector's namer.
func New(settings *config.Connector) (*Namer, error) {
	template, err := config.ParseTemplate(settings.Destinations.By)
	if err != nil {
		return nil, fmt.Errorf("destinations.by %w", err)
	}
	return &Namer{template: template, hash: dlq.HashDestinationBy(settings.Destinations.By)}, nil
}

// IsSet reports whether the connector has destinations.
func (n *Namer) IsSet() bool { return n.hash != 0 }

// Name returns r's destination, which is empty if the connector has none. It reads r as Kafka
// holds it, so any instance gets the same name at any time. An error holds nothing of the record.
func (n *Namer) Name(r *dlq.Record) (string, error) {
	if !n.IsSet() {
		return "", nil
	}
	record := fill.From(sink.Delivery{Record: r})
	name, err := record.Render(n.template, nil)
	switch {
	case err != nil:
		return "", err
	case name == "":
		return "", errors.New("the name is empty")
	case len(name) > maxNameBytes:
		return "", fmt.Errorf("the name is over %d bytes", maxNameBytes)
	case !utf8.ValidString(name):
		return "", errors.New("the name is not UTF-8")
	}
	return strings.Clone(name), nil // a substring of the payload would keep the whole payload in memory
}

// Label stores r's destination in ref. The destination is left empty if r is nil, or if it names none and so is invalid.
func (n *Namer) Label(ref *dlq.Reference, r *dlq.Record) {
	ref.Destination = ""
	ref.DestinationBy = n.hash
	if r != nil {
		ref.Destination, _ = n.Name(r)
	}
}

// NeedsLabel reports whether ref was labelled under another destinations.by, or under none.
func (n *Namer) NeedsLabel(ref *dlq.Reference) bool { return n.IsSet() && ref.DestinationBy != n.hash }

// Names returns the destination of each record, which is empty for an invalid one. It returns nil if the connector has none.
func (n *Namer) Names(records []*dlq.Record) []string {
	if !n.IsSet() {
		return nil
	}
	names := make([]string, len(records))
	for i, r := range records {
		names[i], _ = n.Name(r)
	}
	return names
}
