package config

import (
	"crypto/tls"
	"crypto/x509"
	"sync/atomic"
)

// TLSSource gives a tls.Config that keeps up with rotated certificates. It is safe for concurrent use. It is for
// reseek's own use.
type TLSSource struct {
	settings TLS
	current  atomic.Pointer[builtTLS]
}

type builtTLS struct {
	ca, cert, key string
	config        *tls.Config
}

// Source returns a new source of t's configuration. It is for reseek's own use.
func (t TLS) Source() *TLSSource { return &TLSSource{settings: t} }

// Current returns the configuration for the next connection, which the caller must not change.
// It is cheap, and returns the same pointer until a certificate is rotated.
func (s *TLSSource) Current() *tls.Config {
	t := &s.settings
	last := s.current.Load()
	ca, cert, key := t.CA.Reveal(), t.Cert.Reveal(), t.Key.Reveal()
	if last != nil && last.ca == ca && last.cert == cert && last.key == key {
		return last.config
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: t.ServerName, InsecureSkipVerify: t.InsecureSkipVerify}
	if t.Renegotiation {
		config.Renegotiation = tls.RenegotiateFreelyAsClient // a server may ask again for each path
	}
	if ca != "" {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM([]byte(ca))
	}
	if pair, err := tls.X509KeyPair([]byte(cert), []byte(key)); err == nil {
		config.Certificates = []tls.Certificate{pair}
	} else if last != nil { // a reload has stored only one of the certificate and the key so far
		config.Certificates = last.config.Certificates
	}
	if pairs := config.Certificates; len(pairs) > 0 {
		// By default, Go sends no certificate to a server that names other authorities, and the server's error then misleads.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pairs[0], nil }
	}
	s.current.CompareAndSwap(last, &builtTLS{ca, cert, key, config})
	return s.current.Load().config
}
