package auth

import (
	"crypto/rand"
	"crypto/tls"
	"encoding/base64"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"reseek/test/internal/expect"
	"reseek/test/internal/pki"
	"reseek/test/internal/scenario"
	"reseek/test/internal/tokens"
)

func mutualTLSConfig(authority pki.Authority) *tls.Config {
	return &tls.Config{
		Certificates: []tls.Certificate{authority.Issue("server").TLS()},
		ClientAuth:   tls.RequireAndVerifyClientCert, ClientCAs: authority.Pool(),
	}
}

// behindMutualTLS puts a gateway before the target, and returns its address. It passes on the protocol and the client's name as Via.
func behindMutualTLS(t *testing.T, s *scenario.Scenario, authority pki.Authority) string {
	quiet := log.New(io.Discard, "", 0)
	gateway := httptest.NewUnstartedServer(&httputil.ReverseProxy{ErrorLog: quiet, Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(&url.URL{Scheme: "http", Host: s.Target.Addr()})
		r.Out.Header.Set("Via", r.In.Proto+" "+r.In.TLS.PeerCertificates[0].Subject.CommonName)
	}})
	gateway.TLS, gateway.EnableHTTP2, gateway.Config.ErrorLog = mutualTLSConfig(authority), true, quiet
	gateway.StartTLS()
	t.Cleanup(gateway.Close)
	s.Settings["http.url"] = gateway.URL + "/records"
	return gateway.Listener.Addr().String()
}

// tunnelTo starts a proxy that lets ada:right through to one address, and returns its own.
func tunnelTo(t *testing.T, address string) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Host != address || r.Header.Get("Proxy-Authorization") != "Basic "+base64.StdEncoding.EncodeToString([]byte("ada:right")) {
			w.WriteHeader(http.StatusProxyAuthRequired)
			return
		}
		server, err := net.Dial("tcp", address)
		if err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		defer server.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			defer client.Close()
			_, _ = io.Copy(client, server)
		}()
		_, _ = io.Copy(server, client)
	}))
	t.Cleanup(proxy.Close)
	return proxy.Listener.Addr().String()
}

func TestRotatedClientCertificateIsUsedWithoutARestart(t *testing.T) {
	s := scenario.New(t, scenario.Set("retry.max_attempts", "1"))
	authority := pki.NewAuthority("private")
	s.Settings["http.proxy"] = "http://ada:right@" + tunnelTo(t, behindMutualTLS(t, s, authority))
	stranger := pki.NewAuthority("other").Issue("stranger")
	cert, key := scenario.WriteFile(t, "client.pem", stranger.Cert), scenario.WriteFile(t, "client.key", stranger.Key)
	s.Settings["http.tls.ca"], s.Settings["http.tls.cert_file"], s.Settings["http.tls.key_file"] = strconv.Quote(authority.Cert), cert, key
	via := func(name string) string { return s.AwaitRequests(name, 1)[0].Header.Get("Via") }

	s.Produce("refused")
	s.Sidecar.Start()
	s.AwaitReference("refused", "retrying")
	first := authority.Issue("first")
	s.ReplaceFile(cert, first.Cert)
	s.Sidecar.AwaitLog("cannot reload a secret; its last value stays in use", "file", cert)
	s.ReplaceFile(key, first.Key)
	expect.Equal(t, "the connection", via("refused"), "HTTP/2.0 first")

	release := s.Target.Hang("slow")
	s.Produce("slow")
	expect.Equal(t, "the busy connection", via("slow"), "HTTP/2.0 first")
	second := authority.Issue("second")
	s.ReplaceFile(key, second.Key)
	s.ReplaceFile(cert, second.Cert)
	produced := 0
	s.Await("the second certificate", func() bool {
		produced++
		name := "order-" + strconv.Itoa(produced)
		s.Produce(name)
		return via(name) == "HTTP/2.0 second"
	})
	release()
	s.AwaitFinished()
	expect.Equal(t, "requests for the record that was in flight", len(s.Requests("slow")), 1)
	s.RequireNoDeadLetters()
}

func TestCheckUsesTheCertificatesAndTheProxy(t *testing.T) {
	s := scenario.New(t)
	authority := pki.NewAuthority("private")
	proxy := tunnelTo(t, behindMutualTLS(t, s, authority))
	tokens.New(t, tokens.Options{TLS: mutualTLSConfig(authority)}).Configure(s.Settings, "http.auth.oauth2")
	both := func(key, pem string) {
		s.Settings["http.tls."+key], s.Settings["http.auth.oauth2.tls."+key] = strconv.Quote(pem), strconv.Quote(pem)
	}

	s.Check().ExpectFindings(t, 1,
		"FAIL target cannot use .*unknown authority.* http.tls.ca_file", "FAIL target token server .*unknown authority.* http.auth.oauth2.tls.ca_file")
	both("ca", authority.Cert)
	s.Check().ExpectFindings(t, 1, "FAIL target cannot use .*refused the handshake.* http.tls.cert_file", "FAIL target token server")
	client := authority.Issue("client")
	both("cert", client.Cert)
	both("key", client.Key)
	s.Settings["http.proxy"] = "http://ada:wrong@" + proxy
	s.Check().ExpectFindings(t, 1, "FAIL target .*through the proxy: proxy: 407 .*correct http.proxy", "OK target got a token")
	s.Settings["http.proxy"] = "http://ada:right@" + proxy
	s.Check().ExpectFindings(t, 0, "OK target .*through the proxy.*with the client certificate", "OK target got a token")
	expect.Equal(t, "requests", s.Target.Counts().Requests, 0)
}

func TestFirstTriesRetriesAndRedrivesAreSignedAndAuthenticated(t *testing.T) {
	secret := "whsec_" + base64.StdEncoding.EncodeToString([]byte(rand.Text()))
	s := scenario.New(t, scenario.Set("http.signature.secret", secret), scenario.Set("http.auth.api_key.value", "the-key"))
	s.Target.Answer("order", http.StatusInternalServerError, http.StatusBadRequest, http.StatusOK)
	s.Produce("order")
	s.Sidecar.Start()
	s.AwaitDeadLetter("order")
	s.AwaitFinished()
	s.ExpectReopened([]string{"order"})
	s.Operate(0, "dlq", "redrive", "--yes", s.ID("order").String())
	s.AwaitAccepted("order")

	verifier, err := standardwebhooks.NewWebhook(secret)
	s.Must(err)
	for _, r := range s.AwaitRequests("order", 3) {
		s.Must(verifier.Verify(r.Body, r.Header))
		expect.Equal(t, "webhook-id", r.Header.Get("Webhook-Id"), r.IdempotencyKey())
		expect.Equal(t, "the API key", r.Header.Get("X-Api-Key"), "the-key")
	}
}
