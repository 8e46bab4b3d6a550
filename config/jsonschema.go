package config

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"reseek/config/internal/parse"
)

// jsonSchema is the part of JSON Schema, draft 7, that the settings need. Editors support that draft best.
type jsonSchema struct {
	Schema      string                 `json:"$schema,omitzero"`
	Ref         string                 `json:"$ref,omitzero"`
	Title       string                 `json:"title,omitzero"`
	Description string                 `json:"description,omitzero"`
	Type        []string               `json:"type,omitzero"`
	Default     json.RawMessage        `json:"default,omitzero"`
	Enum        []json.RawMessage      `json:"enum,omitzero"`
	Pattern     string                 `json:"pattern,omitzero"`
	Minimum     *float64               `json:"minimum,omitzero"`
	Maximum     float64                `json:"maximum,omitzero"`
	AnyOf       []*jsonSchema          `json:"anyOf,omitzero"`
	Items       *jsonSchema            `json:"items,omitzero"`
	Properties  map[string]*jsonSchema `json:"properties,omitzero"`
	Patterns    map[string]*jsonSchema `json:"patternProperties,omitzero"`
	Others      *bool                  `json:"additionalProperties,omitzero"`
	Definitions map[string]*jsonSchema `json:"definitions,omitzero"`
}

// JSONSchema returns a schema of a config file. The schema requires no key, since another file or a variable may give
// it, and has none of the rules that involve several settings. It is for reseek's own use.
func JSONSchema() ([]byte, error) {
	levels := newSchema()
	connector := &jsonSchema{Ref: "#/definitions/connector"}
	root := sectionSchema()
	root.Schema = "http://json-schema.org/draft-07/schema#"
	root.Title = "reseek's settings"
	root.Definitions = map[string]*jsonSchema{"connector": levels.child(defaultsKey).jsonSchema()}
	root.Properties[schemaKey] = &jsonSchema{Type: []string{"string"}}
	for _, child := range levels.children {
		switch child.key() {
		case defaultsKey:
			root.Properties[defaultsKey] = connector
		case connectorsKey:
			root.Properties[connectorsKey] = mapSchema(`^[A-Za-z0-9._-]+$`, connector)
		default:
			root.Properties[child.key()] = child.jsonSchema()
		}
	}
	return json.MarshalIndent(root, "", "  ")
}

func sectionSchema() *jsonSchema {
	return &jsonSchema{Type: []string{"object", "null"}, Properties: map[string]*jsonSchema{}, Others: new(false)}
}

func mapSchema(names string, values *jsonSchema) *jsonSchema {
	return &jsonSchema{Type: []string{"object", "null"}, Patterns: map[string]*jsonSchema{names: values}, Others: new(false)}
}

func (l *level) jsonSchema() *jsonSchema {
	switch {
	case l.names != nil:
		return mapSchema(".", l.child(anyName).jsonSchema())
	case l.setting != nil:
		return l.setting.jsonSchema()
	}
	section := sectionSchema()
	for _, child := range l.children {
		section.Properties[child.key()] = child.jsonSchema()
	}
	return section
}

var markdownLink = regexp.MustCompile(`\[([^]]+)\]\([^)]+\)`)

// plainMeaning leaves out the links, which lead nowhere outside the manual.
func (s *setting) plainMeaning() string { return markdownLink.ReplaceAllString(s.meaning, "$1") }

func (s *setting) jsonSchema() *jsonSchema {
	// Values are taken as typed, so 1.10 or true can be text. A variable may supply one that is left blank.
	plain := []string{"string", "number", "boolean", "null"}
	schema := &jsonSchema{Type: plain}
	if form, known := s.probeForm(); known {
		schema = formSchema(form)
	}
	if s.shape == listShape {
		schema = &jsonSchema{Type: append(plain, "array"), Items: schema}
	}
	schema.Description = s.plainMeaning()
	if s.fallback != "" && s.fallback != required && !strings.Contains(s.fallback, anyName) {
		schema.Default = jsonValue(s.fallback)
	}
	return schema
}

// probeForm finds out what text the setting accepts. It stores "?", which the parser refuses with an error that
// describes its form. Storing changes the setting's field, so the setting must belong to a schema and not to a config.
func (s *setting) probeForm() (parse.Form, bool) {
	if s.store == nil || s.secret || s.shape == mapShape {
		return parse.Form{}, false
	}
	form, known := parse.FormOf(s.store("", "?"))
	if known && s.store("", "{key}") == nil {
		form.Pattern = `\{` // a template
	}
	return form, known
}

func formSchema(form parse.Form) *jsonSchema {
	choices := []*jsonSchema{{Type: []string{"null"}}}
	if len(form.Words) > 0 {
		words := &jsonSchema{}
		for _, word := range form.Words {
			words.Enum = append(words.Enum, jsonValue(word))
		}
		if slices.Contains(form.Words, "off") && !slices.Contains(form.Words, "false") {
			words.Enum = append(words.Enum, jsonValue("false")) // which is how YAML 1.1 reads it
		}
		choices = append(choices, words, &jsonSchema{Type: []string{"string"}, Pattern: inEitherCase(form.Words)})
	}
	if form.Number != "" {
		choices = append(choices, &jsonSchema{Type: []string{form.Number}, Minimum: &form.Least, Maximum: form.Most})
	}
	if form.Pattern != "" {
		choices = append(choices, &jsonSchema{Type: []string{"string"}, Pattern: form.Pattern})
	}
	return &jsonSchema{AnyOf: choices}
}

// jsonValue returns what YAML would make of text.
func jsonValue(text string) json.RawMessage {
	if _, err := strconv.ParseFloat(text, 64); err == nil || text == "true" || text == "false" {
		return json.RawMessage(text)
	}
	return json.RawMessage(strconv.Quote(text))
}

// inEitherCase spells out both cases of each letter, since the patterns of JSON Schema have no flags.
func inEitherCase(words []string) string {
	var pattern strings.Builder
	for _, r := range regexp.QuoteMeta(strings.Join(words, " ")) {
		switch upper, lower := strings.ToUpper(string(r)), strings.ToLower(string(r)); {
		case r == ' ':
			pattern.WriteString("|")
		case upper == lower:
			pattern.WriteRune(r)
		default:
			pattern.WriteString("[" + upper + lower + "]")
		}
	}
	return "^(" + pattern.String() + ")$"
}
