package httpsink

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"reseek/config"
)

const (
	placeholder = "[redacted]"
	// minSecret keeps a setting such as v=1 from blotting out every 1 in an answer.
	minSecret = 4
	// minPathSecret tells the token in a webhook's path from a word such as "orders".
	minPathSecret = 16
)

// publicHeaders hold no credential, and an answer that quotes them is clearer with them left in.
var publicHeaders = []string{"Accept", "Content-Type", "User-Agent"}

// secrets are the configured texts that a target may echo and an answer must not keep.
type secrets []string

func findSecrets(settings *config.HTTP) secrets {
	var s secrets
	target, err := url.Parse(settings.URL.Reveal())
	if err != nil {
		target = new(url.URL)
	}
	password, _ := target.User.Password()
	header := http.Header{}
	if target.User != nil {
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(target.User.Username()+":"+password)))
	}
	for name, value := range settings.Headers {
		header.Set(name, strings.TrimSpace(value.Reveal()))
	}
	s.add(password, 1)
	s.add(target.User.Username(), minSecret)
	for segment := range strings.SplitSeq(target.EscapedPath(), "/") {
		s.addEscaped(segment, minPathSecret)
	}
	s.add(target.RawQuery, minSecret)
	for parameter := range strings.SplitSeq(target.RawQuery, "&") {
		s.addEscaped(parameter[strings.Index(parameter, "=")+1:], minSecret)
	}
	for name := range header {
		if slices.Contains(publicHeaders, name) || name == "Host" {
			continue
		}
		value := header.Get(name)
		s.add(value, minSecret)
		// A target often quotes just the credential: what follows "Bearer", or one cookie's value.
		_, credential, _ := strings.Cut(value, " ")
		s.add(credential, minSecret)
		for pair := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ';' || r == ',' }) {
			_, credential, _ = strings.Cut(pair, "=")
			s.add(strings.Trim(credential, `" `), minSecret)
		}
	}
	slices.Sort(s)
	return slices.Compact(s)
}

// add adds secret as it is and as it would be written in a URL or in JSON.
func (s *secrets) add(secret string, minLength int) {
	if len(secret) < minLength {
		return
	}
	*s = append(*s, secret, url.QueryEscape(secret), url.PathEscape(secret), strings.ReplaceAll(secret, "/", `\/`))
	if quoted, err := json.Marshal(secret); err == nil {
		*s = append(*s, string(quoted[1:len(quoted)-1]))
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

// redact replaces every secret in text. Unless text is whole, it may stop in the middle of one.
// Secrets can overlap, so all are found before any is replaced.
func (s secrets) redact(text string, whole bool) string {
	var clean strings.Builder
	clean.Grow(len(text))
	hiddenTo := 0
	for i := range len(text) {
		rest, hiding := text[i:], i < hiddenTo
		for _, secret := range s {
			if strings.HasPrefix(rest, secret) || !whole && strings.HasPrefix(secret, rest) {
				hiddenTo = max(hiddenTo, i+len(secret))
			}
		}
		switch {
		case i >= hiddenTo:
			clean.WriteByte(text[i])
		case !hiding:
			clean.WriteString(placeholder)
		}
	}
	return clean.String()
}
