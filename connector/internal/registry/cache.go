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

// cache keeps compiled schemas by their addresses. A failure to get one schema does not affect the others.
type cache struct {
	load       func(ctx context.Context, at address) (compiled, error)
	flights    singleflight.Group
	lookupRate *rate.Limiter // limits lookups, since records that are garbage can each seem to have a new ID
	// Retries have a limit of their own, so that they do not delay the lookup of a schema that is available.
	retryRate *rate.Limiter
	// Lookups use this context and not a caller's, since the caller that starts a lookup may give up before the others.
	lifetime context.Context
	close    context.CancelFunc

	mu      sync.RWMutex
	digests map[address]digest // a schema has an address for each topic that uses it
	schemas map[digest]compiled
	bytes   int
	// Failures have maps of their own, so that garbage records evict no schema.
	refusals map[address]refusal
	outages  map[address]*outage
}

// refusal is a lookup that ended for good: the registry said that the schema is missing, or the schema cannot be used.
type refusal struct {
	err   error
	until time.Time
}

func newCache(load func(context.Context, address) (compiled, error)) *cache {
	c := &cache{
		load: load, lookupRate: rate.NewLimiter(lookupsPerSecond, lookupBurst), retryRate: rate.NewLimiter(retriesPerSecond, retriesPerSecond),
		digests: map[address]digest{}, schemas: map[digest]compiled{},
		refusals: map[address]refusal{}, outages: map[address]*outage{},
	}
	c.lifetime, c.close = context.WithCancel(context.Background())
	return c
}

func (c *cache) get(ctx context.Context, at address) (decodeFunc, error) {
	decode, err := c.cached(at)
	if isOutage(err) {
		c.awaitRetry(ctx, at)
		decode, err = c.cached(at)
	}
	if decode != nil || err != nil {
		return decode, err
	}
	select {
	case result := <-c.startLookup(at):
		return result.Val.(decodeFunc), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// prefetch starts whatever request get would, and does not wait for it.
func (c *cache) prefetch(at address) {
	switch decode, err := c.cached(at); {
	case isOutage(err):
		c.startRetry(at)
	case decode == nil && err == nil:
		c.startLookup(at)
	}
}

// cached returns the schema or the error that is remembered for an address. Both are nil if the registry must be asked.
func (c *cache) cached(at address) (decodeFunc, error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if decode := c.decoderAt(at); decode != nil {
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

// decoderAt returns nil if the schema is not in the cache. The caller holds c.mu.
func (c *cache) decoderAt(at address) decodeFunc {
	if digest, ok := c.digests[at]; ok {
		return c.schemas[digest].decode
	}
	return nil
}

func (c *cache) startLookup(at address) <-chan singleflight.Result {
	return c.flights.DoChan(at.key(), func() (any, error) { return c.lookUp(at) })
}

func (c *cache) lookUp(at address) (decodeFunc, error) {
	if err := c.lookupRate.Wait(c.lifetime); err != nil {
		return nil, err
	}
	if decode, err := c.cached(at); decode != nil || err != nil { // another lookup has ended meanwhile
		return decode, err
	}
	schema, err := c.load(c.lifetime, at)
	c.remember(at, schema, err)
	return schema.decode, err
}

// remember stores how a lookup or a retry ended.
func (c *cache) remember(at address, schema compiled, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.decoderAt(at) != nil: // a later retry has overtaken this one
	case err == nil:
		delete(c.outages, at)
		c.addSchema(at, schema)
	case isOutage(err):
		c.noteOutage(at, err)
	default:
		delete(c.outages, at)
		makeRoom(c.refusals, maxCached)
		c.refusals[at] = refusal{err, time.Now().Add(refusalLasts)}
	}
}

// addSchema evicts other schemas at random if the cache is full, so that a hit needs no bookkeeping.
func (c *cache) addSchema(at address, schema compiled) {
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

// makeRoom deletes entries at random until one more fits.
func makeRoom[K comparable, V any](entries map[K]V, limit int) {
	for key := range entries {
		if len(entries) < limit {
			return
		}
		delete(entries, key)
	}
}
