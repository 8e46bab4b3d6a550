package importer

import (
	"fmt"
	"net/textproto"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"reseek/config"
)

const withheld = "the URL, which may hold a credential"

// address carries over a URL that is no template.
func (d *draft) address(path, key string) {
	switch text := d.text(key); {
	case text == "":
		d.need(path, "the URL, which the input lacks", key)
	case secretURL(text):
		d.need(path, withheld, key)
	default:
		d.set(path, text, key)
	}
}

var (
	placeholder = regexp.MustCompile(`\$\{([^{}]*)\}`)
	// literalInURL encodes what a template or a URL would read otherwise.
	literalInURL = strings.NewReplacer("{", "%7B", "}", "%7D", `\`, "%5C", " ", "%20")
)

// target carries over the target's URL. If it is a template, fill gives reseek's name for each of its ${names}.
func (d *draft) target(fill func(name string) string) {
	key := d.kind.urlKey
	if d.text(key) == "" {
		d.refuse(key, "given")
		return
	}
	text, _, fragment := strings.Cut(d.text(key), "#")
	if fragment {
		d.note(differs, "The part from # on is left out, since it is never sent.", key)
	}
	var url strings.Builder
	var rewrites []string
	rest := text
	for fill != nil && !isProvided(text) {
		match := placeholder.FindStringSubmatch(rest)
		if match == nil {
			break
		}
		before, after, _ := strings.Cut(rest, match[0])
		if before, ok := strings.CutSuffix(before, "$"); ok {
			url.WriteString(literalInURL.Replace(before) + `\$`)
		} else {
			url.WriteString(literalInURL.Replace(before))
		}
		ours := "{" + fill(match[1]) + "}"
		url.WriteString(ours)
		rest, rewrites = after, append(rewrites, fmt.Sprintf(", with %s for %s", ours, match[0]))
	}
	url.WriteString(literalInURL.Replace(rest))

	if len(rewrites) > 0 {
		d.note(differs, "What a record puts in the URL is percent-encoded, / included. A record that lacks it is invalid, "+
			"as is a tombstone if the URL has a field of the value.", key)
	}
	switch _, err := config.ParseURL(url.String()); {
	case isProvided(text):
		d.need("http.url", provided+", with any placeholders as in docs/requests.md", key)
	case secretURL(d.text(key)):
		d.need("http.url", withheld+strings.Join(rewrites, ""), key)
	case err != nil:
		d.need("http.url", "another URL, since this one "+err.Error(), key)
	default:
		d.set("http.url", url.String(), key)
	}
}

// headers carries over a list of name:value.
func (d *draft) headers(key, separator string) {
	text := d.text(key)
	for _, item := range splitList(text, separator) {
		name, value, paired := strings.Cut(item, ":")
		if name = strings.TrimSpace(name); !paired || !httpguts.ValidHeaderFieldName(name) {
			// Perhaps the tail of a credential, or a provider's whole list. Going on could leave a credential out.
			d.refuse(key, "a list of name:value, in which a value may come from a provider,")
			return
		}
		d.header(name, strings.TrimSpace(value), key)
	}
}

var reservedHeader = regexp.MustCompile(`^(Kafka-.*|Reseek-.*|Idempotency-Key|Content-Length|Transfer-Encoding)$`)

func (d *draft) header(name, value, key string) {
	name = textproto.CanonicalMIMEHeaderKey(name)
	e := entry{path: d.at("http.headers", name), from: []string{key}}
	if name == "Content-Type" {
		e.path = d.at("http.content_type")
	}
	switch {
	case reservedHeader.MatchString(name):
		d.note(lost, fmt.Sprintf("reseek reserves the name %s, so this header is not sent.", name), key)
		return
	case d.has(e.path), name == "Authorization" && d.has(d.at("http.auth")):
		d.note(lost, fmt.Sprintf("%s is set more than once, and only the first is kept.", name), key)
		return
	case isProvided(value):
		e.needs = "the header's whole value, with what the config provider gave"
	case name != "Content-Type" && (secretName.MatchString(name) || looksSecret(value)):
		e.needs = "the header's whole value, which may be a credential"
	case !httpguts.ValidHeaderFieldValue(value), strings.ContainsRune(value, '\u00a0'), name == "Host" && value == "":
		e.needs = "the header's value, without control characters or no-break spaces"
	case name == "Content-Type":
		e.value = value
	default:
		e.value = literal(value)
	}
	if e.needs != "" && name != "Content-Type" && literal(value) != value && !isProvided(value) {
		e.needs += `, with \{ for each {`
	}
	d.add(e)
}

// literal returns the template that gives text, whatever the record.
func literal(text string) string {
	if template, err := config.ParseTemplate(text); err == nil {
		if fixed, ok := template.Fixed(); ok && fixed == text {
			return text
		}
	}
	return strings.ReplaceAll(text, "{", `\{`)
}

// has reports whether the draft has a setting at or below path.
func (d *draft) has(path []string) bool {
	for _, e := range d.entries {
		if len(e.path) >= len(path) && slices.Equal(e.path[:len(path)], path) {
			return true
		}
	}
	return false
}

// contentType points out a default that Connect did not have.
func (d *draft) contentType() {
	if !d.has(d.at("http.content_type")) {
		d.note(differs, "No Content-Type was set. reseek sends application/json, or application/x-ndjson for such batches; see http.content_type.")
	}
}
