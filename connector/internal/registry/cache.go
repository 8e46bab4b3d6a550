package registry

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"
)

const (
	maxAddresses   = 100_000
	maxCached      = 1000
	maxCachedBytes = 16 << 20 // of the schemas' text
	// A refusal is soon forgotten, so that a redrive works once the schema is there.
	refusalLasts = 5 * time.Second

	lookupsPerSecond, lookupBurst = 20, 100
)

// cache keeps codecs by their schema's address.
// What goes wrong with one schema has no bearing on the rest.
type cache struct {
	load    func(ctx context.Context, at address) (compiled, error)
	flights singleflight.Group
	pace    *rate.Limiter // every ID in a stream of garbage is new
	// Retries have their own pace, so that they take no turn from a schema that can be had.
	retryPace *rate.Limiter
	// Lookups run under life, since the caller who starts one may leave before the others.
	life  context.Context
	close context.CancelFunc

	mu      sync.RWMutex
	digests map[address]digest // a schema has an address for each topic that uses it
	schemas map[digest]compiled
	bytes   int
	// These are apart, so that garbage evicts no schema.
	refusals map[address]refusal
	outages  map[address]*outage
}

// refusal is the registry's own word that a schema is missing, or a schema that cannot be used.
type refusal struct {
	err   error
	until time.Time
}

func newCache(load func(context.Context, address) (compiled, error)) *cache {
	c := &cache{
		load: load, pace: rate.NewLimiter(lookupsPerSecond, lookupBurst), retryPace: rate.NewLimiter(retriesPerSecond, retriesPerSecond),
		digests: map[address]digest{}, schemas: map[digest]compiled{},
		refusals: map[address]refusal{}, outages: map[address]*outage{},
	}
	c.life, c.close = context.WithCancel(context.Background())
	return c
}

func (c *cache) get(ctx context.Context, at address) (codec, error) {
	decode, err := c.known(at)
	if isOutage(err) {
		c.awaitRetry(ctx, at)
		decode, err = c.known(at)
	}
	if decode != nil || err != nil {
		return decode, err
	}
	select {
	case result := <-c.startLookup(at):
		return result.Val.(codec), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// prefetch starts whatever request get would, and does not wait for it.
func (c *cache) prefetch(at address) {
	switch decode, err := c.known(at); {
	case isOutage(err):
		c.startRetry(at)
	case decode == nil && err == nil:
		c.startLookup(at)
	}
}

// known returns two nils if the registry must be asked.
func (c *cache) known(at address) (codec, error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if decode := c.codecAt(at); decode != nil {
		return decode, nil
	}
	if down, ok := c.outages[at]; ok {
		return nil, down.err
	}
	if refused := c.refusals[at]; time.Now().Before(refused.until) {
		return nil, refused.err
	}
	return nil, nil
}

// codecAt needs c.mu.
func (c *cache) codecAt(at address) codec {
	if digest, ok := c.digests[at]; ok {
		return c.schemas[digest].decode
	}
	return nil
}

func (c *cache) startLookup(at address) <-chan singleflight.Result {
	return c.flights.DoChan(at.key(), func() (any, error) { return c.lookUp(at) })
}

func (c *cache) lookUp(at address) (codec, error) {
	if err := c.pace.Wait(c.life); err != nil {
		return nil, err
	}
	if decode, err := c.known(at); decode != nil || err != nil { // another lookup has ended meanwhile
		return decode, err
	}
	schema, err := c.load(c.life, at)
	c.remember(at, schema, err)
	return schema.decode, err
}

// remember stores how a lookup or a retry ended.
func (c *cache) remember(at address, schema compiled, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.codecAt(at) != nil: // a later retry has overtaken this one
	case err == nil:
		delete(c.outages, at)
		c.keep(at, schema)
	case isOutage(err):
		c.noteOutage(at, err)
	default:
		delete(c.outages, at)
		makeRoom(c.refusals, maxCached)
		c.refusals[at] = refusal{err, time.Now().Add(refusalLasts)}
	}
}

// keep makes room at random, which costs a hit no bookkeeping.
func (c *cache) keep(at address, schema compiled) {
	makeRoom(c.digests, maxAddresses)
	c.digests[at] = schema.digest
	if _, ok := c.schemas[schema.digest]; ok {
		return
	}
	for other, old := range c.schemas {
		if len(c.schemas) < maxCached && c.bytes+schema.size <= maxCachedBytes {
			break
		}
		delete(c.schemas, other)
		c.bytes -= old.size
	}
	c.schemas[schema.digest] = schema
	c.bytes += schema.size
}

// makeRoom drops entries at random until one more fits.
func makeRoom[K comparable, V any](entries map[K]V, limit int) {
	for key := range entries {
		if len(entries) < limit {
			return
		}
		delete(entries, key)
	}
}
