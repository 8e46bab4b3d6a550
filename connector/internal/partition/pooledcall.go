package partition

import (
	"sync"
	"sync/atomic"
)

// pooledCall lets callers that wait together share one answer. Unlike a cache, or joining
// a call that is under way, it gives each an answer that was asked for after it arrived.
type pooledCall[T any] struct {
	begun atomic.Int64 // how many calls have begun

	mu       sync.Mutex
	answered int64 // the number of the call that gave value
	value    T
}

func (c *pooledCall[T]) get(ask func() (T, error)) (T, error) {
	arrived := c.begun.Load()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.answered > arrived {
		return c.value, nil
	}
	call := c.begun.Add(1)
	value, err := ask()
	if err == nil {
		c.value, c.answered = value, call
	}
	return value, err
}
