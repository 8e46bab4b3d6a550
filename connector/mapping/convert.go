package mapping

import (
	"bytes"
	"encoding/json"
	"errors"
	"math"

	"reseek/config"
	"reseek/connector/internal/jsonbytes"
	"reseek/connector/sink"
	"reseek/dlq"
)

// convert returns r with the value that Kafka Connect's JsonConverter reads in it, as compact JSON or as a null value.
func (m *Mapper) convert(r *dlq.Record) (*dlq.Record, error) {
	if m.settings.Converter == "" || r.Value == nil {
		return r, nil
	}
	value, err := convertValue(r.Value, m.settings)
	if err != nil {
		refusal := &Refusal{Result: sink.Invalid, Cause: "mapping.converter: " + err.Error()}
		if misfit, ok := errors.AsType[*schemaError](err); ok && misfit.field != "" {
			refusal.Detail = "at the field " + misfit.field
		}
		return nil, refusal
	}
	converted := *r
	converted.Value = value
	if string(value) == jsonNull {
		converted.Value = nil
	}
	return &converted, nil
}

const jsonNull = "null"

// convertValue's errors quote nothing of the record.
func convertValue(value []byte, settings *config.Mapping) ([]byte, error) {
	value = bytes.Trim(jsonbytes.TrimBOM(value), " \t\r\n")
	switch {
	case len(value) == 0 && settings.Converter == config.JSONConverter:
		return []byte(jsonNull), nil
	case !jsonbytes.Valid(value):
		return nil, errors.New("the value is not JSON")
	}
	value = jsonbytes.AppendCompact(nil, value)
	if settings.Converter == config.JSONConverter {
		return value, nil
	}
	return readPayload(value, int(min(settings.MaxBytes, math.MaxInt32)))
}

// isSkippedNull reports whether on_null leaves out a value that has become null in the mapping. The connector itself
// skips the values that are null in Kafka.
func (m *Mapper) isSkippedNull(r *dlq.Record) bool { return m.skipsNulls && r.Value == nil }

// withUnquotedValue returns r, or a copy that has the text of its value if that is a JSON string.
func withUnquotedValue(r *dlq.Record) *dlq.Record {
	var text string
	if !bytes.HasPrefix(r.Value, []byte(`"`)) || json.Unmarshal(r.Value, &text) != nil {
		return r
	}
	unquoted := *r
	unquoted.Value = append([]byte{}, text...) // never nil, which would make a tombstone
	return &unquoted
}
