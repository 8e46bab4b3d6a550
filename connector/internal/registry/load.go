package registry

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"
)

// Limits on a schema together with all that it refers to.
const (
	maxReferenceDepth = 32
	maxReferences     = 256
	maxSchemaBytes    = 4 << 20
)

// schemaAPI is one of a registry's APIs. An error is errMissing if the registry itself says that it lacks the schema,
// and otherwise an [*Error].
type schemaAPI interface {
	schema(context.Context, address) (document, error)
	referenced(context.Context, schemaReference) (document, error)
}

var errMissing = errors.New("no such schema")

// document is a schema as the registry returns it.
type document struct {
	text       string
	language   language
	references []schemaReference
	rules      ruleSet
}

// schemaReference is a schema's import of another. name is what the importing schema calls the other.
type schemaReference struct{ name, group, subject, version string }

// namedSchema is the text of a referenced schema, and the name by which it is known.
type namedSchema struct{ name, text string }

// compiled is a schema that is ready for use.
type compiled struct {
	decode decodeFunc
	size   int // of all the text that it took
	digest digest
}

// digest is the same for schemas that decode alike, whatever their addresses.
type digest [sha256.Size]byte

// load fetches and compiles a schema.
func (c *client) load(ctx context.Context, at address) (compiled, error) {
	api, closeConns, err := c.open(at)
	if err != nil {
		return compiled{}, err
	}
	defer closeConns()
	schema, err := api.schema(ctx, at)
	switch {
	case errors.Is(err, errMissing):
		return compiled{}, &Error{Cause: fmt.Sprintf("the schema registry has no schema %s", at)}
	case err != nil:
		return compiled{}, err
	}
	if err := schema.rules.check(at, c.settings.IgnoreRules); err != nil {
		return compiled{}, err
	}
	if schema.language == jsonLanguage { // the payload is JSON already, so neither the schema nor its references are needed
		return compiled{decode: decodeJSON}, nil
	}
	loader := referenceLoader{api: api, root: at, seen: map[schemaReference]bool{}}
	if err := loader.loadReferences(ctx, schema, 0); err != nil {
		return compiled{}, err
	}
	decode, err := recoverPanic(func() (decodeFunc, error) { return compile(schema, loader.loaded) })
	if err != nil {
		return compiled{}, &Error{Cause: fmt.Sprintf("schema %s does not compile as %s", at, schema.language), Detail: err.Error()}
	}
	return compiled{decode, loader.size, sha256.Sum256(fmt.Appendf(nil, "%s %q %q", schema.language, schema.text, loader.loaded))}, nil
}

func compile(schema document, references []namedSchema) (decodeFunc, error) {
	switch schema.language {
	case protobufLanguage:
		return compileProtobuf(schema.text, references)
	case avroOrJSON:
		return compileAvroOrJSON(schema.text, references), nil
	default:
		return compileAvro(schema.text, references)
	}
}

// referenceLoader fetches all that one schema refers to, directly or not.
type referenceLoader struct {
	api    schemaAPI
	root   address
	seen   map[schemaReference]bool
	loaded []namedSchema // each after those that it refers to
	size   int
}

func (l *referenceLoader) loadReferences(ctx context.Context, schema document, depth int) error {
	l.size += len(schema.text)
	if l.size > maxSchemaBytes {
		return &Error{Cause: fmt.Sprintf("schema %s and its references are over %d MiB", l.root, maxSchemaBytes>>20)}
	}
	for _, to := range schema.references {
		if l.seen[to] {
			continue
		}
		l.seen[to] = true
		if len(l.seen) > maxReferences || depth >= maxReferenceDepth {
			return &Error{Cause: fmt.Sprintf("schema %s has references beyond %d in number or %d in depth", l.root, maxReferences, maxReferenceDepth)}
		}
		referenced, err := l.api.referenced(ctx, to)
		if errors.Is(err, errMissing) {
			return &Error{
				Cause:  fmt.Sprintf("schema %s refers to one that the schema registry lacks", l.root),
				Detail: fmt.Sprintf("version %s of subject %q", to.version, to.subject),
			}
		}
		if err != nil {
			return err
		}
		if err := l.loadReferences(ctx, referenced, depth+1); err != nil {
			return err
		}
		l.loaded = append(l.loaded, namedSchema{to.name, referenced.text})
	}
	return nil
}

func decodeJSON(f framed) ([]byte, error) {
	if !utf8.Valid(f.payload) {
		return nil, errors.New("it is not UTF-8 text")
	}
	if !json.Valid(f.payload) {
		return nil, json.Unmarshal(f.payload, new(json.RawMessage))
	}
	return f.payload, nil
}
