package httpsink

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"reseek/connector/sink"
)

const someRules = `rules:
        there: {status: 409, body: 'already (there|exists)', action: delivered}
        bad: {status: [200, 500], when: '.error.type == "validation"', action: dead_letter}
        busy: {status: [200, 400, 503], body: busy, action: retry}
        gone: {status: 410, action: drop}
        stale: {status: 200, body: stale, action: drop}
        fine: {status: 202, action: delivered}
        fix: {status: 420-423, action: hold}`

func TestRules(t *testing.T) {
	const validation = `{"error":{"type":"validation"}}`
	gzipped := func(body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Encoding", "gzip")
			_, _ = w.Write(compress([]byte(body)))
		}
	}
	for _, tc := range []struct {
		name           string
		answer         http.HandlerFunc
		alone, ofThree string
	}{
		{"already there", answering(409, "it already exists"), "delivered", "rejected:hold/3"},
		{"another conflict", answering(409, "locked"), "failed", "failed/3"},
		{"an error in a 200", answering(200, validation), "rejected:dead_letter", "rejected:dead_letter/3"},
		{"an error in a 500", answering(500, "\uFEFF"+validation), "rejected:dead_letter", "rejected:dead_letter/3"},
		{"an error far into the body", answering(200, strings.Repeat(" ", 3000)+validation), "rejected:dead_letter", "rejected:dead_letter/3"},
		{"an error in gzip", gzipped(validation), "rejected:dead_letter", "rejected:dead_letter/3"},
		{"the first match wins", answering(200, `{"error":{"type":"validation","note":"busy"}}`), "rejected:dead_letter", "rejected:dead_letter/3"},
		{"no match", answering(200, `{"ok":true}`), "delivered", "delivered/3"},
		{"text is no match for when", answering(200, "[ok] thanks"), "delivered", "delivered/3"},
		{"an empty body", answering(200, ""), "delivered", "delivered/3"},
		{"a 2xx vouches for a batch", answering(202, ""), "delivered", "delivered/3"},
		{"retry", answering(400, "busy"), "failed", "failed/3"},
		{"retry keeps an outage", answering(503, "busy"), "unavailable", "unavailable/3"},
		{"drop", answering(410, ""), "rejected:discard", "rejected:hold/3"},
		{"drop on a 200", answering(200, "stale"), "rejected:discard", "rejected:hold/3"},
		{"hold", answering(422, ""), "rejected:hold", "rejected:hold/3"},
		{"too large to read", answering(200, "stale"+strings.Repeat("x", 4096)), "failed", "failed/3"},
		{"too large once unpacked", gzipped(strings.Repeat("x", 1<<20)), "failed", "failed/3"},
		{"large, but not needed", answering(201, strings.Repeat("x", 8192)), "delivered", "delivered/3"},
		{"cut short", rawAnswer("HTTP/1.1 409 \r\nContent-Length: 99\r\n\r\nalready there"), "failed", "failed/3"},
		{"cut with the connection", rawAnswer("HTTP/1.0 200 OK\r\n\r\n" + validation[:20]), "failed", "failed/3"},
		{"JSON that is not UTF-8", answering(200, "{\"error\":{\"type\":\"validation\",\"a\":\"\xe9\"}}"), "failed", "failed/3"},
		{"an expression that fails", answering(200, `{"error":"hunter2"}`), "failed", "failed/3"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			url := newTarget(t, tc.answer).URL
			single := newSink(t, configured(t, url, someRules, "max_answer_bytes: 4KiB"))
			outcomes := single.Deliver(t.Context(), deliveriesOf("1"))
			if got := spellOutcomes(outcomes); got != tc.alone || strings.Contains(outcomes[0].Cause, "hunter2") {
				t.Errorf("alone: got %+v, want %s", outcomes, tc.alone)
			}
			batched := newSink(t, configured(t, url, someRules, "max_answer_bytes: 4KiB", "batch: {max_records: 3}"))
			if got := spellOutcomes(batched.Deliver(t.Context(), deliveriesOf("1"))); got != tc.alone+"/1" {
				t.Errorf("as a batch of one: got %s, want %s/1", got, tc.alone)
			}
			if got := spellOutcomes(batched.Deliver(t.Context(), deliveriesOf("1", "2", "3"))[2:]); got != tc.ofThree {
				t.Errorf("in a batch: got %s, want %s", got, tc.ofThree)
			}
		})
	}
}

