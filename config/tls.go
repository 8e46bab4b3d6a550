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

// checkTLS checks that the certificate and key of the tls section at path belong together.
func (l *loader) checkTLS(t *TLS, path []string) {
	given := func(key string) (origin, bool) {
		for _, key := range []string{key, key + "_file"} {
			if l.isGiven(extend(path, key)) {
				return l.origin(extend(path, key)), true
			}
		}
		return origin{}, false
	}
	cert, hasCert := given("cert")
	key, hasKey := given("key")
	switch {
	case hasCert && !hasKey:
		l.problems.add(cert, "has no private key; set key or key_file beside it")
	case hasKey && !hasCert:
		l.problems.add(key, "has no certificate; set cert or cert_file beside it")
	case t.Cert.IsSet() && t.Key.IsSet():
		if _, err := tls.X509KeyPair([]byte(t.Cert.Reveal()), []byte(t.Key.Reveal())); err != nil {
			l.problems.add(key, "is not the key of the first certificate in %s; give a pair, with the certificate before its chain", cert.Name)
		}
	}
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
	} else if last != nil { // one of the two files has been replaced and the other not yet
		config.Certificates = last.config.Certificates
	}
	if pairs := config.Certificates; len(pairs) > 0 {
		// Left to choose, Go sends none to a server that names other authorities, and the refusal misleads.
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &pairs[0], nil }
	}
	s.current.CompareAndSwap(last, &builtTLS{ca, cert, key, config})
	return s.current.Load().config
}
