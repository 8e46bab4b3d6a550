// Package percent percent-encodes text for URLs and headers.
package percent

import (
	"net/url"
	"strings"
)

// Encode escapes all but RFC 3986's unreserved characters. Path and query
// decoders disagree about "+", so it never appears, not even for a space.
func Encode(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

// Printable escapes the characters in special, whatever is not printable ASCII, and a space at either end.
func Printable(text, special string) string {
	const hex = "0123456789ABCDEF"
	var out []byte
	done := 0
	for i := range len(text) {
		c := text[i]
		if c < ' ' || c > '~' || strings.IndexByte(special, c) >= 0 || c == ' ' && (i == 0 || i == len(text)-1) {
			out = append(append(out, text[done:i]...), '%', hex[c>>4], hex[c&15])
			done = i + 1
		}
	}
	if out == nil {
		return text
	}
	return string(append(out, text[done:]...))
}
