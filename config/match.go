package config

import (
	"slices"
	"strings"
)

// IsPattern reports whether an entry of topics or forward_headers is a pattern and not a name. It is for reseek's own use.
func IsPattern(entry string) bool { return strings.Contains(entry, "*") }

// Match reports whether the whole of name fits pattern, in which * stands for any text. It is for reseek's own use.
func Match(pattern, name string) bool {
	literal, rest, starred := strings.Cut(pattern, "*")
	if !starred {
		return pattern == name
	}
	name, ok := strings.CutPrefix(name, literal)
	for ok {
		literal, rest, starred = strings.Cut(rest, "*")
		if !starred {
			return strings.HasSuffix(name, literal)
		}
		_, name, ok = strings.Cut(name, literal)
	}
	return false
}

// defaultOwnTopics match the storage topics of any connector that keeps the default names, in this config or another.
var defaultOwnTopics = []string{"reseek.*.refs", "reseek.*.dlq", "reseek.*.copies", "reseek.*.outcomes"}

// Reads reports whether topic is a source of connector. A pattern never matches
// Kafka's internal topics or reseek's own, which would feed failures back in.
func (c *Config) Reads(connector *Connector, topic string) bool {
	if slices.Contains(connector.Topics, topic) {
		return true
	}
	matches := func(pattern string) bool { return Match(pattern, topic) }
	reserved := append([]string{"__*"}, defaultOwnTopics...)
	for i := range c.Connectors {
		reserved = append(reserved, c.Connectors[i].Storage.Topics()...)
	}
	if c.loaded != nil {
		reserved = append(reserved, c.loaded.claimed.all()...)
	}
	return slices.ContainsFunc(connector.Topics, matches) && !slices.ContainsFunc(reserved, matches)
}
