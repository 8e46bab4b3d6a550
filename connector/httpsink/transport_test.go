package httpsink

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"reseek/connector/sink"
)

// selfSigned returns a certificate for a client or a loopback server, and its key, as one PEM text.
func selfSigned(t *testing.T, name string) string {
	t.Helper()
	public, private, keyErr := ed25519.GenerateKey(rand.Reader)
	template := &x509.Certificate{Subject: pkix.Name{CommonName: name}, IPAddresses: []net.IP{{127, 0, 0, 1}}, NotAfter: time.Now().Add(time.Hour)}
	cert, certErr := x509.CreateCertificate(rand.Reader, template, template, public, private)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	if err := errors.Join(keyErr, certErr, err); err != nil {
		t.Fatal(err)
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})) + string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
}

// mutualTarget offers HTTP/2 and HTTP/1.1 to the given clients only, and returns its own certificate too.
func mutualTarget(t *testing.T, handle http.HandlerFunc, clients ...string) (_ *target, ca string) {
	t.Helper()
	ca = selfSigned(t, "target")
	pair, err := tls.X509KeyPair([]byte(ca), []byte(ca))
	if err != nil {
		t.Fatal(err)
	}
	target := unstartedTarget(t, handle)
	target.Config.ErrorLog, target.EnableHTTP2 = log.New(io.Discard, "", 0), true
	target.TLS = &tls.Config{
		Certificates: []tls.Certificate{pair}, NextProtos: []string{"h2", "http/1.1"},
		ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool(),
	}
	target.TLS.ClientCAs.AppendCertsFromPEM([]byte(strings.Join(clients, "")))
	target.StartTLS()
	return target, ca
}

const mutualTLS = "tls: {ca_file: ca, cert_file: pair, key_file: pair}"

func TestRotationTakesEffectWhileConnectionsAreBusy(t *testing.T) {
	for version, proto := range map[string]string{"auto": "HTTP/2.0", "2": "HTTP/2.0", "1.1": "HTTP/1.1"} {
		t.Run(version, func(t *testing.T) {
			old, next := selfSigned(t, "old"), selfSigned(t, "next")
			arrived, release := make(chan struct{}), make(chan struct{})
			target, ca := mutualTarget(t, func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Kafka-Key") == "slow" {
					close(arrived)
					<-release
				}
				http.Error(w, r.Proto+" "+r.TLS.PeerCertificates[0].Subject.CommonName, http.StatusTeapot)
			}, old, next)
			s := newSinkWithFiles(t, "url: '"+target.URL+"', version: "+version+", "+mutualTLS, "ca", ca, "pair", old)
			wantClient := func(got sink.Outcome, name string) {
				t.Helper()
				if got.Answer != proto+" "+name+"\n" {
					t.Errorf("got %+v, want %s from %s", got, proto, name)
				}
			}
			slow, ended := order(), make(chan sink.Outcome, 1)
			slow.Key = []byte("slow")
			go func() { ended <- deliver(t, s.Sink, slow) }()
			select {
			case <-arrived:
			case got := <-ended:
				t.Fatalf("got %+v", got)
			}
			wantClient(deliver(t, s.Sink, order()), "old")

			s.rotate("pair", next)
			wantClient(deliver(t, s.Sink, order()), "next")
			opened := target.connections.Load()
			wantClient(deliver(t, s.Sink, order()), "next")
			if got := target.connections.Load() - opened; got != 0 {
				t.Errorf("%d more connections after the first with the new certificate", got)
			}

			s.rotate("ca", old)
			wantOutcome(t, deliver(t, s.Sink, order()), sink.Outcome{Result: sink.Unreachable, Scope: sink.Scope{Kind: sink.TargetScope}, Cause: "TLS: certificate is signed by an unknown authority"})
			close(release)
			wantClient(<-ended, "old")
		})
	}
}

