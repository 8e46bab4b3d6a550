package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/knadh/koanf/providers/confmap"

	"reseek/config/internal/document"
)

// textName stands for the file in an error about [Options.Text].
const textName = "config text"

func (l *loader) loadFiles() error {
	sources := l.readPath()
	if l.opts.Text != "" {
		root, err := document.ParseText(l.opts.Text)
		sources = append(sources, source{path: textName, root: root, err: err})
	}
	for _, s := range sources {
		l.file = s.path
		if s.err != nil {
			l.refuse(nil, l.inFile(lineOf(s.err), nil), "%v", s.err)
			continue
		}
		values := tree(l.readSection(l.schema, s.root, nil, l.inFile(0, nil)))
		l.removeReplacedSecrets(values)
		if err := l.layers.Load(confmap.Provider(values, ""), nil); err != nil {
			return err
		}
	}
	l.file = cmp.Or(l.opts.Path, l.file)
	return nil
}

// removeReplacedSecrets lets a secret in a later file replace that of an earlier file, even if only one of them uses the
// _file key.
func (l *loader) removeReplacedSecrets(later tree) {
	for _, path := range later.leaves(nil) {
		if other := otherSecretPath(path); path[0] != connectorsKey && l.layers.Exists(flat(other)) {
			l.layers.Delete(flat(other))
		}
	}
}

// fileMaps pairs the maps of secrets with those of their files.
var fileMaps = map[string]string{"headers": "header_files", "header_files": "headers", "params": "param_files", "param_files": "params"}

// otherSecretPath returns the path that gives the same secret in the other form: from a file if path is inline, and inline if
// path names a file.
func otherSecretPath(path []string) []string {
	last := len(path) - 1
	if last > 0 && fileMaps[path[last-1]] != "" {
		return extend(path[:last-1], fileMaps[path[last-1]], path[last])
	}
	if key, namesFile := strings.CutSuffix(path[last], "_file"); namesFile {
		return extend(path[:last], key)
	}
	return extend(path[:last], path[last]+"_file")
}

// lineOf returns the line that an error of package document names, or 0.
func lineOf(err error) int {
	if located, ok := errors.AsType[*document.Error](err); ok {
		return located.Line
	}
	return 0
}

// filePath returns the path of the file that e names. A relative path in a config file starts at that config file's folder.
func (e entry) filePath() string {
	path := strings.TrimSpace(e.Texts[0])
	if e.Origin.isVariable() || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(e.Origin.File), path)
}

// inFile returns the origin of the key at path, in the file that is being read.
func (l *loader) inFile(line int, path []string) origin {
	if l.row != nil {
		line = cmp.Or(line, l.row.Line)
		path = extend([]string{l.row.Key}, path...)
	}
	return fileOrigin(l.file, line, path)
}

func fileOrigin(file string, line int, path []string) origin {
	name := file
	if line > 0 {
		name += fmt.Sprintf(":%d", line)
	}
	if len(path) > 0 {
		name += ": " + shownPath(path)
	}
	return origin{Name: name, File: file, Line: line}
}

// refuse reports a problem that leaves path without a value.
func (l *loader) refuse(path []string, at origin, format string, args ...any) {
	l.refused[flat(path)] = true
	l.problems.add(at, format, args...)
}

// schemaKey is how a JSON file names its schema for an editor.
const schemaKey = "$schema"

// readSection returns what is valid in node, in koanf's form, and reports the rest.
// The path is as the user typed it.
func (l *loader) readSection(section *level, node *document.Node, path []string, at origin) map[string]any {
	values := map[string]any{}
	l.sections[flat(path)] = at
	l.sectionOrder[flat(path)] = cmp.Or(l.sectionOrder[flat(path)], len(l.sectionOrder)+1)
	if node.Kind != document.Map && node.Kind != document.Null {
		l.refuse(path, at, "%s", notASection(section, path))
		return values
	}
	firstLines := map[string]int{}
	for _, field := range node.Fields {
		if field.Key == schemaKey && len(path) == 0 && l.row == nil {
			continue
		}
		fieldPath := extend(path, field.Key)
		fieldAt := l.inFile(field.Line, fieldPath)
		child, key := l.readKey(section, path, field.Key, fieldAt)
		if child == nil {
			continue
		}
		if line, repeated := firstLines[key]; repeated {
			l.problems.add(fieldAt, "is a duplicate of the key on line %d; keep one of them", line)
			continue
		}
		firstLines[key] = field.Line
		if first, defined := l.sections[flat(fieldPath)]; defined && flat(path) == connectorsKey {
			l.problems.add(fieldAt, "is already defined at %s; keep one of them, or rename this one", first.place())
			continue
		}
		if child.setting == nil {
			values[key] = l.readSection(child, field.Value, fieldPath, fieldAt)
		} else if texts, err := readTexts(child.setting, field.Value); err != nil {
			l.refuse(fieldPath, fieldAt, "%v", err)
		} else {
			values[key] = entry{texts, fieldAt}
		}
	}
	return values
}

// readKey returns the level that typed names in section and the key to store it under, or nil.
func (l *loader) readKey(section *level, path []string, typed string, at origin) (*level, string) {
	if section.names != nil {
		name, err := section.names.parse(typed)
		if err != nil {
			// Reading goes on beneath the bad name, to find the other problems there.
			l.refuse(extend(path, typed), at, "%v", err)
			name = strings.ReplaceAll(typed, delimiter, " ")
		}
		return section.child(anyName), name
	}
	if child := section.child(typed); child != nil {
		return child, typed
	}
	if l.quiet {
		return nil, ""
	}
	switch meant := l.schema.suggestPath(section, path, typed); {
	case meant == nil:
		l.problems.add(at, "unknown key; remove it or use one of %s", strings.Join(section.childKeys(), ", "))
	case flat(meant[:len(meant)-1]) == flat(path):
		l.problems.add(at, "unknown key; did you mean %q?", meant[len(meant)-1])
	case strings.Contains(typed, "."):
		l.problems.add(at, "unknown key; did you mean %s, with each level nested in the one before?", shownPath(meant))
	default:
		l.problems.add(at, "unknown key at this level; did you mean %s?", shownPath(meant))
	}
	return nil, ""
}

func notASection(section *level, path []string) string {
	switch {
	case section.names != nil:
		return "must be a map by name, not a list or a single value; make each name a key beneath it"
	case len(path) > 0 && section.key() == anyName && section.child(path[len(path)-1]) != nil:
		return "stands where a connector's name belongs; did you mean " +
			shownPath(extend(section.path, path[len(path)-1])) + "?"
	}
	return "must be a section, not a list or a single value; give it keys from " + strings.Join(section.childKeys(), ", ")
}

func readTexts(s *setting, node *document.Node) ([]string, error) {
	switch {
	case node.Kind == document.Scalar:
		return []string{node.Text}, nil
	case node.Kind == document.Null && s.shape == mapShape:
		return nil, nil // unlike "", which is a valid header value
	case node.Kind == document.Null: // checked later, since a variable may supply the value
		return []string{""}, nil
	case s.shape != listShape:
		return nil, errors.New("must be a single value, not a list or a map; put text that starts with [ or { in quotes")
	}
	errItems := errors.New("must be a list of plain values; write it like [a, b], and quote any item that has a colon")
	if node.Kind != document.List {
		return nil, errItems
	}
	var texts []string
	for _, item := range node.Items {
		if item.Kind != document.Scalar {
			return nil, errItems
		}
		texts = append(texts, item.Text)
	}
	return texts, nil
}
