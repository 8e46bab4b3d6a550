package config

import "strings"

// SecretScope says which secrets a program will use. A secret outside the scope may be missing, and its file is not
// read. If it names a file, the Secret counts as set, but its text is useless.
type SecretScope int

// The scopes, from the widest.
const (
	AllSecrets   SecretScope = iota
	KafkaSecrets             // the source cluster's secrets; a Schema Registry's are also read if they can be
	NoSecrets
)

// need says how much a secret matters to the program that is loading.
type need int

const (
	needed need = iota
	useful      // it is read if it can be, and may be missing
	notNeeded
)

func (o *Options) uses(connector string) bool { return o.Connector == "" || o.Connector == connector }

// need says how much the program needs the secret at path, or the secrets in the section at path.
func (o *Options) need(path []string) need {
	connector := connectorOf(path)
	isIn := func(section string) bool { return connector != "" && len(path) > 2 && path[2] == section }
	switch {
	case o.Secrets == NoSecrets:
		return notNeeded
	case o.Secrets == KafkaSecrets && path[0] == "kafka":
		return needed
	case o.Secrets == KafkaSecrets && o.uses(connector) && isIn("schema_registry"):
		return useful
	case o.Secrets == KafkaSecrets:
		return notNeeded
	case connector == "" || o.uses(connector):
		return needed
	case isIn("kafka"): // to rule out a loop, a Kafka target may ask which cluster another writes to
		return useful
	}
	return notNeeded
}

// connectorOf returns the name of the connector that path lies in, or "".
func connectorOf(path []string) string {
	if len(path) < 2 || path[0] != connectorsKey {
		return ""
	}
	return path[1]
}

// reportMissingSecret reports a problem that a missing secret would explain. If the secrets at path are not needed, the
// problem goes to [Config.Unchecked] and does not stop the load.
func (l *loader) reportMissingSecret(path []string, at origin, format string, args ...any) {
	switch {
	case l.opts.need(path) == needed:
		l.problems.add(at, format, args...)
		l.problems[len(l.problems)-1].lacksSecret = true
	case connectorOf(path) == "" || l.opts.uses(connectorOf(path)):
		l.unchecked.add(at, format, args...)
	}
}

// isSecret reports whether the setting at path is a secret, or names the file of one.
func (l *loader) isSecret(path []string) bool {
	at := l.schema.find(path)
	return at != nil && at.setting != nil && (at.setting.secret || strings.HasSuffix(at.key(), "_file"))
}

// unreadPrefix begins the text of a secret whose file was not read. No header, URL or login can hold it.
const unreadPrefix = "\x00unread "

// unreadSecret stands in for a secret whose file was not read. Two of them have the same text only if they name the same file.
func unreadSecret(file string) Secret { return NewSecret(unreadPrefix + file) }

func (s Secret) isUnread() bool { return strings.HasPrefix(s.Reveal(), unreadPrefix) }

// Unchecked returns the problems that were let through because their secrets are outside [Options.Secrets], as lines to
// print. It says nothing about the files of those secrets, which were not opened. It is for reseek's own use.
func (c *Config) Unchecked() []string {
	if c.loaded == nil {
		return nil
	}
	return c.loaded.unchecked
}
