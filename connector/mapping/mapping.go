// Package mapping decodes, filters and reshapes records on their way to a sink.
//
// Start at [Mapper.Map], which has the steps for one record. sink.go applies it to a batch.
package mapping

import (
	"context"
	"fmt"

	"reseek/config"
	"reseek/connector/internal/registry"
	"reseek/connector/sink"
)

// Mapper applies a connector's mapping. It is safe for concurrent use.
type Mapper struct {
	decoder                  *registry.Decoder // nil without a registry
	decodesKey, decodesValue bool
	targetIsKafka            bool
	skipsNulls               bool
	settings                 *config.Mapping
	expressions              *expressions // nil without any
}

// New returns the connector's mapper. It makes no connection yet.
func New(settings *config.Connector) (*Mapper, error) {
	schemas := &settings.Mapping.Registry
	m := &Mapper{decodesKey: schemas.Decodes(config.KeyPart), decodesValue: schemas.Decodes(config.ValuePart)}
	m.targetIsKafka = settings.Kafka.IsSet()
	m.skipsNulls = settings.OnNull == config.NullSkip
	m.settings = &settings.Mapping
	if settings.Mapping.HasExpressions() {
		var err error
		m.expressions, err = compile(settings)
		if err != nil {
			return nil, fmt.Errorf("connector %s: %w", settings.Name, err)
		}
	}
	if m.decodesKey || m.decodesValue {
		m.decoder = registry.New(schemas)
	}
	return m, nil
}

// Close ends any lookup in the registry.
func (m *Mapper) Close() {
	if m.decoder != nil {
		m.decoder.Close()
	}
}

// Refusal is why a record is not passed on.
type Refusal struct {
	Result sink.Result
	Cause  string     // safe to log
	Detail string     // can quote the record
	Scope  sink.Scope // names the schema, if the registry cannot give it
}

// Error returns the cause alone.
func (r *Refusal) Error() string { return r.Cause }

// Map returns d as the next sink would get it. The error is a [*Refusal], also for a filtered record.
func (m *Mapper) Map(ctx context.Context, d sink.Delivery) (sink.Delivery, error) {
	decoded, key, err := m.decode(ctx, d.Record, d.Reopened)
	if err != nil {
		return d, err
	}
	decoded, err = m.convert(decoded)
	if err != nil {
		return d, err
	}
	d.Record = decoded
	d.Unmapped = decoded
	if m.expressions != nil && !m.isSkippedNull(decoded) {
		d.Record, err = m.expressions.apply(ctx, decoded, key)
		if err != nil {
			return d, err
		}
	}
	if m.isSkippedNull(d.Record) {
		return d, &Refusal{Result: sink.Filtered, Cause: "its value comes out as null, and on_null is skip"}
	}
	if m.settings.TextOutput && m.settings.Value == "" {
		d.Record = withUnquotedValue(d.Record)
	}
	if m.targetIsKafka {
		d.Record = m.withoutIDHeaders(d.Record)
	}
	return d, nil
}

// cancelled is the refusal for a stop or a rebalance, which says nothing about the record.
func cancelled() *Refusal { return &Refusal{Result: sink.Unavailable, Cause: "mapping cancelled"} }