func TestARefusedClientCertificateIsNeverTheRecordsFault(t *testing.T) {
	for _, version := range []string{"auto", "1.1"} {
		target, ca := mutualTarget(t, accept, selfSigned(t, "known"))
		record := order()
		record.Value = make([]byte, 256<<10) // still being written when the target hangs up
		for _, settings := range []string{mutualTLS, "tls: {ca_file: ca}"} {
			s := newSinkWithFiles(t, "url: '"+target.URL+"', version: "+version+", "+settings, "ca", ca, "pair", selfSigned(t, "stranger"))
			for range 20 {
				if got := deliver(t, s.Sink, record); got.Result != sink.Unreachable && got.Result != sink.Unavailable {
					t.Errorf("%s, %s: got %+v", version, settings, got)
				}
			}
			if _, err := s.Probe(t.Context()); err == nil || !strings.Contains(err.Error(), "refused the handshake") {
				t.Errorf("%s, %s: the probe gave %v", version, settings, err)
			}
		}
	}
}

func TestProbeTellsWhetherATargetSpeaksHTTP2WithoutTLS(t *testing.T) {
	t.Parallel()
	target := unstartedTarget(t, accept)
	target.Config.Protocols = new(http.Protocols)
	target.Config.Protocols.SetUnencryptedHTTP2(true)
	target.Start()
	if _, err := newSinkWithFiles(t, "version: 2, url: '"+target.URL+"'").Probe(t.Context()); err != nil {
		t.Errorf("probing a target that has HTTP/2 gave %v", err)
	}

	_, err := newSinkWithFiles(t, "version: 2, url: '"+newTarget(t, accept).URL+"'").Probe(t.Context())
	if err == nil || !strings.Contains(err.Error(), "does not speak HTTP/2") {
		t.Errorf("probing a target that has only HTTP/1.1 gave %v", err)
	}
}

// splice joins client to the target until either hangs up.
func splice(client net.Conn, to *target) {
	defer client.Close()
	server, err := net.Dial("tcp", to.Listener.Addr().String())
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client)
	}()
	_, _ = io.Copy(client, server)
}

// httpProxy lets ada:right through to one target.
func httpProxy(t *testing.T, to *target) *target {
	t.Helper()
	return newTarget(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != basicAuth("ada", "right"):
			rawAnswer("HTTP/1.1 407 not "+r.Header.Get("Proxy-Authorization")+"\r\n\r\n")(w, r)
		case r.Method != http.MethodConnect:
			to.Config.Handler.ServeHTTP(w, r)
		default:
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
				splice(conn, to)
			}
		}
	})
}

func TestAProxysRefusalIsAnOutageUntilItsPasswordRotates(t *testing.T) {
	pair := selfSigned(t, "client")
	secure, ca := mutualTarget(t, accept, pair)
	for target, settings := range map[*target]string{secure: mutualTLS, newTarget(t, accept): ""} {
		proxy := httpProxy(t, target).Listener.Addr().String()
		s := newSinkWithFiles(t, "url: '"+target.URL+"', proxy_file: proxy, "+settings, "ca", ca, "pair", pair, "proxy", "http://ada:wrong@"+proxy)
		wantOutcome(t, deliver(t, s.Sink, order()), sink.Outcome{Result: sink.Unreachable, Scope: sink.Scope{Kind: sink.TargetScope}, Cause: "proxy: 407 Proxy Authentication Required"})
		s.rotate("proxy", "http://ada:right@"+proxy)
		wantOutcome(t, deliver(t, s.Sink, order()), delivered)
		if got := target.requests.Load(); got != 1 {
			t.Errorf("%d requests reached the target, want 1", got)
		}
	}
}

func TestSOCKS5(t *testing.T) {
	target := newTarget(t, accept)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	var tunnels atomic.Int64
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.CopyN(io.Discard, conn, 3) // the version, and one method: no login
			_, _ = conn.Write([]byte{5, 0})
			_, _ = io.CopyN(io.Discard, conn, 10) // connect to an IPv4 address
			tunnels.Add(1)
			_, _ = conn.Write([]byte{5, 0, 0, 1, 0, 0, 0, 0, 0, 0})
			go splice(conn, target)
		}
	}()
	s := newSinkWithFiles(t, fmt.Sprintf("url: '%s', proxy: 'socks5://%s'", target.URL, listener.Addr()))
	wantOutcome(t, deliver(t, s.Sink, order()), delivered)
	if got, err := s.Probe(t.Context()); err != nil || !got.Proxied || got.Relayed || tunnels.Load() != 2 {
		t.Errorf("got %+v (%v) and %d tunnels", got, err, tunnels.Load())
	}
}
