package interop

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"reseek/test/internal/expect"
	"reseek/test/internal/nginx"
	"reseek/test/internal/pki"
	"reseek/test/internal/scenario"
	"reseek/test/internal/stored"
	"reseek/test/internal/target"
)

// nginxSite tells the target by which protocol and on which connection each request came.
const nginxSite = `
	access_log off;
	upstream target { server %s; keepalive 64; }
	server {
		listen %s %s;
		ssl_certificate server.pem;
		ssl_certificate_key server.pem;
		%s
		location / {
			proxy_pass http://target;
			proxy_http_version 1.1;
			proxy_set_header Connection "";
			proxy_set_header Seen-Protocol $server_protocol;
			proxy_set_header Seen-Connection $connection;
		}
	}
`

// nginxRoute is a way to reach nginx.
type nginxRoute struct {
	name            string
	listen          string // nginx's parameters
	scheme, version string // reseek's settings
	protocol        string // as nginx names it
}

var nginxRoutes = []nginxRoute{
	{"HTTP1", "", "http", "auto", "HTTP/1.1"},
	{"HTTP1 with TLS", "ssl http2", "https", "1.1", "HTTP/1.1"},
	{"HTTP2", "http2", "http", "2", "HTTP/2.0"},
	{"HTTP2 with TLS", "ssl http2", "https", "auto", "HTTP/2.0"},
}

// throughNginx runs a scenario on each route, with these directives in nginx's server block. The instance is not yet started.
func throughNginx(t *testing.T, directives string, story func(*testing.T, *scenario.Scenario, nginxRoute)) {
	t.Parallel()
	for _, route := range nginxRoutes {
		t.Run(route.name, func(t *testing.T) {
			s := scenario.New(t)
			startNginx(t, s, route, directives)
			story(t, s, route)
			for _, request := range s.Target.Requests() {
				if got := request.Header.Get("Seen-Protocol"); got != route.protocol {
					t.Fatalf("%s came by %s, want %s", request.ID, got, route.protocol)
				}
			}
		})
	}
}

func startNginx(t *testing.T, s *scenario.Scenario, route nginxRoute, directives string) {
	dir := t.TempDir()
	authority := pki.NewAuthority("ours")
	pair := authority.Issue("nginx")
	s.Must(os.WriteFile(filepath.Join(dir, "server.pem"), []byte(pair.Cert+pair.Key), 0o600))
	site := func(listen string) string {
		return fmt.Sprintf(nginxSite, s.Target.Addr(), listen, route.listen, directives)
	}
	server, err := nginx.Start(dir, site, os.Stderr)
	s.Must(err)
	t.Cleanup(server.Close)
	s.Settings["http.url"], s.Settings["http.version"] = route.scheme+"://"+server.Addr+"/records", route.version
	if route.scheme == "https" {
		s.Settings["http.tls.ca"] = strconv.Quote(authority.Cert)
	}
}

// expectSentOnce also fails for a record that spent an attempt on the way to the target.
func expectSentOnce(t *testing.T, s *scenario.Scenario, names []string) {
	t.Helper()
	repeated := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		requests := s.Requests(name)
		return len(requests) == 1 && requests[0].Attempt == 1
	})
	if len(repeated) > 0 {
		t.Errorf("%d of %d records were not sent just once, such as %v", len(repeated), len(names), s.Requests(repeated[0]))
	}
}

func connectionsToNginx(s *scenario.Scenario) int {
	seen := map[string]bool{}
	for _, request := range s.Target.Requests() {
		seen[request.Header.Get("Seen-Connection")] = true
	}
	return len(seen)
}

// slowly keeps requests in flight for long enough that a broken connection would take some with it.
var slowly = target.InTurn(target.Reply{Delay: 20 * time.Millisecond})

