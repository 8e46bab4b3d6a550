package admin

import (
	"encoding/base64"
	"strings"
	"testing"

	"reseek/cmd/reseek/internal/supervisor"
	"reseek/config"
)

func TestAccess(t *testing.T) {
	const (
		loopback, everywhere = "127.0.0.1:8480", "[::]:8480"
		token                = "0123456789abcdef"
		bearer               = "Authorization: Bearer " + token
		link                 = "Sec-Fetch-Site: cross-site;Sec-Fetch-Mode: navigate;Sec-Fetch-Dest: "
		pause                = "PUT /connectors/orders/pause"
	)
	basic := func(pair string) string {
		return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(pair))
	}
	for _, tc := range []struct {
		name, bound, token, request string
		headers                     string // separated by semicolons
		want                        int
		remedy                      string
	}{
		{"loopback needs no token", loopback, "", pause, "", 202, ""},
		{"nor does IPv6's", "[::1]:8480", "", pause, "Host: [::1]:8480", 202, ""},
		{"nor IPv4's in 16 bytes", "[::ffff:127.0.0.1]:8480", "", pause, "", 202, ""},
		{"a token that is set is asked for on loopback too", loopback, token, pause, "", 401, "Bearer"},
		{"a tunnel has another port", loopback, "", pause, "Host: 127.0.0.1:9000", 202, ""},
		{"HTTP/1.0 has no host", loopback, "", "GET /healthz", "Host: ", 200, ""},
		{"a foreign host", loopback, "", pause, "Host: example.com:8480", 403, "use localhost"},
		{"a foreign host that looks local", loopback, "", pause, "Host: 127.0.0.1.example.com", 403, "use localhost"},
		{"a foreign host reads no metrics", loopback, "", "GET /metrics", "Host: example.com", 403, "use localhost"},
		{"a foreign host with the token", loopback, token, pause, bearer + ";Host: example.com", 403, "use localhost"},
		{"a cross-site request", loopback, "", pause, "Sec-Fetch-Site: cross-site", 403, "another site"},
		{"a cross-site read", loopback, "", "GET /metrics", "Sec-Fetch-Site: cross-site", 403, "another site"},
		{"a page on another port", loopback, "", pause, "Sec-Fetch-Site: same-site", 403, "another site"},
		{"an old browser on another port", loopback, "", pause, "Origin: http://localhost:3000", 403, "another site"},
		{"a sandboxed page", loopback, "", pause, "Origin: null", 403, "another site"},
		{"the server's own page", loopback, "", pause, "Sec-Fetch-Site: same-origin;Origin: http://localhost:8480", 202, ""},
		{"its own page in an old browser", loopback, "", pause, "Origin: http://localhost:8480", 202, ""},
		{"an address that was typed", loopback, "", "GET /connectors", "Sec-Fetch-Site: none", 200, ""},
		{"a link to the console", loopback, "", "GET /", link + "document", 200, "<title>"},
		{"the console in a frame", loopback, "", "GET /", link + "iframe", 403, "another site"},
		{"a link to anything else", loopback, "", "GET /api/v1/connectors", link + "document", 403, "another site"},
		{"a form that posts to the console", loopback, "", "POST /", link + "document", 403, "another site"},

		{"a browser gets the page that asks for the token", everywhere, token, "GET /", "Accept: text/html", 401, "<title>"},
		{"and its files", everywhere, token, "GET /console/main.js", "", 200, "import"},
		{"but no list of them", everywhere, token, "GET /console/", "", 404, ""},
		{"health is open", everywhere, token, "GET /healthz", "Host: example.com", 200, ""},
		{"readiness is open", everywhere, "", "GET /readyz", "Host: example.com", 200, ""},
		{"metrics are open", everywhere, token, "GET /metrics", "Host: example.com", 200, ""},
		{"no token is configured", everywhere, "", pause, "", 403, "set admin.token"},
		{"an empty token does not match none", everywhere, "", pause, "Authorization: Bearer ", 403, "set admin.token"},
		{"one address is off loopback too", "192.0.2.1:8480", "", "GET /connectors", "", 403, "set admin.token"},
		{"a local peer may be a proxy", everywhere, token, pause, "", 401, "Bearer"},
		{"a read needs the token", everywhere, token, "GET /connectors/orders/status", "", 401, "Bearer"},
		{"so does a route that does not exist", everywhere, token, "GET /api/v1/connectors", "", 401, "Bearer"},
		{"and the root", everywhere, token, "GET /", "", 401, "Bearer"},
		{"a wrong token", everywhere, token, pause, bearer + "0", 401, "Bearer"},
		{"the token in the query", everywhere, token, pause + "?token=" + token, "", 401, "Bearer"},
		{"the token", everywhere, token, pause, bearer + ";Host: example.com", 202, ""},
		{"the token as a password", everywhere, token, pause, basic("monitor:" + token), 202, ""},
		{"a wrong password", everywhere, token, pause, basic(token + ":"), 401, "Bearer"},
		{"a remembered password", everywhere, token, pause, basic(":"+token) + ";Sec-Fetch-Site: cross-site", 403, "another site"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			orders := newConnector("orders", supervisor.Running)
			w := serve(options(tc.bound, tc.token, orders), tc.request, strings.FieldsFunc(tc.headers, func(r rune) bool { return r == ';' })...)
			if body := w.Body.String(); w.Code != tc.want || !strings.Contains(body, tc.remedy) || strings.Contains(body, token) {
				t.Errorf("got %s, want %d with %q and without the token", summary(w), tc.want, tc.remedy)
			}
			if acted := len(orders.asked) > 0; acted != (tc.want == 202) {
				t.Errorf("the connector was asked to %q", orders.asked)
			}
		})
	}
}

func TestReadTokenChangesNothing(t *testing.T) {
	const reader = "fedcba9876543210"
	// Alone, beside a token, and equal to it as after a careless rotation.
	for _, token := range []string{"", "0123456789abcdef", reader} {
		orders := newConnector("orders", supervisor.Running)
		opts := options("127.0.0.1:8480", token, orders)
		opts.Config.Admin.ReadToken = config.NewSecret(reader)
		for request, want := range map[string]int{
			"GET /connectors/orders/status": 200, "PUT /connectors/orders/pause": 403, "POST /connectors/orders/restart": 403,
		} {
			if w := serve(opts, request, "Authorization: Bearer "+reader); w.Code != want {
				t.Errorf("%s: got %s, want %d", request, summary(w), want)
			}
			if w := serve(opts, request); w.Code != 401 {
				t.Errorf("%s without a token: got %s", request, summary(w))
			}
		}
		if len(orders.asked) > 0 {
			t.Errorf("the connector was asked to %q", orders.asked)
		}
	}
}
