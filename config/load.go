package config

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/knadh/koanf/v2"

	"reseek/config/internal/document"
)

// Load reads the YAML, JSON or TOML file at path, or the folder of such files, if path is not
// empty, and then the RESEEK_ variables in environ, which has the form of [os.Environ].
//
// An error is the user's to fix and can be printed as it is: it has one line for each
// problem, and no secrets.
func Load(path string, environ []string) (*Config, error) {
	return LoadWith(Options{Path: path, Environ: environ})
}

// Options says where settings come from, and how much of them is needed. A later source wins, key by key.
type Options struct {
	Path    string   // a file or a folder of files, or empty for none
	Text    string   // YAML or JSON, read after Path
	Environ []string // as from [os.Environ], read last

	// OwnSinks says that the program brings sinks of its own, so that a connector needs no target.
	OwnSinks bool
	// Connector, if set, is the only one that will be used. The others are checked without their secrets.
	Connector string
	Secrets   SecretScope
	// Replaces is the config that a running process has, if this load is its reload.
	Replaces *Config
}

// LoadWith is [Load] with more choices.
func LoadWith(opts Options) (*Config, error) {
	l := newLoader(opts.Path, newSchema())
	l.opts = opts
	l.layers = koanf.New(delimiter)
	if err := l.loadFiles(); err != nil {
		return nil, fmt.Errorf("%s: %w", l.file, err)
	}
	if err := l.loadEnvironment(opts.Environ); err != nil {
		return nil, fmt.Errorf("environment: %w", err)
	}
	l.values = l.layers.Raw()
	l.ignoreRemovedConnectors()
	config := l.decodeWithDefaults()
	for i := range config.Connectors {
		l.openTable(&config.Connectors[i])
	}
	if err := l.problems.err(); err != nil {
		return nil, err
	}
	config.files = l.files
	config.loaded = &loaded{
		values: l.values, unchecked: l.unchecked.lines(), warnings: l.warnings.lines(), claimed: &claimedTopics{},
		nonBlankFiles: l.nonBlankFiles, everInFiles: l.everInFiles(),
	}
	return config, nil
}

// loaded is what a Config keeps of its sources. It is behind a pointer, so that printing a Config shows no value.
type loaded struct {
	values              tree
	unchecked, warnings []string
	nonBlankFiles       []string        // the folder's files that are not blank
	everInFiles         map[string]bool // the connectors that files define or defined before a reload, spelled as in a variable
	claimed             *claimedTopics
}

// Warnings returns a line to print for each thing that is allowed but may be a mistake, such as a default that no connector uses.
func (c *Config) Warnings() []string {
	if c.loaded == nil {
		return nil
	}
	return c.loaded.warnings
}

// loader holds the state of one Load, or of one row of a table. Each source is checked against
// the schema before koanf layers it, so values holds only valid paths, with an entry at each leaf.
type loader struct {
	opts         Options
	file         string // the file being read; afterwards, the file or folder of Options.Path
	schema       *level
	quiet        bool            // only collect valid keys, and spend no time on hints for the others
	row          *document.Field // the table's row that is being read, if any; paths are then relative to it
	layers       *koanf.Koanf    // the files and the variables; nil for a row
	values       tree
	sections     map[string]origin // where a file last opens each section
	sectionOrder map[string]int    // the order in which sections are first opened, from 1
	refused      map[string]bool   // paths already reported, below which nothing counts as missing
	files        []*secretFile
	badFiles     []string // the files of secrets that were refused
	problems     problems

	unchecked     problems // secrets that are missing and not needed
	unused        problems // why copies of defaults were removed
	warnings      problems
	nonBlankFiles []string // the folder's files that are not blank
}

func newLoader(file string, schema *level) *loader {
	return &loader{file: file, schema: schema, sections: map[string]origin{}, sectionOrder: map[string]int{}, refused: map[string]bool{}}
}

// tree holds sections and entries by key, in koanf's form: each value is an entry or a map[string]any. Unlike koanf it
// copies nothing on a look-up, which matters for a large table.
type tree map[string]any

func (t tree) at(path []string) any {
	var value any = map[string]any(t)
	for _, key := range path {
		section, _ := value.(map[string]any)
		value = section[key]
	}
	return value
}

// names returns the keys of the section at path, sorted.
func (t tree) names(path []string) []string {
	section, _ := t.at(path).(map[string]any)
	if len(section) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(section))
}

// leaves returns the path of every entry at or below path, sorted.
func (t tree) leaves(path []string) [][]string {
	if _, isEntry := t.at(path).(entry); isEntry {
		return [][]string{path}
	}
	var paths [][]string
	for _, name := range t.names(path) {
		paths = append(paths, t.leaves(extend(path, name))...)
	}
	return paths
}

// set puts e at path, and makes the sections that lead there.
func (t tree) set(path []string, e entry) {
	section := map[string]any(t)
	for _, key := range path[:len(path)-1] {
		if _, exists := section[key].(map[string]any); !exists {
			section[key] = map[string]any{}
		}
		section = section[key].(map[string]any)
	}
	section[path[len(path)-1]] = e
}

func (t tree) remove(path []string) {
	section, _ := t.at(path[:len(path)-1]).(map[string]any)
	delete(section, path[len(path)-1])
}

// entry is a value as it was typed. Its fields are exported because koanf copies no others.
type entry struct {
	Texts  []string // one text; or a list's items; or none, for a map's key with no value
	Origin origin
}

// delimiter joins levels for koanf. A dot would split the names of connectors and headers.
const delimiter = "\x00"

// flat joins a path into one key, for koanf and for maps.
func flat(path []string) string { return strings.Join(path, delimiter) }

func (l *loader) entry(path []string) (entry, bool) {
	e, ok := l.values.at(path).(entry)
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
		return fileOrigin(connector.File, connector.Line, path)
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
	return len(path) > 2 && path[0] == connectorsKey && l.isRefused(extend([]string{defaultsKey}, path[2:]...))
}
