package admin

import (
	"sync"

	"reseek/cmd/reseek/internal/supervisor"
)

const stoppedState = "STOPPED"

// stoppedSet remembers which pauses were asked of this instance as Kafka Connect's stop, whose
// callers then wait for STOPPED. Kafka holds an ordinary pause, so other instances say PAUSED.
type stoppedSet struct {
	mu         sync.Mutex
	seenPaused map[string]bool // has the name of each, and whether its pause has taken effect
}

func (s *stoppedSet) set(name string, stopped bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !stopped {
		delete(s.seenPaused, name)
		return
	}
	if s.seenPaused == nil {
		s.seenPaused = map[string]bool{}
	}
	s.seenPaused[name] = false
}

// update takes a connector's state, and reports whether it is stopped. It forgets one that was resumed in another way.
func (s *stoppedSet) update(name string, state supervisor.State) (stopped bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seenPaused, asked := s.seenPaused[name]
	switch {
	case asked && state == supervisor.Paused:
		s.seenPaused[name] = true
		return true
	case seenPaused && state == supervisor.Running:
		delete(s.seenPaused, name)
	}
	return false
}
