package config

import (
	"slices"
	"strings"
)

// isGiven reports whether the setting at path has a value that is not blank.
func (l *loader) isGiven(path []string) bool {
	e, _ := l.entry(path)
	texts, _ := e.texts(scalarShape)
	return len(texts) > 0
}

// firstGiven looks for a value under each of keys, which are relative to path, and returns the origin of the first that
// it finds. A key's _file form counts, and so does anything below the key. With no keys, it looks at everything below
// path.
func (l *loader) firstGiven(path []string, keys ...string) (origin, bool) {
	if l.values.at(path) == nil {
		return origin{}, false
	}
	var paths [][]string
	for _, key := range keys {
		paths = append(paths, extend(path, strings.Split(key, ".")...), extend(path, strings.Split(key+"_file", ".")...))
	}
	if keys == nil {
		for _, key := range l.values.names(path) {
			paths = append(paths, extend(path, key))
		}
	}
	for _, path := range paths {
		if l.isGiven(path) {
			return l.origin(path), true
		}
		if at, ok := l.firstGiven(path); ok {
			return at, true
		}
	}
	return origin{}, false
}

// checkNeeds refuses a key of the section at path if it is given and none of the needed keys is.
func (l *loader) checkNeeds(path []string, key string, needed ...string) {
	at, given := l.firstGiven(path, key)
	_, hasNeeded := l.firstGiven(path, needed...)
	if given && !hasNeeded && !slices.ContainsFunc(needed, func(key string) bool { return l.isRefused(extend(path, key)) }) {
		const problem = "has no effect without %s beside it; set that, or remove this"
		if l.isSecret(extend(path, needed[0])) {
			l.reportMissingSecret(path, at, problem, strings.Join(needed, " or "))
		} else {
			l.problems.add(at, problem, strings.Join(needed, " or "))
		}
	}
}

// checkNotBlank refuses a key that is present but blank. That is how a variable looks when the secret that should fill
// it is missing, and without this check every record would be sent with no credential.
func (l *loader) checkNotBlank(path []string, key string) {
	if _, given := l.firstGiven(path, key); given {
		return
	}
	for _, key := range []string{key, key + "_file"} {
		at := extend(path, strings.Split(key, ".")...)
		switch e, typed := l.entry(at); {
		case !typed:
		case l.isSecret(at):
			l.reportMissingSecret(at, e.Origin, "is empty; give a value, or remove it")
		default:
			l.problems.add(e.Origin, "is empty; give a value, or remove it")
		}
	}
}
