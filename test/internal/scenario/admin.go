package scenario

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
)

// AdminServer is the client of one run of an instance, whose admin.listen must be "127.0.0.1:0".
type AdminServer struct {
	Header http.Header // sent with each request

	s       *Scenario
	address string
}

// AdminServer waits until the instance's admin server listens.
func (in *Instance) AdminServer() *AdminServer {
	in.s.tb.Helper()
	return &AdminServer{Header: http.Header{}, s: in.s, address: in.AwaitLog("admin server listening").Attrs["address"]}
}

// Do makes a request and returns the answer.
func (a *AdminServer) Do(method, path string) (status int, body string) {
	a.s.tb.Helper()
	request, err := http.NewRequestWithContext(a.s.Context(), method, "http://"+a.address+path, nil)
	a.s.Must(err)
	request.Header, request.Host, request.Close = a.Header, a.Header.Get("Host"), true
	response, err := http.DefaultClient.Do(request)
	a.s.Must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	a.s.Must(err)
	return response.StatusCode, string(text)
}

// Expect makes a request, requires this status, and returns the body.
func (a *AdminServer) Expect(want int, method, path string) string {
	a.s.tb.Helper()
	status, body := a.Do(method, path)
	if status != want {
		a.s.tb.Fatalf("%s %s: got %d %s, want %d", method, path, status, body, want)
	}
	return body
}

// Metrics returns a connector's series, each written as on the page but without
// the connector's label, such as reseek_references{state="held"}.
func (a *AdminServer) Metrics(c *Connector) map[string]float64 {
	a.s.tb.Helper()
	label := fmt.Sprintf("connector=%q", c.Name)
	without := strings.NewReplacer("{"+label+"}", "", label+",", "", ","+label, "")
	series := map[string]float64{}
	for line := range strings.Lines(a.Expect(http.StatusOK, http.MethodGet, "/metrics")) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), " "); strings.Contains(name, label) {
			number, err := strconv.ParseFloat(value, 64)
			a.s.Must(err)
			series[without.Replace(name)] = number
		}
	}
	return series
}

// AwaitMetrics waits until a connector's series have all these values at once, and returns every one.
func (a *AdminServer) AwaitMetrics(c *Connector, want map[string]float64) (got map[string]float64) {
	a.s.tb.Helper()
	matches := false
	defer func() {
		if !matches {
			a.s.tb.Logf("the last scrape gave %v", got)
		}
	}()
	a.s.Await(fmt.Sprint("the metrics ", want), func() bool {
		got, matches = a.Metrics(c), true
		for name, value := range want {
			if seen, ok := got[name]; !ok || seen != value {
				matches = false
			}
		}
		return matches
	})
	return got
}

// NewWithAdmin is [New] for instances that serve the admin routes.
func NewWithAdmin(tb testing.TB, opts ...Option) *Scenario {
	tb.Helper()
	s := New(tb, opts...)
	s.Global["admin.listen"] = "127.0.0.1:0"
	return s
}

// ProcessMetric returns the value of a series that is not about a connector.
func (a *AdminServer) ProcessMetric(series string) float64 {
	a.s.tb.Helper()
	for line := range strings.Lines(a.Expect(http.StatusOK, http.MethodGet, "/metrics")) {
		if value, found := strings.CutPrefix(line, series+" "); found {
			number, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
			a.s.Must(err)
			return number
		}
	}
	a.s.tb.Fatalf("there is no %s", series)
	return 0
}

// AwaitConnectState waits until Kafka Connect's status route gives a state for the connector and its task. It returns the task's trace.
func (a *AdminServer) AwaitConnectState(c *Connector, want string) string {
	a.s.tb.Helper()
	type state struct{ State, Trace string }
	var status struct {
		Connector state
		Tasks     []state
	}
	a.s.Await(c.Name+" to be "+want, func() bool {
		body := a.Expect(http.StatusOK, http.MethodGet, "/connectors/"+c.Name+"/status")
		a.s.Must(json.Unmarshal([]byte(body), &status))
		return status.Connector.State == want && status.Tasks[0].State == want
	})
	return status.Tasks[0].Trace
}
