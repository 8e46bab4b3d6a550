package mapping

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"reseek/connector/internal/jsonbytes"
)

// Each level of a schema reads its part of the text again, so the depth multiplies the work.
const maxSchemaDepth = 100

// readPayload returns the payload of JsonConverter's envelope, shaped by the envelope's schema: it has the schema's
// fields in the schema's order, with defaults filled in, and nothing else. The envelope must be valid JSON.
func readPayload(envelope []byte, maxBytes int) ([]byte, error) {
	parts := members(gjson.ParseBytes(envelope))
	if len(parts) != 2 || !parts["schema"].Exists() || !parts["payload"].Exists() {
		return nil, errors.New(`the value is not an object of just "schema" and "payload"; for plain JSON, choose json`)
	}
	schema, err := parseSchema(parts["schema"], 0)
	if err != nil {
		return nil, err
	}
	w := payloadWriter{maxBytes: maxBytes}
	if err := w.write(schema, parts["payload"]); err != nil {
		return nil, err
	}
	return w.text, nil
}

// members returns an object's members by name, or nil for a value that is no object. If a name is repeated, the last member counts.
func members(object gjson.Result) map[string]gjson.Result {
	if !object.IsObject() {
		return nil
	}
	byName := map[string]gjson.Result{}
	for name, value := range object.ForEach {
		byName[name.Str] = value
	}
	return byName
}

// schemaError is a fault in a schema, or in a payload's fit to it.
type schemaError struct {
	problem string
	field   string // from the record, so never logged
}

func (e *schemaError) Error() string { return e.problem }

// connectSchema is a schema of Kafka Connect. A nil one allows any value.
type connectSchema struct {
	kind         string
	logicalType  string
	field        string // its name in the enclosing struct
	optional     bool
	defaultValue gjson.Result     // the default
	fields       []*connectSchema // of a struct
	keys         *connectSchema   // of a map
	values       *connectSchema   // of a map or an array
}

func parseSchema(node gjson.Result, depth int) (*connectSchema, error) {
	if node.Raw == jsonNull {
		return nil, nil
	}
	if depth > maxSchemaDepth {
		return nil, fmt.Errorf("the value's schema is nested more than %d deep", maxSchemaDepth)
	}
	parts := members(node)
	s := &connectSchema{
		kind: parts["type"].Str, logicalType: parts["name"].Str, field: parts["field"].Str,
		optional: parts["optional"].Type == gjson.True, defaultValue: parts["default"],
	}
	var err error
	switch s.kind {
	case "boolean", "int8", "int16", "int32", "int64", "float", "double", "bytes", "string":
	case "array":
		s.values, err = parseSchema(parts["items"], depth+1)
	case "map":
		s.keys, err = parseSchema(parts["keys"], depth+1)
		if err == nil {
			s.values, err = parseSchema(parts["values"], depth+1)
		}
	case "struct":
		s.fields, err = parseFields(parts["fields"], depth+1)
	default:
		err = &schemaError{"the value's schema has no type, or one that Kafka Connect lacks", s.field}
	}
	return s, err
}

func parseFields(list gjson.Result, depth int) (fields []*connectSchema, err error) {
	if !list.IsArray() {
		return nil, errors.New("the value's schema has a struct with no list of fields")
	}
	seen := map[string]bool{}
	for _, node := range list.ForEach {
		field, err := parseSchema(node, depth)
		if err != nil {
			return nil, err
		}
		if field == nil || field.field == "" || seen[field.field] {
			return nil, errors.New("the value's schema has a field with no name, or with another's")
		}
		seen[field.field] = true
		fields = append(fields, field)
	}
	return fields, nil
}

