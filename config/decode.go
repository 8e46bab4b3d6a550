package config

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"reseek/config/internal/suggest"
)

// decode fills a Config from the layered values and the defaults. A field whose value is
// refused stays zero.
func (l *loader) decode() *Config {
	config := &Config{}
	for _, s := range config.settings() {
		l.apply(s, nil)
	}
	names := l.values.names([]string{connectorsKey})
	if path := []string{connectorsKey}; len(names) == 0 && !l.isRefused(path) {
		l.problems.add(l.origin(path), "no connector is configured; add one to a config file, or set %s and %s",
			variable(connectorPath(anyName, "topics")), variable(connectorPath(anyName, "http.url")))
	}
	for _, name := range names {
		connector := Connector{Name: name}
		for _, s := range connector.settings() {
			l.apply(s, []string{connectorsKey, name})
		}
		config.Connectors = append(config.Connectors, connector)
	}
	return config
}

func connectorPath(name, key string) []string {
	return extend([]string{connectorsKey, name}, strings.Split(key, ".")...)
}

// apply stores the setting s of the section at the given path.
func (l *loader) apply(s setting, section []string) {
	path := extend(section, s.path()...)
	switch {
	case s.shape == mapShape:
		l.applyMap(s, path)
	case s.shape == sectionsShape:
		for _, name := range l.namesInOrder(path) {
			for _, inner := range s.section(name) {
				l.apply(inner, extend(path, name))
			}
		}
	case s.fromFile != nil && l.usesFile(s, section):
		l.applyFile(s, section)
	default:
		if l.isReplaced(s, section) {
			s.fallback = ""
		}
		l.applyValue(s, path)
	}
}

// isReplaced reports whether a required setting may be left out, because another setting or the program's own sink takes its place.
func (l *loader) isReplaced(s setting, section []string) bool {
	return slices.ContainsFunc(s.unless, func(key string) bool {
		return l.opts.OwnSinks || l.isGiven(extend(section, strings.Split(key, ".")...))
	})
}

// namesInOrder returns a map's names in three groups: those in the file, in the file's order; those that only variables
// give, sorted; and those from defaults. So a connector's own rules are tried before the default rules.
func (l *loader) namesInOrder(path []string) []string {
	const last = math.MaxInt / 2
	place := func(name string) int {
		own := extend(path, name)
		if inherited := l.inheritedFrom(own); inherited != nil {
			return last + cmp.Or(l.sectionOrder[flat(inherited)], last)
		}
		return cmp.Or(l.sectionOrder[flat(own)], last)
	}
	names := l.values.names(path)
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(place(a), place(b)) })
	return names
}

func (l *loader) applyMap(s setting, path []string) {
	for _, name := range l.values.names(path) {
		switch e, _ := l.entry(extend(path, name)); {
		case len(e.Texts) == 0 && s.secret:
			l.reportMissingSecret(path, e.Origin, "has no value; give one or remove the key")
		case len(e.Texts) == 0:
			l.problems.add(e.Origin, "has no value; give one or remove the key")
		case s.fromFile != nil:
			l.openFile(s, path, name, e)
		default:
			l.store(s, name, strings.TrimSpace(e.Texts[0]), e.Origin)
		}
	}
}

// usesFile reports whether a secret's _file key applies instead of its own key. If both are given, a variable wins over a file.
func (l *loader) usesFile(s setting, section []string) bool {
	inlinePath, filePath := extend(section, s.path()...), extend(section, s.fileVariant().path()...)
	if !l.isGiven(filePath) {
		return l.isRefused(filePath)
	}
	inlineWins := l.isGiven(inlinePath) && l.origin(inlinePath).isVariable() && !l.origin(filePath).isVariable()
	return !inlineWins
}

// applyFile reads a secret from the file that its _file key names.
func (l *loader) applyFile(s setting, section []string) {
	inlinePath, filePath := extend(section, s.path()...), extend(section, s.fileVariant().path()...)
	inline, _ := l.entry(inlinePath)
	file, _ := l.entry(filePath)
	switch {
	case !l.isGiven(filePath): // its value was refused, which has been reported
	case l.isGiven(inlinePath) && inline.Origin.isVariable() == file.Origin.isVariable():
		l.problems.add(file.Origin, "is set as well as %s; remove one of them", inline.Origin.Name)
	default:
		l.openFile(s, inlinePath, "", file)
	}
}

func (l *loader) applyValue(s setting, path []string) {
	e, given := l.entry(path)
	switch {
	case given:
	case l.isRefused(path):
		return
	case s.fallback == required && s.secret:
		l.reportMissingSecret(path, l.origin(path), "is required; %s", l.howToSet(path))
		return
	case s.fallback == required:
		l.problems.add(l.origin(path), "is required; %s", l.howToSet(path))
		return
	default:
		e = entry{[]string{s.fallback}, l.origin(path)}
	}

	texts, isEmptyList := e.texts(s.shape)
	if s.verbatim {
		texts = e.Texts
	}
	switch {
	case len(texts) > 0:
		for _, text := range texts {
			l.store(s, "", text, e.Origin)
		}
	case s.fallback == required && s.secret:
		l.reportMissingSecret(path, e.Origin, "is empty, but required; give a value")
	case s.fallback == required:
		l.problems.add(e.Origin, "is empty, but required; give a value")
	case isEmptyList, s.fallback == "":
	case s.shape == listShape:
		l.problems.add(e.Origin, "is empty; write [] for none, or remove it to get the default, %s", s.fallback)
	default:
		l.problems.add(e.Origin, "is empty; give a value, or remove it to get the default, %s", s.fallback)
	}
}

// texts returns the entry's value or its items, trimmed, and without the blank ones. isEmptyList reports that the user
// wrote an empty list, and did not just leave the value blank.
func (e entry) texts(shape shape) (texts []string, isEmptyList bool) {
	parts := e.Texts
	if shape == listShape {
		joined := strings.Join(e.Texts, ",")
		if len(e.Texts) == 0 || strings.TrimSpace(joined) == "[]" {
			return nil, true
		}
		parts = strings.Split(joined, ",")
	}
	for _, part := range parts {
		if part := strings.TrimSpace(part); part != "" {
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
		inFile := slices.DeleteFunc(l.values.names([]string{connectorsKey}), func(name string) bool { return !l.fileHasConnector(name) })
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
