package admin

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"reseek/cmd/reseek/internal/supervisor"
	"reseek/config"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// connector stands still, and remembers what it was asked to do.
type connector struct {
	settings config.Connector
	status   supervisor.Status
	refusal  error
	asked    []string
}

func newConnector(name string, state supervisor.State) *connector {
	return &connector{settings: config.Connector{Name: name}, status: supervisor.Status{State: state}}
}

func (c *connector) Settings() *config.Connector               { return &c.settings }
func (c *connector) Ready() bool                               { return c.status.State == supervisor.Running }
func (c *connector) Status() supervisor.Status                 { return c.status }
func (c *connector) History() []supervisor.Step                { return nil }
func (c *connector) Pause(_ context.Context, by string) error  { return c.ask("pause by " + by) }
func (c *connector) Resume(_ context.Context, by string) error { return c.ask("resume by " + by) }
func (c *connector) Restart()                                  { _ = c.ask("restart") }

func (c *connector) ask(what string) error {
	c.asked = append(c.asked, what)
	return c.refusal
}

func options(listen, token string, connectors ...Connector) Options {
	return Options{
		Config:     &config.Config{Kafka: config.Kafka{Connection: config.Connection{Brokers: []string{"127.0.0.1:1"}}}, Admin: config.Admin{Listen: listen, Token: config.NewSecret(token)}},
		Connectors: connectors,
		Metrics:    http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), Log: slog.New(slog.DiscardHandler),
	}
}

// serve answers a request such as "GET /healthz" as if bound to opts' address, without a socket.
func serve(opts Options, request string, headers ...string) *httptest.ResponseRecorder {
	method, path, _ := strings.Cut(request, " ")
	r := httptest.NewRequest(method, path, nil)
	r.Host, r.RemoteAddr = "localhost:8480", "127.0.0.1:50000"
	for _, header := range headers {
		if name, value, _ := strings.Cut(header, ": "); name == "Host" {
			r.Host = value
		} else {
			r.Header.Set(name, value)
		}
	}
	w := httptest.NewRecorder()
	opts.pausing = make(chan struct{}, 1)
	newHandler(opts, netip.MustParseAddrPort(opts.Config.Admin.Listen), http.NotFoundHandler()).ServeHTTP(w, r)
	return w
}

func summary(w *httptest.ResponseRecorder) string {
	return strings.TrimSpace(fmt.Sprint(w.Code, " ", w.Body))
}

func TestProbes(t *testing.T) {
	orders, refunds := newConnector("orders", supervisor.Starting), newConnector("refunds", supervisor.Failed)
	expect := func(path, want string) {
		t.Helper()
		if got := summary(serve(options("127.0.0.1:8480", "", orders, refunds), "GET "+path)); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}

	expect("/healthz", "200 ok")
	expect("/readyz", "503 not ready: orders, refunds")
	orders.status.State = supervisor.Running
	expect("/readyz", "503 not ready: refunds")
	refunds.status.State = supervisor.Running
	expect("/readyz", "200 ready")
	expect("/debug/pprof/", "404 404 page not found")
}

// start returns the address that the server logs.
func start(t *testing.T) string {
	t.Helper()
	var log bytes.Buffer
	opts := options("127.0.0.1:0", "")
	opts.Log = slog.New(slog.NewJSONHandler(&log, nil))
	server, err := Start(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	var line struct{ Address string }
	if err := json.Unmarshal(log.Bytes(), &line); err != nil {
		t.Fatal(err)
	}
	return line.Address
}

func TestServerOnLoopbackNeedsNoToken(t *testing.T) {
	response, err := http.Get("http://" + start(t) + "/connectors")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, err := io.ReadAll(response.Body); string(body) != "[]\n" {
		t.Errorf("got %s %q (%v), want an empty list", response.Status, body, err)
	}
}

func TestPortInUseNamesTheRemedy(t *testing.T) {
	address := start(t)
	_, err := Start(options(address, ""))
	for _, want := range []string{address, "admin.listen", "off"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
