package kafkasink

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"reseek/config"
)

// otherTargetWait is how long another connector's cluster gets to say which it is.
const otherTargetWait = 2 * time.Second

var errSourceSilent = errors.New("cannot rule out a loop, since the source cluster does not answer")

// loopError says why a topic must not be written. It does not name the topic, which a record may have.
type loopError struct{ why error }

func (e loopError) Error() string {
	return fmt.Sprintf("loop refused: kafka.topic gives a topic which %v; choose another topic, or change what is read", e.why)
}

// guard finds the loops that the settings could not show, since one cluster can have many addresses.
type guard struct {
	config   *config.Config
	settings *config.Connector
	clients  map[*config.Connection]*kgo.Client // of the clusters that it has asked; topics.asking guards it
}

func (g *guard) close() {
	for _, client := range g.clients {
		client.Close()
	}
}

// CheckLoop returns an error if the clusters show that the connector's records would come back to it. It asks only
// if the topics' names allow that. With no answer before ctx ends it returns nil: no topic is written unchecked.
func (s *Sink) CheckLoop(ctx context.Context) error {
	g := s.topics.guard
	if g.config.CertainLoop(g.settings, everyTarget) == nil {
		return nil
	}
	s.topics.asking <- struct{}{}
	defer func() { <-s.topics.asking }()
	names := slices.DeleteFunc(slices.Clone(g.settings.Topics), config.IsPattern)
	in := g.inquire(ctx, names)
	err := g.config.CertainLoop(g.settings, func(c *config.Connector) bool { return in.onSource(c, nil) })
	if err != nil {
		return fmt.Errorf("connector %s: other brokers lead to the source's cluster, %s, and there kafka.topic %w", g.settings.Name, in.source.clusterID, err)
	}
	return nil
}

func everyTarget(*config.Connector) bool { return true }

// judge returns a function that says why one of names, which target describes, must not be written.
func (g *guard) judge(ctx context.Context, target description, names []string) func(name string) error {
	in := g.inquire(ctx, names)
	in.targets[g.settings.Name] = target
	return func(name string) error {
		if g.config.Loop(g.settings, name, everyTarget) == nil {
			return nil
		}
		why := g.config.Loop(g.settings, name, func(c *config.Connector) bool { return in.onSource(c, target.topics[name]) })
		switch {
		case why != nil:
			return loopError{why}
		case in.source != nil && in.source.err != nil:
			return errSourceSilent
		}
		return nil
	}
}

// inquiry asks each cluster at most once, and only when its answer is needed.
type inquiry struct {
	config  *config.Config
	ask     func(*config.Connection, time.Duration) description
	home    string
	source  *description
	targets map[string]description // by connector
}

func (g *guard) inquire(ctx context.Context, names []string) *inquiry {
	ask := func(connection *config.Connection, limit time.Duration) description {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		if g.clients[connection] == nil {
			client, err := askingClient(*connection)
			if err != nil {
				return description{err: err}
			}
			g.clients[connection] = client
		}
		return describe(ctx, g.clients[connection], names)
	}
	return &inquiry{config: g.config, ask: ask, home: g.settings.Name, targets: map[string]description{}}
}

// onSource takes a cluster that does not answer for another. That is safe for another connector's,
// which makes the same inquiry before it writes. With about, only that topic is evidence.
func (in *inquiry) onSource(c *config.Connector, about *topic) bool {
	if !c.Kafka.HasBrokers() {
		return true
	}
	if in.source == nil {
		in.source = new(in.ask(&in.config.Kafka.Connection, lookupTimeout))
	}
	target, asked := in.targets[c.Name]
	if !asked {
		limit := otherTargetWait
		if c.Name == in.home {
			limit = lookupTimeout
		}
		target = in.ask(&c.Kafka.Connection, limit)
		in.targets[c.Name] = target
	}
	if in.source.err != nil || target.err != nil || in.source.clusterID != target.clusterID {
		return false
	}
	// Clusters that were set up from one recipe share an ID, but their topics never do.
	for name, here := range in.source.topics {
		there := target.topic(name)
		if (about == nil || about.name == name) && here.err == nil &&
			(errors.Is(there.err, errNoTopic) || there.err == nil && there.shape.id != here.shape.id) {
			return false
		}
	}
	return true
}
