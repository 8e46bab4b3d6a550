// Package registry turns bytes in the Confluent wire format into JSON, with schemas from a Schema Registry.
package registry

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"strconv"

	"github.com/twmb/franz-go/pkg/sr"

	"reseek/config"
)

const (
	// maxDecoded bounds an estimate of the memory that one decoded value takes, and so its JSON.
	maxDecoded = 64 << 20
	// A byte can become hundreds, so larger payloads than this take turns.
	smallPayload = 4 << 10
)

var errTooLarge = fmt.Errorf("it would take more than %d MiB", maxDecoded>>20)

// Error is a failure to decode.
type Error struct {
	// Outage says that the registry gave no usable answer, so nothing is known of the bytes.
	Outage bool
	Schema string // in an outage, tells the schema that is wanted from all others
	Cause  string // holds no secret, and nothing of the payload but its schema's ID
	Detail string // may quote the payload or the schema
}

// Error returns the cause alone, which may be logged.
func (e *Error) Error() string { return e.Cause }

// A codec returns the JSON for what follows the wire format's header.
type codec func(payload []byte) ([]byte, error)

// Decoder decodes with the schemas of one registry. It is safe for concurrent use.
type Decoder struct {
	client *client
	cache  *cache
	turns  chan struct{}
}

// New returns a decoder. It makes no connection yet.
func New(settings *config.SchemaRegistry) *Decoder {
	client := newClient(settings)
	return &Decoder{client: client, cache: newCache(client.load), turns: make(chan struct{}, runtime.GOMAXPROCS(0))}
}

// Close ends the lookups that are under way.
func (d *Decoder) Close() {
	d.cache.close()
	d.client.close()
}

// Decode returns data as JSON, which may share its memory. The error is an [*Error], or that of ctx.
func (d *Decoder) Decode(ctx context.Context, data []byte) ([]byte, error) {
	id, payload, err := unframe(data)
	if err != nil {
		return nil, err
	}
	decode, err := d.cache.get(ctx, id)
	if isOutage(err) {
		return nil, &Error{Outage: true, Schema: strconv.Itoa(id), Cause: err.Error()}
	}
	if err != nil {
		return nil, err
	}
	if len(payload) > smallPayload {
		select {
		case d.turns <- struct{}{}:
			defer func() { <-d.turns }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	text, err := contained(func() ([]byte, error) { return decode(payload) })
	switch {
	case errors.Is(err, errTooLarge):
		return nil, &Error{Cause: fmt.Sprintf("too large to decode with schema %d: %v", id, errTooLarge)}
	case err != nil:
		return nil, &Error{Cause: fmt.Sprintf("the bytes do not match schema %d", id), Detail: err.Error()}
	}
	return text, nil
}

// Prefetch starts to look up the schema of data, if that is needed, and does not wait.
func (d *Decoder) Prefetch(data []byte) {
	if id, _, err := unframe(data); err == nil {
		d.cache.prefetch(id)
	}
}

func unframe(data []byte) (id int, payload []byte, err error) {
	id, payload, err = new(sr.ConfluentHeader).DecodeID(data)
	// IDs are signed, and a registry answers for a negative one as it would for a wrong URL.
	if err != nil || id < 0 || id > math.MaxInt32 {
		return 0, nil, &Error{Cause: "not in the Schema Registry's wire format, which starts with a zero byte and a schema's ID"}
	}
	return id, payload, nil
}

// Probe tests the address and the credentials with the kind of request that decoding makes.
func (d *Decoder) Probe(ctx context.Context) error {
	_, _, err := d.client.load(ctx, math.MaxInt32)
	if failure, ok := errors.AsType[*Error](err); ok && !failure.Outage {
		return nil // only a registry says that it lacks a schema
	}
	return err
}

// contained keeps a library's panic over one record from ending the process at every restart.
func contained[T any](f func() (T, error)) (result T, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the decoder broke down: %v", cause)
		}
	}()
	return f()
}
