package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/knadh/koanf/providers/env/v2"
)

const (
	envPrefix    = "RESEEK_"
	envSeparator = "__"
)

// envSpelling returns key as it is written in a variable's name.
func envSpelling(key string) string { return notInShell.Replace(strings.ToUpper(key)) }

var notInShell = strings.NewReplacer("-", "_", ".", "_")

// variable returns the name of the variable that sets path.
func variable(path []string) string {
	keys := make([]string, len(path))
	for i, key := range path {
		keys[i] = envSpelling(shownKey(key))
	}
	return envPrefix + strings.Join(keys, envSeparator)
}

// serviceLink matches what Kubernetes injects for a service named reseek or reseek-anything.
var serviceLink = regexp.MustCompile(
	`^RESEEK(_\w*[A-Z\d])?_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT(_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?)?)$`)

// envReader turns variables into entries.
type envReader struct {
	*loader
	setBy map[string]string   // the variable that set each path
	added map[string][]string // for each map, the names that only variables gave
}

func (l *loader) loadEnvironment(environ []string) error {
	r := envReader{l, map[string]string{}, map[string][]string{}}
	return l.layers.Load(env.Provider(delimiter, env.Opt{
		Prefix:        envPrefix,
		EnvironFunc:   func() []string { return latestSorted(environ) },
		TransformFunc: r.read,
	}), nil)
}

// latestSorted keeps the last value of each variable, as os/exec does, in a repeatable order.
func latestSorted(environ []string) []string {
	latest := map[string]string{}
	for _, pair := range environ {
		name, _, _ := strings.Cut(pair, "=")
		latest[name] = pair
	}
	return slices.Sorted(maps.Values(latest))
}

// read returns koanf's key and entry for a variable. An empty key tells koanf to skip the variable.
func (r envReader) read(name, text string) (string, any) {
	if r.isForeign(name) {
		return "", nil
	}
	at := origin{Name: shownVariable(name)}
	target, path, problem := r.resolve(strings.TrimPrefix(name, envPrefix))
	key := flat(path)
	switch {
	case problem != "":
		r.problems.add(at, "%s", problem)
	case r.setBy[key] != "":
		r.problems.add(at, "sets the same key as %s; unset one of them", r.setBy[key])
	case target.setting.shape == mapShape && strings.TrimSpace(text) == "":
		// This is how a credential looks when the variable that should supply it is missing.
		r.reportMissingSecret(path, at, "is empty; give a value or unset it")
	default:
		r.setBy[key] = at.Name
		r.rememberNames(target, path)
		return key, entry{[]string{text}, at}
	}
	return "", nil
}

func shownVariable(name string) string {
	levels := strings.Split(name, envSeparator)
	for i, key := range levels {
		if key != "" {
			levels[i] = shownKey(key)
		}
	}
	return strings.Join(levels, envSeparator)
}

// isForeign reports whether a variable has reseek's prefix but is not meant as a setting.
func (r envReader) isForeign(name string) bool {
	first, _, nested := strings.Cut(strings.TrimPrefix(name, envPrefix), envSeparator)
	if nested && r.schema.child(strings.ToLower(first)) != nil {
		return false
	}
	return strings.HasPrefix(name, envPrefix+"TEST_") || serviceLink.MatchString(name)
}

// resolve returns the setting that a variable names and its path, or says what is wrong.
// The name comes without its prefix.
func (r envReader) resolve(name string) (at *level, path []string, problem string) {
	at = r.schema
	for rest, more := name, true; more; {
		typed, _, _ := strings.Cut(rest, envSeparator)
		key := strings.ToLower(typed)
		child := at.child(key)
		if at.names != nil {
			child = at.child(anyName)
			typed, key, problem = r.resolveName(at, path, rest)
			if problem != "" {
				return nil, nil, problem
			}
		}
		if child == nil {
			return nil, nil, r.explainUnknown(name, at, path, strings.Split(rest, envSeparator))
		}
		at = child
		path = extend(path, key)
		rest, more = strings.CutPrefix(rest[len(typed):], envSeparator)
	}
	if at.setting == nil {
		return nil, nil, r.explainUnknown(name, at, path, nil)
	}
	return at, path, ""
}

// resolveName reads a name in the map at path from the start of rest. It returns the name as typed and as it is stored.
// It tries known names first, from the longest, because a name may itself contain __.
func (r envReader) resolveName(at *level, path []string, rest string) (typed, name, problem string) {
	known := slices.Concat(r.layers.MapKeys(flat(path)), r.added[flat(path)])
	for end := len(rest); end > 0; end-- {
		if end < len(rest) && !strings.HasPrefix(rest[end:], envSeparator) {
			continue
		}
		spelling := envSpelling(rest[:end])
		matches := slices.DeleteFunc(slices.Clone(known), func(name string) bool { return envSpelling(name) != spelling })
		switch {
		case len(matches) == 1:
			return rest[:end], matches[0], ""
		case len(matches) > 1:
			return "", "", fmt.Sprintf("could mean %s or %s; rename one of them", shownKey(matches[0]), shownKey(matches[1]))
		}
	}
	typed, _, _ = strings.Cut(rest, envSeparator)
	name, err := at.names.parse(at.names.fromEnv(typed))
	if err != nil {
		return "", "", fmt.Sprintf("%s %v", shownKey(typed), err)
	}
	return typed, name, ""
}

// rememberNames records the new names in path, so that another spelling of one of them means the same connector or header.
func (r envReader) rememberNames(target *level, path []string) {
	for i, key := range target.path {
		parent := flat(path[:i])
		if key == anyName && !r.layers.Exists(flat(path[:i+1])) && !slices.Contains(r.added[parent], path[i]) {
			r.added[parent] = append(r.added[parent], path[i])
		}
	}
}

// explainUnknown says what is wrong with a variable that matches the schema as far as at. rest holds the levels that are
// left over.
func (r envReader) explainUnknown(name string, at *level, path, rest []string) string {
	if meant := r.schema.withUnderscoresFixed(name); meant != nil {
		return fmt.Sprintf("unknown variable; did you mean %s? Two underscores separate levels", variable(meant))
	}
	switch {
	case at.setting != nil:
		return fmt.Sprintf("unknown variable; did you mean %s? It takes the whole value, and a list with commas", variable(path))
	case len(rest) == 0:
		return fmt.Sprintf("names a section, not a setting; add __ and one of %s", envSpelling(strings.Join(at.childKeys(), ", ")))
	}
	if meant := r.schema.suggestPath(at, path, rest[0]); meant != nil {
		return fmt.Sprintf("unknown variable; did you mean %s?", variable(extend(meant, rest[1:]...)))
	}
	return fmt.Sprintf("unknown variable; unset it, or replace %s with one of %s",
		shownKey(rest[0]), envSpelling(strings.Join(at.childKeys(), ", ")))
}
