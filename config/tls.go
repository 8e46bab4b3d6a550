package config

import (
	"slices"
	"strings"

	"reseek/config/internal/parse"
)

// TLS is one side's certificates, as PEM.
type TLS struct {
	CA                 Secret // the authorities to trust; empty for the system's
	Cert, Key          Secret // empty for none
	ServerName         string // empty for the host that is dialled
	InsecureSkipVerify bool
	Renegotiation      bool // an HTTP server may start a second handshake

	stores stores // Load opens them into CA, Cert and Key
}

// IsSet reports whether any of the settings is given.
func (t TLS) IsSet() bool {
	return t.CA.IsSet() || t.Cert.IsSet() || t.ServerName != "" || t.InsecureSkipVerify || t.Renegotiation
}

// clientSettings lists the keys of a client's tls section.
func (t *TLS) clientSettings() []setting {
	return under("tls", slices.Concat([]setting{
		secret("ca", "", &t.CA, parse.Certificates).means("Certificate authorities to trust, as PEM. They replace the system's."),
		secret("cert", "", &t.Cert, parse.Certificates).means("Client certificate and its chain, as PEM, for mutual TLS."),
		secret("key", "", &t.Key, parse.PrivateKey).means("The client certificate's private key, as PEM."),
	}, t.stores.settings(), []setting{
		scalar("server_name", "", &t.ServerName, parse.ServerName).means("Name to expect in the server's certificate, if it is not the host's name."),
		scalar("insecure_skip_verify", "false", &t.InsecureSkipVerify, parse.On).means("Accepts any certificate, so anyone on the network path can pose as the server."),
	})...)
}

// httpSettings adds to clientSettings the key that only HTTP clients have.
func (t *TLS) httpSettings() []setting {
	return append(t.clientSettings(), scalar("tls.renegotiation", "false", &t.Renegotiation, parse.On).
		means("Lets the server [renegotiate](authentication.md#tls-and-http2) TLS 1.2, as IIS does to ask for a client certificate."))
}

// checkTLS checks the tls section at path, and opens its stores and its key.
func (l *loader) checkTLS(t *TLS, path []string) {
	cert, hasCert := l.firstGiven(path, "cert")
	key, hasKey := l.firstGiven(path, "key")
	_, hasStore := l.firstGiven(path, "keystore")
	switch {
	case hasStore: // openStores refuses PEM beside it
	case hasCert && !hasKey:
		l.reportMissingSecret(path, cert, "has no private key; set key or key_file beside it")
	case hasKey && !hasCert:
		l.reportMissingSecret(path, key, "has no certificate; set cert or cert_file beside it")
	}
	if ca, ok := l.firstGiven(path, "ca", "truststore"); ok && t.InsecureSkipVerify {
		l.problems.add(ca, "has no effect, since insecure_skip_verify accepts any certificate; remove that")
	}
	l.openStores(t, path)
}

// checkTLSAndProxy checks the tls and proxy settings of the section at path against the section's URL.
func (l *loader) checkTLSAndProxy(path []string, url, proxy Secret, t *TLS) {
	l.checkTLS(t, extend(path, "tls"))
	secureProxy := hasScheme(proxy, "https")
	if at, ok := l.firstGiven(path, "tls"); ok && t.IsSet() && hasScheme(url, "http") && !secureProxy {
		l.problems.add(at, "has no effect on a URL that starts with http://; use https://, or remove it")
	}
	if t.ServerName != "" && secureProxy {
		l.problems.add(l.origin(extend(path, "tls", "server_name")), "would be expected of the https:// proxy too; remove it, or use an http:// proxy")
	}
}

func hasScheme(url Secret, scheme string) bool {
	return strings.HasPrefix(strings.ToLower(url.Reveal()), scheme+"://")
}
