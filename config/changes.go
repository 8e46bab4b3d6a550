package config

import (
	"errors"
	"slices"
	"sync/atomic"
)

// Changes is how a newly loaded config differs from the one that a process runs. It is for reseek's own use.
type Changes struct {
	// Config is in force after the changes. Whatever is unchanged or needs a restart is shared with the old config,
	// including secrets and tables. From then on, call [Config.ReloadSecrets] on this config and not on the old one.
	Config *Config

	Added, Removed []string            // connectors
	Changed        map[string][]string // by connector, the keys that differ
	NeedRestart    []string            // keys outside connectors, which keep their old values

	earlier *Config
}

var errOtherCluster = errors.New("kafka.brokers has none of the addresses in use, so these settings may be meant for another cluster; restart reseek to apply them")

// ChangesTo compares two loaded configs by their values, ignoring how and where those were written. For a secret's file
// and for a table, only the path counts, since their content is reread anyway. It is for reseek's own use.
func (c *Config) ChangesTo(next *Config) (*Changes, error) {
	if !slices.ContainsFunc(next.Kafka.Brokers, func(broker string) bool { return slices.Contains(c.Kafka.Brokers, broker) }) {
		return nil, errOtherCluster
	}
	merged := &Config{
		Kafka:  c.Kafka,
		Admin:  c.Admin,
		Log:    Log{Level: next.Log.Level, Format: c.Log.Format},
		files:  c.filesOf(""),
		loaded: new(*next.loaded),
	}
	merged.loaded.values = tree{connectorsKey: next.loaded.values[connectorsKey]}
	merged.loaded.claimed = c.loaded.claimed
	for _, section := range []string{"kafka", "admin", "log"} {
		merged.loaded.values[section] = c.loaded.values[section]
	}
	changes := &Changes{Config: merged, earlier: c, Changed: map[string][]string{}}
	changes.NeedRestart = slices.DeleteFunc(differences(c.values(nil), next.values(nil)), func(key string) bool { return key == "log.level" })

	for _, after := range next.Connectors {
		before, source := c.connector(after.Name), next
		if before == nil {
			changes.Added = append(changes.Added, after.Name)
		} else if keys := c.connectorDifferences(before, next, &after); len(keys) > 0 {
			changes.Changed[after.Name] = keys
		} else {
			after, source = *before, c
		}
		merged.Connectors = append(merged.Connectors, after)
		merged.files = append(merged.files, source.filesOf(after.Name)...)
	}
	for _, before := range c.Connectors {
		if next.connector(before.Name) == nil {
			changes.Removed = append(changes.Removed, before.Name)
		}
	}
	return changes, nil
}

func (c *Config) connector(name string) *Connector {
	for i := range c.Connectors {
		if c.Connectors[i].Name == name {
			return &c.Connectors[i]
		}
	}
	return nil
}

func (c *Config) filesOf(connector string) []*secretFile {
	return slices.DeleteFunc(slices.Clone(c.files), func(f *secretFile) bool { return f.connector != connector })
}

func (c *Config) connectorDifferences(before *Connector, next *Config, after *Connector) []string {
	keys := differences(c.values(before), next.values(after))
	sameName := func(a, b Rule) bool { return a.Name == b.Name }
	if len(keys) == 0 && !slices.EqualFunc(before.HTTP.Rules, after.HTTP.Rules, sameName) {
		keys = append(keys, "http.rules") // the same rules are in another order
	}
	// A sink whose topic depends on the record checks for loops against the connectors that existed when it started. It
	// must restart when their topics change.
	if len(keys) == 0 && after.Kafka.topicDependsOnRecord() && (c.lacksRouteOf(next) || next.lacksRouteOf(c)) {
		keys = append(keys, "another connector's topics or kafka.topic")
	}
	return keys
}

// lacksRouteOf reports whether next has a Kafka target that c lacks, or one with other source topics, target topics or brokers.
func (c *Config) lacksRouteOf(next *Config) bool {
	return slices.ContainsFunc(next.Connectors, func(after Connector) bool {
		before := c.connector(after.Name)
		if !after.Kafka.IsSet() {
			return false
		}
		return before == nil ||
			!slices.Equal(before.Topics, after.Topics) ||
			before.Kafka.TopicFor("{}") != after.Kafka.TopicFor("{}") ||
			!slices.Equal(before.Kafka.Connection.Brokers, after.Kafka.Connection.Brokers)
	})
}

// differences returns the keys that have another value, or a value on only one side, sorted.
func differences(before, after []value) []string {
	old := map[string]*value{}
	for i := range before {
		old[before[i].key()] = &before[i]
	}
	var keys []string
	for _, v := range after {
		was := old[v.key()]
		delete(old, v.key())
		if was == nil || !v.equals(was.text) {
			keys = append(keys, v.key())
		}
	}
	for key := range old {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

// Commit reserves the storage topics of the old and the new connectors. From then on no topic pattern matches them, even
// in a connector that still runs with an earlier config. Call it once the changes are certain to be applied, and before
// any connector starts with them.
func (c *Changes) Commit() {
	claimed := c.Config.loaded.claimed
	topics := slices.Clone(claimed.all())
	for _, connector := range slices.Concat(c.earlier.Connectors, c.Config.Connectors) {
		for _, topic := range connector.Storage.Topics() {
			hasDefaultName := slices.ContainsFunc(defaultOwnTopics, func(pattern string) bool { return Match(pattern, topic) })
			if !hasDefaultName && !slices.Contains(topics, topic) {
				topics = append(topics, topic)
			}
		}
	}
	claimed.topics.Store(&topics)
}

// claimedTopics holds the storage topics that the user named, in a config and in every config that has replaced it.
// Topics with default names need no entry, since defaultOwnTopics matches them.
type claimedTopics struct{ topics atomic.Pointer[[]string] }

func (c *claimedTopics) all() []string {
	if topics := c.topics.Load(); topics != nil {
		return *topics
	}
	return nil
}
