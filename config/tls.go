package config

import (
	"crypto/tls"
	"crypto/x509"
	"sync/atomic"

	"reseek/config/internal/parse"
)

// TLS is one side's certificates, as PEM.
type TLS struct {
	CA                 Secret // the authorities to trust; empty for the system's
	Cert, Key          Secret // empty for none
	ServerName         string // empty for the host that is dialled
	InsecureSkipVerify bool
}

// IsSet reports whether any of the settings is given.
func (t TLS) IsSet() bool {
	return t.CA.IsSet() || t.Cert.IsSet() || t.ServerName != "" || t.InsecureSkipVerify
}

// clientSettings lists the keys of the tls section of a client. Its peer is named for the docs.
func (t *TLS) clientSettings(peer string) []setting {
	return under("tls",
		secret("ca", "", &t.CA, parse.Certificates).means("Authorities that vouch for "+peer+"."),
		secret("cert", "", &t.Cert, parse.Certificates).means("Client certificate and its chain, for mutual TLS."),
		secret("key", "", &t.Key, parse.PrivateKey).means("Its private key, unencrypted."),
		scalar("server_name", "", &t.ServerName, parse.ServerName).means("Name to expect in the certificate, if not the host's."),
		scalar("insecure_skip_verify", "false", &t.InsecureSkipVerify, parse.On).means("Accept any certificate, and so any impostor."),
	)
}

// checkTLS checks that the certificate and key of the tls section at path belong together,
// and has them stay so when their files are reloaded.
func (l *loader) checkTLS(t *TLS, path []string) {
	cert, hasCert := l.firstGiven(path, "cert")
	key, hasKey := l.firstGiven(path, "key")
	switch {
	case hasCert && !hasKey:
		l.problems.add(cert, "has no private key; set key or key_file beside it")
	case hasKey && !hasCert:
		l.problems.add(key, "has no certificate; set cert or cert_file beside it")
	case t.Cert.IsSet() && t.Key.IsSet() && !isKeyPair(t.Cert.Reveal(), t.Key.Reveal()):
		l.problems.add(key, "is not the key of the first certificate in %s; give a pair, with the certificate before its chain", cert.Name)
	}
	if ca, ok := l.firstGiven(path, "ca"); ok && t.InsecureSkipVerify {
		l.problems.add(ca, "has no effect, since insecure_skip_verify accepts any certificate; remove that")
	}
	for _, f := range l.files {
		if f.secret == t.Cert || f.secret == t.Key {
			f.pair = &TLS{Cert: t.Cert, Key: t.Key}
		}
	}
}

func isKeyPair(cert, key string) bool {
	_, err := tls.X509KeyPair([]byte(cert), []byte(key))
	return err == nil
}

// TLSSource follows certificates as they are rotated. It is safe for concurrent use.
type TLSSource struct {
	settings TLS
	current  atomic.Pointer[builtTLS]
}

type builtTLS struct {
	ca, cert, key string
	config        *tls.Config
}

// Source returns a new source of t's configuration.
func (t TLS) Source() *TLSSource { return &TLSSource{settings: t} }

// Current returns the configuration for the next connection, which the caller must not change.
// It is cheap, and returns the same pointer until a certificate is rotated.
func (s *TLSSource) Current() *tls.Config {
	t, last := &s.settings, s.current.Load()
	ca, cert, key := t.CA.Reveal(), t.Cert.Reveal(), t.Key.Reveal()
	if last != nil && last.ca == ca && last.cert == cert && last.key == key {
		return last.config
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: t.ServerName, InsecureSkipVerify: t.InsecureSkipVerify}
	if ca != "" {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM([]byte(ca))
	}
	if pair, err := tls.X509KeyPair([]byte(cert), []byte(key)); err == nil {
		config.Certificates = []tls.Certificate{pair}
	} else if last != nil { // a reload has stored one of the two and not yet the other
		config.Certificates = last.config.Certificates
	}
	if pairs := config.Certificates; len(pairs) > 0 {
		// Left to choose, Go sends none to a server that names other authorities, and the refusal misleads.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pairs[0], nil }
	}
	s.current.CompareAndSwap(last, &builtTLS{ca, cert, key, config})
	return s.current.Load().config
}
