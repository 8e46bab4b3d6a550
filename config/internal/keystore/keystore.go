// Package keystore turns Java's key stores, JKS and PKCS#12, and encrypted private keys into plain PEM.
//
// Its errors continue a sentence whose subject is the store or the key, and hold no secret.
package keystore

import (
	"bytes"
	"crypto"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"slices"
)

// These say which password is missing or wrong. The caller knows what its setting is called.
var (
	ErrStorePassword = errors.New("the store's password is wrong")
	ErrKeyPassword   = errors.New("the key's password is wrong")
)

var (
	errDamaged  = errors.New("is damaged or cut short; copy it again, as a binary file")
	errNoKey    = errors.New("has no private key, so it may be a trust store; name the store that keytool -list shows a PrivateKeyEntry in")
	errManyKeys = errors.New("has several private keys; copy one to a store of its own with keytool -importkeystore -srcalias NAME")
	errKeyKind  = errors.New("has a key that is not one for TLS; use an RSA, ECDSA or Ed25519 key")
)

// Format is a kind of store.
type Format int

// The formats. JCEKS is only recognised.
const (
	Unknown Format = iota
	JKS
	JCEKS
	PKCS12
)

// FormatOf recognises a store by its first bytes, as Java does, since a file named .jks is often PKCS#12.
func FormatOf(data []byte) Format {
	const sequence, longLength = 0x30, 0x80
	switch {
	case bytes.HasPrefix(data, []byte{0xfe, 0xed, 0xfe, 0xed}):
		return JKS
	case bytes.HasPrefix(data, []byte{0xce, 0xce, 0xce, 0xce}):
		return JCEKS
	case len(data) < 2 || data[0] != sequence:
		return Unknown
	}
	content := 2
	if data[1] > longLength {
		content += int(data[1] - longLength)
	}
	version3 := []byte{2, 1, 3}
	if bytes.HasPrefix(data[min(content, len(data)):], version3) {
		return PKCS12
	}
	return Unknown
}

// Authorities returns every certificate of a store.
func Authorities(store []byte, password string) (string, error) {
	read := pkcs12Certificates
	if FormatOf(store) == JKS {
		read = jksCertificates
	}
	certificates, err := read(store, password)
	if err == nil && len(certificates) == 0 {
		err = errors.New("has no usable certificate; add the authority's with keytool -importcert")
	}
	return encodeCertificates(certificates), err
}

// Identity returns the one private key of a store, and its certificate with the chain.
// Only JKS has a password for the key, which is the store's if keyPassword is empty.
func Identity(store []byte, password, keyPassword string) (chain, key string, err error) {
	var private crypto.PrivateKey
	var certificates []*x509.Certificate
	if FormatOf(store) == JKS {
		private, certificates, err = jksIdentity(store, password, keyPassword)
	} else {
		private, certificates, err = pkcs12Identity(store, password)
	}
	if err != nil {
		return "", "", err
	}
	signer, signs := private.(crypto.Signer)
	der, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil || !signs {
		return "", "", errKeyKind
	}
	certificates = chainOf(signer.Public(), certificates)
	if len(certificates) == 0 {
		return "", "", errors.New("has no certificate for its key; add it with keytool -importcert, under the key's alias")
	}
	return encodeCertificates(certificates), encode("PRIVATE KEY", der), nil
}

// chainOf returns the key's certificate and then each issuer. A store has them in any order, mixed with unrelated certificates.
func chainOf(key crypto.PublicKey, certificates []*x509.Certificate) (chain []*x509.Certificate) {
	public, ok := key.(interface{ Equal(crypto.PublicKey) bool })
	next := slices.IndexFunc(certificates, func(c *x509.Certificate) bool { return ok && public.Equal(c.PublicKey) })
	for next >= 0 {
		last := certificates[next]
		chain = append(chain, last)
		next = slices.IndexFunc(certificates, func(c *x509.Certificate) bool {
			return isIssuer(c, last) && !slices.ContainsFunc(chain, c.Equal)
		})
	}
	return chain
}

// isIssuer reports whether issuer issued of. It compares key IDs as well as names, since a renewed authority keeps its name.
func isIssuer(issuer, of *x509.Certificate) bool {
	unknownKey := len(issuer.SubjectKeyId) == 0 || len(of.AuthorityKeyId) == 0
	return bytes.Equal(issuer.RawSubject, of.RawIssuer) && (unknownKey || bytes.Equal(issuer.SubjectKeyId, of.AuthorityKeyId))
}

func encodeCertificates(certificates []*x509.Certificate) string {
	var text []byte
	for _, c := range certificates {
		text = append(text, encode("CERTIFICATE", c.Raw)...)
	}
	return string(text)
}

func encode(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}
