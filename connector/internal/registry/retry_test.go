package registry

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// faultyRegistry is a registry that has the schemas below 100, and fails for the others until it is mended.
// Its tests run on a fake clock.
type faultyRegistry struct {
	failsAfter, answersAfter time.Duration
	mended                   atomic.Bool
	failing, failures        atomic.Int64
}

func (a *faultyRegistry) load(ctx context.Context, at address) (compiled, error) {
	takes, works := a.answersAfter, at.id < 100 || a.mended.Load()
	if !works {
		takes = a.failsAfter
		a.failures.Add(1)
		a.failing.Add(1)
		defer a.failing.Add(-1)
	}
	select {
	case <-time.After(takes):
		if works {
			return compiledAt(at), nil
		}
	case <-ctx.Done():
	}
	return compiled{}, &Error{Outage: true}
}

func timedGet(t *testing.T, c *cache, id int) (time.Duration, error) {
	start := time.Now()
	_, err := c.get(t.Context(), numbered(id))
	return time.Since(start), err
}

func TestAnUnobtainableSchemaFailsFastUntilItIsMended(t *testing.T) {
	for name, tc := range map[string]struct {
		registry      *faultyRegistry
		noticedWithin time.Duration
	}{
		"it refuses":              {&faultyRegistry{}, 2 * time.Second},
		"it hangs":                {&faultyRegistry{failsAfter: time.Hour}, 2 * time.Second},
		"it hangs, and then lags": {&faultyRegistry{failsAfter: 10 * time.Second, answersAfter: 8 * time.Second}, 20 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := newCache(tc.registry.load)
			defer c.close()
			_, _ = c.get(t.Context(), numbered(100))
			start := time.Now()
			for range 300 {
				var callers sync.WaitGroup
				var waiters atomic.Int64
				for range 10 {
					callers.Go(func() {
						took, err := timedGet(t, c, 100)
						if took > 0 {
							waiters.Add(1)
						}
						if took > retryWait || !isOutage(err) {
							t.Errorf("%s: got %v after %s", name, err, took)
						}
					})
				}
				callers.Wait()
				if waiters.Load() > 1 || tc.registry.failing.Load() > 5 {
					t.Fatalf("%s: %d callers waited, with %d requests open", name, waiters.Load(), tc.registry.failing.Load())
				}
				time.Sleep(100 * time.Millisecond)
			}
			if n := tc.registry.failures.Load(); n > 1+int64(time.Since(start)/time.Second) {
				t.Errorf("%s: %d requests in %s", name, n, time.Since(start))
			}

			tc.registry.mended.Store(true)
			for start = time.Now(); ; time.Sleep(100 * time.Millisecond) {
				if _, err := c.get(t.Context(), numbered(100)); err == nil {
					break
				}
				if time.Since(start) > tc.noticedWithin {
					t.Fatalf("%s: the repair went unnoticed", name)
				}
			}
			time.Sleep(2 * time.Hour)
			if _, err := c.cached(numbered(100)); err != nil {
				t.Errorf("%s: an old retry's failure undid the repair", name)
			}
		})
	}
}

func TestUnobtainableSchemasCostTheOthersNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		registry := &faultyRegistry{failsAfter: 10 * time.Second}
		c := newCache(registry.load)
		defer c.close()
		wantAll := func() {
			for id := 100; id < 400; id++ {
				c.prefetch(numbered(id))
			}
			time.Sleep(time.Second)
		}
		for range 30 {
			wantAll()
		}
		before := registry.failures.Load()
		for id := range 60 {
			wantAll()
			for _, id := range []int{0, id} { // one that is cached, and a new one
				if took, err := timedGet(t, c, id); took > 0 || err != nil {
					t.Fatalf("schema %d gave %v after %s", id, err, took)
				}
			}
		}
		if n := registry.failures.Load() - before; n > 61*retriesPerSecond {
			t.Errorf("%d retries in a minute", n)
		}
	})
}
