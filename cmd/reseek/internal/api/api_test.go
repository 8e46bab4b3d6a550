package api

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/google/go-cmp/cmp"

	"reseek/cmd/reseek/internal/operate"
	"reseek/config"
)

func TestRoutesAreThoseDescribed(t *testing.T) {
	described, err := openapi3.NewLoader().LoadFromData(openAPI)
	if err == nil {
		err = described.Validate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	var want, got []string
	for path, item := range described.Paths.Map() {
		for method := range item.Operations() {
			want = append(want, method+" "+path)
		}
	}
	for _, route := range new(API).routes() {
		got = append(got, route.method+" "+route.path)
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))); diff != "" {
		t.Errorf("routes (-described +served):\n%s", diff)
	}
}

func TestWhatIsNoRouteIsAnsweredInJSON(t *testing.T) {
	a, err := New(Options{Config: &config.Config{Kafka: config.Kafka{Connection: config.Connection{Brokers: []string{"127.0.0.1:1"}}}}})
	if err != nil {
		t.Fatal(err)
	}
	defer a.Close()
	for request, want := range map[string]int{"GET /nothing": 404, "DELETE /jobs/x": 405, "GET /jobs/x/confirm": 405, "POST /jobs/x/confirm": 403} {
		method, path, _ := strings.Cut(request, " ")
		w := httptest.NewRecorder()
		a.ServeHTTP(w, httptest.NewRequest(method, Prefix+path, nil))
		if w.Code != want || !strings.Contains(w.Body.String(), "error_code") {
			t.Errorf("%s: got %d %s, want %d", request, w.Code, w.Body, want)
		}
	}
}

func TestBodyIsOneJSONObject(t *testing.T) {
	for _, tc := range []struct {
		contentType, body string
		want              int
	}{
		{"application/json; charset=utf-8", `{"rate":1}` + "\r\n", 0},
		{"application/json", "\ufeff" + `{"rate":1}`, 0},
		{"text/plain", `{"rate":1}`, 415},
		{"application/json", `{"rate":1}{}`, 400},
		{"application/json", ``, 400},
		{"application/json", "{\"rate\":1,\"\xff\":1}", 400},
	} {
		r := &request{Request: httptest.NewRequest(http.MethodPost, "/", strings.NewReader(tc.body)), w: httptest.NewRecorder()}
		r.Header.Set("Content-Type", tc.contentType)
		_, err := decode[confirmation](r)
		if got, _ := errors.AsType[refusal](err); got.status != tc.want {
			t.Errorf("%s %q: got %v, want status %d", tc.contentType, tc.body, err, tc.want)
		}
	}
}

func TestTextThatIsCutShortStaysText(t *testing.T) {
	if d := showData([]byte("abcd€"), 6); d.Text == nil || *d.Text != "abcd" || !d.Truncated {
		t.Errorf("got %+v for text", d)
	}
	if d := showData([]byte("\xffbcdefg"), 6); d.Base64 == nil || *d.Base64 != "/2JjZGVm" || !d.Truncated {
		t.Errorf("got %+v for bytes", d)
	}
}

func TestHiddenPayloadsTakeAnswersAndKeyHashesWithThem(t *testing.T) {
	hiding, backlog := viewer{}, operate.Backlog{KeyHash: "00000000000000ff"}
	planned := operate.ActionResult{Backlogs: []operate.BacklogDiscard{{Backlog: backlog}}}
	shown := hiding.destination(operate.Destination{Error: "an answer"}).Error +
		hiding.backlogs([]operate.Backlog{backlog})[0].KeyHash + hiding.actionResult(planned).Backlogs[0].KeyHash
	if shown != "" {
		t.Errorf("%q is shown", shown)
	}
}

func TestCostlyFigureRestsAndOutlastsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			f    cachedValue[int]
			runs int
		)
		a := &API{ctx: t.Context()}
		compute := func(context.Context) (int, error) {
			time.Sleep(10 * time.Second)
			runs++
			if runs == 3 {
				return 0, errors.New("Kafka is away")
			}
			return runs, nil
		}
		for end := time.Now().Add(225 * time.Second); time.Now().Before(end); time.Sleep(100 * time.Millisecond) {
			f.get(t.Context(), a, compute)
		}
		a.working.Wait()
		if got := f.get(t.Context(), a, compute); runs != 3 || *got.value != 2 || got.err == "" {
			t.Errorf("after %d runs, got %d and %q", runs, *got.value, got.err)
		}
	})
}

func TestFigureIsOverdueWhileKafkaHangsAndAfterNobodyLooked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f, a := cachedValue[int]{maxInterval: maxStateAge}, &API{ctx: t.Context()}
		var takes time.Duration
		overdue := func() bool {
			delay := takes
			return f.get(t.Context(), a, func(context.Context) (int, error) {
				time.Sleep(delay)
				return 1, nil
			}).overdue
		}
		for _, step := range []struct {
			name         string
			after, takes time.Duration
			want         bool
		}{
			{"a quick answer", 0, 0, false},
			{"an answer that is a little late", 2 * time.Second, time.Minute, false},
			{"no answer", minGrace, time.Minute, true},
			{"the answer at last", time.Minute, 0, false},
			{"an old value, while a new one is on its way", time.Hour, 2 * time.Second, true},
			{"the new one", 2 * time.Second, 0, false},
		} {
			time.Sleep(step.after)
			takes = step.takes
			if got := overdue(); got != step.want {
				t.Errorf("%s: overdue is %t", step.name, got)
			}
		}
	})
}
