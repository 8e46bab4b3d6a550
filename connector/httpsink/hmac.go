package httpsink

import (
	"crypto/hmac"
	"crypto/sha1" //nolint:gosec // some receivers check no other, and its collisions do not weaken an HMAC
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"net/http"
	"strings"

	"reseek/config"
)

// The placeholders of http.signature.hmac.
const (
	bodyPlaceholder      = "{body}"
	signaturePlaceholder = "{signature}"
	timestampPlaceholder = "{timestamp}"
)

// hmacSigner signs requests in the form that the target chose. It never changes once built.
type hmacSigner struct {
	settings *config.HMAC
	keys     [][]byte
	newHash  func() hash.Hash
	encode   func([]byte) string
}

// newHMACSigner returns nil if there is no secret.
func newHMACSigner(settings *config.HMAC) *hmacSigner {
	if !settings.Secrets.IsSet() {
		return nil
	}
	s := &hmacSigner{settings: settings, newHash: sha256.New, encode: hex.EncodeToString}
	for key := range strings.SplitSeq(settings.Secrets.Reveal(), "\n") {
		s.keys = append(s.keys, []byte(key))
	}
	switch settings.Hash {
	case "sha1":
		s.newHash = sha1.New
	case "sha512":
		s.newHash = sha512.New
	}
	switch settings.Encoding {
	case "base64":
		s.encode = base64.StdEncoding.EncodeToString
	case "base64url":
		s.encode = base64.RawURLEncoding.EncodeToString
	}
	return s
}

func (s *hmacSigner) sign(header http.Header, timestamp string, body []byte) {
	text := strings.ReplaceAll(s.settings.SignedText, timestampPlaceholder, timestamp)
	before, after, _ := strings.Cut(text, bodyPlaceholder)
	s.setHeaders(header, timestamp, func(key []byte) string {
		mac := hmac.New(s.newHash, key)
		mac.Write([]byte(before))
		mac.Write(body)
		mac.Write([]byte(after))
		return s.encode(mac.Sum(nil))
	})
}

// preview leaves out the signatures, with which a reader could send the request, or test guesses at the secret.
func (s *hmacSigner) preview(header http.Header, timestamp string) {
	s.setHeaders(header, timestamp, func([]byte) string { return redacted })
}

// setHeaders sets the signature header, and any timestamp header. The value is a list with commas, in which the item
// that has {signature} is repeated for each key.
func (s *hmacSigner) setHeaders(header http.Header, timestamp string, signature func(key []byte) string) {
	var parts []string
	for part := range strings.SplitSeq(strings.ReplaceAll(s.settings.Value, timestampPlaceholder, timestamp), ",") {
		before, after, signed := strings.Cut(part, signaturePlaceholder)
		if !signed {
			parts = append(parts, part)
			continue
		}
		for _, key := range s.keys {
			parts = append(parts, before+signature(key)+after)
		}
	}
	header.Set(s.settings.Header, strings.Join(parts, ","))
	if s.settings.TimestampHeader != "" {
		header.Set(s.settings.TimestampHeader, timestamp)
	}
}

// headerNames returns the headers that sign sets.
func (s *hmacSigner) headerNames() []string {
	if s.settings.TimestampHeader == "" {
		return []string{s.settings.Header}
	}
	return []string{s.settings.Header, s.settings.TimestampHeader}
}
