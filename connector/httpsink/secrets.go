package httpsink

import (
	"encoding/json"
	"html"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"reseek/config"
	"reseek/config/reach"
)

const (
	redacted = "[redacted]"
	// minSecret keeps a setting such as v=1 from blotting out every 1 in an answer.
	minSecret = 4
	// minPathSecret tells the token in a webhook's path from a word such as "orders".
	minPathSecret = 16
	// minPrefix is how much of a secret's start is hidden even without the rest, as when a target shortens a token.
	minPrefix = 16
)

var (
	// publicHeaders hold no credential, and an answer that quotes them is clearer with them left in.
	publicHeaders = []string{"Accept", "Content-Type", "User-Agent"}
	// publicParams are the parameters of a token request that hold no credential.
	publicParams = []string{"audience", "resource", "grant_type", "scope", "client_assertion_type"}
)

// secrets are the configured texts that a target may echo and an answer must not keep.
type secrets []string

// findSecrets returns the secrets in the settings as they are now, and in the credential headers that were made from them.
func findSecrets(settings *config.HTTP, credentials http.Header) secrets {
	var s secrets
	access := &settings.Access
	origin, rest := splitURL(settings.URL)
	s.addUser(origin.User)
	s.addPathAndQuery(literalText(rest))
	if proxy, _ := reach.Proxy(access.Proxy, &http.Request{URL: origin}); proxy != nil {
		s.addUser(proxy.User)
	}
	for name, value := range settings.Headers {
		name = http.CanonicalHeaderKey(name)
		if name != "Host" && !slices.Contains(publicHeaders, name) {
			for text := range strings.SplitSeq(literalText(value.Reveal()), gap) {
				s.addHeader(strings.TrimSpace(text))
			}
		}
	}
	for name := range credentials {
		s.addHeader(credentials.Get(name))
	}
	s.add(access.Username.Reveal(), minSecret) // some APIs take their key there
	s.add(access.Password.Reveal(), 1)
	// The target is never sent the secrets below, but it may know them and quote them.
	for key := range strings.FieldsSeq(access.SigningKeys.Reveal()) {
		s.add(key, 1)
	}
	for key := range strings.SplitSeq(access.HMAC.Secrets.Reveal(), "\n") {
		s.add(key, 1)
	}
	if o := &access.OAuth2; o.ClientSecret.IsSet() {
		s.add(o.ClientSecret.Reveal(), 1)
		s.addHeader(basicAuth(url.QueryEscape(o.ClientID.Reveal()), url.QueryEscape(o.ClientSecret.Reveal())))
		s.addHeader(basicAuth(o.ClientID.Reveal(), o.ClientSecret.Reveal()))
	}
	for name, value := range access.OAuth2.Params {
		if !slices.Contains(publicParams, name) {
			s.add(value.Reveal(), minSecret)
		}
	}
	slices.Sort(s)
	return slices.Compact(s)
}

// splitURL returns the scheme, user and host of http.url, and the rest as it is written, which may be a template.
func splitURL(setting config.Secret) (origin *url.URL, rest string) {
	scheme, authority, _ := strings.Cut(setting.Reveal(), "://")
	if end := strings.IndexAny(authority, "/?"); end >= 0 {
		authority, rest = authority[:end], authority[end:]
	}
	origin, err := url.Parse(scheme + "://" + authority)
	if err != nil {
		return new(url.URL), rest
	}
	return origin, rest
}

// gap stands for what a record fills in. No URL or header can hold it.
const gap = "\x00"

// literalText returns a template's text with a gap for each placeholder.
func literalText(text string) string {
	template, err := config.ParseTemplate(text)
	if err != nil {
		return text
	}
	var literal strings.Builder
	for _, part := range template.Parts {
		if part.IsPlaceholder() {
			part.Text = gap
		}
		literal.WriteString(part.Text)
	}
	return literal.String()
}

func (s *secrets) addUser(user *url.Userinfo) {
	if user == nil {
		return
	}
	password, _ := user.Password()
	s.add(password, 1)
	s.add(user.Username(), minSecret)
	s.addHeader(basicAuth(user.Username(), password))
}

func (s *secrets) addPathAndQuery(text string) {
	path, query, _ := strings.Cut(text, "?")
	for segment := range strings.SplitSeq(strings.ReplaceAll(path, gap, "/"), "/") {
		s.addEscaped(segment, minPathSecret)
	}
	if !strings.Contains(query, gap) {
		s.add(query, minSecret)
	}
	for parameter := range strings.SplitSeq(query, "&") {
		name, value, _ := strings.Cut(parameter, "=")
		if strings.Trim(value, "=") == "" { // what precedes the = may be a token, and the = its padding
			value = name
		}
		for text := range strings.SplitSeq(value, gap) {
			s.addEscaped(text, minSecret)
		}
	}
}

func (s *secrets) addHeader(value string) {
	s.add(value, minSecret)
	// A target often quotes just the credential: what follows "Bearer", or one cookie's value.
	_, credential, _ := strings.Cut(value, " ")
	s.add(credential, minSecret)
	s.add(strings.TrimRight(credential, "="), minSecret)
	for pair := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ';' || r == ',' }) {
		_, credential, _ = strings.Cut(pair, "=")
		s.add(strings.Trim(credential, `" `), minSecret)
	}
	for quoted := range strings.SplitSeq(value, `"`) { // a string in JSON
		s.add(quoted, minPathSecret)
	}
}

// add adds secret as it is and as it would be written in a URL, in JSON or on a page.
func (s *secrets) add(secret string, minLength int) {
	if len(secret) < minLength {
		return
	}
	*s = append(*s, secret, url.QueryEscape(secret), url.PathEscape(secret), html.EscapeString(secret))
	for _, escapeHTML := range []bool{false, true} {
		var quoted strings.Builder
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(escapeHTML)
		_ = encoder.Encode(secret) // a string always can be
		inner := quoted.String()[1 : quoted.Len()-len("\"\n")]
		*s = append(*s, inner, strings.ReplaceAll(inner, "/", `\/`))
	}
}

// addEscaped adds a part of a URL, both as it is sent and as the target decodes it.
func (s *secrets) addEscaped(escaped string, minLength int) {
	s.add(escaped, minLength)
	for _, unescape := range []func(string) (string, error){url.PathUnescape, url.QueryUnescape} {
		if secret, err := unescape(escaped); err == nil {
			s.add(secret, minLength)
		}
	}
}

// redact replaces every secret in text. If whole is false, text was cut short, so the start of a secret at its end is
// hidden too. Secrets can overlap, and overlapping ones share one placeholder.
func (s secrets) redact(text string, whole bool) string {
	var clean strings.Builder
	clean.Grow(len(text))
	hiddenTo := 0
	for i := range len(text) {
		rest, hiding := text[i:], i < hiddenTo
		for _, secret := range s {
			if n := commonPrefix(rest, secret); n == len(secret) || n >= minPrefix || !whole && n == len(rest) {
				hiddenTo = max(hiddenTo, i+n)
			}
		}
		switch {
		case i >= hiddenTo:
			clean.WriteByte(text[i])
		case !hiding:
			clean.WriteString(redacted)
		}
	}
	return clean.String()
}

func commonPrefix(a, b string) (length int) {
	for length < len(a) && length < len(b) && a[length] == b[length] {
		length++
	}
	return length
}