func TestNginxEndsConnectionsAndNothingRepeats(t *testing.T) {
	const perConnection = 50
	throughNginx(t, fmt.Sprintf("keepalive_requests %d;", perConnection), func(t *testing.T, s *scenario.Scenario, _ nginxRoute) {
		s.Settings["concurrency"] = "8"
		names := scenario.Names("order-%d", 12*perConnection)
		s.Produce(names...)
		s.Sidecar.Start()
		s.AwaitAccepted(names...)
		s.AwaitFinished()
		expectSentOnce(t, s, names)
		if got := connectionsToNginx(s); got < len(names)/perConnection {
			t.Errorf("nginx ended too few connections for the test to tell: there were %d", got)
		}
	})
}

func TestNginxRefusesALargeKeyAlone(t *testing.T) {
	throughNginx(t, "", func(t *testing.T, s *scenario.Scenario, route nginxRoute) {
		s.Settings["retry.max_attempts"] = "3"
		s.Target.ScriptAll(slowly)
		others := scenario.Names("order-%d", 600)
		large := s.Named("large")
		large.Key = []byte(strings.Repeat("k", 20_000))
		s.Produce(others[:200]...)
		s.ProduceRecords(large)
		s.Produce(others[200:]...)
		s.Sidecar.Start()

		s.AwaitAccepted(others...)
		letter := s.AwaitDeadLetter("large")
		expectSentOnce(t, s, others)
		reason, hint := stored.Rejected, "Request Header Or Cookie Too Large"
		if route.protocol == "HTTP/2.0" { // nginx closes the connection without an answer
			reason, hint = stored.Exhausted, "the key and headers take 19 KiB"
		}
		expect.Equal(t, "the reason", letter.Reason, reason)
		if why := letter.Header("__connect.errors.exception.message"); !strings.Contains(why, hint) {
			t.Errorf("the dead letter says %q", why)
		}
	})
}

func TestNginxRefusesALargeBodyAlone(t *testing.T) {
	throughNginx(t, "client_max_body_size 100k;", func(t *testing.T, s *scenario.Scenario, _ nginxRoute) {
		s.Target.ScriptAll(slowly)
		others := scenario.Names("order-%d", 200)
		fits, large := "fits:"+strings.Repeat("v", 90<<10), "large:"+strings.Repeat("v", 800<<10)
		s.Produce(slices.Concat(others[:100], []string{fits, large}, others[100:])...)
		s.Sidecar.Start()

		s.AwaitAccepted(append(others, fits)...)
		expect.Equal(t, "the status", s.AwaitDeadLetter(large).Status, http.StatusRequestEntityTooLarge)
		expectSentOnce(t, s, others)
	})
}

func TestNginxGzipsAFailure(t *testing.T) {
	// nginx gzips only a few statuses, and 404 is one of them.
	throughNginx(t, "gzip on; gzip_types *; gzip_min_length 1;", func(t *testing.T, s *scenario.Scenario, _ nginxRoute) {
		s.Settings["http.headers.Accept-Encoding"] = "gzip"
		s.Target.Script("missing", target.InTurn(target.Reply{Status: http.StatusNotFound, Body: "there is no such customer"}))
		s.Produce("missing")
		s.Sidecar.Start()
		if ref := s.AwaitReference("missing", stored.Retrying); !strings.Contains(string(ref.Raw.Value), "there is no such customer") {
			t.Errorf("the reference is %s", ref)
		}
	})
}

func TestNginxGetsNewConnectionsUnderSteadyLoad(t *testing.T) {
	throughNginx(t, "keepalive_requests 1000000;", func(t *testing.T, s *scenario.Scenario, _ nginxRoute) {
		// One request at a time, so that only its age can end the use of a connection.
		s.Settings["concurrency"], s.Settings["http.max_connection_age"] = "1", "1s"
		s.Target.ScriptAll(slowly)
		names := scenario.Names("order-%d", 75)
		s.Produce(names...)
		s.Sidecar.Start()
		s.AwaitAccepted(names...)
		expectSentOnce(t, s, names)
		if got := connectionsToNginx(s); got < 2 {
			t.Errorf("%d connection served for over 1.5 s", got)
		}
	})
}
