// Package adminapi is a client of /api/v1. It checks every answer, and every request that succeeds, against the OpenAPI file.
package adminapi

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

// Object is a request's JSON.
type Object = map[string]any

var openAPIRouter = sync.OnceValues(func() (routers.Router, error) {
	description, err := openapi3.NewLoader().LoadFromFile("../../cmd/reseek/internal/api/openapi.yaml")
	if err != nil {
		return nil, err
	}
	return legacy.NewRouter(description)
})

// Client talks to the first instance of a scenario.
type Client struct {
	HTTP  *http.Client
	Token string
	Seen  strings.Builder // the body of every answer so far

	tb   testing.TB
	s    *scenario.Scenario
	base string
}

// New waits until the admin server listens. The client has the scenario's admin.token.
func New(tb testing.TB, s *scenario.Scenario) *Client {
	base := s.Sidecar.AwaitLog("admin server listening").Attrs["console"]
	c := &Client{tb: tb, s: s, HTTP: &http.Client{Transport: &http.Transport{}}, base: base + "api/v1", Token: s.Global["admin.token"]}
	tb.Cleanup(c.HTTP.CloseIdleConnections)
	return c
}

// Send takes a request such as "GET ~/references", in which ~ stands for the connector's path.
func (c *Client) Send(request string, body Object) (status int, answer []byte) {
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
		r.Header.Set("Authorization", "Bearer "+c.Token)
		return r
	}
	response, err := c.HTTP.Do(build(c.base))
	c.s.Must(err)
	defer response.Body.Close()
	answer, err = io.ReadAll(response.Body)
	c.s.Must(err)
	c.Seen.Write(answer)

	router, err := openAPIRouter()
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

// Call requires success, and asks again while the instance is still reading.
func Call[T any](c *Client, request string, body Object) (answer T) {
	c.tb.Helper()
	c.s.Await(request, func() bool {
		status, text := c.Send(request, body)
		if status >= 300 {
			c.tb.Fatalf("%s: got %d %s", request, status, text)
		}
		c.s.Must(json.Unmarshal(text, &answer))
		return !bytes.HasPrefix(text, []byte(`{"reading"`))
	})
	return answer
}

// ExpectRefusal requires an answer with this status, whose body contains mention.
func (c *Client) ExpectRefusal(status int, mention, request string, body Object) {
	c.tb.Helper()
	if got, answer := c.Send(request, body); got != status || !bytes.Contains(answer, []byte(mention)) {
		c.tb.Errorf("%s %.200v: got %d %s, want %d with %q", request, body, got, answer, status, mention)
	}
}

type (
	// Item is a reference or a dead letter in a list.
	Item struct {
		ID, Version, State, Behind string
		Blocks                     int
		Key                        struct{ Text string }
	}
	// Page is a part of a list.
	Page struct {
		Items []Item
		Next  string
	}
	// Job is a scan or an action.
	Job struct {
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

// All follows a list to its end.
func (c *Client) All(query string) (items []Item) {
	c.tb.Helper()
	for cursor := ""; ; {
		page := Call[Page](c, "GET ~/"+query+cursor, nil)
		items = append(items, page.Items...)
		if page.Next == "" {
			return items
		}
		cursor = "&cursor=" + page.Next
	}
}

// RunJob makes a request that answers with a job, and follows the job until it has ended or waits to be confirmed.
func (c *Client) RunJob(request string, body Object) Job {
	c.tb.Helper()
	job := Call[Job](c, request, body)
	c.s.Await("the job to settle", func() bool {
		job = Call[Job](c, "GET /jobs/"+job.ID, nil)
		return job.State != "queued" && job.State != "counting" && job.State != "applying"
	})
	return job
}

// Apply starts an action, confirms it, and requires that it is applied to every record that it counted.
func (c *Client) Apply(action Object) {
	c.tb.Helper()
	job := c.RunJob("POST /jobs/"+c.RunJob("POST ~/actions", action).ID+"/confirm", nil)
	if job.State != "done" || job.Outcome.Applied != job.Outcome.Count {
		c.tb.Fatalf("%v ended with %+v", action, job)
	}
}

// Action returns the request for an action on this version of the item.
func (item Item) Action(action, list string) Object {
	return Object{"action": action, "list": list, "records": []Object{{"id": item.ID, "version": item.Version}}}
}
