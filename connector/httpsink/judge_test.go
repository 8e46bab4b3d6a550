package httpsink

import (
	"context"
	"io"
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
		if got := verdicts(s.Deliver(t.Context(), deliveriesOf("1", "2"))); got != want {
			t.Errorf("%s: got %s, want %s", body, got, want)
		}
	}
}

// cancelling ends a context once the answer's body is read.
type cancelling struct {
	http.RoundTripper
	io.ReadCloser
	cancel context.CancelFunc
}

func (c *cancelling) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := c.RoundTripper.RoundTrip(request)
	if err == nil {
		c.ReadCloser, response.Body = response.Body, c
	}
	return response, err
}

func (c *cancelling) Read(p []byte) (int, error) {
	c.cancel()
	return c.ReadCloser.Read(p)
}

func TestAStopDuringAnAnswerSpendsNoAttempt(t *testing.T) {
	for _, setting := range []string{
		"rules: {refused: {status: 200, body: error, action: dead_letter}}",
		"batch: {max_records: 9, results: .}",
	} {
		target := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		})
		s := newSink(t, configured(t, target.URL, setting))
		ctx, cancel := context.WithCancel(t.Context())
		s.client.retrying.HTTPClient.Transport = &cancelling{RoundTripper: s.client, cancel: cancel}
		if got := s.Deliver(ctx, deliveriesOf("1"))[0]; got.Result != sink.Unavailable || got.Status != 0 {
			t.Errorf("%s: got %+v", setting, got)
		}
	}
}
