package httpsink

import (
	"io"
	"net/http"
	"regexp"
	"testing"

	"github.com/google/go-github/v93/github"
	"github.com/stripe/stripe-go/v85/webhook"

	"reseek/config"
	"reseek/dlq"
)

const (
	gitHubScheme = `header: X-Hub-Signature-256, value: "sha256={signature}"`
	stripeScheme = `header: Stripe-Signature, value: "t={timestamp},v1={signature}", signed_text: "{timestamp}.{body}", multiple: true`
)

func verifyAsGitHub(name string) func(http.Header, []byte, string) error {
	return func(header http.Header, body []byte, secret string) error {
		return github.ValidateSignature(header.Get(name), body, []byte(secret))
	}
}

func verifyAsStripe(header http.Header, body []byte, secret string) error {
	return webhook.ValidatePayload(body, header.Get("Stripe-Signature"), secret)
}

func TestHMACsPassTheReceiversVerifiers(t *testing.T) {
	// Neither is decoded or split, whatever it looks like.
	const old, next = "whsec_b2xkb2xkb2xkb2xkb2xkb2xk", "it's a secret, to everybödy"
	type step struct {
		signing, trusting string
		good              bool
	}
	replace := []step{{old, old, true}, {old, next, false}, {next + "\n", next, true}, {next, old, false}}
	overlap := append([]step{{old + "\r\n" + next, old, true}, {old + "\r\n" + next, next, true}}, replace...)
	for _, tc := range []struct {
		scheme string
		verify func(http.Header, []byte, string) error
		steps  []step
	}{
		{gitHubScheme, verifyAsGitHub(github.SHA256SignatureHeader), replace},
		{`header: X-Hub-Signature, value: "sha1={signature}", hash: sha1`, verifyAsGitHub(github.SHA1SignatureHeader), replace},
		{`header: X-Signature, value: "sha512={signature}", hash: sha512`, verifyAsGitHub("X-Signature"), replace},
		{stripeScheme, verifyAsStripe, overlap},
	} {
		for _, shape := range []string{"", "compression: gzip", "batch: {max_records: 5}"} {
			var (
				headers = make(chan http.Header, 1)
				bodies  = make(chan []byte, 1)
			)
			target := newTarget(t, func(_ http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				headers <- r.Header
				bodies <- body
			})
			s := newSinkWithFiles(t, "url: '"+target.URL+"', signature: {hmac: {secret_file: s, "+tc.scheme+"}}, "+shape, "s", old)
			tombstone, braced := order(), order()
			tombstone.Value, braced.Value = nil, []byte(`"{timestamp}{body}"`)
			for _, step := range tc.steps {
				s.rotate("s", step.signing)
				for _, record := range []*dlq.Record{order(), tombstone, braced} {
					if got := deliver(t, s.Sink, record); got.Status != http.StatusOK {
						t.Fatalf("got %+v", got)
					}
					if err := tc.verify(<-headers, <-bodies, step.trusting); (err == nil) != step.good {
						t.Errorf("%s, %q, %+v: %v", tc.scheme, shape, step, err)
					}
				}
			}
		}
	}
}

// The signed text, the key and the digest are those of RFC 4231's second case.
func TestHMACEncodings(t *testing.T) {
	for encoding, want := range map[string]string{
		"hex":       "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843",
		"base64":    "W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM=",
		"base64url": "W9zBRr9gdU5qBCQmCJV1x1oAPwidJzmDnexYuWTsOEM",
	} {
		header := http.Header{}
		newHMACSigner(&config.HMAC{
			Secrets: config.NewSecret("Jefe"), Header: "Signature", TimestampHeader: "Time", Encoding: encoding,
			SignedText: "what {timestamp} {body} nothing?", Value: "{signature}",
		}).sign(header, "do", []byte("ya want for"))
		if header.Get("Signature") != want || header.Get("Time") != "do" {
			t.Errorf("%s: got %v, want %s", encoding, header, want)
		}
	}
}

func TestAnHMACIsNeitherShownNorForged(t *testing.T) {
	target := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "not old-one, new one or 3rd; "+r.Header.Get("X_Time"), http.StatusBadRequest)
	})
	s := newSinkWithFiles(t, "url: '"+target.URL+"', forward_headers: ['*'], signature: {hmac: {secret_file: s, timestamp_header: X-Time, "+stripeScheme+"}}", "s", "old-one")
	s.rotate("s", "new one\n3rd")
	record := order()
	record.Headers = []dlq.Header{{Key: "X_Time", Value: []byte("forged")}}
	if got, want := deliver(t, s.Sink, record).Answer, "not [redacted], [redacted] or [redacted]; \n"; got != want {
		t.Errorf("the answer is %q, want %q", got, want)
	}
	shown := s.Preview(batchOf(record)[0]).Header
	want := regexp.MustCompile(`^t=\d+,v1=\[redacted\],v1=\[redacted\] \d+$`)
	if got := shown.Get("Stripe-Signature") + " " + shown.Get("X-Time"); !want.MatchString(got) {
		t.Errorf("the preview has %q", got)
	}
}
