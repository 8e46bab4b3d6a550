package mapping

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"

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
		keyJSON, err = m.decoder.Decode(ctx, r, config.KeyPart)
		if err != nil {
			return nil, nil, decodeRefusal(config.KeyPart, err)
		}
		decoded.Key = keyText(keyJSON)
	}
	if m.decodesValue && r.Value != nil {
		decoded.Value, err = m.decodeValue(ctx, r, mayBeEdited)
		if err != nil {
			return nil, nil, decodeRefusal(config.ValuePart, err)
		}
	}
	return &decoded, keyJSON, nil
}

// prefetch starts the lookups that a batch needs, all at once.
func (m *Mapper) prefetch(batch []sink.Delivery) {
	for _, d := range batch {
		if m.decodesKey {
			m.decoder.Prefetch(d.Record, config.KeyPart)
		}
		if m.decodesValue {
			m.decoder.Prefetch(d.Record, config.ValuePart)
		}
	}
}

// decodeValue decodes r's value, unless an operator has edited it. An edited value is plain JSON, and is returned as it is.
//
// A value with a schema ID in its prefix is never JSON. But when the ID is in a header, the producer's own bytes can
// look like JSON, so the schema is tried first. A value whose schema needs a rule, such as JSON with encrypted fields,
// is not taken for an edit: a plain redrive would otherwise send it encrypted.
func (m *Mapper) decodeValue(ctx context.Context, r *dlq.Record, mayBeEdited bool) ([]byte, error) {
	edit := jsonbytes.TrimBOM(r.Value)
	looksEdited := mayBeEdited && json.Valid(edit)
	if looksEdited && !m.decoder.HasIDHeader(r, config.ValuePart) {
		return edit, nil
	}
	value, err := m.decoder.Decode(ctx, r, config.ValuePart)
	if failure, ok := errors.AsType[*registry.Error](err); ok && !failure.Outage && !failure.NeedsRule && looksEdited {
		return edit, nil
	}
	return value, err
}

// withoutIDHeaders returns r, or a copy without the schema ID headers of the parts that were decoded. With those
// headers, a Kafka consumer would try to decode the JSON again. A null part keeps its header, since it is as the
// producer wrote it.
func (m *Mapper) withoutIDHeaders(r *dlq.Record) *dlq.Record {
	keyIsDecoded := m.decodesKey && r.Key != nil
	valueIsDecoded := m.decodesValue && r.Value != nil
	isObsolete := func(h dlq.Header) bool {
		return keyIsDecoded && registry.IsIDHeader(h.Key, config.KeyPart) || valueIsDecoded && registry.IsIDHeader(h.Key, config.ValuePart)
	}
	if !slices.ContainsFunc(r.Headers, isObsolete) {
		return r
	}
	stripped := *r
	stripped.Headers = slices.DeleteFunc(slices.Clone(r.Headers), isObsolete)
	return &stripped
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

// decodeRefusal turns the registry's error into a refusal.
func decodeRefusal(part config.RecordPart, err error) *Refusal {
	switch failure, ok := errors.AsType[*registry.Error](err); {
	case !ok:
		return cancelled()
	case failure.Outage:
		return &Refusal{Result: sink.Unreachable, Cause: failure.Cause, Scope: sink.Scope{Kind: sink.SchemaScope, Name: failure.Schema}}
	default:
		return &Refusal{Result: sink.Invalid, Cause: "cannot decode the " + string(part) + ": " + failure.Cause, Detail: failure.Detail}
	}
}
