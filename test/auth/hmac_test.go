package auth

import (
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-github/v93/github"
	"github.com/stripe/stripe-go/v85/webhook"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
	"reseek/test/internal/target"
)

func TestReceiversOfGitHubAndStripeWebhooksVerifyRequests(t *testing.T) {
	t.Parallel()
	const secret = "whsec_hush"
	for name, tc := range map[string]struct {
		settings, sample string
		verify           func(target.Request) error
	}{
		"GitHub": {
			`header: X-Hub-Signature-256, value: "sha256={signature}"`,
			`X-Hub-Signature-256: sha256=\[redacted\]$`,
			func(r target.Request) error {
				return github.ValidateSignature(r.Header.Get(github.SHA256SignatureHeader), r.Body, []byte(secret))
			},
		},
		"Stripe": {
			`header: Stripe-Signature, value: "t={timestamp},v1={signature}", signed_text: "{timestamp}.{body}", multiple: true`,
			`Stripe-Signature: t=\d+,v1=\[redacted\]$`,
			func(r target.Request) error {
				return webhook.ValidatePayload(r.Body, r.Header.Get("Stripe-Signature"), secret)
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := scenario.New(t)
			s.Settings["http.signature.hmac"] = "{" + tc.settings + ", secret_file: '" + scenario.WriteFile(t, "secret.txt", secret+"\n") + "'}"
			s.Target.Answer("order", http.StatusInternalServerError, http.StatusOK)
			s.Produce("order")
			sample := s.Check("--sample")
			sample.ExpectFindings(t, 0, tc.sample)
			expect.Equal(t, "the secret is shown", strings.Contains(sample.Stdout+sample.Stderr, secret), false)

			s.Sidecar.Start()
			s.AwaitAccepted("order")
			for _, r := range s.AwaitRequests("order", 2) {
				s.Must(tc.verify(r))
				expect.Equal(t, "the Standard Webhooks signature", r.Header.Get("Webhook-Signature"), "")
			}
		})
	}
}
