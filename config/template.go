package config

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"reseek/config/internal/suggest"
)

// Template is text with placeholders that a record fills, as in /files/{header.name|unnamed}.
// The zero value is empty text.
type Template struct {
	Parts []TemplatePart
	// JSON says that the text is a JSON object or array, whose placeholders all lie inside strings.
	JSON bool
}

// TemplatePart is literal text if it has no Source, and otherwise a placeholder.
type TemplatePart struct {
	Text       string // the literal text, or the placeholder's default
	Source     TemplateSource
	Path       []string // a header's name, the fields that lead into a JSON key or value, or a jq expression
	HasDefault bool
}

// TemplateSource is the part of a record that a placeholder reads.
type TemplateSource string

// The words that a placeholder can begin with.
const (
	FromTopic     TemplateSource = "topic"
	FromPartition TemplateSource = "partition"
	FromOffset    TemplateSource = "offset"
	FromTimestamp TemplateSource = "timestamp"
	FromKey       TemplateSource = "key"
	FromHeader    TemplateSource = "header"
	FromValue     TemplateSource = "value"
	FromJQ        TemplateSource = "jq"
)

var templateSources = []TemplateSource{FromTopic, FromPartition, FromOffset, FromTimestamp, FromKey, FromHeader, FromValue}

// IsSet reports whether the template has any text.
func (t Template) IsSet() bool { return len(t.Parts) > 0 }

// Fixed returns the template's text if it has no placeholder.
func (t Template) Fixed() (text string, ok bool) {
	if slices.ContainsFunc(t.Parts, TemplatePart.IsPlaceholder) {
		return "", false
	}
	return t.With(""), true
}

// With returns the template's text with standIn in the place of each placeholder.
func (t Template) With(standIn string) string {
	var text strings.Builder
	for _, part := range t.Parts {
		if part.IsPlaceholder() {
			text.WriteString(standIn)
		} else {
			text.WriteString(part.Text)
		}
	}
	return text.String()
}

// IsPlaceholder reports whether a record fills the part.
func (p TemplatePart) IsPlaceholder() bool { return p.Source != "" }

// Name spells a placeholder without its default, as in {value.id}. An expression is left out, since it can hold a secret.
func (p TemplatePart) Name() string {
	if p.Source == FromJQ {
		return jqOpening + " ...}"
	}
	return "{" + strings.Join(append([]string{string(p.Source)}, p.Path...), ".") + "}"
}

// braced matches what may be meant as a placeholder. Its groups are the first word, the rest and the closing brace.
var braced = regexp.MustCompile(`^\{(\s*[A-Za-z_]+\s*)([.|:\[][^{}]*)?(\}?)`)

// ParseTemplate reads a template. A brace is plain text if it does not look like the start of a placeholder, as in JSON
// or a GUID, or if it is written \{. An error continues a sentence whose subject is the text, and quotes none of it,
// since it may be a secret. It is for reseek's own use.
func ParseTemplate(text string) (Template, error) {
	t := Template{JSON: strings.IndexAny(text, "{[") == 0 && json.Valid([]byte(text))}
	for at := 0; at < len(text); {
		rest := text[at:]
		if plain := strings.IndexAny(rest+"{", `{\`); plain > 0 {
			t.addText(rest[:plain])
			at += plain
			continue
		}
		if !t.JSON && (strings.HasPrefix(rest, `\{`) || strings.HasPrefix(rest, `\${`)) {
			t.addText(rest[1:2])
			at += 2
			continue
		}
		part, length, problem := t.readPlaceholder(rest)
		if length == 0 {
			t.addText(rest[:1])
			at++
			continue
		}
		before := text[:at]
		switch {
		case problem != "":
		case strings.HasSuffix(before, "$") && !strings.HasSuffix(before, `\$`) && !t.JSON:
			problem = `follows a $; remove the $, or write \$ to keep it`
		case strings.HasSuffix(before, "{") && !strings.HasSuffix(before, `\{`):
			problem = "has two braces; write it like {topic}"
		}
		if problem != "" {
			return Template{}, fmt.Errorf("has a placeholder at character %d that %s", len([]rune(before))+1, problem)
		}
		t.Parts = append(t.Parts, part)
		at += length
	}
	return t, nil
}

// readPlaceholder reads the placeholder at the start of text. length is 0 if there is none.
func (t *Template) readPlaceholder(text string) (part TemplatePart, length int, problem string) {
	if strings.HasPrefix(text, jqOpening) {
		return readExpression(text)
	}
	match := braced.FindStringSubmatch(text)
	if match == nil || !t.meantAsPlaceholder(match[1], match[3] != "") {
		return TemplatePart{}, 0, ""
	}
	part, problem = parsePlaceholder(match[1], match[2], match[3] != "")
	return part, len(match[0]), problem
}

func (t *Template) addText(text string) {
	if last := len(t.Parts) - 1; last >= 0 && !t.Parts[last].IsPlaceholder() {
		t.Parts[last].Text += text
		return
	}
	t.Parts = append(t.Parts, TemplatePart{Text: text})
}

// meantAsPlaceholder tells a mistake from text that happens to have a brace, such as a password or {SHA}.
func (t *Template) meantAsPlaceholder(word string, closed bool) bool {
	if !closed {
		return slices.Contains(templateSources, TemplateSource(word))
	}
	_, near := suggest.Closest(word, templateSources)
	return near || !t.JSON && word == strings.ToLower(word)
}

func parsePlaceholder(word, rest string, closed bool) (part TemplatePart, problem string) {
	part.Source = TemplateSource(word)
	rest, part.Text, part.HasDefault = strings.Cut(rest, "|")
	path, dotted := strings.CutPrefix(rest, ".")
	switch {
	case !closed:
		return part, `is not closed; add the }, or write \{ for a literal brace`
	case !slices.Contains(templateSources, part.Source):
		if source, near := suggest.Closest(word, templateSources); near {
			return part, fmt.Sprintf("is unknown; did you mean %q?", source)
		}
		return part, `is unknown; use {topic}, {partition}, {offset}, {timestamp}, {key}, {header.name}, {value.field} or {jq: .field}, or write \{ for a literal brace`
	case rest != "" && !dotted, strings.TrimSpace(path) != path, part.Source != FromHeader && strings.Contains(path, "["):
		return part, "is malformed; write it like {value.items.0.id} or {value.id|default}"
	case !dotted && (part.Source == FromHeader || part.Source == FromValue):
		return part, fmt.Sprintf("lacks a name; write it like {%s.name}", word)
	case !dotted:
	case part.Source == FromHeader:
		part.Path = []string{path}
	case part.Source == FromKey, part.Source == FromValue:
		part.Path = splitFields(path)
	default:
		return part, fmt.Sprintf("has no fields; write {%s}", word)
	}
	if slices.Contains(part.Path, "") {
		return part, "has an empty name; write it like {value.customer.id}"
	}
	return part, ""
}

// splitFields splits at each dot that is not written \.
func splitFields(path string) []string {
	var fields []string
	for piece := range strings.SplitSeq(path, ".") {
		if last := len(fields) - 1; last >= 0 && strings.HasSuffix(fields[last], `\`) {
			fields[last] = strings.TrimSuffix(fields[last], `\`) + "." + piece
		} else {
			fields = append(fields, piece)
		}
	}
	return fields
}
