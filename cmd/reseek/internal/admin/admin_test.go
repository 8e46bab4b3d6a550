package admin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type connector struct{ ready atomic.Bool }

func (c *connector) Ready() bool { return c.ready.Load() }

// start returns the address that the server logs.
func start(t *testing.T, connectors map[string]*connector) string {
	t.Helper()
	var log bytes.Buffer
	server, err := Start("127.0.0.1:0", connectors, slog.New(slog.NewJSONHandler(&log, nil)))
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

func TestProbes(t *testing.T) {
	orders, refunds := new(connector), new(connector)
	address := start(t, map[string]*connector{"refunds": refunds, "orders": orders})
	expect := func(path, want string) {
		t.Helper()
		response, err := http.Get("http://" + address + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if got := fmt.Sprint(response.StatusCode, " ", string(body)); got != want+"\n" {
			t.Errorf("%s: got %q (%v), want %q", path, got, err, want)
		}
	}

	expect("/healthz", "200 ok")
	expect("/readyz", "503 not ready: orders, refunds")
	orders.ready.Store(true)
	expect("/readyz", "503 not ready: refunds")
	refunds.ready.Store(true)
	expect("/readyz", "200 ready")
	expect("/debug/pprof/", "404 404 page not found")
}

func TestPortInUseNamesTheRemedy(t *testing.T) {
	address := start(t, nil)
	_, err := Start[*connector](address, nil, slog.New(slog.DiscardHandler))
	for _, want := range []string{address, "admin.listen", "off"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
