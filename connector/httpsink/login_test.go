package httpsink

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"reseek/connector/sink"
	"reseek/dlq"
)

// withoutAWS cuts the SDK's chain off from this machine's credentials, and from the instance metadata service.
func withoutAWS(t *testing.T) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", os.DevNull)
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", os.DevNull)
}

func TestRefusedAWSCredentialsAreReplacedWithinTheAttemptAndNeverKept(t *testing.T) {
	withoutAWS(t)
	target := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
		if token := r.Header.Values("X-Amz-Security-Token"); len(token) != 1 || token[0] != "new-hush" {
			w.WriteHeader(http.StatusForbidden)
			fmt.Fprintf(w, "The Canonical String should have been x-amz-security-token:%s", token)
		}
	})
	const aws = "{service: lambda, region: eu-west-1, access_key_id: id, secret_access_key: secret, session_token_file: token}"
	s := newSinkWithFiles(t, "url: '"+target.URL+"', forward_headers: ['*'], auth: {aws: "+aws+"}", "token", "old-hush")
	record := order()
	record.Headers = []dlq.Header{{Key: "X-Amz-Security-Token", Value: []byte("forwarded")}}

	refused := deliver(t, s.Sink, record)
	if refused.Status != http.StatusForbidden || !strings.HasSuffix(refused.Answer, "token:[[redacted]]") {
		t.Errorf("got %+v, want a refusal without the token", refused)
	}

	s = newSinkWithFiles(t, "url: '"+target.URL+"', auth: {aws: "+aws+"}", "token", "old-hush")
	if err := s.ProbeToken(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.rotate("token", "new-hush")
	wantOutcome(t, deliver(t, s.Sink, record), delivered)
}

func TestNoAWSCredentialsAreAnOutageAndNoRequest(t *testing.T) {
	withoutAWS(t)
	target := newTarget(t, func(http.ResponseWriter, *http.Request) {})
	got := deliver(t, newSinkWithFiles(t, "url: '"+target.URL+"', auth: {aws: {service: es, region: eu-west-1}}").Sink, order())
	if got.Result != sink.Unreachable || got.Scope.Kind != sink.TokenServerScope || !strings.HasPrefix(got.Cause, "AWS credentials: none") || target.requests.Load() != 0 {
		t.Errorf("got %+v after %d requests", got, target.requests.Load())
	}
}
