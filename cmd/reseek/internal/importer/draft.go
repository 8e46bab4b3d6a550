package importer

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// draft is the translation of one connector.
type draft struct {
	source
	kind *kind
	name string // the connector's name in reseek

	entries  []entry
	findings []finding
	problems []error
	handled  map[string]bool // the keys that the output names
	chain    chain
	body     body
}

// entry is one of reseek's settings.
type entry struct {
	path  []string // from the top of the config
	value string
	from  []string // the input's keys that it comes from
	needs string   // what the user must supply, if the value is left out
}

// finding is a comment in the output, about some keys of the input.
type finding struct {
	grade grade
	keys  []string
	text  string
}

// grade says how much a finding matters.
type grade int

const (
	blocking   grade = iota // not carried over, and the config does not load until the user acts
	notCarried              // not carried over
	differs                 // carried over, but behaves differently
	notNeeded               // reseek has no need of it
)

var notInName = regexp.MustCompile(`[^A-Za-z0-9.-]+`)

func newDraft(s source, k *kind) *draft {
	const maxName = 200
	d := &draft{source: s, kind: k, handled: map[string]bool{"name": true, classKey: true}}
	d.name = notInName.ReplaceAllStringFunc(norm.NFC.String(s.name), func(run string) string {
		if strings.Trim(run, "_") == "" {
			return run
		}
		return "-"
	})
	d.name = cmp.Or(strings.Trim(d.name[:min(len(d.name), maxName)], ".-"), "imported")
	switch {
	case s.name == "":
		d.note(differs, `The input does not name the connector, so it is "imported" here. Put its name in Connect in place of NAME below.`)
	case s.name != d.name:
		d.note(differs, fmt.Sprintf("It is %q here, since the name becomes part of topic names.", d.name), "name")
	}
	if s.api > 0 {
		suffix := fmt.Sprint("-api", s.api)
		d.name = d.name[:min(len(d.name), maxName-len(suffix))] + suffix
	}
	return d
}

// text returns a setting's value, or else the connector's default.
func (d *draft) text(key string) string { return cmp.Or(d.settings[key], d.kind.defaults[key]) }

// textOrEmpty is like text, but an empty value does not give way to the default.
func (d *draft) textOrEmpty(key string) string {
	if text, given := d.settings[key]; given {
		return text
	}
	return d.kind.defaults[key]
}

// given returns the keys that the source has, even with an empty value.
func (d *draft) given(keys ...string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { _, ok := d.settings[key]; return !ok })
}

// unhandledKeys returns the keys with one of the prefixes that the output does not yet name.
func (d *draft) unhandledKeys(prefixes ...string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(d.settings)), func(key string) bool {
		return d.handled[key] || !slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	})
}

// readChoice returns a setting in lower case, and records a problem unless it is one of words. The first word is the default.
func (d *draft) readChoice(key string, words ...string) string {
	word := strings.ToLower(strings.TrimSpace(cmp.Or(d.text(key), words[0])))
	if !slices.Contains(words, word) {
		d.refuse(key, "one of "+strings.Join(words, ", "))
		return words[0]
	}
	return word
}

// readNumber returns a setting as a whole number, and records a problem unless it is at least low.
func (d *draft) readNumber(key string, low int64) int64 {
	n, err := strconv.ParseInt(strings.TrimSpace(d.text(key)), 10, 32)
	if err != nil || n < low {
		d.refuse(key, fmt.Sprintf("a whole number from %d", low))
		return low
	}
	return n
}

// refuse records that the setting under key is not what want describes, which makes the import fail.
func (d *draft) refuse(key, want string) {
	typed := d.inputKeys(key)[0]
	problem := fmt.Errorf("%s is not %s; correct it", typed, want)
	if isFromProvider(d.text(key)) {
		problem = fmt.Errorf("%s comes from a config provider, and the translation depends on it; write %s in its place", typed, want)
	}
	// A setting may be read several times.
	if !slices.ContainsFunc(d.problems, func(known error) bool { return known.Error() == problem.Error() }) {
		d.problems = append(d.problems, problem)
	}
}

// fullPath returns the full path of a dotted setting, which is below the connector unless it starts with kafka. names are
// further levels, and are not split at dots.
func (d *draft) fullPath(path string, names ...string) []string {
	levels := append(strings.Split(path, "."), names...)
	if levels[0] == "kafka" {
		return levels
	}
	return append([]string{"connectors", d.name}, levels...)
}

func (d *draft) add(e entry) {
	e.from = d.cite(e.from)
	d.entries = append(d.entries, e)
}

func (d *draft) set(path, value string, from ...string) {
	d.add(entry{path: d.fullPath(path), value: value, from: from})
}

// askUser adds a setting whose value the user must supply. The config does not load without it.
func (d *draft) askUser(path, what string, from ...string) {
	d.add(entry{path: d.fullPath(path), needs: what, from: from})
}

// carry copies a setting that is not a secret, if it has a value.
func (d *draft) carry(path, key string) {
	if text := d.text(key); isFromProvider(text) {
		d.askUser(path, provided, key)
	} else if text != "" {
		d.set(path, text, key)
	}
}

// carryNumber is like carry for a number. It limits the number to reseek's bounds, and adds its unit.
func (d *draft) carryNumber(path, key, unit string, low, high int64) {
	switch text := d.text(key); {
	case text == "":
	case isFromProvider(text) && unit == "":
		d.askUser(path, provided, key)
	case isFromProvider(text):
		d.askUser(path, provided+", with "+unit+" after it", key)
	default:
		n := d.readNumber(key, 0)
		within := min(max(n, low), high)
		d.set(path, fmt.Sprint(within, unit), key)
		if within != n {
			d.note(differs, fmt.Sprintf("%d%s is the nearest that %s allows.", within, unit, path), key)
		}
	}
}

func (d *draft) note(g grade, text string, keys ...string) {
	d.findings = append(d.findings, finding{g, d.cite(keys), text})
}

// noteIfGiven is like note, but adds nothing if the source has none of the keys.
func (d *draft) noteIfGiven(g grade, text string, keys ...string) {
	if keys := d.given(keys...); len(keys) > 0 {
		d.note(g, text, keys...)
	}
}

// cite marks keys as handled, and returns them as the output names them. It leaves out keys that have neither a value
// nor a default.
func (d *draft) cite(keys []string) (cited []string) {
	for _, key := range keys {
		if value, given := d.settings[key]; given {
			d.handled[key] = true
			for _, typed := range d.inputKeys(key) {
				cited = append(cited, shownKey(typed, value))
			}
		} else if d.kind.defaults[key] != "" {
			cited = append(cited, d.inputKeys(key)[0]+" (default)")
		}
	}
	return cited
}

// noteUnhandledKeys adds a finding for every key that no translation has handled.
func (d *draft) noteUnhandledKeys() {
	empty := slices.DeleteFunc(d.unhandledKeys(""), func(key string) bool { return d.settings[key] != "" || shownKey(key, "") != key })
	d.noteIfGiven(notNeeded, "Empty.", empty...)
	for _, key := range d.unhandledKeys("") {
		d.note(notCarried, "reseek has no such setting.", key)
	}
}
