package test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"reseek/test/internal/scenario"
)

const adminToken, readToken = "hush-admin-0123456789", "hush-reader-0123456789"

// object is a request's JSON.
type object = map[string]any

var apiRouter = sync.OnceValues(func() (routers.Router, error) {
	description, err := openapi3.NewLoader().LoadFromFile("../cmd/reseek/internal/api/openapi.yaml")
	if err != nil {
		return nil, err
	}
	return legacy.NewRouter(description)
})

// client calls /api/v1, and holds every answer, and every request that succeeds, to the OpenAPI file.
type client struct {
	tb    testing.TB
	s     *scenario.Scenario
	http  *http.Client
	base  string
	token string
	seen  strings.Builder // all that it has been told
}

func newClient(tb testing.TB, s *scenario.Scenario) *client {
	base := s.Sidecar.AwaitLog("admin server listening").Attrs["console"]
	c := &client{tb: tb, s: s, http: &http.Client{Transport: &http.Transport{}}, base: base + "api/v1", token: s.Global["admin.token"]}
	tb.Cleanup(c.http.CloseIdleConnections)
	return c
}

// send takes a request such as "GET ~/references", in which ~ stands for the connector's path.
func (c *client) send(request string, body object) (status int, answer []byte) {
	c.tb.Helper()
	method, path, _ := strings.Cut(strings.Replace(request, "~", "/connectors/"+c.s.Name, 1), " ")
	build := func(base string) *http.Request {
		var content io.Reader
		if body != nil {
			text, err := json.Marshal(body)
			c.s.Must(err)
			content = bytes.NewReader(text)
		}
		r, err := http.NewRequestWithContext(c.s.Context(), method, base+path, content)
		c.s.Must(err)
		if body != nil {
			r.Header.Set("Content-Type", "application/json")
		}
		r.Header.Set("Authorization", "Bearer "+c.token)
		return r
	}
	response, err := c.http.Do(build(c.base))
	c.s.Must(err)
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	c.s.Must(err)
	c.seen.Write(answer)

	router, err := apiRouter()
	c.s.Must(err)
	in := &openapi3filter.RequestValidationInput{
		Request: build("/api/v1"),
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, IncludeResponseStatus: true},
	}
	in.Route, in.PathParams, err = router.FindRoute(in.Request)
	c.s.Must(err)
	if response.StatusCode < 300 {
		c.s.Must(openapi3filter.ValidateRequest(c.s.Context(), in))
	}
	out := &openapi3filter.ResponseValidationInput{RequestValidationInput: in, Status: response.StatusCode, Header: response.Header, Options: in.Options}
	c.s.Must(openapi3filter.ValidateResponse(c.s.Context(), out.SetBodyBytes(answer)))
	return response.StatusCode, answer
}

// call requires success, and asks again while the instance is still reading.
func call[T any](c *client, request string, body object) (answer T) {
	c.tb.Helper()
	c.s.Await(request, func() bool {
		status, text := c.send(request, body)
		if status >= 300 {
			c.tb.Fatalf("%s: got %d %s", request, status, text)
		}
		c.s.Must(json.Unmarshal(text, &answer))
		return !bytes.HasPrefix(text, []byte(`{"reading"`))
	})
	return answer
}

func (c *client) expectRefusal(status int, mention, request string, body object) {
	c.tb.Helper()
	if got, answer := c.send(request, body); got != status || !bytes.Contains(answer, []byte(mention)) {
		c.tb.Errorf("%s %.200v: got %d %s, want %d with %q", request, body, got, answer, status, mention)
	}
}

type (
	apiItem struct {
		ID, Version, State, Behind string
		Blocks                     int
		Key                        struct{ Text string }
	}
	apiPage struct {
		Items []apiItem
		Next  string
	}
	apiJob struct {
		ID, State, Error string
		Progress         struct{ Done, Total int }
		Groups           struct {
			Count  int
			Causes []struct {
				Cause, Error string
				Count        int
			}
		}
		Outcome struct {
			Count, Applied, Waiting, Unsent int
			Refused                         []struct{ Why string }
		}
	}
)

// all follows a list to its end.
func (c *client) all(query string) (items []apiItem) {
	c.tb.Helper()
	for cursor := ""; ; {
		page := call[apiPage](c, "GET ~/"+query+cursor, nil)
		if items, cursor = append(items, page.Items...), "&cursor="+page.Next; page.Next == "" {
			return items
		}
	}
}

// job makes a request that answers with a job, and follows that until it has ended or waits to be confirmed.
func (c *client) job(request string, body object) apiJob {
	c.tb.Helper()
	job := call[apiJob](c, request, body)
	c.s.Await("the job to settle", func() bool {
		job = call[apiJob](c, "GET /jobs/"+job.ID, nil)
		return job.State != "queued" && job.State != "counting" && job.State != "applying"
	})
	return job
}

func (c *client) apply(action object) {
	c.tb.Helper()
	job := c.job("POST /jobs/"+c.job("POST ~/actions", action).ID+"/confirm", nil)
	if job.State != "done" || job.Outcome.Applied != job.Outcome.Count {
		c.tb.Fatalf("%v ended with %+v", action, job)
	}
}

func (item apiItem) named(action, list string) object {
	return object{"action": action, "list": list, "records": []object{{"id": item.ID, "version": item.Version}}}
}
