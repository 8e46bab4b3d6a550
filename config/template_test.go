package config

import (
	"strings"
	"testing"
)

func TestTemplateTellsPlaceholdersFromText(t *testing.T) {
	for text, want := range map[string]string{
		"/a/{topic}/{key.id}-{header.a.b|x}": "/a/§/§-§",
		`{"a":{"b":[{}]},"c":"{name}"}`:      `{"a":{"b":[{}]},"c":"{name}"}`,
		`{"path":"/{key}"}`:                  `{"path":"/§"}`,
		"{a1b2c3d4-0000} {SHA}x p{word-1}{":  "{a1b2c3d4-0000} {SHA}x p{word-1}{",
		`\{key} \${value.price} \{{key}} é`:  "{key} $§ {§} é",
	} {
		if got, err := ParseTemplate(text); err != nil || got.With("§") != want {
			t.Errorf("%s: got %q, %v; want %q", text, got.With("§"), err, want)
		}
	}
}

func TestTemplateRefusesMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"é/{topci}":          `at character 3 that is unknown; did you mean "topic"?`,
		"{Key}":              `did you mean "key"?`,
		"{ key }":            `did you mean "key"?`,
		"{headers.name}":     `did you mean "header"?`,
		`{"a":"{vaule.id}"}`: `did you mean "value"?`,
		"{id}":               "is unknown; use {topic}",
		"/a/{value.id":       "is not closed",
		"{value}":            "lacks a name",
		"{value.a..b}":       "has an empty name",
		"{value.a[0]}":       "is malformed",
		"{key:none}":         "is malformed",
		"{topic.name}":       "has no fields",
		"${topic}":           "follows a $",
		"{{topic}}":          "has two braces",
	} {
		if _, err := ParseTemplate(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
