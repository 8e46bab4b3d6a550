package importer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// source is one connector as Kafka Connect sees it.
type source struct {
	name     string // empty if the input has none
	api      int    // the number of the V2 API, if the connector has several; otherwise 0
	settings map[string]string
	typedAs  map[string][]string // for a key that was renamed, the keys of the input
}

func newSource(name string, settings map[string]string) source {
	for key, value := range settings {
		settings[key] = strings.TrimFunc(value, func(r rune) bool { return r <= ' ' }) // as Connect does
		if strings.HasPrefix(apiPrefix.ReplaceAllString(key, ""), "batch.") {
			settings[key] = value // a line break is a fine separator
		}
	}
	name = cmp.Or(name, settings["name"])
	if isFromProvider(name) {
		name = ""
	}
	return source{name: name, settings: settings, typedAs: map[string][]string{}}
}

func (s source) title() string {
	title := "the connector"
	if s.name != "" {
		title = fmt.Sprintf("connector %q", s.name)
	}
	if s.api > 0 {
		return fmt.Sprintf("API %d of %s", s.api, title)
	}
	return title
}

func (s source) clone() source {
	s.settings, s.typedAs = maps.Clone(s.settings), maps.Clone(s.typedAs)
	return s
}

// inputKeys returns what the input calls key.
func (s source) inputKeys(key string) []string {
	if typed := s.typedAs[key]; len(typed) > 0 {
		return typed
	}
	return []string{key}
}

// rename moves a setting to the key under which translations look for it.
func (s source) rename(typed, key string) {
	s.setAside(key)
	s.typedAs[key] = []string{typed}
	if value, given := s.settings[typed]; given {
		s.settings[key] = value
		delete(s.settings, typed)
	}
}

// combine replaces the settings in typed with one setting under key. If the input has none of them, the output cites the first.
func (s source) combine(key, value string, typed ...string) {
	given := slices.DeleteFunc(slices.Clone(typed), func(key string) bool { _, ok := s.settings[key]; return !ok })
	if len(given) == 0 {
		given = typed[:1]
	}
	for _, key := range given {
		delete(s.settings, key)
	}
	s.setAside(key)
	s.settings[key] = value
	s.typedAs[key] = given
}

// setAside moves a key that this kind of connector ignored to where no translation reads it. The output still lists it.
func (s source) setAside(key string) {
	if value, given := s.settings[key]; given {
		s.settings["ignored."+key] = value
		s.typedAs["ignored."+key] = []string{key}
		delete(s.settings, key)
	}
}
