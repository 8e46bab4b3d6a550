package registry

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/twmb/avro"
)

// Estimates of the bytes of memory that a decoded value and a decoded object take, apart from their text.
const valueCost, objectCost = 32, 320

// avroReader decodes one payload at a time, within a memory limit. The library's hook is the only place to count
// memory, and a hook is bound when a schema is parsed. So each reader parses the schema for itself.
type avroReader struct {
	schema    *avro.Schema
	bytesLeft int // of maxDecoded, for the current payload
	typeField string
}

func compileAvro(text string, references []namedSchema) (decodeFunc, error) {
	reducer := avroReducer{outlines: map[string]map[string]any{}}
	references = slices.Clone(references)
	var err error
	for i, reference := range references {
		references[i].text, err = reducer.reduce(reference.text)
		if err != nil {
			return nil, fmt.Errorf("reference %s: %w", reference.name, err)
		}
	}
	text, err = reducer.reduce(text)
	if err != nil {
		return nil, err
	}
	first, err := newAvroReader(text, references)
	if err != nil {
		return nil, err
	}
	root := first.schema.Root()
	// One reader is permanent, since the garbage collector empties a pool and parsing is slow.
	permanent := make(chan *avroReader, 1)
	permanent <- first
	spare := new(sync.Pool)
	return func(f framed) ([]byte, error) {
		if root.Type == "bytes" && f.bytesLength != lengthPresent {
			return decodeTopLevelBytes(f, root)
		}
		select {
		case r := <-permanent:
			defer func() { permanent <- r }()
			return r.decode(f)
		default:
		}
		r, ok := spare.Get().(*avroReader)
		if !ok {
			var err error
			r, err = newAvroReader(text, references)
			if err != nil {
				return nil, err
			}
		}
		defer spare.Put(r)
		return r.decode(f)
	}, nil
}

func newAvroReader(text string, references []namedSchema) (*avroReader, error) {
	r := &avroReader{}
	// The registry has already checked the names, by rules that vary with its version.
	options := []avro.SchemaOpt{avro.WithLaxNames(nil)}
	// A hook gets a logical type's underlying value only if it is registered for that type. The hook with no name gets
	// all other values.
	for _, name := range append(slices.Clone(logicalTypes), "") {
		options = append(options, avro.WithCustomType(avro.CustomType{LogicalType: name, Decode: r.convert}))
	}
	var named avro.SchemaCache
	for _, reference := range references {
		if _, err := named.Parse(reference.text, options...); err != nil {
			return nil, fmt.Errorf("reference %s: %w", reference.name, err)
		}
	}
	var err error
	r.schema, err = named.Parse(text, options...)
	return r, err
}

func (r *avroReader) decode(f framed) ([]byte, error) {
	r.bytesLeft = maxDecoded
	r.typeField = f.typeField
	var value any
	var rest []byte
	var err error
	if f.isAvroJSON() {
		err = r.schema.DecodeJSON(f.payload, &value)
	} else {
		rest, err = r.schema.Decode(f.payload, &value)
	}
	switch {
	case r.bytesLeft < 0:
		return nil, errTooLarge
	case err != nil:
		return nil, err
	case len(rest) > 0:
		return nil, fmt.Errorf("%d bytes follow the value", len(rest))
	}
	return marshal(value)
}

// convert is the library's hook. It is called for each value, innermost first, and returns the value to write in JSON.
func (r *avroReader) convert(value any, node *avro.SchemaNode) (any, error) {
	if node.OkLogicalType() {
		var err error
		value, err = formatLogical(value, node)
		if err != nil {
			return nil, err
		}
	}
	cost := valueCost
	switch v := value.(type) {
	case string:
		cost += len(v)
		if !utf8.ValidString(v) {
			return nil, errNotText
		}
	case []byte:
		cost += len(v)
	case json.Number:
		cost += len(v)
	case float32:
		value = spellIfNotFinite(value, float64(v))
	case float64:
		value = spellIfNotFinite(value, v)
	case []any:
		cost += valueCost * len(v)
		if v == nil {
			value = []any{}
		}
	case map[string]any:
		cost += objectCost
		if r.typeField != "" && node.Type != "map" {
			typeName := fullName(node.Name, node.Namespace)
			if _, taken := v[r.typeField]; taken {
				return nil, typeFieldTaken(typeName)
			}
			v[r.typeField] = typeName
			cost += len(typeName)
		}
		for name := range v {
			cost += valueCost + len(name)
			if !utf8.ValidString(name) {
				return nil, errNotText
			}
		}
	}
	r.bytesLeft -= cost
	if r.bytesLeft < 0 {
		return nil, errTooLarge
	}
	return value, nil
}

var errNotText = errors.New("a string is not UTF-8")

// spellIfNotFinite writes NaN and the infinities, which JSON lacks, as the strings that Protobuf's JSON uses.
func spellIfNotFinite(value any, f float64) any {
	switch {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	}
	return value
}

func marshal(value any) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(text.Bytes(), []byte("\n")), err
}
