package httpsink

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"reseek/config"
	"reseek/connector/sink"
	"reseek/dlq"
)

// sinkWithFiles is a sink whose settings were loaded, so that its secrets can rotate.
type sinkWithFiles struct {
	*Sink
	t      *testing.T
	config *config.Config
	dir    string
}

// newSinkWithFiles takes the keys of an http section in YAML's flow style, and the names and contents of files in turn.
func newSinkWithFiles(t *testing.T, section string, files ...string) *sinkWithFiles {
	t.Helper()
	f := &sinkWithFiles{t: t, dir: t.TempDir()}
	f.write(append(files, "c.yaml", "kafka: {brokers: [localhost]}\nconnectors: {orders: {topics: [orders], http: {"+section+"}}}")...)
	var err error
	f.config, err = config.Load(filepath.Join(f.dir, "c.yaml"), nil)
	if err != nil {
		t.Fatal(err)
	}
	f.Sink = newSink(t, &f.config.Connectors[0])
	return f
}

func (f *sinkWithFiles) write(files ...string) {
	f.t.Helper()
	for ; len(files) > 0; files = files[2:] {
		if err := os.WriteFile(filepath.Join(f.dir, files[0]), []byte(files[1]), 0o600); err != nil {
			f.t.Fatal(err)
		}
	}
}

func (f *sinkWithFiles) rotate(files ...string) {
	f.t.Helper()
	f.write(files...)
	for _, news := range f.config.ReloadSecrets() {
		if news.Err != nil {
			f.t.Fatal(news.Err)
		}
	}
}

func TestCredentialsRotateAndNoRecordReplacesThem(t *testing.T) {
	for _, tc := range []struct{ settings, header, first, second string }{
		{"auth: {basic: {username: ada, password_file: s}}", "Authorization", "Basic YWRhOm9uZQ==", "Basic YWRhOntrZXl9"},
		{"auth: {basic: {username_file: s}}", "Authorization", "Basic b25lOg==", "Basic e2tleX06"},
		{"auth: {bearer: {token_file: s}}", "Authorization", "Bearer one", "Bearer {key}"},
		{"auth: {api_key: {value_file: s}}", "X-Api-Key", "one", "{key}"},
		{"auth: {api_key: {header: api-token, value_file: s}}", "Api-Token", "one", "{key}"},
		{"header_files: {x-session: s}", "X-Session", "one", "{key}"},
	} {
		seen := make(chan http.Header, 1)
		target := newTarget(t, func(_ http.ResponseWriter, r *http.Request) { seen <- r.Header })
		s := newSinkWithFiles(t, "url: '"+target.URL+"', forward_headers: ['*'], "+tc.settings, "s", "one\n")
		record, underscored := order(), strings.ReplaceAll(tc.header, "-", "_")
		record.Headers = []dlq.Header{{Key: tc.header, Value: []byte("forged")}, {Key: underscored, Value: []byte("forged")}}
		for _, want := range []string{tc.first, tc.second} {
			wantOutcome(t, deliver(t, s.Sink, record), delivered)
			if got := <-seen; got.Get(tc.header) != want || strings.Contains(fmt.Sprint(got), "forged") {
				t.Errorf("%s: got %v, want %q", tc.settings, got, want)
			}
			s.rotate("s", "{key}")
		}
		if got := s.Preview(batchOf(record)[0]).Header.Get(tc.header); got != redacted {
			t.Errorf("%s: the preview shows %q", tc.settings, got)
		}
	}
}

func TestSignaturesPassTheStandardVerifier(t *testing.T) {
	secret := func(text string) string {
		return "whsec_" + base64.StdEncoding.EncodeToString([]byte(strings.Repeat(text, 8)))
	}
	old, next := secret("old"), secret("next")
	for _, shape := range []string{"", "compression: gzip", "batch: {max_records: 5}"} {
		var trusted atomic.Pointer[string]
		target := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			verifier, err := standardwebhooks.NewWebhook(*trusted.Load())
			if err != nil || verifier.Verify(body, r.Header) != nil || r.Header.Get("Webhook-Id") != r.Header.Get("Idempotency-Key") {
				w.WriteHeader(http.StatusBadRequest)
			}
		})
		s := newSinkWithFiles(t, "url: '"+target.URL+"', signature: {secret_file: s}, "+shape, "s", old)
		tombstone := order()
		tombstone.Value = nil
		for _, step := range []struct {
			signing, trusting string
			status            int
		}{{old, old, 200}, {old, next, 400}, {old + "\r\n" + next, old, 200}, {old + "\r\n" + next, next, 200}, {next, old, 400}} {
			s.rotate("s", step.signing)
			trusted.Store(&step.trusting)
			for _, record := range []*dlq.Record{order(), tombstone} {
				if got := deliver(t, s.Sink, record); got.Status != step.status {
					t.Errorf("%q, %+v: got %+v", shape, step, got)
				}
			}
		}
	}
}

