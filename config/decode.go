package config

import (
	"fmt"
	"slices"
	"strings"

	"reseek/config/internal/suggest"
)

// decode fills a Config from the layered values and the defaults. A field whose value is
// refused stays zero.
func (l *loader) decode() *Config {
	config := &Config{}
	for _, s := range config.settings() {
		l.apply(s, s.path())
	}
	names := l.values.MapKeys(connectorsKey)
	if path := []string{connectorsKey}; len(names) == 0 && !l.isRefused(path) {
		l.problems.add(l.origin(path), "no connector is configured; add one to a config file, or set %s and %s",
			variable(connectorPath(anyName, "topics")), variable(connectorPath(anyName, "http.url")))
	}
	for _, name := range names {
		connector := Connector{Name: name}
		for _, s := range connector.settings() {
			l.apply(s, connectorPath(name, s.key))
		}
		config.Connectors = append(config.Connectors, connector)
	}
	return config
}

func connectorPath(name, key string) []string {
	return extend([]string{connectorsKey, name}, strings.Split(key, ".")...)
}

func (l *loader) apply(s setting, path []string) {
	if s.shape == headersShape {
		for _, name := range l.values.MapKeys(flat(path)) {
			if header, _ := l.entry(extend(path, name)); len(header.Texts) > 0 {
				l.store(s, name, strings.TrimSpace(header.Texts[0]), header.Origin)
			} else {
				l.problems.add(header.Origin, "has no value; give one or remove the key")
			}
		}
		return
	}
	e, given := l.entry(path)
	switch {
	case given:
	case l.isRefused(path):
		return
	case s.fallback == required:
		l.problems.add(l.origin(path), "is required; %s", l.howToSet(path))
		return
	default:
		e = entry{[]string{s.fallback}, l.origin(path)}
	}

	texts, none := e.texts(s.shape)
	switch {
	case len(texts) > 0:
		for _, text := range texts {
			l.store(s, "", text, e.Origin)
		}
	case s.fallback == required:
		l.problems.add(e.Origin, "is empty, but required; give a value")
	case none, s.fallback == "":
	case s.shape == listShape:
		l.problems.add(e.Origin, "is empty; write [] for none, or remove it to get the default, %s", s.fallback)
	default:
		l.problems.add(e.Origin, "is empty; give a value, or remove it to get the default, %s", s.fallback)
	}
}

// texts returns the entry's value or its items, trimmed, without blanks. If there are
// none, it also says whether that was spelled out as an empty list.
func (e entry) texts(shape shape) (texts []string, none bool) {
	parts := e.Texts
	if shape == listShape {
		joined := strings.Join(e.Texts, ",")
		if len(e.Texts) == 0 || strings.TrimSpace(joined) == "[]" {
			return nil, true
		}
		parts = strings.Split(joined, ",")
	}
	for _, part := range parts {
		if part = strings.TrimSpace(part); part != "" {
			texts = append(texts, part)
		}
	}
	return texts, false
}

func (l *loader) store(s setting, name, text string, at origin) {
	if err := s.store(name, text); err != nil {
		l.problems.add(at, "%s %v", subject(text, s.secret), err)
	}
}

// howToSet gives the remedy for a missing setting.
func (l *loader) howToSet(path []string) string {
	if l.file == "" {
		return fmt.Sprintf("set it, or give %s in a config file", shownPath(path))
	}
	if path[0] == connectorsKey && !l.fileHasConnector(path[1]) {
		// A misspelled name in a variable makes a new connector, which then lacks everything.
		inFile := slices.DeleteFunc(l.values.MapKeys(connectorsKey), func(name string) bool { return !l.fileHasConnector(name) })
		remedy := fmt.Sprintf("set it, since other variables name a connector %q that is not in %s", path[1], l.file)
		if name, ok := suggest.Closest(path[1], inFile); ok {
			remedy += fmt.Sprintf("; did you mean %q?", name)
		}
		return remedy
	}
	return "add it, or set " + variable(path)
}

func (l *loader) fileHasConnector(name string) bool {
	_, ok := l.sections[flat([]string{connectorsKey, name})]
	return ok
}
