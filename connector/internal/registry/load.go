package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/twmb/franz-go/pkg/sr"
)

// Limits on a schema together with all that it refers to.
const (
	maxReferenceDepth = 32
	maxReferences     = 256
	maxSchemaBytes    = 4 << 20
)

// source is the text of a referenced schema, and the name by which it is known.
type source struct{ name, text string }

// load fetches and compiles a schema, and returns the size of all the text that it took.
func (c *client) load(ctx context.Context, id int) (codec, int, error) {
	api, hangUp, err := c.open()
	if err != nil {
		return nil, 0, err
	}
	defer hangUp()
	schema, err := c.ask(ctx, func(ctx context.Context) (sr.Schema, error) { return api.SchemaByID(ctx, id) }, sr.ErrSchemaNotFound)
	switch {
	case errors.Is(err, errMissing):
		return nil, 0, &Error{Cause: fmt.Sprintf("the schema registry has no schema %d", id)}
	case err != nil:
		return nil, 0, err
	case schema.Type == sr.TypeJSON: // it only constrains, so neither it nor its references are needed
		return decodeJSON, 0, nil
	}
	g := gatherer{client: c, api: api, id: id, seen: map[sr.SchemaReference]bool{}}
	if err := g.gather(ctx, schema, 0); err != nil {
		return nil, 0, err
	}
	compile := compileAvro
	if schema.Type == sr.TypeProtobuf {
		compile = compileProtobuf
	}
	decode, err := contained(func() (codec, error) { return compile(schema.Schema, g.sources) })
	if err != nil {
		return nil, 0, &Error{Cause: fmt.Sprintf("schema %d does not compile as %s", id, schema.Type), Detail: err.Error()}
	}
	return decode, g.size, nil
}

// gatherer collects the references of one schema.
type gatherer struct {
	client  *client
	api     *sr.Client
	id      int
	seen    map[sr.SchemaReference]bool
	sources []source // each after those that it refers to
	size    int
}

func (g *gatherer) gather(ctx context.Context, schema sr.Schema, depth int) error {
	if g.size += len(schema.Schema); g.size > maxSchemaBytes {
		return &Error{Cause: fmt.Sprintf("schema %d and its references are over %d MiB", g.id, maxSchemaBytes>>20)}
	}
	for _, reference := range schema.References {
		if g.seen[reference] {
			continue
		}
		if g.seen[reference] = true; len(g.seen) > maxReferences || depth >= maxReferenceDepth {
			return &Error{Cause: fmt.Sprintf("schema %d has references beyond %d in number or %d in depth", g.id, maxReferences, maxReferenceDepth)}
		}
		referenced, err := g.client.ask(ctx, func(ctx context.Context) (sr.Schema, error) {
			// Records outlive the versions that they were written with.
			version, err := g.api.SchemaByVersion(sr.WithParams(ctx, sr.ShowDeleted), reference.Subject, reference.Version)
			return version.Schema, err
		}, sr.ErrSubjectNotFound, sr.ErrVersionNotFound)
		if errors.Is(err, errMissing) {
			return &Error{
				Cause:  fmt.Sprintf("schema %d refers to one that the schema registry lacks", g.id),
				Detail: fmt.Sprintf("version %d of subject %q", reference.Version, reference.Subject),
			}
		} else if err != nil {
			return err
		}
		if err := g.gather(ctx, referenced, depth+1); err != nil {
			return err
		}
		g.sources = append(g.sources, source{reference.Name, referenced.Schema})
	}
	return nil
}

var errMissing = errors.New("no such schema")

// ask makes one request. The error is errMissing if the registry itself gave one of those codes, and else an outage.
func (c *client) ask(ctx context.Context, request func(context.Context) (sr.Schema, error), missing ...*sr.Error) (sr.Schema, error) {
	ctx, cancel := context.WithTimeout(ctx, c.settings.Timeout)
	defer cancel()
	schema, err := request(ctx)
	answer, answered := errors.AsType[*sr.ResponseError](err)
	switch {
	case answered && answer.StatusCode == http.StatusNotFound && slices.Contains(missing, answer.SchemaError()):
		return schema, errMissing
	case err != nil:
		return schema, c.outage(describe(err))
	case schema.Schema == "":
		return schema, c.outage(notARegistry)
	}
	return schema, nil
}

func decodeJSON(payload []byte) ([]byte, error) {
	if !utf8.Valid(payload) {
		return nil, errors.New("it is not UTF-8 text")
	}
	if !json.Valid(payload) {
		return nil, json.Unmarshal(payload, new(json.RawMessage))
	}
	return payload, nil
}
