package httpsink

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"time"
)

// helloWait is how long a plain port gets to show that it is not plain.
const helloWait = time.Second

// Connection describes a connection to the target.
type Connection struct {
	Address string // host:port
	Proxied bool   // with a plain URL, only the proxy was reached

	TLS             bool
	Expires         time.Time // of the target's certificate
	WantsClientCert bool
}

// Probe connects as a delivery would, TLS and proxy included, and sends no request.
// The address is set even with an error, whose text holds no secret.
func (s *Sink) Probe(ctx context.Context) (Connection, error) {
	target, err := url.Parse(s.client.url.Reveal())
	if err != nil {
		return Connection{}, errors.New("http.url is not a URL")
	}
	c := Connection{TLS: target.Scheme == "https"}
	c.Address = net.JoinHostPort(target.Hostname(), cmp.Or(target.Port(), map[bool]string{false: "80", true: "443"}[c.TLS]))
	proxy, _ := http.ProxyFromEnvironment(&http.Request{URL: target}) // the transport meets the same error
	c.Proxied = proxy != nil

	ctx, cancel := context.WithTimeout(ctx, s.client.timeout)
	defer cancel()
	// A handshake that is given up on goes on for a moment, so it gets a result of its own to write to.
	var seen Connection
	transport := s.client.fresh.Clone()
	transport.Proxy = http.ProxyFromEnvironment
	transport.TLSClientConfig = cmp.Or(transport.TLSClientConfig, &tls.Config{})
	transport.TLSClientConfig.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		seen.WantsClientCert = true
		return &tls.Certificate{}, nil
	}
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{TLSHandshakeDone: func(state tls.ConnectionState, _ error) {
		if len(state.PeerCertificates) > 0 {
			seen.Expires = state.PeerCertificates[0].NotAfter
		}
	}})
	conn, err := transport.NewClientConn(traced, target.Scheme, c.Address)
	if err != nil {
		return c, errors.New(connectCause(err))
	}
	_ = conn.Close()
	c.Expires, c.WantsClientCert = seen.Expires, seen.WantsClientCert

	// Such a target answers every plain request with 400, which would dead-letter every record.
	if !c.TLS && !c.Proxied && speaksTLS(ctx, c.Address) {
		return c, errors.New("TLS: the target expects it; start http.url with https://")
	}
	return c, nil
}

func speaksTLS(ctx context.Context, address string) bool {
	ctx, cancel := context.WithTimeout(ctx, helloWait)
	defer cancel()
	conn, err := new(tls.Dialer).DialContext(ctx, "tcp", address)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil || tlsAlert(err) != nil || errors.As(err, new(*tls.CertificateVerificationError))
}
