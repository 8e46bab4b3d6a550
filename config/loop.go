package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// OnSource reports whether a connector's Kafka target is on the source's cluster. It is for reseek's own use.
type OnSource func(*Connector) bool

// sharesBrokers is an OnSource that asks no broker: it only compares the addresses in the settings.
func (c *Config) sharesBrokers(connector *Connector) bool {
	source, target := &c.Kafka.Connection, &connector.Kafka.Connection
	shared := func(address string) bool {
		return slices.ContainsFunc(source.Brokers, func(other string) bool { return strings.EqualFold(address, other) })
	}
	return !connector.Kafka.HasBrokers() || source.Proxy.Reveal() == target.Proxy.Reveal() && slices.ContainsFunc(target.Brokers, shared)
}

// CertainLoop returns an error if every record of one of the connector's source topics would be in a [Config.Loop]. The
// error continues a sentence whose subject is kafka.topic. It is for reseek's own use.
func (c *Config) CertainLoop(connector *Connector, onSource OnSource) error {
	if !connector.Kafka.IsSet() {
		return nil
	}
	for _, source := range connector.Topics {
		topic := connector.Kafka.TopicFor(source)
		if err := c.findLoop(connector, topic, false, onSource); err != nil {
			return fmt.Errorf("sends %q to %q, which %w; choose another topic, or change what is read", source, topic, err)
		}
	}
	return nil
}

// Loop returns an error if a connector must not write to topic: the record could come back to the connector, or the
// topic is reseek's or Kafka's own. The error continues a sentence about the topic, and does not name it. It is for
// reseek's own use.
func (c *Config) Loop(connector *Connector, topic string, onSource OnSource) error {
	return c.findLoop(connector, topic, connector.Kafka.topicDependsOnRecord(), onSource)
}

// findLoop implements Loop and CertainLoop. A * in topic stands for text that only a record can tell. Normally a loop is
// reported only if it exists whatever that text is. With includePossible, a loop that exists for some text is reported
// too.
func (c *Config) findLoop(connector *Connector, topic string, includePossible bool, onSource OnSource) error {
	if strings.HasPrefix(topic, "__") {
		return errors.New("has the name of one of Kafka's internal topics")
	}
	var problem error
	if c.isOwnTopic(topic) {
		problem = errors.New("is one of reseek's own topics")
	} else if c.Reads(connector, topic) {
		problem = errors.New("this connector reads, so records would loop for ever")
	} else if via := c.findWayBack(connector, topic, includePossible, onSource, map[hop]bool{}, nil); via != nil {
		problem = fmt.Errorf("leads back to this connector through connector %s, so records would loop for ever", strings.Join(via, " and then "))
	}
	if problem == nil || !onSource(connector) {
		return nil
	}
	return problem
}

func (c *Config) isOwnTopic(topic string) bool {
	for i := range c.Connectors {
		for _, own := range c.Connectors[i].OwnTopics() {
			if topicIdentity(own) == topicIdentity(topic) {
				return true
			}
		}
	}
	if c.loaded != nil && slices.ContainsFunc(c.loaded.claimed.all(), func(own string) bool { return topicIdentity(own) == topicIdentity(topic) }) {
		return true
	}
	return slices.ContainsFunc(defaultOwnTopics, func(pattern string) bool { return Match(pattern, topic) })
}

// hop is a connector's write to a topic.
type hop struct{ connector, topic string }

// findWayBack returns the chain of other connectors that carries a record from topic back to home, or nil if there is none.
// via lists the connectors that have carried the record as far as topic.
func (c *Config) findWayBack(home *Connector, topic string, includePossible bool, onSource OnSource, seen map[hop]bool, via []string) []string {
	reads := func(connector *Connector, topic string) bool {
		return c.Reads(connector, topic) ||
			includePossible && IsPattern(topic) && slices.ContainsFunc(connector.Topics, func(entry string) bool { return overlap(entry, topic) })
	}
	for i := range c.Connectors {
		next := &c.Connectors[i]
		if next.Name == home.Name || !next.Kafka.IsSet() || slices.Contains(via, next.Name) || !reads(next, topic) {
			continue
		}
		to := hop{next.Name, next.Kafka.TopicFor(topic)}
		if seen[to] || !onSource(next) {
			continue
		}
		seen[to] = true
		way := extend(via, next.Name)
		if reads(home, to.topic) {
			return way
		}
		if way := c.findWayBack(home, to.topic, includePossible, onSource, seen, way); way != nil {
			return way
		}
	}
	return nil
}

// overlap reports whether some name fits both entry and pattern, which has a *.
func overlap(entry, pattern string) bool {
	if !IsPattern(entry) {
		return Match(pattern, entry)
	}
	// The stars can take all that lies between them, so only the ends can disagree.
	a, b := strings.Split(entry, "*"), strings.Split(pattern, "*")
	endA, endB := a[len(a)-1], b[len(b)-1]
	return (strings.HasPrefix(a[0], b[0]) || strings.HasPrefix(b[0], a[0])) && (strings.HasSuffix(endA, endB) || strings.HasSuffix(endB, endA))
}

// TopicFor returns the target topic for a source topic, with a * for any part that only a record can tell. It is for
// reseek's own use.
func (k *KafkaTarget) TopicFor(source string) string {
	var topic strings.Builder
	for _, part := range k.Topic.Parts {
		switch {
		case !part.IsPlaceholder():
			topic.WriteString(part.Text)
		case part.Source == FromTopic:
			topic.WriteString(source)
		default:
			topic.WriteString("*")
		}
	}
	return topic.String()
}

func (k *KafkaTarget) topicDependsOnRecord() bool { return IsPattern(k.TopicFor("")) }
