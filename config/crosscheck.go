package config

import "strings"

// crossCheck applies the rules that involve more than one setting, and fills in the defaults that depend on other
// settings. It skips fields that are zero because their value was refused, since those problems are already reported.
func (l *loader) crossCheck(config *Config) {
	groups, topics := map[string]claim{}, map[string]claim{}
	l.checkKafka(config)
	l.checkAdmin(&config.Admin)
	for i := range config.Connectors {
		c := &config.Connectors[i]
		l.checkMapping(c)
		l.checkHTTP(c)
		l.checkAccess(&c.HTTP, connectorPath(c.Name, "http"))
		l.checkKafkaTarget(config, c)
		l.checkDestinations(c)
		l.reconcileBackoff(c)
		l.claim(groups, c.Group, claim{c.Name, "group", c.Group},
			"connectors in one group would divide the records between them; give each its own group")
		for _, own := range []claim{
			{c.Name, "storage.reference_topic", c.Storage.ReferenceTopic},
			{c.Name, deadLetterKey, c.Storage.DeadLetterTopic},
			{c.Name, "storage.copy_topic", c.Storage.CopyTopic},
			{c.Name, outcomesKey, c.OutcomeTopic()},
		} {
			l.claim(topics, topicIdentity(own.value), own,
				"each needs a topic of its own, and Kafka takes '.' and '_' as equal; rename one")
		}
	}
	for i := range config.Connectors {
		l.checkSources(&config.Connectors[i], topics)
	}
}

// These settings create the topics that another connector may read.
const (
	deadLetterKey = "storage.dead_letter_topic"
	outcomesKey   = "outcomes.enabled"
)

// topicIdentity is equal for names that Kafka does not let exist together.
func topicIdentity(topic string) string { return strings.ReplaceAll(topic, ".", "_") }

// claim is a connector's use of a name that nothing else may have.
type claim struct{ connector, key, value string }

func (c claim) path() []string { return connectorPath(c.connector, c.key) }

// claim adds c to claims under identity, or reports a collision with the claim that is already there.
func (l *loader) claim(claims map[string]claim, identity string, c claim, remedy string) {
	if c.value == "" {
		return
	}
	other, taken := claims[identity]
	if !taken {
		claims[identity] = c
		return
	}
	// The problem goes to a setting that was typed rather than to a default.
	if _, typed := l.entry(c.path()); !typed {
		c, other = other, c
	}
	l.problems.add(l.origin(c.path()), "%q collides with %s; %s", c.value, shownPath(other.path()), remedy)
}

// checkSources refuses a source topic that is the connector's own, or that holds another connector's state.
func (l *loader) checkSources(c *Connector, owned map[string]claim) {
	for _, topic := range c.Topics {
		owner, ok := owned[topicIdentity(topic)]
		if !ok {
			continue
		}
		at := l.origin(connectorPath(c.Name, "topics"))
		switch {
		case owner.connector == c.Name && owner.key == outcomesKey:
			l.problems.add(at, "%q holds this connector's own outcomes, so it would read what it writes; remove it", topic)
		case owner.connector == c.Name:
			l.problems.add(at, "%q is this connector's own %s, so it would read what it writes; remove it or rename that topic",
				topic, owner.key)
		case owner.key != deadLetterKey && owner.key != outcomesKey:
			l.problems.add(at, "%q is %s, which holds reseek's state; remove it or rename that topic",
				topic, shownPath(owner.path()))
		}
	}
}

// reconcileBackoff handles a retry.backoff that is above retry.max_backoff. If the connector chose only one of them, the
// other is adjusted to match. If both were set in the same place, it is a problem.
func (l *loader) reconcileBackoff(c *Connector) {
	retry := &c.Retry
	if retry.MaxBackoff == 0 || retry.Backoff <= retry.MaxBackoff {
		return
	}
	first, firstTyped := l.entry(connectorPath(c.Name, "retry.backoff"))
	limit, limitTyped := l.entry(connectorPath(c.Name, "retry.max_backoff"))
	if firstTyped && limitTyped && first.Origin.isDefault() != limit.Origin.isDefault() {
		firstTyped, limitTyped = limit.Origin.isDefault(), first.Origin.isDefault()
	}
	switch {
	case firstTyped && limitTyped:
		l.problems.add(first.Origin, "%s is above the maximum of %s (%s); lower this or raise that",
			retry.Backoff, retry.MaxBackoff, limit.Origin.Name)
	case firstTyped:
		retry.MaxBackoff = retry.Backoff
	default:
		retry.Backoff = retry.MaxBackoff
	}
}
