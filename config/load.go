package config

import (
	"fmt"
	"strings"

	"github.com/knadh/koanf/v2"
)

// Load reads the YAML, JSON or TOML file at path, if path is not empty, and then the RESEEK_
// variables in environ, which has the form of [os.Environ].
//
// An error is the user's to fix and can be printed as it is: it has one line for each
// problem, and no secrets.
func Load(path string, environ []string) (*Config, error) {
	l := &loader{
		file:     path,
		schema:   newSchema(),
		values:   koanf.New(delimiter),
		sections: map[string]origin{},
		places:   map[string]int{},
		refused:  map[string]bool{},
	}
	if err := l.loadFile(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := l.loadEnvironment(environ); err != nil {
		return nil, fmt.Errorf("environment: %w", err)
	}
	config := l.decode()
	l.crossCheck(config)
	if err := l.problems.err(); err != nil {
		return nil, err
	}
	return config, nil
}

// loader holds the state of one Load. Each source is checked against the schema before
// koanf layers it, so values holds only valid paths, with an entry at each leaf.
type loader struct {
	file     string
	schema   *level
	values   *koanf.Koanf
	sections map[string]origin // where the file opens each section
	places   map[string]int    // the order in which it does, from 1
	refused  map[string]bool   // paths already reported, below which nothing counts as missing
	files    []*secretFile
	problems problems
}

// entry is a value as it was typed. Its fields are exported because koanf copies no others.
type entry struct {
	Texts  []string // one, unless a file gave a list or a header with no value
	Origin origin
}

// delimiter joins levels for koanf. A dot would split the names of connectors and headers.
const delimiter = "\x00"

func flat(path []string) string { return strings.Join(path, delimiter) }

func (l *loader) entry(path []string) (entry, bool) {
	e, ok := l.values.Get(flat(path)).(entry)
	return e, ok
}

// origin returns where the setting at path was typed, or else where it would be.
func (l *loader) origin(path []string) origin {
	if e, ok := l.entry(path); ok {
		return e.Origin
	}
	if l.file == "" {
		return origin{Name: variable(path)}
	}
	if path[0] != connectorsKey || len(path) < 2 {
		return l.inFile(0, path)
	}
	if connector, ok := l.sections[flat(path[:2])]; ok {
		return l.inFile(connector.Line, path)
	}
	return origin{Name: variable(path)}
}

// isRefused reports whether a problem at or above path is already known.
func (l *loader) isRefused(path []string) bool {
	for depth := range len(path) + 1 {
		if l.refused[flat(path[:depth])] {
			return true
		}
	}
	return false
}
