package importer

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// plugin is the settings of one transform or predicate.
type plugin struct {
	d            *draft
	prefix       string
	class        string
	onKey        bool
	knownOptions map[string]bool // the options that the translation has read
	predicate    *plugin         // nil if it has none
	differences  []string        // to tell the user, if it is carried over
}

func (d *draft) newPlugin(prefix string) *plugin {
	p := &plugin{d: d, prefix: prefix, knownOptions: map[string]bool{"plugin.version": true}}
	p.class = p.get("type")
	if alias := p.get("predicate"); alias != "" && strings.HasPrefix(prefix, "transforms.") {
		p.predicate = d.newPlugin("predicates." + alias + ".")
	}
	return p
}

func (p *plugin) title() string {
	if className.MatchString(p.class) {
		return p.class
	}
	return "This class"
}

// lookUp returns an option's value, and marks the option as known to checkOptions.
func (p *plugin) lookUp(option string) (value string, given bool) {
	p.knownOptions[option] = true
	value, given = p.d.settings[p.prefix+option]
	return value, given
}

func (p *plugin) get(option string) string {
	value, _ := p.lookUp(option)
	return value
}

func (p *plugin) list(option string) []string { return splitList(p.get(option), ",") }

func (p *plugin) ownKeys() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(p.d.settings)), func(key string) bool { return !strings.HasPrefix(key, p.prefix) })
}

// sourceKeys returns the keys of the plugin, of its predicate, and of the lists that name them.
func (p *plugin) sourceKeys() []string {
	list, _, _ := strings.Cut(p.prefix, ".")
	keys := append([]string{list}, p.ownKeys()...)
	if p.predicate != nil {
		keys = append(keys, p.predicate.sourceKeys()...)
	}
	return keys
}

// checkOptions refuses a plugin with an option that its translation did not read, since that may change what it does.
func (p *plugin) checkOptions() error {
	for _, key := range p.ownKeys() {
		switch value := p.d.settings[key]; {
		case isFromProvider(value):
			return errors.New("has a setting from a config provider")
		case value != "" && !p.knownOptions[strings.TrimPrefix(key, p.prefix)]:
			return fmt.Errorf("has the setting %s, which import does not know", shownKey(key, value))
		}
	}
	return nil
}

// hasSchema reports whether the value came with a schema. Some transforms then treat a missing field differently.
func (p *plugin) hasSchema() bool { return p.d.formatOf(valueConverter) != bareJSON }

func (p *plugin) addDifference(text string) { p.differences = append(p.differences, text) }

func invalidOption(option string) error { return fmt.Errorf("has no valid %s", option) }
