package config

import (
	"slices"
	"strings"

	"reseek/config/internal/parse"
)

const (
	connectorsKey = "connectors"
	defaultsKey   = "defaults"
	anyName       = "<name>" // stands in a path for the name of a connector or header
)

// level is a node in the tree of valid keys. It is a section, a map of names that the
// user chooses, or a setting.
type level struct {
	path     []string
	children []*level // a section's keys, or a map's single child anyName
	names    *naming  // set if the level is a map
	setting  *setting
}

// naming holds the rules for the keys of a map.
type naming struct {
	parse   parse.Func[string]  // checks a name and returns the form that is stored
	fromEnv func(string) string // spells a name that only a variable gives
}

var (
	connectorNames = naming{parse.ConnectorName, strings.ToLower}
	sectionNames   = connectorNames
	headerNames    = naming{parse.HeaderName, func(name string) string { return strings.ReplaceAll(name, "_", "-") }}
)

func newSchema() *level {
	root := &level{}
	root.add(new(Config).settings())
	connectors := root.ensure(connectorsKey)
	connectors.names = &connectorNames
	connectors.ensure(anyName).add((&Connector{Name: anyName}).settings())
	root.ensure(defaultsKey).add((&Connector{Name: anyName}).settings())
	return root
}

func (l *level) add(settings []setting) {
	for _, s := range settings {
		at := l
		for _, key := range s.path() {
			at = at.ensure(key)
		}
		at.names = s.names
		if s.names != nil {
			at = at.ensure(anyName)
		}
		if s.shape == sectionsShape {
			at.add(s.section(anyName))
			continue
		}
		at.setting = &s
		if s.fromFile != nil && s.shape == scalarShape {
			l.add([]setting{s.fileVariant()})
		}
	}
}

// ensure returns the child with the given key, and adds it if it is missing.
func (l *level) ensure(key string) *level {
	child := l.child(key)
	if child == nil {
		child = &level{path: extend(l.path, key)}
		l.children = append(l.children, child)
	}
	return child
}

func (l *level) key() string { return l.path[len(l.path)-1] }

// child returns the level that key names, or nil.
func (l *level) child(key string) *level {
	for _, child := range l.children {
		if child.key() == key {
			return child
		}
	}
	return nil
}

func (l *level) childKeys() []string {
	keys := make([]string, len(l.children))
	for i, child := range l.children {
		keys[i] = child.key()
	}
	return keys
}

func (l *level) descendants() []*level {
	var all []*level
	for _, child := range l.children {
		all = append(all, child)
		all = append(all, child.descendants()...)
	}
	return all
}

// extend returns a new path, so that siblings never share a backing array.
func extend(path []string, keys ...string) []string { return slices.Concat(path, keys) }

// find returns the level at a path that has the user's names in it, or nil.
func (l *level) find(path []string) *level {
	for _, key := range path {
		if l.names != nil {
			key = anyName
		}
		l = l.child(key)
		if l == nil {
			return nil
		}
	}
	return l
}

// Key describes a setting, as its row in the manual does. It is for reseek's own use.
type Key struct {
	Name, Default, Meaning string
	Required, Secret       bool
}

// ConnectorKeys describes the settings that a connector can have. It is for reseek's own use.
func ConnectorKeys() []Key {
	connector := &level{}
	connector.add((&Connector{Name: anyName}).settings())
	var keys []Key
	for _, l := range connector.descendants() {
		if s := l.setting; s != nil {
			keys = append(keys, Key{
				Name: strings.Join(l.path, "."), Default: strings.TrimPrefix(s.fallback, required), Meaning: s.plainMeaning(),
				Required: s.fallback == required && s.unless == nil && !slices.Contains(l.path, anyName), Secret: s.secret,
			})
		}
	}
	return keys
}
