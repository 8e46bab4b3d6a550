// Package pki makes the certificates that scenarios need.
package pki

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"time"
)

// Pair is a certificate and its PKCS #8 key, as PEM.
type Pair struct{ Cert, Key string }

// TLS returns the pair as crypto/tls takes it.
func (p Pair) TLS() tls.Certificate { return must(tls.X509KeyPair([]byte(p.Cert), []byte(p.Key))) }

// Authority signs certificates.
type Authority struct{ Pair }

// NewAuthority returns an authority that nobody trusts yet.
func NewAuthority(name string) Authority {
	return Authority{sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)}
}

// Pool trusts a alone.
func (a Authority) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(a.TLS().Leaf)
	return pool
}

// Issue returns a pair with the given common name, good for a client and for a server on loopback.
func (a Authority) Issue(name string) Pair {
	return sign(&x509.Certificate{
		Subject: pkix.Name{CommonName: name}, DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, new(a.TLS()))
}

// sign has the certificate sign itself if issuer is nil.
func sign(template *x509.Certificate, issuer *tls.Certificate) Pair {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	cert := must(x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey))
	return Pair{
		Cert: string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})),
		Key:  string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(key))})),
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err) // the inputs are all made here
	}
	return value
}
