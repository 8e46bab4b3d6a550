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
	// During this time after a failed lookup no other is made, so that a batch waits for one timeout only.
	outageLasts = 500 * time.Millisecond

	lookupsPerSecond, lookupBurst = 20, 100
)

// cache keeps codecs by their schema's ID, which never comes to mean another.
type cache struct {
	load    func(ctx context.Context, id int) (decode codec, size int, err error)
	flights singleflight.Group
	pace    *rate.Limiter // every ID in a stream of garbage is new
	// Lookups run under life, since the caller who starts one may leave before the others.
	life  context.Context
	close context.CancelFunc

	mu       sync.RWMutex
	schemas  map[int]cached
	bytes    int
	refusals map[int]remembered // apart, so that garbage evicts no schema
	outage   remembered
}

type cached struct {
	decode codec
	size   int
}

type remembered struct {
	err   error
	until time.Time
}

func newCache(load func(context.Context, int) (codec, int, error)) *cache {
	c := &cache{
		load: load, pace: rate.NewLimiter(lookupsPerSecond, lookupBurst),
		schemas: map[int]cached{}, refusals: map[int]remembered{},
	}
	c.life, c.close = context.WithCancel(context.Background())
	return c
}

func (c *cache) get(ctx context.Context, id int) (codec, error) {
	if decode, err := c.known(id); decode != nil || err != nil {
		return decode, err
	}
	select {
	case result := <-c.flights.DoChan(strconv.Itoa(id), func() (any, error) { return c.lookUp(id) }):
		return result.Val.(codec), result.Err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// known returns two nils if the registry must be asked.
func (c *cache) known(id int) (codec, error) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	if schema, ok := c.schemas[id]; ok {
		return schema.decode, nil
	}
	for _, failure := range []remembered{c.refusals[id], c.outage} {
		if time.Now().Before(failure.until) {
			return nil, failure.err
		}
	}
	return nil, nil
}

func (c *cache) lookUp(id int) (codec, error) {
	if err := c.pace.Wait(c.life); err != nil {
		return nil, err
	}
	if decode, err := c.known(id); decode != nil || err != nil { // another lookup has ended meanwhile
		return decode, err
	}
	decode, size, err := c.load(c.life, id)

	c.mu.Lock()
	defer c.mu.Unlock()
	switch failure, _ := errors.AsType[*Error](err); {
	case err == nil:
		c.keep(id, cached{decode, size})
	case failure == nil || failure.Outage:
		c.outage = remembered{err, time.Now().Add(outageLasts)}
	default:
		if len(c.refusals) >= maxCached {
			clear(c.refusals)
		}
		c.refusals[id] = remembered{err, time.Now().Add(refusalLasts)}
	}
	return decode, err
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
