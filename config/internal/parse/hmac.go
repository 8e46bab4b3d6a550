package parse

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// TimestampPlaceholder stands for the time of an attempt, in an HMAC's signed text and its header.
const TimestampPlaceholder = "{timestamp}"

// HMACSecrets accepts a secret or, if multiple, one on each line. It returns them with a newline between them.
func HMACSecrets(text string, multiple bool) (string, error) {
	const most = 8
	var secrets []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.ContainsFunc(line, unicode.IsControl) {
			return "", errors.New("has a control character; give the secret as text, as the target shows it")
		}
		if line != "" {
			secrets = append(secrets, line)
		}
	}
	switch {
	case len(secrets) > 1 && !multiple:
		return "", fmt.Errorf("has %d lines, and the header carries one signature; "+
			"keep one secret, or set multiple to true if the target takes several signatures", len(secrets))
	case len(secrets) == 0 || len(secrets) > most:
		return "", fmt.Errorf("has %d secrets; give 1 to %d", len(secrets), most)
	}
	return strings.Join(secrets, "\n"), nil
}

// SignedText accepts what an HMAC covers.
func SignedText(text string) (string, error) {
	return signatureFormat(text, "{body}", "{timestamp}.{body}")
}

// SignatureValue accepts the value of the header that carries an HMAC.
func SignatureValue(text string) (string, error) {
	if _, err := HeaderValue("", text); err != nil {
		return "", err
	}
	return signatureFormat(text, "{signature}", "sha256={signature}")
}

// signatureFormat accepts text that has the needed placeholder once, and no other but the timestamp's.
func signatureFormat(text, needed, example string) (string, error) {
	literal := strings.NewReplacer(needed, "", TimestampPlaceholder, "").Replace(text)
	switch {
	case strings.ContainsAny(literal, "{}"):
		return "", fmt.Errorf("has a brace that is not part of %s or %s; use only those placeholders", needed, TimestampPlaceholder)
	case strings.Count(text, needed) != 1:
		return "", fmt.Errorf("must have %s exactly once; write it like %q", needed, example)
	}
	return text, nil
}
