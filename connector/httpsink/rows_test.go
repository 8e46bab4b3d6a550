package httpsink

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"reseek/config"
	"reseek/connector/sink"
)

// tenants is a sink with a table.
type tenants struct {
	*Sink
	t        *testing.T
	settings *config.Connector
}

// newTenants takes the lines of the connector's http section after the table.
func newTenants(t *testing.T, table string, lines ...string) tenants {
	dir := t.TempDir()
	writeTable(t, filepath.Join(dir, "t.yaml"), table)
	last := "method: POST\n    destinations: {by: '{key}', file: t.yaml}"
	settings := &loadHTTP(t, dir, append(lines, last)...).Connectors[0]
	return tenants{newSink(t, settings), t, settings}
}

func writeTable(t *testing.T, path, table string) {
	if err := os.WriteFile(path, []byte(table), 0o600); err != nil {
		t.Fatal(err)
	}
}

func (s tenants) send(name string) sink.Outcome {
	return s.Deliver(s.t.Context(), []sink.Delivery{{Record: order(), Attempt: 1, Destination: name}})[0]
}

func (s tenants) edit(table string) {
	writeTable(s.t, s.settings.Destinations.File, table)
	if news := s.settings.Destinations.ReloadTable(); !news.Loaded {
		s.t.Fatalf("the edit was not taken: %+v", news)
	}
}

func TestRowsKeepTheirTokensApart(t *testing.T) {
	server := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
		client, _, _ := r.BasicAuth()
		if client == "bad" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":"token-of-%s","token_type":"Bearer"}`, client)
	})
	var seen atomic.Value
	target := newTarget(t, func(w http.ResponseWriter, r *http.Request) {
		seen.Store(r.Header.Get("Authorization"))
		http.Error(w, r.Header.Get("Authorization"), http.StatusBadRequest)
	})
	login := func(client string) string {
		return fmt.Sprintf("auth: {oauth2: {token_url: '%s', client_id: %s, client_secret: secret}}", server.URL, client)
	}
	table := fmt.Sprintf("own: {http: {%s}}\nbad: {http: {%s}}\nurl: {http: {url: '%s'}}\ninherits: {http: {timeout: 5s}}\nempty:\n", login("own"), login("bad"), target.URL)
	s := newTenants(t, table, "url: "+target.URL, login("connector"))
	sendAll := func() {
		for name, want := range map[string]string{"own": "Bearer token-of-own", "url": "", "inherits": "Bearer token-of-connector", "empty": "Bearer token-of-connector"} {
			if outcome := s.send(name); seen.Load() != want || strings.Contains(outcome.Answer, "token-of") {
				t.Errorf("%s sent %q, want %q; its outcome is %+v", name, seen.Load(), want, outcome)
			}
		}
	}
	sendAll()
	connections := target.connections.Load()
	s.edit("new:\n" + table)
	sendAll()
	if server.requests.Load() != 2 || target.connections.Load() != connections {
		t.Errorf("after another row's edit: %d tokens, and %d more connections", server.requests.Load(), target.connections.Load()-connections)
	}
	for _, name := range []string{"bad", "unknown"} {
		if got := s.send(name); got.Result != sink.Unreachable || got.Scope.Kind != sink.DestinationScope {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestAClientCertificateServesOnlyItsRow(t *testing.T) {
	target := unstartedTarget(t, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusOK + len(r.TLS.PeerCertificates))
	})
	target.TLS, target.Config.ErrorLog = &tls.Config{ClientAuth: tls.RequestClientCert}, log.New(io.Discard, "", 0)
	target.StartTLS()
	der, err := x509.MarshalPKCS8PrivateKey(target.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	cert := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: target.Certificate().Raw})
	pair := fmt.Sprintf("cert: %q, key: %q", cert, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
	s := newTenants(t, fmt.Sprintf(`
own: {http: {url: '%s', tls: {%s}}}
none: {http: {url: '%[1]s'}}
inherits: {http: {headers: {A: b}}}
misnamed: {http: {url: '%[1]s', tls: {server_name: other.test}}}
`, target.URL, pair), "url: "+target.URL, fmt.Sprintf("tls: {ca: %q, %s}", cert, pair))
	for _, name := range []string{"own", "none", "inherits", "none"} {
		if got := s.send(name); got.Result != sink.Delivered || (got.Status == http.StatusOK) != (name == "none") {
			t.Errorf("%s: got %+v, where 201 means a client certificate", name, got)
		}
	}
	wantOutcome(t, s.send("misnamed"), unreachable(sink.DestinationScope, "TLS: certificate is for another host"))
	target.Close()
	wantOutcome(t, s.send("misnamed"), unreachable(sink.TargetScope, "connection refused"))
}

func TestARequestOutlivesItsRowAndAnothersTimeOut(t *testing.T) {
	arrived, finish := make(chan struct{}), make(chan struct{})
	target := newTarget(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/hangs" {
			<-r.Context().Done()
			return
		}
		close(arrived)
		<-finish
	})
	s := newTenants(t, fmt.Sprintf("slow: {http: {url: '%s'}}\nhangs: {http: {url: '%[1]s/hangs', timeout: 200ms}}\n", target.URL))
	outcome := make(chan sink.Outcome)
	go func() { outcome <- s.send("slow") }()
	<-arrived
	if got := s.send("hangs"); !strings.HasPrefix(got.Cause, "timed out") {
		t.Errorf("got %+v", got)
	}
	s.edit("{}\n")
	s.rows.evictUnused(time.Time{})
	close(finish)
	wantOutcome(t, <-outcome, delivered)
	if pools, rows := len(s.rows.pools.byKey), len(s.rows.byName); pools+rows > 0 || target.requests.Load() > 2 {
		t.Errorf("%d pools and %d rows are left, after %d requests", pools, rows, target.requests.Load())
	}
}

func TestIdleConnectionsAreSharedAndBounded(t *testing.T) {
	var table string
	var targets []*target
	for n := range 6 {
		targets = append(targets, newTarget(t, accept))
		table += fmt.Sprintf("a%d: {http: {url: '%s/a'}}\nb%[1]d: {http: {url: '%[2]s/b'}}\n", n, targets[n].URL)
	}
	s := newTenants(t, table)
	s.rows.pools.limit = 3
	for n, target := range targets {
		wantOutcome(t, s.send(fmt.Sprint("a", n)), delivered)
		wantOutcome(t, s.send(fmt.Sprint("b", n)), delivered)
		if open := s.rows.pools.open.Load(); open > 3 || target.connections.Load() != 1 {
			t.Errorf("host %d saw %d connections, and %d are open", n, target.connections.Load(), open)
		}
	}
	s.rows.evictUnused(time.Now())
	if open := s.rows.pools.open.Load(); open != 0 {
		t.Errorf("idle rows keep %d connections", open)
	}
}

func TestASplitBatchTakesOneSlotOfItsDestination(t *testing.T) {
	target := newTarget(t, accept)
	s := newTenants(t, "acme:\n", "url: '"+target.URL+"/{offset}'", "batch: {max_records: 8}")
	batch := deliveriesOf(slices.Repeat([]string{"1"}, 8)...)
	for i := range batch {
		batch[i].Destination = "acme"
	}
	s.Deliver(t.Context(), batch)
	if requests, connections := target.requests.Load(), target.connections.Load(); requests != 8 || connections != 1 {
		t.Errorf("%d requests came on %d connections", requests, connections)
	}
}
