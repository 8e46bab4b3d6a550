package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// origin is where something was typed. Its fields are exported because koanf copies no others.
type origin struct {
	Name string // a variable, or a file with the line and key path
	Line int    // 0 outside a file
}

func (o origin) isVariable() bool { return o.Line == 0 && strings.HasPrefix(o.Name, envPrefix) }

// problems collects everything that is wrong, so that one run shows it all.
type problems []problem

type problem struct {
	line int
	text string
}

func (p *problems) add(at origin, format string, args ...any) {
	*p = append(*p, problem{at.Line, at.Name + ": " + fmt.Sprintf(format, args...)})
}

// err returns one line per problem, those with a line in the file first, or nil.
func (p *problems) err() error {
	slices.SortStableFunc(*p, func(a, b problem) int {
		return cmp.Compare(cmp.Or(a.line, math.MaxInt), cmp.Or(b.line, math.MaxInt))
	})
	errs := make([]error, len(*p))
	for i, problem := range *p {
		errs[i] = errors.New(problem.text)
	}
	return errors.Join(errs...)
}

const maxShown = 80 // characters of a key or value

// subject begins a sentence about a value. Besides secrets it hides what may be one in the
// wrong place: a URL's password or query, or a following line that YAML folded in.
func subject(text string, secret bool) string {
	if secret || mayHoldSecret.MatchString(text) {
		return "the value"
	}
	return strconv.Quote(shorten(text))
}

var mayHoldSecret = regexp.MustCompile(`@|://.*[/?]|\s\S*[:=]`)

// shownKey cuts a key where a value may have run into it, as in {Authorization:Bearer abc}.
func shownKey(key string) string {
	if key == "" {
		return `""`
	}
	if end := strings.IndexFunc(key, func(r rune) bool { return r == ':' || r == '=' || r == ' ' }); end >= 0 {
		key = key[:end+1] + "…"
	}
	if strings.ContainsFunc(key, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(shorten(key))
	}
	return shorten(key)
}

func shownPath(path []string) string {
	keys := make([]string, len(path))
	for i, key := range path {
		keys[i] = shownKey(key)
	}
	return strings.Join(keys, ".")
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > maxShown {
		return string(runes[:maxShown]) + "…"
	}
	return text
}
