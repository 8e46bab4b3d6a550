package config

import (
	"strings"
	"testing"
)

func defaultHMAC() HMAC {
	return HMAC{Hash: "sha256", Encoding: "hex", SignedText: "{body}", Value: "{signature}"}
}

func TestHMACSettings(t *testing.T) {
	want := defaults("orders")
	want.Connectors[0].HTTP.Access.HMAC = HMAC{
		Secrets: NewSecret("one, two\nthree"), Header: "X-Signature", Hash: "sha512", Encoding: "base64",
		SignedText: "v0:{timestamp}:{body}", Value: "v0={signature}", TimestampHeader: "X-Time", Multiple: true,
	}
	expect(t, want, "c.yaml", minimal+`      signature:
        hmac:
          secret: "one, two\r\n\n three"
          header: x-signature
          hash: SHA512
          encoding: base64
          signed_text: "v0:{timestamp}:{body}"
          value: "v0={signature}"
          timestamp_header: x-time
          multiple: true
`)
}

func TestHMACProblems(t *testing.T) {
	const signed = "SECRET=hush HEADER=X-Sig "
	for variables, want := range map[string]string{
		"SECRET=hush":                                                      "needs a header",
		"HEADER=X-Sig HASH=sha1":                                           "has no effect without a secret",
		"HEADER=X-Sig SECRET=":                                             "is empty",
		"HEADER=X-Sig SECRET_FILE=":                                        "is empty",
		"HEADER=X-Sig SECRET=hush\x01":                                     "has a control character",
		"HEADER=X-Sig SECRET=hush\nhush":                                   "set multiple to true",
		"SECRET=hush HEADER=Content-Type":                                  "cannot carry a credential",
		"SECRET=hush HEADER=Kafka-Key":                                     "is reserved",
		signed + "HASH=md5":                                                "is not one of sha1, sha256, sha512",
		signed + "ENCODING=base32":                                         "is not one of hex, base64, base64url",
		signed + "VALUE=sha256=":                                           "must have {signature} exactly once",
		signed + "VALUE={signature}{body}":                                 "use only those placeholders",
		signed + "VALUE=a\n{signature}":                                    "has a line break",
		signed + "SIGNED_TEXT={timestamp}":                                 "must have {body} exactly once",
		signed + "SIGNED_TEXT={body}{body}":                                "must have {body} exactly once",
		signed + "SIGNED_TEXT={ts}.{body}":                                 "use only those placeholders",
		signed + "SIGNED_TEXT={timestamp}.{body}":                          "put {timestamp} in value, or set timestamp_header",
		signed + "TIMESTAMP_HEADER=x-sig":                                  "sets the X-Sig header, and so does",
		"SECRET=hush HEADER=X-Taken":                                       "sets the X-Taken header, and so does",
		"HEADER=X-Sig MULTIPLE=true SECRET=" + strings.Repeat("hush\n", 9): "give 1 to 8",
	} {
		environ := []string{orders + "HTTP__HEADERS__X_TAKEN=1"}
		for pair := range strings.SplitSeq(variables, " ") {
			environ = append(environ, orders+"HTTP__SIGNATURE__HMAC__"+pair)
		}
		lines := refusal(t, "c.yaml", minimal, environ...)
		expectOnly(t, lines, want)
		if strings.Contains(lines[0], "hush") {
			t.Errorf("a secret is shown: %s", lines[0])
		}
	}
}
