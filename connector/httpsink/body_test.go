package httpsink

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"reseek/config"
	"reseek/connector/sink"
)

func TestDeliverDoesNotWaitForAnUnendingBody(t *testing.T) {
	flood := func(status int) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, strings.Repeat("x", 4096))
			}
		}
	}
	stall := func(head string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = io.WriteString(conn, head+"\r\n\r\nstart")
				_, _ = io.Copy(io.Discard, conn)
				_ = conn.Close()
			}
		}
	}
	rejected := func(answer string) sink.Outcome {
		return sink.Outcome{Result: sink.Rejected, Status: 400, Cause: "400 Bad Request", Answer: answer}
	}
	for _, tc := range []struct {
		name   string
		handle http.HandlerFunc
		want   sink.Outcome
	}{
		{"endless 200", flood(200), delivered},
		{"endless 400", flood(400), rejected(strings.Repeat("x", maxAnswer))},
		{"stalled 200", stall("HTTP/1.1 200 OK"), delivered},
		{"stalled 400", stall("HTTP/1.1 400 Bad"), rejected("start")},
		{
			"another protocol", stall("HTTP/1.1 101 Go\r\nConnection: upgrade\r\nUpgrade: other"),
			sink.Outcome{Result: sink.Failed, Status: 101, Cause: "101 Switching Protocols"},
		},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Parallel()
			settings := settingsFor(newTarget(t, tc.handle).URL)
			settings.HTTP.Timeout = 24 * time.Hour // so only the limits on reading a body can end the call
			wantOutcome(t, deliver(t, newSink(t, settings), order()), tc.want)
		})
	}
}

func TestAnswerIsShortTextWithoutSecrets(t *testing.T) {
	echo := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		_, _ = io.Copy(w, r.Body)
	})
	settings := settingsFor(echo.URL + "/orders/T0123456789abcdefgh?v=1&sig=a%2Fb%2Bc%26d")
	withUser(settings, "robot:pw")
	settings.HTTP.Headers = map[string]config.Secret{
		"X-Auth": config.NewSecret("Bearer tok-123456"),
		"X-Next": config.NewSecret("3456-next"),
		"Cookie": config.NewSecret("a=crumb1; b=crumb2"),
	}
	s := newSink(t, settings)
	padding := strings.Repeat(".", maxAnswer-11)
	for _, tc := range []struct{ name, body, want string }{
		{"ordinary text stays", "/orders wants application/json, v 1, not to", "/orders wants application/json, v 1, not to"},
		{"a header", "bad Bearer tok-123456!", "bad [redacted]!"},
		{"its token", "bad tok-123456!", "bad [redacted]!"},
		{"a cookie", "crumb1 crumb2", "[redacted] [redacted]"},
		{"the user", "robot:pw is cm9ib3Q6cHc=", "[redacted]:[redacted] is [redacted]"},
		{"the URL", "no /orders/T0123456789abcdefgh?v=1&sig=a%2Fb%2Bc%26d", "no /orders/[redacted]?[redacted]"},
		{"a parameter, decoded or in JSON", `a/b+c&d a\/b+c&d a/b+c\u0026d`, "[redacted] [redacted] [redacted]"},
		{"secrets that overlap", "tok-123456-next", "[redacted]"},
		{"a secret across the cut", padding + "Bearer tok-123456", padding + "[redacted]"},
		{"placeholders do not lengthen it", strings.Repeat("pw ", 170), strings.Repeat("[redacted] ", 170)[:maxAnswer]},
		{"a character across the cut", "." + strings.Repeat("é", 400), "." + strings.Repeat("é", 255)},
		{"binary", "a\xff\xfez", "a\uFFFDz"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			record := order()
			record.Value = []byte(tc.body)
			if got := deliver(t, s, record).Answer; got != tc.want {
				t.Errorf("got %q, want %q", got, tc.want)
			}
		})
	}
}

func TestAGzippedAnswerIsStoredAsText(t *testing.T) {
	zipped := func(text string) string { return string(compress([]byte(text))) }
	long := strings.Repeat("no such order. ", 1<<15)
	for _, tc := range []struct{ name, encoding, body, want string }{
		{"gzip", "gzip", zipped("no such order"), "no such order"},
		{"its older name", "X-Gzip", zipped("no such order"), "no such order"},
		{"a secret", "gzip", zipped("bad tok-123456"), "bad [redacted]"},
		{"a long one", "gzip", zipped(long), long[:maxAnswer]},
		{"text that is only said to be gzipped", "gzip", "no such order", "no such order"},
		{"no body", "gzip", "", ""},
		{"a broken one", "gzip", "\x1f\x8bnonsense, and more of it", ""},
	} {
		for _, rules := range []string{"", "rules: {other: {body: never, action: drop}}"} {
			target := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Encoding", tc.encoding)
				answering(http.StatusInternalServerError, tc.body)(w, r)
			})
			s := newSink(t, configured(t, target.URL, "auth: {bearer: {token: tok-123456}}", rules))
			if got := deliver(t, s, order()); got.Answer != tc.want || got.Result != sink.Failed {
				t.Errorf("%s, %s: got %+v, want %q", tc.name, rules, got, tc.want)
			}
		}
	}
}

func TestAGzippedResponseIsKeptWhole(t *testing.T) {
	text := strings.Repeat("taken ", 200)
	target := newTarget(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(compress([]byte(text)))
	})
	s := newSink(t, settingsFor(target.URL))
	s.classifier.responseBytes = 2 * len(text)
	wantOutcome(t, deliver(t, s, order()), sink.Outcome{Result: sink.Delivered, Status: http.StatusOK, Response: text})
}

// endlessReader repeats its text, and counts what it has given.
type endlessReader struct {
	text  []byte
	given int
}

func (r *endlessReader) Read(p []byte) (int, error) {
	n := copy(p, r.text[r.given%len(r.text):])
	r.given += n
	return n, nil
}

func TestGzipThatHoldsNothingIsReadOnlyInPart(t *testing.T) {
	body := &endlessReader{text: compress(nil)}
	start, _ := readBody(&response{encoding: "gzip", body: io.NopCloser(body), interrupt: func() {}}, make([]byte, maxAnswer))
	if len(start) > 0 || body.given > maxAnswer+maxSkippedBytes {
		t.Errorf("got %q from %d bytes", start, body.given)
	}
}

func TestLooseNumbersInAnAnswer(t *testing.T) {
	target := newTarget(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "5.0")
		_, _ = io.WriteString(w, `{"all":[201.0,"201.0",2.01e2," 201 ",503.0,201.5],"bad":[1.0,"3.0"]}`)
	})
	for results, want := range map[string]string{
		".all":               "delivered delivered delivered delivered unavailable failed",
		"'{failures: .bad}'": "delivered failed delivered failed delivered delivered",
	} {
		s := newSink(t, configured(t, target.URL, "batch: {max_records: 9, results: "+results+"}"))
		outcomes := s.Deliver(t.Context(), deliveriesOf("1", "2", "3", "4", "5", "6"))
		if got := spellOutcomes(outcomes); got != want {
			t.Errorf("%s: got %s, want %s", results, got, want)
		}
		for _, outcome := range outcomes {
			if outcome.Result != sink.Delivered && outcome.RetryAfter != 5*time.Second {
				t.Errorf("%s: got %+v, want a wait of 5 s", results, outcome)
			}
		}
	}
}