// withTokens gives the target's settings a token server, which numbers its tokens.
func withTokens(t *testing.T, settings *config.Connector) *target {
	t.Helper()
	var issued atomic.Int64
	server := newTarget(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"access_token":"token-%d","expires_in":3600}`, issued.Add(1))
	})
	settings.HTTP.Access.OAuth2 = config.OAuth2{
		TokenURL: config.NewSecret(server.URL), ClientID: config.NewSecret("id"), ClientSecret: config.NewSecret("hush"),
	}
	return server
}

func TestAWaveOfRefusalsBringsOneTokenAndIsResentAlike(t *testing.T) {
	for _, status := range []int{http.StatusUnauthorized, http.StatusForbidden} {
		var waves waves
		target := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); string(body) != string(order().Value) || r.Header.Get("Reseek-Attempt") != "3" {
				t.Errorf("got %q with %v", body, r.Header)
			}
			if r.Header.Get("Authorization") != "Bearer token-2" {
				waves.hold()
				http.Error(w, "expired", status)
			}
		})
		settings := settingsFor(target.URL)
		tokens := withTokens(t, settings)
		for _, got := range waves.send(t, newSink(t, settings)) {
			wantOutcome(t, got, delivered)
		}
		if asked, sent, opened := tokens.requests.Load(), target.requests.Load(), target.connections.Load(); asked != 2 || sent != 2*concurrency || opened != concurrency {
			t.Errorf("%d token requests, and %d requests on %d connections", asked, sent, opened)
		}
	}
}

func TestARefusalThatANewTokenDoesNotCureIsTheAnswer(t *testing.T) {
	target := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		_, _ = io.WriteString(w, "neither token-1 nor "+r.Header.Get("Authorization"))
	})
	settings := settingsFor(target.URL)
	withTokens(t, settings)
	wantOutcome(t, deliver(t, newSink(t, settings), order()),
		sink.Outcome{Result: sink.Failed, Status: 403, Cause: "403 Forbidden", Answer: "neither [redacted] nor Bearer [redacted]"})
	if got := target.requests.Load(); got != 2 {
		t.Errorf("%d requests, want 2", got)
	}
}

func TestARefusalWhileTheTokenServerIsDownIsUnreachable(t *testing.T) {
	target := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Kafka-Key") == "forbidden" {
			w.WriteHeader(http.StatusForbidden)
		}
	})
	settings := settingsFor(target.URL)
	withTokens(t, settings)
	var answered atomic.Bool
	tokens := newTarget(t, func(w http.ResponseWriter, _ *http.Request) {
		if answered.Swap(true) {
			w.WriteHeader(http.StatusBadGateway)
		}
		_, _ = io.WriteString(w, `{"access_token":"only"}`)
	})
	settings.HTTP.Access.OAuth2.TokenURL = config.NewSecret(tokens.URL)
	s, forbidden := newSink(t, settings), order()
	forbidden.Key = []byte("forbidden")

	wantOutcome(t, deliver(t, s, forbidden),
		sink.Outcome{Result: sink.Unreachable, Scope: sink.Scope{Kind: sink.TokenServerScope}, Cause: "token server " + tokens.Listener.Addr().String() + ": 502 Bad Gateway"})
	wantOutcome(t, deliver(t, s, order()), delivered)
}

func TestRedactionKnowsPastValuesPartsAndTemplates(t *testing.T) {
	s := newSinkWithFiles(t, `url_file: url, proxy: 'http://gate:proxy-pw@127.0.0.1', auth: {basic: {username: ada, password_file: pw}}, `+
		`headers: {x-key: 'hdr-secret{key}', x-arg: '{"token": "json-secret-0123456789", "id": "{key}"}'}, header_files: {x-jwt: jwt}`,
		"url", "http://127.0.0.1/path-secret-0123456789{key}?user={key}&sig=old-sig{key}", "pw", `p<w"1`, "jwt", "abcdefghijklmnopqrstuvwxyz")
	s.rotate("url", "http://127.0.0.1/?sig=new-sig", "pw", "pw-2")
	for text, want := range map[string]string{
		"/path-secret-0123456789ann?user=ann&sig=old-sigann new-sig": "/[redacted]ann?user=ann&sig=[redacted]ann [redacted]",
		`p<w"1 p<w\"1 p\u003cw\"1 p&lt;w&#34;1 p%3Cw%221 pw-2`:       strings.TrimSpace(strings.Repeat("[redacted] ", 6)),
		"YWRhOnA8dyIx YWRhOnB3LTI= YWRhOnB3LTI":                      "[redacted] [redacted] [redacted]",
		"proxy-pw Z2F0ZTpwcm94eS1wdw==":                              "[redacted] [redacted]",
		"hdr-secretann json-secret-0123456789":                       "[redacted]ann [redacted]",
		"abcdefghijklmnopqrst... abcdef":                             "[redacted]... abcdef",
	} {
		if got := s.client.redact(text, true); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}

	for n := range 2 * rememberedTokens {
		s.rotate("pw", fmt.Sprint("pw-", n))
		s.client.credentials.noteToken(fmt.Sprint("token-", n))
		s.client.credentials.current()
	}
	if k := s.client.credentials; len(k.rotations) != rememberedRotations || len(k.tokens) != rememberedTokens {
		t.Errorf("%d rotations and %d tokens are kept", len(k.rotations), len(k.tokens))
	}
}
