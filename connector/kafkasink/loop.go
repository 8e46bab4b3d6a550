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

// otherClusterTimeout is how long another connector's target cluster is given to say which cluster it is.
const otherClusterTimeout = 2 * time.Second

var errSourceDoesNotAnswer = errors.New("cannot rule out a loop, since the source cluster does not answer")

// loopError says why a topic must not be written. It does not name the topic, since the name may come from a record.
type loopError struct{ why error }

func (e loopError) Error() string {
	return fmt.Sprintf("loop refused: kafka.topic gives a topic which %v; choose another topic, or change what is read", e.why)
}

// loopGuard finds the loops that the settings could not show, since one cluster can have many addresses.
type loopGuard struct {
	config   *config.Config
	settings *config.Connector
	clients  map[*config.Connection]*kgo.Client // of the clusters that it has asked; guarded by topics.lookupTurn
}

func (g *loopGuard) close() {
	for _, client := range g.clients {
		client.Close()
	}
}

// CheckLoop returns an error if the clusters show that the connector's records would come back to it. It asks them only if
// the topics' names make a loop possible. If they do not answer before ctx ends it returns nil, which is safe because each
// topic is checked again before it is written.
func (s *Sink) CheckLoop(ctx context.Context) error {
	g := s.topics.loopGuard
	if g.config.CertainLoop(g.settings, everyTarget) == nil {
		return nil
	}
	s.topics.lookupTurn <- struct{}{}
	defer func() { <-s.topics.lookupTurn }()
	names := slices.DeleteFunc(slices.Clone(g.settings.Topics), config.IsPattern)
	clusters := g.newComparison(ctx, names)
	err := g.config.CertainLoop(g.settings, func(c *config.Connector) bool { return clusters.writesToSourceCluster(c, nil) })
	if err != nil {
		return fmt.Errorf("connector %s: other brokers lead to the source's cluster, %s, and there kafka.topic %w", g.settings.Name, clusters.source.clusterID, err)
	}
	return nil
}

func everyTarget(*config.Connector) bool { return true }

// checker returns a function that says why one of the named topics must not be written. target describes those topics.
func (g *loopGuard) checker(ctx context.Context, target description, names []string) func(name string) error {
	clusters := g.newComparison(ctx, names)
	clusters.targets[g.settings.Name] = target
	return func(name string) error {
		if g.config.Loop(g.settings, name, everyTarget) == nil {
			return nil
		}
		why := g.config.Loop(g.settings, name, func(c *config.Connector) bool { return clusters.writesToSourceCluster(c, target.topics[name]) })
		switch {
		case why != nil:
			return loopError{why}
		case clusters.source != nil && clusters.source.err != nil:
			return errSourceDoesNotAnswer
		}
		return nil
	}
}

// clusterComparison asks each cluster at most once, and only when its answer is needed.
type clusterComparison struct {
	config    *config.Config
	ask       func(*config.Connection, time.Duration) description
	connector string
	source    *description
	targets   map[string]description // by connector
}

func (g *loopGuard) newComparison(ctx context.Context, names []string) *clusterComparison {
	ask := func(connection *config.Connection, limit time.Duration) description {
		ctx, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		if g.clients[connection] == nil {
			client, err := newMetadataClient(*connection)
			if err != nil {
				return description{err: err}
			}
			g.clients[connection] = client
		}
		return describe(ctx, g.clients[connection], names)
	}
	return &clusterComparison{config: g.config, ask: ask, connector: g.settings.Name, targets: map[string]description{}}
}

// writesToSourceCluster compares c's target cluster with the source cluster, asking each the first time it is needed. A
// cluster that does not answer counts as a different one. That is safe for another connector's cluster, since that connector
// makes the same comparison before it writes. If about is not nil, only that topic's IDs are compared.
func (clusters *clusterComparison) writesToSourceCluster(c *config.Connector, about *topic) bool {
	if !c.Kafka.HasBrokers() {
		return true
	}
	if clusters.source == nil {
		clusters.source = new(clusters.ask(&clusters.config.Kafka.Connection, lookupTimeout))
	}
	target, asked := clusters.targets[c.Name]
	if !asked {
		limit := otherClusterTimeout
		if c.Name == clusters.connector {
			limit = lookupTimeout
		}
		target = clusters.ask(&c.Kafka.Connection, limit)
		clusters.targets[c.Name] = target
	}
	if clusters.source.err != nil || target.err != nil || clusters.source.clusterID != target.clusterID {
		return false
	}
	// Clusters that were set up from the same files can share a cluster ID, but they never share a topic ID.
	for name, here := range clusters.source.topics {
		there := target.topic(name)
		if (about == nil || about.name == name) && here.err == nil &&
			(errors.Is(there.err, errNoTopic) || there.err == nil && there.layout.id != here.layout.id) {
			return false
		}
	}
	return true
}
