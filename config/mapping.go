package config

import (
	"slices"
	"time"

	"reseek/config/internal/parse"
)

// Mapping says how a record is decoded, filtered and reshaped before it is sent.
type Mapping struct {
	Filter, Value, Key    string // jq expressions, or empty
	FilterNulls           bool   // tombstones go through Filter too
	ValueNulls            bool   // tombstones go through Value too, and a null result makes a tombstone
	TextInput, TextOutput bool   // expressions read, or write, text instead of JSON
	Converter             Converter
	Timeout               time.Duration
	MaxBytes              int64
	Registry              SchemaRegistry
}

// Converter names a way in which Kafka Connect's JsonConverter reads values. The zero value leaves them as they are.
type Converter string

// The values of mapping.converter, other than none.
const (
	JSONConverter           Converter = "json"
	JSONWithSchemaConverter Converter = "json_with_schema"
)

// HasExpressions reports whether there is any jq to run.
func (m *Mapping) HasExpressions() bool { return m.Filter != "" || m.Value != "" || m.Key != "" }

// MappingVariables returns the variables that a mapping's expressions may use. It is for reseek's own use.
func MappingVariables() []string {
	return []string{"$key", "$headers", "$topic", "$partition", "$offset", "$timestamp"}
}

func (m *Mapping) settings() []setting {
	expression := parse.JQ(MappingVariables()...)
	isText := parse.Either("json", "text")
	converter := func(text string) (Converter, error) {
		name, err := parse.OneOf("none", JSONConverter, JSONWithSchemaConverter)(text)
		if name == "none" {
			return "", err
		}
		return name, err
	}
	return slices.Concat(under("mapping",
		scalar("converter", "none", &m.Converter, converter).
			means("`none`, `json` or `json_with_schema`. The last two read each value [as Kafka Connect's `JsonConverter` does](mapping.md#kafka-connects-json)."),
		scalar("filter", "", &m.Filter, expression).means("[jq expression](mapping.md) that is true for the records to send."),
		scalar("filter_nulls", "false", &m.FilterNulls, parse.On).means("Also runs `filter` on records whose value is null."),
		scalar("value", "", &m.Value, expression).means("jq expression for the value to send."),
		scalar("value_nulls", "false", &m.ValueNulls, parse.On).means("Also runs `value` on records whose value is null. A result of `null` then makes the value null."),
		scalar("key", "", &m.Key, expression).means("jq expression for the key to send. Order still follows the source's key."),
		scalar("input", "json", &m.TextInput, isText).means("How expressions see the value: parsed as `json`, or as `text`."),
		scalar("output", "json", &m.TextOutput, isText).means("How the result of `value` is written: as `json`, or as `text`, which leaves out a string's quotes as `jq -r` does."),
		scalar("timeout", "1s", &m.Timeout, parse.Duration(10*time.Millisecond, time.Minute)).
			means("Most processor time that one expression may use on one record; `10ms` to `1m`."),
		scalar("max_bytes", "4MiB", &m.MaxBytes, parse.Size(1)).means("Largest size of a mapped value or key; at least `1KiB`."),
	), under("schema_registry", m.Registry.settings()...))
}

func (l *loader) checkMapping(c *Connector) {
	path := connectorPath(c.Name, "mapping")
	l.checkNeeds(path, "filter_nulls", "filter")
	l.checkNeeds(path, "value_nulls", "value")
	l.checkNeeds(path, "output", "value", "converter")
	l.checkNeeds(path, "max_bytes", "value", "key", "converter")
	l.checkNeeds(path, "input", "filter", "value", "key")
	l.checkNeeds(path, "timeout", "filter", "value", "key")
	if c.Mapping.FilterNulls && c.OnNull == NullSkip {
		l.problems.add(l.origin(extend(path, "filter_nulls")), "has no effect, since on_null is skip; remove one of them")
	}
	l.checkRegistry(&c.Mapping.Registry, connectorPath(c.Name, "schema_registry"))
}
