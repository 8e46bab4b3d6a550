package config

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// origin is where something was typed. Its fields are exported because koanf copies no others.
type origin struct {
	Name string // a variable, or a file with the line and key path
	File string // empty for a variable
	Line int    // 0 outside a file

	// These are set for a connector's copy of a value in defaults.
	Connector string
	Key       string // flat, and relative to the connector
}

func (o origin) isVariable() bool { return o.File == "" }

func (o origin) isDefault() bool { return o.Connector != "" }

// place returns the variable, or the file and line.
func (o origin) place() string {
	if o.isVariable() {
		return o.Name
	}
	return fileOrigin(o.File, o.Line, nil).Name
}

// problems collects everything that is wrong, so that one run shows it all.
type problems []problem

type problem struct {
	at          origin // zero if text alone says where
	text        string
	lacksSecret bool // a secret that is missing would explain it
}

func (p *problems) add(at origin, format string, args ...any) {
	*p = append(*p, problem{at: at, text: at.Name + ": " + fmt.Sprintf(format, args...)})
}

// lines sorts the problems by file and line, with those that have no line last, and returns a line for each. A problem
// that several connectors got from defaults is given once.
func (p *problems) lines() []string {
	slices.SortStableFunc(*p, func(a, b problem) int {
		if a.at.Line == 0 || b.at.Line == 0 {
			return cmp.Compare(b.at.Line, a.at.Line)
		}
		return cmp.Or(cmp.Compare(a.at.File, b.at.File), cmp.Compare(a.at.Line, b.at.Line))
	})
	var lines []string
	connectors := map[string][]string{}
	for _, problem := range *p {
		if connectors[problem.text] == nil {
			lines = append(lines, problem.text)
		}
		connectors[problem.text] = append(connectors[problem.text], problem.at.Connector)
	}
	for i, text := range lines {
		switch names := slices.Compact(connectors[text]); {
		case slices.Contains(names, ""): // it is wrong whatever the connector
		case len(names) == 1:
			lines[i] += fmt.Sprintf(" (for connector %s)", names[0])
		default:
			lines[i] += fmt.Sprintf(" (for connector %s and %d more)", names[0], len(names)-1)
		}
	}
	return lines
}

// err returns the lines as one error, or nil.
func (p *problems) err() error {
	var errs []error
	for _, line := range p.lines() {
		errs = append(errs, errors.New(line))
	}
	return errors.Join(errs...)
}

const maxShown = 80 // characters of a key or value

// subject returns how an error refers to a value: quoted, or as "the value" if it must be hidden. It hides secrets, and
// text that may contain a misplaced secret, such as a URL with a password or a query, or a following line that YAML
// joined to the value.
func subject(text string, secret bool) string {
	if secret || mayHoldSecret.MatchString(text) {
		return "the value"
	}
	return strconv.Quote(shorten(text))
}

var mayHoldSecret = regexp.MustCompile(`@|://.*[/?]|\s\S*[:=]`)

// shownKey returns a key as an error may show it. It cuts the key where a value may have run into it, as in
// {Authorization:Bearer abc}.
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
