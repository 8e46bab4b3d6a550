package requests

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"

	"github.com/cloudevents/sdk-go/v2/event"
	cloudevents "github.com/cloudevents/sdk-go/v2/protocol/http"

	"reseek/test/internal/expect"
	"reseek/test/internal/scenario"
)

// eventReceiver reads requests with the CloudEvents SDK. It fails each event once, and then keeps it.
type eventReceiver struct {
	tb       testing.TB
	mu       sync.Mutex
	failed   map[string]bool   // by ID
	accepted map[string]string // the type, subject and data, by source
}

func (e *eventReceiver) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var events []event.Event
	var err error
	if cloudevents.IsHTTPBatch(r.Header) {
		events, err = cloudevents.NewEventsFromHTTPRequest(r)
	} else {
		var one *event.Event
		one, err = cloudevents.NewEventFromHTTPRequest(r)
		if err == nil {
			events = append(events, *one)
		}
	}
	if err != nil {
		e.tb.Errorf("the SDK cannot read the request: %v", err)
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	status := http.StatusOK
	for _, got := range events {
		if err := got.Validate(); err != nil {
			e.tb.Errorf("%v is not valid: %v", got, err)
		}
		if !e.failed[got.ID()] { // an ID that changed between tries would fail for ever
			e.failed[got.ID()], status = true, http.StatusInternalServerError
			continue
		}
		e.accepted[got.Source()] = fmt.Sprintf("%s|%s|%s", got.Type(), got.Subject(), got.Data())
	}
	w.WriteHeader(status)
}

func (e *eventReceiver) events() map[string]string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return maps.Clone(e.accepted)
}

func TestBinaryAndStructuredEventsOfOneTopicBothArriveValid(t *testing.T) {
	t.Parallel()
	const subject = "Zoë-€"
	for name, tc := range map[string]struct {
		settings scenario.Settings
		subject  string
	}{
		"binary":           {scenario.Settings{"http.cloudevents.mode": "binary"}, url.PathEscape(subject)}, // the SDK leaves it encoded
		"binary unencoded": {scenario.Settings{"http.cloudevents.mode": "binary", "http.cloudevents.percent_encode": "false"}, subject},
		"structured":       {scenario.Settings{"http.cloudevents.mode": "structured"}, subject},
		"batched":          {scenario.Settings{"http.cloudevents.mode": "structured", "http.batch.max_records": "10"}, subject},
	} {
		t.Run(name, func(t *testing.T) {
			receiver := &eventReceiver{tb: t, failed: map[string]bool{}, accepted: map[string]string{}}
			server := httptest.NewServer(receiver)
			t.Cleanup(server.Close)
			s := scenario.New(t, scenario.Set("http.url", server.URL), scenario.Set("http.cloudevents.subject", "'{value.name}'"))
			maps.Copy(s.Settings, tc.settings)
			s.WaiveAudit()
			plain := `{"name":"` + subject + `"}`
			s.ProduceRecords(
				withHeaders(s.Named(`{"a":1}`), "ce_specversion", "1.0", "ce_id", "1", "ce_source", "/binary", "ce_type", "made",
					"ce_subject", subject, "content-type", "application/json"),
				withHeaders(s.Named(`{"specversion":"1.0","id":"2","source":"/structured","type":"paid","subject":"`+subject+`","data":{"b":2}}`),
					"content-type", "application/cloudevents+json"),
				s.Named(plain))
			s.Sidecar.Start()

			s.AwaitFinished()
			expect.Equal(t, "events", receiver.events(), map[string]string{
				"/binary":            "made|" + tc.subject + `|{"a":1}`,
				"/structured":        "paid|" + tc.subject + `|{"b":2}`,
				"/topics/" + s.Topic: "reseek.record|" + tc.subject + "|" + plain,
			})
			s.RequireNoDeadLetters()
		})
	}
}
