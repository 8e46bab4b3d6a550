package httpsink

import (
	"net/http"
	"strings"
	"testing"
)

func TestPartialAnswers(t *testing.T) {
	const (
		stop     = `results_status: [2xx, 400, 409, 500], results: 'if $status < 300 then {failures: []} else {stopped_at: .index} end'`
		failures = `results_status: [2xx, 400], results: '{failures: [.errors[]?]}'`
		asText   = `results_status: 400, results: '{stopped_at: (capture("row (?<n>[0-9]+)").n | tonumber - 1)}'`
		ordered  = `in_order: true, results_status: [2xx, 400], results: `
		whole    = "rejected/3 rejected/3 rejected/3"
	)
	for _, tc := range []struct {
		name, batch string
		status      int
		body, want  string
	}{
		{"stored, failed, not tried", stop, 400, `{"index":1}`, "delivered rejected not_sent"},
		{"the item is retried if the status is", stop, 500, `{"index":0}`, "failed not_sent not_sent"},
		{"a rule reads the answer for the item", stop, 409, `{"index":1,"why":"already there"}`, "delivered delivered not_sent"},
		{"all stored", stop, 200, `{}`, "delivered delivered delivered"},
		{"a status that is not listed", stop, 422, `{"index":1}`, "rejected:hold/3 rejected:hold/3 rejected:hold/3"},
		{"a failure with no index", stop, 400, `{"error":"no such table"}`, whole},
		{"an index beyond the batch", stop, 400, `{"index":3}`, whole},
		{"a proxy's page", stop, 500, `<html>`, "failed/3 failed/3 failed/3"},
		{"a failure that lists nothing delivers nothing", failures, 400, `{}`, whole},
		{"nor does one in text", failures, 400, `no`, whole},
		{"nor one with only good statuses", `results_status: 400, results: .`, 400, `[200,200,200]`, whole},
		{"a failure that lists items", failures, 400, `{"errors":[{"index":0,"status":400}]}`, "rejected delivered delivered"},
		{"an answer in text", asText, 400, "cannot parse row 2", "delivered rejected not_sent"},
		{"a success that is not read", asText, 204, "", "delivered/3 delivered/3 delivered/3"},
		{"in order, none after a listed failure", ordered + `'{failures: .}'`, 200, `[1]`, "delivered failed not_sent"},
		{"in order, none after a failed status", ordered + ".", 207, `[201,400,201]`, "delivered rejected not_sent"},
		{"in order, results end at the failure", ordered + ".", 400, `[201,400]`, "delivered rejected not_sent"},
		{"in order, results that just end", ordered + ".", 207, `[201,201]`, "failed/3 failed/3 failed/3"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			target := newTarget(t, answering(tc.status, tc.body))
			s := newSink(t, configured(t, target.URL, someRules, "batch: {max_records: 9, "+tc.batch+"}"))
			if got := spellOutcomes(s.Deliver(t.Context(), deliveriesOf("1", "2", "3"))); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
		})
	}
}

func TestARuleCanMatchTheMethod(t *testing.T) {
	target := newTarget(t, answering(http.StatusNotFound, ""))
	s := newSink(t, configured(t, target.URL, "method: '{value.m}'",
		"rules: {gone: {method: delete, status: 404, action: delivered}, other: {status: 404, action: hold}}"))
	if got := spellOutcomes(s.Deliver(t.Context(), deliveriesOf(`{"m":"DELETE"}`, `{"m":"PUT"}`))); got != "delivered rejected:hold" {
		t.Errorf("got %s", got)
	}
}

func TestExpressionsInTemplates(t *testing.T) {
	const change = `{"op":"d","before":{"id":"a/b c","n":12345678901234567890},"up":"..","crlf":"x\r\nEvil: 1"}`
	for _, tc := range []struct{ name, path, setting, want string }{
		{"a method", "/", `method: '{jq: if .op == "d" then "DELETE" else "PUT" end}'`, "DELETE / "},
		{"a segment", `/u/{jq: (.after // .before).id}/x`, "", "POST /u/a%2Fb%20c/x "},
		{"several segments", `/{jq: ["u", .before.id, .before.n]}`, "", "POST /u/a%2Fb%20c/12345678901234567890 "},
		{"braces, quotes and marks", `/{jq: {a: "}?#"} | .a}?k={jq: "\($key)&\($offset)"}`, "", "POST /%7D%3F%23?k=ada%260 "},
		{"whole parameters", `/?v=1&{jq: {op, gone: .nothing, "a=b": [1, 2]}}&z=2`, "", "POST /?v=1&a%3Db=1&a%3Db=2&op=d&z=2 "},
		{"a header", "/", `headers: {X-A: "{jq:\n .crlf}"}`, "POST / x%0D%0AEvil%3A%201"},
		{"a part of a header", "/", `headers: {X-A: 'id={jq: .op + ";"}'}`, "POST / id=d%3B"},
		{"a segment that climbs", `/u/{jq: .up}`, "", `empty, "." or ".."`},
		{"one of several that climbs", `/{jq: [.up, "u"]}`, "", `empty, "." or ".."`},
		{"no segments", `/u/{jq: []}`, "", `empty, "." or ".."`},
		{"null", `/u/{jq: .after.id}`, "", "gave null or nothing"},
		{"null among segments", `/{jq: ["u", .after.id]}`, "", "array with null"},
		{"several outputs", `/u/{jq: .[]}`, "", "gave several outputs"},
		{"parameters that are no object", `/?{jq: .op}`, "", "gave no object"},
		{"an error, which quotes nothing", `/u/{jq: error(.crlf)}`, "", "http.url: {jq: ...} raised an error"},
		{"an endless loop", `/u/{jq: until(false; .)}`, "", "took too many steps"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			target := newRecorder(t)
			s := newSink(t, configured(t, target.URL+tc.path, tc.setting))
			delivery := deliveriesOf(change)
			outcome := s.Deliver(t.Context(), delivery)[0]
			sent := target.take()
			if len(sent) == 0 {
				if !strings.Contains(outcome.Cause, tc.want) || strings.Contains(outcome.Cause, "Evil") {
					t.Errorf("got %+v, want %s", outcome, tc.want)
				}
				return
			}
			if got := sent[0].Method + " " + sent[0].URI + " " + sent[0].Header.Get("X-A"); got != tc.want {
				t.Errorf("got %s, want %s", got, tc.want)
			}
			if shown := s.Preview(delivery[0]).URL; !strings.Contains(tc.path, "v=1") && shown != target.URL+sent[0].URI {
				t.Errorf("the preview has %s", shown)
			}
		})
	}
}
