package main

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestConfigArgument(t *testing.T) {
	for _, tc := range []struct {
		line, path string
		ok         bool
	}{
		{"/reseek run", "", true},
		{"/reseek run -c a.yaml", "a.yaml", true},
		{"/reseek --config=a.yaml run --connector orders", "a.yaml", true},
		{"/sbin/docker-init -- /reseek run -ca.yaml", "a.yaml", true},
		{"/reseek demo", "", false},
		{"/bin/sh -c script", "", false},
		{"/pause", "", false},
		{"", "", false},
	} {
		if path, ok := configArgument(strings.Split(tc.line, " ")); path != tc.path || ok != tc.ok {
			t.Errorf("%q gives %q, %t; want %q, %t", tc.line, path, ok, tc.path, tc.ok)
		}
	}
}

func TestHealthWithoutAHealthyServer(t *testing.T) {
	other := httptest.NewServer(http.RedirectHandler("/login", http.StatusFound))
	defer other.Close()
	for _, tc := range []struct {
		args, listen string
		status       int
		want         string
	}{
		{"health", "off", exitDone, "not checked"},
		{"health --ready", "off", exitFailed, "give it an address"},
		{"health", "127.0.0.1:0", exitFailed, "fixed port"},
		{"health", other.Listener.Addr().String(), exitFailed, "/healthz answered 302"},
		{"health --pid 0", "off", exitFailed, "cannot inspect process 0"},
		{"health --pid 0 -c a.yaml", "off", exitUsage, "config pid"},
		{"health", "nonsense", exitUsage, "RESEEK_ADMIN__LISTEN"},
	} {
		p := start(t, []string{
			"RESEEK_KAFKA__BROKERS=127.0.0.1:1", "RESEEK_ADMIN__LISTEN=" + tc.listen,
			"RESEEK_CONNECTORS__ORDERS__TOPICS=orders", "RESEEK_CONNECTORS__ORDERS__HTTP__URL=http://127.0.0.1:1",
		}, strings.Fields(tc.args)...)
		p.awaitExit(tc.status)
		if got := p.stdout.String() + p.stderr.String(); !strings.Contains(got, tc.want) {
			t.Errorf("%s with %s printed %q, want %q", tc.args, tc.listen, got, tc.want)
		}
	}
}
