package registry

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

const (
	maxCached      = 1000
	maxCachedBytes = 16 << 20 // of the schemas' text
	// A refusal is soon forgotten, so that a redrive works once the schema is there.
	refusalLasts = 5 * time.Second

	lookupsPerSecond, lookupBurst = 20, 100
)

// cache keeps codecs by their schema's ID, which never comes to mean another.
// What goes wrong with one schema has no bearing on the rest.
type cache struct {
	load    func(ctx context.Context, id int) (decode codec, size int, err error)
	flights singleflight.Group
	pace    *rate.Limiter // every ID in a stream of garbage is new
	// Retries have their own pace, so that they take no turn from a schema that can be had.
	retryPace *rate.Limiter
	// Lookups run under life, since the caller who starts one may leave before the others.
	life  context.Context
	close context.CancelFunc

	mu      sync.RWMutex
	schemas map[int]cached
	bytes   int
	// These are apart, so that garbage evicts no schema.
	refusals map[int]refusal
	outages  map[int]*outage
}

type cached struct {
	decode codec
	size   int
}

// refusal is the registry's own word that a schema is missing, or a schema that cannot be used.
type refusal struct {
	err   error
	until time.Time
}

func newCache(load func(context.Context, int) (codec, int, error)) *cache {
	c := &cache{
		load: load, pace: rate.NewLimiter(lookupsPerSecond, lookupBurst), retryPace: rate.NewLimiter(retriesPerSecond, retriesPerSecond),
		schemas: map[int]cached{}, refusals: map[int]refusal{}, outages: map[int]*outage{},
	}
	c.life, c.close = context.WithCancel(context.Background())
	return c
}

func (c *cache) get(ctx context.Context, id int) (codec, error) {
	decode, err := c.known(id)
	if isOutage(err) {
		c.awaitRetry(ctx, id)
		decode, err = c.known(id)
	}
	if decode != nil || err != nil {
		return decode, err
	}
	select {
	case result := <-c.startLookup(id):
		return result.Val.(codec), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// prefetch starts whatever request get would, and does not wait for it.
func (c *cache) prefetch(id int) {
	switch decode, err := c.known(id); {
	case isOutage(err):
		c.startRetry(id)
	case decode == nil && err == nil:
		c.startLookup(id)
	}
}

// known returns two nils if the registry must be asked.
func (c *cache) known(id int) (codec, error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if schema, ok := c.schemas[id]; ok {
		return schema.decode, nil
	}
	if down, ok := c.outages[id]; ok {
		return nil, down.err
	}
	if refused := c.refusals[id]; time.Now().Before(refused.until) {
		return nil, refused.err
	}
	return nil, nil
}

func (c *cache) startLookup(id int) <-chan singleflight.Result {
	return c.flights.DoChan(strconv.Itoa(id), func() (any, error) { return c.lookUp(id) })
}

func (c *cache) lookUp(id int) (codec, error) {
	if err := c.pace.Wait(c.life); err != nil {
		return nil, err
	}
	if decode, err := c.known(id); decode != nil || err != nil { // another lookup has ended meanwhile
		return decode, err
	}
	decode, size, err := c.load(c.life, id)
	c.remember(id, cached{decode, size}, err)
	return decode, err
}

// remember stores how a lookup or a retry ended.
func (c *cache) remember(id int, schema cached, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch _, mended := c.schemas[id]; {
	case mended: // a later retry has overtaken this one
	case err == nil:
		delete(c.outages, id)
		c.keep(id, schema)
	case isOutage(err):
		c.noteOutage(id, err)
	default:
		delete(c.outages, id)
		makeRoom(c.refusals)
		c.refusals[id] = refusal{err, time.Now().Add(refusalLasts)}
	}
}

func isOutage(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Outage
}

// keep makes room at random, which costs a hit no bookkeeping.
func (c *cache) keep(id int, schema cached) {
	for other, old := range c.schemas {
		if len(c.schemas) < maxCached && c.bytes+schema.size <= maxCachedBytes {
			break
		}
		delete(c.schemas, other)
		c.bytes -= old.size
	}
	c.schemas[id] = schema
	c.bytes += schema.size
}

// makeRoom drops entries at random until one more fits.
func makeRoom[K comparable, V any](entries map[K]V) {
	for key := range entries {
		if len(entries) < maxCached {
			return
		}
		delete(entries, key)
	}
}
