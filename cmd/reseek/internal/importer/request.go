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

// carryURL carries over a URL that has no placeholders.
func (d *draft) carryURL(path, key string) {
	switch text := d.text(key); {
	case text == "":
		d.askUser(path, "the URL, which the input lacks", key)
	case isSecretURL(text):
		d.askUser(path, withheld, key)
	default:
		d.set(path, text, key)
	}
}

var (
	placeholder = regexp.MustCompile(`\$\{([^{}]*)\}`)
	// literalInURL encodes the characters that have a special meaning in a template, or that a URL cannot hold.
	literalInURL = strings.NewReplacer("{", "%7B", "}", "%7D", `\`, "%5C", " ", "%20")
)

// template is a text from Confluent's connector, with its placeholders rewritten as reseek's.
type template struct {
	text        string
	rewrites    string   // a clause that lists the rewritten placeholders, for a user who must supply the text
	untraceable []string // the placeholders that cannot be rewritten, because the transforms made their values
}

// rewritePlaceholders replaces each ${name} in text, and puts the rest through escape.
func (d *draft) rewritePlaceholders(text string, escape *strings.Replacer) (t template) {
	for {
		match := placeholder.FindStringSubmatch(text)
		if match == nil {
			t.text += escape.Replace(text)
			return t
		}
		before, after, _ := strings.Cut(text, match[0])
		if before, ok := strings.CutSuffix(before, "$"); ok {
			t.text += escape.Replace(before) + `\$`
		} else {
			t.text += escape.Replace(before)
		}
		if ours := d.chain.placeholder(match[1]); ours == "" {
			t.untraceable = append(t.untraceable, match[0])
		} else {
			t.text += ours
			t.rewrites += fmt.Sprintf(", with %s for %s", ours, match[0])
		}
		text = after
	}
}

func (t template) needs(what string) string {
	return fmt.Sprintf("%s%s, and with something for %s, which the transforms changed: templates read the record before mapping.value does",
		what, t.rewrites, strings.Join(t.untraceable, " and "))
}

// carryTarget carries over the target's URL.
func (d *draft) carryTarget(whole string, hasPlaceholders bool) {
	key := d.kind.urlKey
	if d.text(key) == "" {
		d.refuse(key, "given")
		return
	}
	text, _, fragment := strings.Cut(whole, "#")
	if fragment {
		d.note(differs, "The part from # on is left out, since it is never sent.", key)
	}
	url := template{text: literalInURL.Replace(text)}
	if hasPlaceholders && !isFromProvider(text) {
		url = d.rewritePlaceholders(text, literalInURL)
	}
	if url.rewrites != "" {
		d.note(differs, "What a record puts in the URL is percent-encoded, / included. A record that lacks it is invalid, "+
			"as is a tombstone if the URL has a field of the value.", key)
	}
	switch _, err := config.ParseURL(url.text); {
	case isFromProvider(text):
		d.askUser("http.url", provided+", with any placeholders as in docs/requests.md", key)
	case url.untraceable != nil:
		d.askUser("http.url", url.needs("the URL"), key)
	case d.hasKeyInQuery():
		d.askUser("http.url", "the URL, with the API key as a parameter"+url.rewrites, key, "api.key.name", "api.key.value", "api.key.location")
	case isSecretURL(whole):
		d.askUser("http.url", withheld+url.rewrites, key)
	case err != nil:
		d.askUser("http.url", "another URL, since this one "+err.Error(), key)
	default:
		d.set("http.url", url.text, key)
	}
}

// carryHeaders carries over a list of name:value.
func (d *draft) carryHeaders(key, separator string) {
	text := d.text(key)
	for _, item := range splitList(text, separator) {
		name, value, paired := strings.Cut(item, ":")
		name = strings.TrimSpace(name)
		if !paired || !httpguts.ValidHeaderFieldName(name) {
			// The item may be the tail of a credential, or a provider's whole list. Skipping it could leave a credential out.
			d.refuse(key, "a list of name:value, in which a value may come from a provider,")
			return
		}
		d.carryHeader(name, strings.TrimSpace(value), key)
	}
}

var reservedHeader = regexp.MustCompile(`^(Kafka-.*|Reseek-.*|Idempotency-Key|Content-Length|Transfer-Encoding)$`)

const sensitiveHeadersKey = "sensitive.headers"

var literalInHeader = strings.NewReplacer("{", `\{`)

func (d *draft) carryHeader(typed, value, key string) {
	name := textproto.CanonicalMIMEHeaderKey(typed)
	var filled template
	if d.kind.v2 && placeholder.MatchString(value) && !isFromProvider(value) {
		filled = d.rewritePlaceholders(value, literalInHeader)
	}
	e := entry{path: d.fullPath("http.headers", name), from: []string{key}}
	if name == "Content-Type" {
		e.path = d.fullPath("http.content_type")
	}
	switch {
	case reservedHeader.MatchString(name):
		d.note(notCarried, fmt.Sprintf("reseek reserves the name %s, so this header is not sent.", name), key)
		return
	case d.has(e.path), name == d.loginHeader():
		d.note(notCarried, fmt.Sprintf("%s is set more than once, and only the first is kept.", name), key)
		return
	case isFromProvider(value):
		e.needs = "the header's whole value, with what the config provider gave"
	case filled.untraceable != nil:
		e.needs = filled.needs("the header's whole value")
	case key == sensitiveHeadersKey, name != "Content-Type" && isSecretHeader(typed, value, filled):
		e.needs = "the header's whole value, which may be a credential" + filled.rewrites
	case !httpguts.ValidHeaderFieldValue(value), strings.ContainsRune(value, '\u00a0'), name == "Host" && value == "":
		e.needs = "the header's value, without control characters or no-break spaces"
	case filled.rewrites != "":
		e.path = d.fullPath("http.headers", name)
		e.value = filled.text
	case name == "Content-Type":
		e.value = value
	default:
		e.value = literal(value)
	}
	if e.needs != "" && name != "Content-Type" && literal(value) != value && !isFromProvider(value) && filled.text == "" {
		e.needs += `, with \{ for each {`
	}
	if name != typed {
		d.note(differs, fmt.Sprintf("Header names do not keep their case: %s is sent as %s, or in lower case over HTTP/2.", typed, name), key)
	}
	d.add(e)
}

// loginHeader returns the canonical name of the header that the draft's login sets, or "" if it has no login.
func (d *draft) loginHeader() string {
	switch {
	case d.has(d.fullPath("http.auth.api_key")):
		return textproto.CanonicalMIMEHeaderKey(d.text("api.key.name"))
	case d.has(d.fullPath("http.auth")):
		return "Authorization"
	}
	return ""
}

// isSecretHeader reports whether a header may hold a credential. A value made only of placeholders holds none, whatever
// the header's name.
func isSecretHeader(name, value string, filled template) bool {
	if filled.rewrites != "" {
		value = placeholder.ReplaceAllString(value, "")
	}
	return isSecretName(name) && (value != "" || filled.rewrites == "") || looksSecret(value)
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

// noteDefaultContentType points out a default that Connect did not have.
func (d *draft) noteDefaultContentType() {
	if !d.has(d.fullPath("http.content_type")) {
		d.note(differs, "No Content-Type was set. reseek sends application/json, or the type of a batch's format; see http.content_type.")
	}
}
