package operate

import (
	"fmt"
	"unicode/utf8"

	"reseek/config"
	"reseek/connector"
	"reseek/dlq"
)

// HasDestinations reports whether the connector divides its records among destinations.
func (o *Operator) HasDestinations() bool { return o.settings.Destinations.By != "" }

// RequireDestinations returns an error for a connector that has none.
func RequireDestinations(settings *config.Connector) error {
	if settings.Destinations.By == "" {
		return fmt.Errorf("connector %s has no destinations, since destinations.by is not set in this config", settings.Name)
	}
	return nil
}

// maxNameBytes is the longest name that a record can give its destination.
const maxNameBytes = 200

// CheckName returns an error for a name that no destination can have. The error begins with what, such as "--destination".
func CheckName(what, name string) error {
	if name == "" || len(name) > maxNameBytes || !utf8.ValidString(name) {
		return fmt.Errorf("%s must be a name of 1 to %d bytes of UTF-8, since no record can have any other", what, maxNameBytes)
	}
	return nil
}

// namers caches a function that names destinations for each destinations.by setting. The zero value is ready for use.
type namers struct {
	byTemplate map[string]func(*dlq.Record) (string, error)
}

// name returns r's destination under a setting, or "" if it names none.
func (n *namers) name(by string, r *dlq.Record) string {
	if by == "" {
		return ""
	}
	if n.byTemplate == nil {
		n.byTemplate = map[string]func(*dlq.Record) (string, error){}
	}
	namer, known := n.byTemplate[by]
	if !known {
		namer, _ = connector.DestinationNamer(&config.Connector{Destinations: config.Destinations{By: by}}) // a bad template names nothing
		n.byTemplate[by] = namer
	}
	if namer == nil {
		return ""
	}
	name, _ := namer(r)
	return name
}

// destinationOf returns r's destination, or "" if it names none or the connector has none.
func (o *Operator) destinationOf(r *dlq.Record) string {
	return o.namers.name(o.settings.Destinations.By, r)
}

// newReference returns a waiting reference to r, with its destination.
func (o *Operator) newReference(r *dlq.Record, destination string) dlq.Reference {
	ref := dlq.Refer(r)
	ref.Destination, ref.DestinationBy = destination, dlq.HashDestinationBy(o.settings.Destinations.By)
	return ref
}
