package httpsink

import (
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"net/http/httptrace"
	"sync"
	"time"

	"reseek/config"
	"reseek/config/reach"
)

// refusalWait is how long Probe waits to see whether the target closes a new connection.
const refusalWait = time.Second

// Connection describes a connection to the target.
type Connection struct {
	Address string // host:port
	Proxied bool
	Relayed bool // only the proxy was reached, because it forwards plain HTTP requests and opens no tunnel

	TLS             bool
	Expires         time.Time // of the target's certificate
	WantsClientCert bool
	ClientExpires   time.Time // of the client certificate, or zero if there is none
}

// Probe connects as a delivery would, TLS and proxy included, and sends no request.
// The address is set even with an error, whose text holds no secret.
func (s *Sink) Probe(ctx context.Context) (Connection, error) {
	if s.endpoint == nil {
		return Connection{}, errors.New("the connector has no http.url; only its rows have")
	}
	transports := s.client.transports
	target, _ := splitURL(s.client.settings.URL)
	c := Connection{TLS: target.Scheme == "https"}
	c.Address = addressOf(target)
	proxy, _ := reach.Proxy(transports.access.Proxy, &http.Request{URL: target}) // the transport meets the same error
	c.Proxied, c.Relayed = proxy != nil, relays(proxy, target)

	ctx, cancel := context.WithTimeout(ctx, transports.timeout)
	defer cancel()
	transport := transports.current().fresh.Clone()
	transport.Proxy = transports.proxy
	certificate := new(tls.Certificate)
	if pairs := transport.TLSClientConfig.Certificates; len(pairs) > 0 {
		certificate = &pairs[0]
		c.ClientExpires = certificate.Leaf.NotAfter
	}
	// An abandoned handshake can still run these callbacks after Probe has returned, so they write to seen and not to c.
	var seen Connection
	transport.TLSClientConfig.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		seen.WantsClientCert = true
		return certificate, nil
	}
	traced := httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{TLSHandshakeDone: func(state tls.ConnectionState, _ error) {
		if len(state.PeerCertificates) > 0 {
			seen.Expires = state.PeerCertificates[0].NotAfter
		}
	}})
	conn, err := transport.NewClientConn(traced, target.Scheme, c.Address)
	if err != nil {
		return c, errors.New(peer.Cause(err))
	}
	defer conn.Close()
	c.Expires, c.WantsClientCert = seen.Expires, seen.WantsClientCert

	switch {
	// In TLS 1.3 the target refuses a certificate only after the client's side of the handshake has ended.
	case c.WantsClientCert && isClosedSoon(ctx, conn):
		return c, errors.New("TLS: the target refused the handshake after it asked for a client certificate")
	// A target that expects TLS answers every plain request with 400, which would dead-letter every record.
	case !c.TLS && !c.Proxied && speaksTLS(ctx, c.Address):
		return c, errors.New("TLS: the target expects it; start http.url with https://")
	case !c.TLS && transports.access.Version == config.HTTP2 && isClosedSoon(ctx, conn):
		return c, errors.New("the target does not speak HTTP/2 without TLS; remove http.version")
	}
	return c, nil
}

// ProbeToken gets an access token or AWS credentials as a delivery would, and shows them to nobody.
// With neither it does nothing. The text of an error holds no secret.
func (s *Sink) ProbeToken(ctx context.Context) (err error) {
	if s.endpoint != nil && s.client.login != nil {
		err = s.client.login.fetchToken(ctx)
	}
	return err
}

func isClosedSoon(ctx context.Context, conn *http.ClientConn) bool {
	closed := make(chan struct{})
	notice := sync.OnceFunc(func() { close(closed) })
	conn.SetStateHook(func(conn *http.ClientConn) {
		if conn.Err() != nil {
			notice()
		}
	})
	if conn.Err() == nil {
		select {
		case <-closed:
		case <-ctx.Done():
		case <-time.After(refusalWait):
		}
	}
	return conn.Err() != nil
}

func speaksTLS(ctx context.Context, address string) bool {
	// Long enough for a busy server's handshake. Most plain ones refuse a hello at once.
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	conn, err := new(tls.Dialer).DialContext(ctx, "tcp", address)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil || reach.Alert(err) != nil || errors.As(err, new(*tls.CertificateVerificationError))
}
