package config

import (
	"strings"

	"reseek/config/internal/parse"
)

// HMAC describes a signature in a form that the target chose. It is off unless Secrets is set.
type HMAC struct {
	Secrets         Secret // raw, with a newline between them
	Header          string // canonical
	Hash            string // sha1, sha256 or sha512
	Encoding        string // hex, base64 or base64url
	SignedText      string // has {body} once, and may have {timestamp}
	Value           string // of the header; has {signature} once, and may have {timestamp}
	TimestampHeader string // canonical, or empty
	Multiple        bool   // the part of Value between commas that has {signature} is repeated for each secret
}

func (h *HMAC) settings() []setting {
	// This reads Multiple, which must therefore come first in the list.
	secrets := func(text string) (string, error) { return parse.HMACSecrets(text, h.Multiple) }
	return under("signature.hmac",
		scalar("header", "", &h.Header, parseCredentialHeader).
			means("Header that carries an [HMAC in the target's own form](authentication.md#other-signatures)."),
		scalar("value", "{signature}", &h.Value, parse.SignatureValue).
			means("Value of that header. It must contain `{signature}`, and may contain `{timestamp}`."),
		scalar("signed_text", "{body}", &h.SignedText, parse.SignedText).
			means("The text to sign. It must contain `{body}`, and may contain `{timestamp}`."),
		scalar("hash", "sha256", &h.Hash, parse.OneOf("sha1", "sha256", "sha512")).
			means("Hash function: `sha1`, `sha256` or `sha512`."),
		scalar("encoding", "hex", &h.Encoding, parse.OneOf("hex", "base64", "base64url")).
			means("How the signature is written: `hex`, `base64`, or `base64url` (without padding)."),
		scalar("timestamp_header", "", &h.TimestampHeader, parseCredentialHeader).
			means("Header that carries `{timestamp}` by itself."),
		scalar("multiple", "false", &h.Multiple, parse.On).
			means("Sends one signature for each of several secrets, with commas between them. Set it only if the target accepts that."),
		secret("secret", "", &h.Secrets, secrets).
			means("The signing key, used exactly as it is written. With `multiple`, up to eight keys, one on each line."),
	)
}

// checkHMAC checks the hmac section at path, which may be absent.
func (l *loader) checkHMAC(h *HMAC, path []string) {
	at, hasSecret := l.firstGiven(path, "secret")
	if !hasSecret {
		l.checkUnusedHMAC(path)
		return
	}
	header := extend(path, "header")
	if !l.isGiven(header) && !l.isRefused(header) {
		l.problems.add(at, "needs a header to carry the signature; set header beside it to the one that the target reads")
	}
	sendsTime := strings.Contains(h.Value, parse.TimestampPlaceholder) || l.isGiven(extend(path, "timestamp_header"))
	if strings.Contains(h.SignedText, parse.TimestampPlaceholder) && h.Value != "" && !sendsTime {
		l.problems.add(l.origin(extend(path, "signed_text")),
			"has {timestamp}, which the target is not sent and so cannot verify; put {timestamp} in value, or set timestamp_header")
	}
}

func (l *loader) checkUnusedHMAC(path []string) {
	for _, key := range []string{"secret", "secret_file"} {
		if _, typed := l.entry(extend(path, key)); typed || l.isRefused(extend(path, key)) {
			return // it is reported as blank, or as refused
		}
	}
	if at, given := l.firstGiven(path); given {
		l.reportMissingSecret(path, at, "has no effect without a secret; set secret or secret_file beside it, or remove the hmac section")
	}
}
