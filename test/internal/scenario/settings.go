package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Settings maps dotted paths to YAML values. An empty value leaves the setting at its default.
type Settings map[string]string

// include copies other's settings to below prefix.
func (s Settings) include(prefix string, other Settings) {
	for path, value := range other {
		s[prefix+path] = value
	}
}

// chooseHTTPClient sets http.client beside each http.url, unless client is empty.
func (s Settings) chooseHTTPClient(client string) {
	for _, path := range slices.Collect(maps.Keys(s)) {
		if connector, isURL := strings.CutSuffix(path, ".http.url"); isURL && s[path] != "" && client != "" {
			s[connector+".http.client"] = client
		}
	}
}

// yaml nests the paths. Sorting puts those with a common parent next to each other.
func (s Settings) yaml() []byte {
	var text []byte
	var open []string
	for _, path := range slices.Sorted(maps.Keys(s)) {
		if s[path] == "" {
			continue
		}
		names := strings.Split(path, ".")
		parents, leaf := names[:len(names)-1], names[len(names)-1]
		for depth, name := range parents {
			if depth >= len(open) || open[depth] != name {
				open = append(open[:depth], name)
				text = fmt.Appendf(text, "%*s%s:\n", 2*depth, "", name)
			}
		}
		open = open[:len(parents)]
		text = fmt.Appendf(text, "%*s%s: %s\n", 2*len(parents), "", leaf, s[path])
	}
	return text
}
