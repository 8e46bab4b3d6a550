package connector

import (
	"sync"
	"sync/atomic"
)

// shared lets callers that wait together share one answer. Unlike a cache, or joining
// a call that is under way, it gives each an answer that was asked for after it arrived.
type shared[T any] struct {
	begun atomic.Int64 // how many calls have been

	mu       sync.Mutex
	answered int64 // the number of the call that gave value
	value    T
}

func (s *shared[T]) get(ask func() (T, error)) (T, error) {
	arrived := s.begun.Load()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.answered > arrived {
		return s.value, nil
	}
	call := s.begun.Add(1)
	value, err := ask()
	if err == nil {
		s.value, s.answered = value, call
	}
	return value, err
}