// fits reports whether value, which is not null, has the schema's type. reseek refuses every value that does not,
// whereas Kafka Connect replaces some of them with 0, false or null.
func (s *connectSchema) fits(value gjson.Result) bool {
	switch s.kind {
	case "boolean":
		return value.IsBool()
	case "float", "double":
		return value.Type == gjson.Number
	case "string":
		return value.Type == gjson.String
	case "bytes":
		if value.Type == gjson.Number {
			return s.logicalType == "org.apache.kafka.connect.data.Decimal"
		}
		_, err := base64.StdEncoding.DecodeString(value.Str)
		return value.Type == gjson.String && err == nil
	case "array":
		return value.IsArray()
	case "struct":
		return value.IsObject()
	case "map":
		if s.keys != nil && s.keys.kind == "string" {
			return value.IsObject()
		}
		return value.IsArray()
	}
	bits, _ := strconv.Atoi(strings.TrimPrefix(s.kind, "int"))
	_, err := strconv.ParseInt(value.Raw, 10, bits)
	return err == nil
}

// payloadWriter writes a payload as JSON. It has a limit because defaults can make a small payload very large.
type payloadWriter struct {
	text     []byte
	maxBytes int
}

func (w *payloadWriter) write(s *connectSchema, value gjson.Result) (err error) {
	if s != nil && value.Type == gjson.Null {
		value = s.defaultValue
	}
	switch {
	case s == nil:
		w.text = append(w.text, value.Raw...)
	case value.Type == gjson.Null && s.optional:
		w.text = append(w.text, jsonNull...)
	case value.Type == gjson.Null:
		err = &schemaError{"the payload lacks something that its schema requires", s.field}
	case !s.fits(value):
		err = &schemaError{"the payload has something that is not the " + s.kind + " that its schema says", s.field}
	case s.kind == "struct":
		err = w.writeStruct(s, value)
	case s.kind == "array", s.kind == "map" && value.IsObject():
		err = w.writeEach(value, func(item gjson.Result) error { return w.write(s.values, item) })
	case s.kind == "map":
		err = w.writeEach(value, func(pair gjson.Result) error { return w.writePair(s, pair) })
	default:
		w.text = append(w.text, value.Raw...)
	}
	if err == nil && len(w.text) > w.maxBytes {
		return fmt.Errorf("the payload takes more than mapping.max_bytes, %d bytes", w.maxBytes)
	}
	return err
}

func (w *payloadWriter) writeStruct(s *connectSchema, object gjson.Result) error {
	values := members(object)
	w.text = append(w.text, '{')
	for i, field := range s.fields {
		if i > 0 {
			w.text = append(w.text, ',')
		}
		w.text = append(jsonbytes.AppendString(w.text, field.field), ':')
		if err := w.write(field, values[field.field]); err != nil {
			return err
		}
	}
	w.text = append(w.text, '}')
	return nil
}

// writeEach copies an array or an object, and leaves its values to writeValue.
func (w *payloadWriter) writeEach(container gjson.Result, writeValue func(gjson.Result) error) error {
	w.text = append(w.text, container.Raw[0])
	empty := len(w.text)
	for name, value := range container.ForEach {
		if len(w.text) > empty {
			w.text = append(w.text, ',')
		}
		if container.IsObject() {
			w.text = append(append(w.text, name.Raw...), ':')
		}
		if err := writeValue(value); err != nil {
			return err
		}
	}
	w.text = append(w.text, container.Raw[len(container.Raw)-1])
	return nil
}

// writePair writes an entry of a map whose keys are not strings.
func (w *payloadWriter) writePair(s *connectSchema, pair gjson.Result) error {
	parts := pair.Array()
	if !pair.IsArray() || len(parts) != 2 {
		return &schemaError{"the payload has a map's entry that is not a key and a value", s.field}
	}
	w.text = append(w.text, '[')
	if err := w.write(s.keys, parts[0]); err != nil {
		return err
	}
	w.text = append(w.text, ',')
	if err := w.write(s.values, parts[1]); err != nil {
		return err
	}
	w.text = append(w.text, ']')
	return nil
}
