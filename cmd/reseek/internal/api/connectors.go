package api

import (
	"slices"
	"sync"

	"reseek/cmd/reseek/internal/operate"
	"reseek/config"
	"reseek/connector/mapping"
)

// knownConnectors keeps what the API has read about each connector, for as long as its settings stay the same.
type knownConnectors struct {
	mu  sync.Mutex
	all []*connector
}

// Settings returns the settings that the connector had when the request began, even if a reload has come since.
func (c *connector) Settings() *config.Connector { return c.settings }

// connectors returns the present connectors, sorted by name.
func (a *API) connectors() []*connector { return a.known.update(a.opts.Connectors) }

// connectorNamed returns nil if there is none.
func (a *API) connectorNamed(name string) *connector {
	for _, c := range a.connectors() {
		if c.settings.Name == name {
			return c
		}
	}
	return nil
}

// update returns the connectors that running gives, and forgets all others. With nil, it forgets every connector.
func (k *knownConnectors) update(running func() []Connector) []*connector {
	k.mu.Lock()
	defer k.mu.Unlock()
	var next []*connector
	if running != nil {
		for _, c := range running() {
			next = append(next, k.findOrCreate(c))
		}
	}
	for _, c := range k.all {
		if !slices.Contains(next, c) {
			c.mapper.Close()
		}
	}
	k.all = next
	return next
}

func (k *knownConnectors) findOrCreate(c Connector) *connector {
	settings := c.Settings()
	for _, known := range k.all {
		if known.settings == settings {
			return known
		}
	}
	mapper, err := mapping.New(settings)
	if err != nil { // the connector's target was made with the same call, so this is not expected
		mapper = &mapping.Mapper{}
	}
	return &connector{Connector: c, settings: settings, mapper: mapper, summary: cachedValue[operate.Status]{maxInterval: maxStateAge}}
}
