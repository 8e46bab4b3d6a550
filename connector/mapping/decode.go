package mapping

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"reseek/config"
	"reseek/connector/internal/jsonbytes"
	"reseek/connector/internal/registry"
	"reseek/connector/sink"
	"reseek/dlq"
)

// Decode returns r with the key and value that the registry's schemas make of it, and runs no
// expression. With no registry it returns r. A value that is JSON already, as an edited one
// is, stays as it is. The error is a [*Refusal].
func (m *Mapper) Decode(ctx context.Context, r *dlq.Record) (*dlq.Record, error) {
	decoded, _, err := m.decode(ctx, r, true)
	return decoded, err
}

// Probe tests the registry's address and credentials, if there is a registry.
func (m *Mapper) Probe(ctx context.Context) error {
	if m.decoder == nil {
		return nil
	}
	return m.decoder.Probe(ctx)
}

// decode also returns the JSON of the key, if it decoded one.
func (m *Mapper) decode(ctx context.Context, r *dlq.Record, mayBeEdited bool) (_ *dlq.Record, keyJSON []byte, err error) {
	if m.decoder == nil {
		return r, nil, nil
	}
	decoded := *r
	if m.decodesKey && r.Key != nil {
		if keyJSON, err = m.decoder.Decode(ctx, r.Key); err != nil {
			return nil, nil, undecoded(config.KeyPart, err)
		}
		decoded.Key = keyText(keyJSON)
	}
	if m.decodesValue && r.Value != nil {
		if edit, ok := plainJSON(r.Value, mayBeEdited); ok {
			decoded.Value = edit
		} else if decoded.Value, err = m.decoder.Decode(ctx, r.Value); err != nil {
			return nil, nil, undecoded(config.ValuePart, err)
		}
	}
	return &decoded, keyJSON, nil
}

// prefetch starts the lookups that a batch needs, all at once.
func (m *Mapper) prefetch(batch []sink.Delivery) {
	for _, d := range batch {
		if m.decodesKey {
			m.decoder.Prefetch(d.Record.Key)
		}
		if m.decodesValue {
			m.decoder.Prefetch(d.Record.Value)
		}
	}
}

// plainJSON cannot mistake the wire format, whose first byte is one that JSON never has.
func plainJSON(value []byte, allowed bool) ([]byte, bool) {
	value = jsonbytes.TrimBOM(value)
	return value, allowed && json.Valid(value)
}

// keyText takes the quotes off a string, so that the key is what it would be with no schema.
func keyText(keyJSON []byte) []byte {
	var text *string
	switch {
	case !bytes.ContainsAny(keyJSON[:1], "\"n \t\r\n"), json.Unmarshal(keyJSON, &text) != nil:
		return keyJSON
	case text == nil:
		return nil
	}
	return append([]byte{}, *text...)
}

func undecoded(part config.RecordPart, err error) *Refusal {
	switch failure, ok := errors.AsType[*registry.Error](err); {
	case !ok:
		return cancelled()
	case failure.Outage:
		return &Refusal{Result: sink.Unreachable, Cause: failure.Cause, Scope: sink.Scope{Kind: sink.SchemaScope, Name: failure.Schema}}
	default:
		return &Refusal{Result: sink.Invalid, Cause: "cannot decode the " + string(part) + ": " + failure.Cause, Detail: failure.Detail}
	}
}