func TestBodyThatNeverEndsIsRetried(t *testing.T) {
	target := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "stale")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})
	s := newSink(t, configured(t, target.URL, someRules))
	// On a slow machine the time can be up before even the status arrives. Then the record is sent again with more.
	s.timeout = 50 * time.Millisecond
	got := deliver(t, s, order())
	for strings.HasPrefix(got.Cause, "timed out") && s.timeout < time.Minute {
		s.timeout *= 2
		got = deliver(t, s, order())
	}
	if got.Result != sink.Failed || got.Status != http.StatusOK || !strings.Contains(got.Cause, errCutShort.Error()) {
		t.Errorf("got %+v", got)
	}
}

func TestResultsPerItem(t *testing.T) {
	const (
		search    = `.items | map(.[] | {status, error})`
		failures  = `{failures: .errors}`
		undecided = "failed/3 failed/3 failed/3"
	)
	for _, tc := range []struct {
		name, results string
		status        int
		body, want    string
	}{
		{"statuses", ".", 207, `[200,"429",500]`, "delivered unavailable failed"},
		{"the table and the rules", search, 200,
			`{"items":[{"index":{"status":409,"error":{"reason":"already exists"}}},{"create":{"status":400}},{"index":{"status":410}}]}`,
			"delivered rejected rejected:discard"},
		{"when sees the item", ".", 207, `[{"status":500,"error":{"type":"validation"}},{"status":500},{"status":201}]`, "rejected:dead_letter failed delivered"},
		{"a result without a status", ".", 207, `[null,{"error":"x"},true]`, "failed failed failed"},
		{"failures", failures, 200, `{"errors":[{"index":2,"status":400},0]}`, "failed delivered rejected"},
		{"no failures", failures, 200, `{"errors":[]}`, "delivered delivered delivered"},
		{"two entries for one item", failures, 200, `{"errors":[{"index":1,"status":400},{"index":1,"status":409,"error":"already there"}]}`, "delivered rejected delivered"},
		{"failures missing", failures, 200, `{}`, undecided},
		{"an index out of range", failures, 200, `{"errors":[3]}`, undecided},
		{"too few", ".", 207, `[200,200]`, undecided},
		{"too many", ".", 207, `[200,200,200,200]`, undecided},
		{"several outputs", ".,.", 207, `[200,200,200]`, undecided},
		{"no output", "empty", 207, `[]`, undecided},
		{"an error", search, 200, `{}`, undecided},
		{"no body", ".", 204, ``, undecided},
		{"no rule stands in for results", ".", 202, `ok`, undecided},
		{"a rule for what came instead", search, 200, `{"error":{"type":"validation"}}`, "rejected:dead_letter/3 rejected:dead_letter/3 rejected:dead_letter/3"},
		{"only a 2xx has results", ".", 400, `[200,400,200]`, "rejected/3 rejected/3 rejected/3"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			target := newTarget(t, answering(tc.status, tc.body))
			s := newSink(t, configured(t, target.URL, someRules, "batch: {max_records: 9, results: '"+tc.results+"'}"))
			// The record that is left out must not shift the results.
			if got := spellOutcomes(s.Deliver(t.Context(), deliveriesOf("not JSON", "1", "2", "3"))); got != "invalid "+tc.want {
				t.Errorf("got %s, want invalid %s", got, tc.want)
			}
		})
	}
}

func TestItemKeepsItsErrorWithoutSecrets(t *testing.T) {
	target := newTarget(t, answering(207, `[{"status":400,"error":"key hunter2\u002dhunter2 may not"}]`))
	s := newSink(t, configured(t, target.URL, "headers: {X-Key: hunter2-hunter2}", "batch: {max_records: 2, results: .}"))
	got := s.Deliver(t.Context(), deliveriesOf("1"))[0]
	if got.Status != 400 || got.Answer != "key [redacted] may not" || got.Cause != "item of a batch: 400 Bad Request" {
		t.Errorf("got %+v", got)
	}
}
