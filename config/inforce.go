package config

import (
	"cmp"
	"os"
	"slices"
	"strings"
)

// Setting is a key and the value that is in force for it. It is for reseek's own use.
type Setting struct {
	Connector string `json:"connector,omitzero"` // empty outside connectors
	Key       string `json:"key"`                // relative to the connector, if there is one
	Value     string `json:"value"`              // as it was typed, or a placeholder if it may hold a secret
	// Source is a file and line, a variable, or "built-in".
	Source       string `json:"source"`
	FromDefaults bool   `json:"from_defaults,omitzero"`
}

const builtIn = "built-in"

// value is a setting in force, with nothing hidden.
type value struct {
	path    []string // relative to the connector, if there is one
	setting *setting
	text    string // a file's path is as it is opened
	origin  origin // zero for a built-in default
	isFile  bool
}

func (v *value) key() string { return strings.Join(v.path, ".") }

// equals reports whether text gives the same value, as 60s and 1m do.
func (v *value) equals(text string) bool {
	return v.text == text || v.setting.same != nil && v.setting.same(text, v.text)
}

// values returns those settings of a connector that have a value, in the order in which they are declared. If connector
// is nil, it returns the settings outside connectors.
func (c *Config) values(connector *Connector) []value {
	if c.loaded == nil {
		return nil
	}
	r := valueReader{loader: &loader{values: c.loaded.values}, connector: connector}
	if connector == nil {
		return r.read(new(Config).settings(), nil)
	}
	r.root = []string{connectorsKey, connector.Name}
	return r.read((&Connector{Name: connector.Name}).settings(), nil)
}

type valueReader struct {
	*loader
	connector *Connector
	root      []string
}

func (r valueReader) read(settings []setting, section []string) (values []value) {
	for _, s := range settings {
		switch path := extend(section, s.path()...); s.shape {
		case sectionsShape:
			for _, rule := range r.connector.HTTP.Rules { // the only such setting
				values = append(values, r.read(s.section(rule.Name), extend(path, rule.Name))...)
			}
		case mapShape:
			for _, name := range r.values.names(extend(r.root, path...)) {
				values = append(values, r.typed(&s, extend(path, name), s.fromFile != nil))
			}
		default:
			if v := r.single(&s, path); v.text != "" {
				values = append(values, v)
			}
		}
	}
	return values
}

func (r valueReader) typed(s *setting, path []string, isFile bool) value {
	e, _ := r.entry(extend(r.root, path...))
	texts, isEmptyList := e.texts(s.shape)
	v := value{path: path, setting: s, text: strings.Join(texts, ", "), origin: e.Origin, isFile: isFile}
	switch {
	case s.verbatim:
		v.text = strings.Join(e.Texts, "")
	case isEmptyList:
		v.text = "[]"
	case v.text != "" && (isFile || s.key == "destinations.file"):
		v.text = e.filePath()
	}
	return v
}

// single returns the value of a setting that is not a map.
func (r valueReader) single(s *setting, path []string) value {
	v := r.typed(s, path, false)
	if s.fromFile != nil {
		file := r.typed(s, otherSecretPath(path), true)
		if file.text != "" && (v.text == "" || file.origin.isVariable()) {
			return file
		}
	}
	if v.origin.Name == "" {
		v.text = strings.TrimPrefix(s.fallback, required)
	}
	if derived := r.derivedValue(s.key); derived != "" && !s.same(v.text, derived) {
		v.text = derived
		v.origin = origin{}
	}
	return v
}

// derivedValue returns the value of a setting whose default depends on other settings, and "" for any other setting.
func (r valueReader) derivedValue(key string) string {
	switch key {
	case "http.content_type":
		return r.connector.HTTP.ContentType
	case "retry.backoff":
		return r.connector.Retry.Backoff.String()
	case "retry.max_backoff":
		return r.connector.Retry.MaxBackoff.String()
	}
	return ""
}

// optionalSections do nothing until one of their settings is given.
var optionalSections = []string{"sasl", "oauth2", "aws", "hmac", "api_key", "cloudevents", "tls", "batch", "mapping", "schema_registry", "destinations"}

// mayHoldCredential lists keys that are not secrets, but are hidden too: their text goes into requests, and may contain
// a credential.
var mayHoldCredential = []string{"mapping.filter", "mapping.key", "mapping.value", "kafka.headers", "http.batch.prefix", "http.batch.suffix"}

// Settings returns what is in force for a connector, or outside connectors if connector is nil. It leaves out settings
// that have no value, and the built-in defaults of features that are not in use. It is for reseek's own use.
func (c *Config) Settings(connector *Connector) []Setting {
	values := c.values(connector)
	inUse := map[string]bool{}
	for _, v := range values {
		for depth := range v.path {
			inUse[flat(v.path[:depth])] = inUse[flat(v.path[:depth])] || v.origin.Name != ""
		}
	}
	var settings []Setting
	for _, v := range values {
		shown := Setting{Key: v.key(), Value: v.shown(), Source: cmp.Or(v.origin.place(), builtIn), FromDefaults: v.origin.isDefault()}
		isUnused := false
		for depth, key := range v.path[:len(v.path)-1] {
			isUnused = isUnused || slices.Contains(optionalSections, key) && !inUse[flat(v.path[:depth+1])]
		}
		if connector != nil {
			shown.Connector = connector.Name
			isForOtherTarget := v.path[0] == "http" && connector.Kafka.IsSet() || v.path[0] == "kafka" && !connector.Kafka.IsSet()
			isUnused = isForOtherTarget || isUnused && !strings.HasPrefix(shown.Key, "kafka.batch.")
		}
		if !isUnused {
			settings = append(settings, shown)
		}
	}
	return settings
}

func (v *value) shown() string {
	switch {
	case v.isFile:
		if _, err := os.Stat(v.text); err != nil {
			return "[no such file]" // a secret is easily typed where its file belongs
		}
		return v.text
	case v.setting.secret, slices.Contains(mayHoldCredential, v.setting.key):
		return redacted
	}
	return v.text
}
