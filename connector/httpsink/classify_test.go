package httpsink

import (
	"context"
	"net/http"
	"testing"

	"reseek/connector/sink"
)

func TestAnEmptyListOfFailuresDoesNotOverruleARuleForTheAnswer(t *testing.T) {
	for body, want := range map[string]string{
		`{"error":"busy"}`:       "failed/2 failed/2",
		`{"error":"validation"}`: "rejected:dead_letter/2 rejected:dead_letter/2",
		`{"bad":[]}`:             "delivered delivered",
		`{"bad":[1]}`:            "delivered failed",
	} {
		target := newTarget(t, answering(http.StatusOK, body))
		s := newSink(t, configured(t, target.URL, "batch: {max_records: 9, results: '{failures: (.bad // [])}'}", "rules:",
			"  for_items: {body: bad, action: drop}",
			"  busy: {status: 2xx, body: busy, action: retry}",
			`  refused: {status: 200, when: '.error == "validation"', action: dead_letter}`))
		if got := spellOutcomes(s.Deliver(t.Context(), deliveriesOf("1", "2"))); got != want {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}

func TestAStopDuringAnAnswerSpendsNoAttempt(t *testing.T) {
	for _, setting := range []string{
		"rules: {refused: {status: 200, body: error, action: dead_letter}}",
		"batch: {max_records: 9, results: .}",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		target := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = w.Write(make([]byte, 32<<20)) // more than sockets hold, so the sink is now reading the body
			cancel()
			<-r.Context().Done()
		})
		s := newSink(t, configured(t, target.URL, setting, "max_answer_bytes: 64MiB"))
		if got := s.Deliver(ctx, deliveriesOf("1"))[0]; got.Result != sink.Unavailable || got.Status != 0 {
			t.Errorf("%s: got %+v", setting, got)
		}
	}
}
