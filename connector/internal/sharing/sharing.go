// Package sharing lets the connectors of one config share the connections to Kafka that they use for polls and for
// metadata. An idle connector then needs few connections of its own.
package sharing

import (
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
	"reseek/dlq"
)

var (
	mu       sync.Mutex
	byConfig = map[*config.Config]*shared{} // while it has members
)

type shared struct {
	cluster  *dlq.Cluster
	observer observer
}

// Connect returns a connector's cluster, and what closes it.
func Connect(cfg *config.Config, hooks []kgo.Hook) (cluster *dlq.Cluster, disconnect func(), err error) {
	if len(cfg.Connectors) <= 1 {
		cluster, err = dlq.Connect(cfg.Kafka, hooks...)
		if err != nil {
			return nil, nil, err
		}
		return cluster, cluster.Close, nil
	}
	m := &member{hooks: hooks}
	s, err := join(cfg, m)
	if err != nil {
		return nil, nil, err
	}
	cluster, err = s.cluster.Share(hooks...)
	if err != nil {
		leave(cfg, m)
		return nil, nil, err
	}
	return cluster, func() {
		cluster.Close()
		leave(cfg, m)
	}, nil
}

func join(cfg *config.Config, m *member) (*shared, error) {
	mu.Lock()
	defer mu.Unlock()
	s := byConfig[cfg]
	if s == nil {
		s = &shared{}
		cluster, err := dlq.Connect(cfg.Kafka, &s.observer)
		if err != nil {
			return nil, err
		}
		s.cluster = cluster
		byConfig[cfg] = s
	}
	s.observer.setMembers(append(slices.Clone(s.observer.all()), m))
	return s, nil
}

// leave removes m, and closes the connections if it was the last member. The last member stays in the observer, so that
// its hooks hear of the closing.
func leave(cfg *config.Config, m *member) {
	mu.Lock()
	s := byConfig[cfg]
	others := slices.DeleteFunc(slices.Clone(s.observer.all()), func(other *member) bool { return other == m })
	if len(others) == 0 {
		delete(byConfig, cfg)
	} else {
		s.observer.setMembers(others)
	}
	mu.Unlock()
	if len(others) == 0 {
		s.cluster.Close()
	}
}
