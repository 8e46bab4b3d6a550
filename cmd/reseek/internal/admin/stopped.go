package admin

import (
	"sync"

	"reseek/cmd/reseek/internal/supervisor"
)

const stoppedState = "STOPPED"

// stoppedSet remembers the connectors that were paused through this instance's stop route, because callers of
// that route wait for the state STOPPED. Kafka holds an ordinary pause, so other instances say PAUSED.
type stoppedSet struct {
	mu         sync.Mutex
	seenPaused map[string]bool // by the name of each stopped connector, whether its pause has taken effect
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

// update notes a connector's state. It forgets a stopped connector that has been resumed in another way, as from the command line.
func (s *stoppedSet) update(name string, state supervisor.State) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seenPaused, stopped := s.seenPaused[name]
	switch {
	case stopped && state == supervisor.Paused:
		s.seenPaused[name] = true
	case seenPaused && state == supervisor.Running:
		delete(s.seenPaused, name)
	}
}

func (s *stoppedSet) has(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, stopped := s.seenPaused[name]
	return stopped
}
