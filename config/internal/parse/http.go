package parse

import (
	"errors"
	"fmt"
	"mime"
	"net/textproto"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/net/http/httpguts"
)

// URL accepts an http or https URL that has a host.
func URL(text string) (string, error) {
	if lower := strings.ToLower(text); !strings.HasPrefix(lower, "http://") && !strings.HasPrefix(lower, "https://") {
		return "", errors.New("does not start with http:// or https://; write it like https://example.com/orders")
	}
	u, err := url.Parse(text)
	switch {
	case err != nil || strings.ContainsFunc(text, unicode.IsSpace): // err quotes the URL, so it is not passed on
		return "", errors.New("is not a valid URL; check the host and port, and percent-encode spaces and any symbols in a password")
	case u.Hostname() == "":
		return "", errors.New("has no host; write it like https://example.com/orders")
	case u.Port() != "" && !validPort(u.Port(), 1):
		return "", errPort
	case strings.Contains(text, "#"):
		return "", errors.New("has a #, and what follows it would not be sent; remove it or write %23")
	}
	return text, nil
}

// Token accepts a credential that fits in a header and is too long to guess.
func Token(text string) (string, error) {
	const minLength = 16
	if len(text) < minLength || strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("is not a token; use %d or more ASCII characters with no spaces, as openssl rand -hex 16 prints", minLength)
	}
	return text, nil
}

// ContentType accepts a media type with any parameters.
func ContentType(text string) (string, error) {
	mediaType, _, err := mime.ParseMediaType(text)
	if err != nil || !strings.Contains(mediaType, "/") || !httpguts.ValidHeaderFieldValue(text) {
		return "", errors.New("is not a media type; write it like application/json")
	}
	return text, nil
}

// HeaderPattern accepts a header's name, in which * may stand for any text.
func HeaderPattern(text string) (string, error) {
	if !httpguts.ValidHeaderFieldName(text) {
		return "", errors.New("is not a valid header name; use letters, digits and '-', with no spaces or colon")
	}
	return text, nil
}

// HeaderName accepts the name of a header that reseek does not set, and returns its canonical form.
func HeaderName(text string) (string, error) {
	if _, err := HeaderPattern(text); err != nil {
		return "", err
	}
	name := textproto.CanonicalMIMEHeaderKey(text)
	if strings.HasPrefix(name, "Kafka-") || strings.HasPrefix(name, "Reseek-") ||
		name == "Idempotency-Key" || name == "Content-Length" || name == "Transfer-Encoding" {
		return "", errors.New("is reserved for headers that reseek sets; remove it or use another name")
	}
	return name, nil
}

// HeaderValue accepts a value that can be sent in the header of the given canonical name.
func HeaderValue(name, text string) (string, error) {
	switch {
	case !httpguts.ValidHeaderFieldValue(text):
		return "", errors.New("has a line break or control character, which HTTP forbids; put it on one line")
	case strings.ContainsRune(text, '\u00a0'):
		return "", errors.New("has a no-break space, as text copied from a web page can; type a plain space")
	case name == "Host" && (text == "" || !httpguts.ValidHostHeader(text)):
		return "", errors.New("is not a host; write it like example.com or example.com:8080")
	}
	return text, nil
}
