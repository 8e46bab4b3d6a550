// Package registry turns what Confluent's and Apicurio's serializers write into JSON, with schemas from a registry.
//
// Start at [Decoder.Decode]. It finds the schema's ID in the record (frame.go), gets the compiled schema from the cache
// (cache.go), and decodes the payload (avro.go or protobuf.go). If the cache lacks the schema, load.go fetches and
// compiles it.
//
// In this package a reference is a schema's import of another schema, as the registries use the word.
package registry

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"

	"reseek/config"
	"reseek/dlq"
)

const (
	// maxDecoded bounds an estimate of the memory that one decoded value takes, and so its JSON.
	maxDecoded = 64 << 20
	// One byte can decode to hundreds, so only a few payloads larger than smallPayload are decoded at a time.
	smallPayload = 4 << 10
)

var errTooLarge = fmt.Errorf("it would take more than %d MiB", maxDecoded>>20)

// Error is a failure to decode.
type Error struct {
	// Outage says that the registry gave no usable answer, so nothing is known of the bytes.
	Outage bool
	Schema string // in an outage, identifies the schema that could not be fetched
	Cause  string // holds no secret, and nothing of the payload but its schema's ID
	Detail string // may quote the payload or the schema
	// NeedsRule says that the schema has a rule, such as decryption, that reseek cannot run. The bytes may match the
	// schema and yet not be the value that was meant.
	NeedsRule bool

	declined bool // in an outage, the registry answered and turned the request down
}

// Error returns the cause alone, which may be logged.
func (e *Error) Error() string { return e.Cause }

func isOutage(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Outage
}

func isInvalid(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && !failure.Outage
}

// A decodeFunc returns the JSON for a payload. Any error other than an [*Error] says how the payload fails to match the schema.
type decodeFunc func(framed) ([]byte, error)

// Decoder decodes with the schemas of one registry. It is safe for concurrent use.
type Decoder struct {
	framing       framing
	typeField     string
	client        *client
	cache         *cache
	largePayloads chan struct{} // a semaphore for payloads larger than smallPayload
}

var contextPath = regexp.MustCompile(`/contexts/[^/]+/*$`)

// New returns a decoder. It makes no connection yet.
func New(settings *config.SchemaRegistry) *Decoder {
	client := newClient(settings)
	url := settings.URL.Reveal()
	return &Decoder{
		framing:   framing{format: settings.WireFormat, isApicurio: compatibilityPath.MatchString(url), hasContext: contextPath.MatchString(url)},
		typeField: settings.TypeField,
		client:    client, cache: newCache(client.load), largePayloads: make(chan struct{}, runtime.GOMAXPROCS(0)),
	}
}

// Close ends the lookups that are under way.
func (d *Decoder) Close() {
	d.cache.close()
	d.client.close()
}

// Decode returns a part of r as JSON, which may share its memory. The error is an [*Error], or that of ctx.
func (d *Decoder) Decode(ctx context.Context, r *dlq.Record, part config.RecordPart) ([]byte, error) {
	text, err := d.decodeByHeaderOrPrefix(ctx, r, part)
	if !isInvalid(err) {
		return text, err
	}
	if cause := d.framing.explainUnsupported(r, part); cause != "" {
		return nil, &Error{Cause: cause, Detail: err.Error()}
	}
	return nil, err
}

// decodeByHeaderOrPrefix tries the ID in a header first, since a payload with no prefix can start with any bytes. But a
// header can be stale, because stream processors copy their input's headers to what they write. So if the header's ID
// fails, it tries the prefix. If both fail, it returns the header's error.
func (d *Decoder) decodeByHeaderOrPrefix(ctx context.Context, r *dlq.Record, part config.RecordPart) ([]byte, error) {
	var text []byte
	f, err := d.framing.unframe(r, part)
	if err == nil {
		text, err = d.decode(ctx, f, part)
	}
	mayBeStale := f.inHeader && (isInvalid(err) || isDeclined(err))
	if !mayBeStale {
		return text, err
	}
	byHeader := err
	f, err = d.framing.fromPrefix(r, part)
	if err == nil {
		text, err = d.decode(ctx, f, part)
	}
	if isInvalid(err) {
		return nil, byHeader
	}
	return text, err
}

func (d *Decoder) decode(ctx context.Context, f framed, part config.RecordPart) ([]byte, error) {
	decode, err := d.cache.get(ctx, f.address)
	if isOutage(err) {
		return nil, &Error{Outage: true, Schema: f.address.key(), Cause: err.Error(), declined: isDeclined(err)}
	}
	if err != nil {
		return nil, err
	}
	if len(f.payload) > smallPayload {
		select {
		case d.largePayloads <- struct{}{}:
			defer func() { <-d.largePayloads }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if part == config.ValuePart {
		f.typeField = d.typeField
	}
	text, err := recoverPanic(func() ([]byte, error) { return decode(f) })
	switch named, isNamed := errors.AsType[*Error](err); {
	case isNamed:
		return nil, named
	case errors.Is(err, errTooLarge):
		return nil, &Error{Cause: fmt.Sprintf("too large to decode with schema %s: %v", f.address, errTooLarge)}
	case err != nil:
		return nil, &Error{Cause: fmt.Sprintf("the bytes do not match schema %s", f.address), Detail: err.Error()}
	}
	return text, nil
}

// Prefetch starts to look up the schema of a part of r, if that is needed, and does not wait.
func (d *Decoder) Prefetch(r *dlq.Record, part config.RecordPart) {
	if f, err := d.framing.unframe(r, part); err == nil {
		d.cache.prefetch(f.address)
	}
}

// HasIDHeader reports whether a header gives the schema of a part of r, which can then start with any bytes.
func (d *Decoder) HasIDHeader(r *dlq.Record, part config.RecordPart) bool {
	f, err := d.framing.unframe(r, part)
	return err == nil && f.inHeader
}

// Probe tests the address and the credentials with the kind of request that decoding makes.
func (d *Decoder) Probe(ctx context.Context) error {
	_, err := d.client.load(ctx, noSchema)
	if isInvalid(err) {
		return nil // only a registry says that it lacks a schema
	}
	return err
}

// typeFieldTaken is the error for a type that already has a field with the name in schema_registry.type_field.
func typeFieldTaken(typeName string) *Error {
	return &Error{Cause: "the schema has a field with the name in schema_registry.type_field; choose another name", Detail: "in " + typeName}
}

// recoverPanic turns a library's panic into an error. Otherwise one record could crash the process at every restart.
func recoverPanic[T any](f func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the decoder broke down: %v", cause)
		}
	}()
	return f()
}
