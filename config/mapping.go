package config

// Mapping says how a record is decoded, filtered and reshaped before it is sent.
type Mapping struct{}

func (m *Mapping) settings() []setting { return nil }

func (l *loader) checkMapping(*Connector) {}
