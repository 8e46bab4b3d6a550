package keystore

import (
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"strings"

	"software.sslmate.com/src/go-pkcs12"
)

func pkcs12Certificates(data []byte, password string) ([]*x509.Certificate, error) {
	certificates, err := pkcs12.DecodeTrustStore(data, password)
	switch {
	case err == nil:
		return certificates, nil
	case errorContains(err, "no MAC in data") && password != "": // Java's own cacerts has no MAC, and Java opens it with any password
		return pkcs12Certificates(data, "")
	case errorContains(err, "not marked as trusted"):
		return nil, errors.New("has a certificate that is not marked as trusted, which Java would pass over too; " +
			"make the store with keytool -importcert, or give the certificates as PEM in ca_file")
	case errorContains(err, "items in the authenticated safe"): // one file often serves as key store and trust store
		_, certificates, err = pkcs12Identity(data, password)
		return certificates, err
	}
	return nil, explainPKCS12(err)
}

func pkcs12Identity(data []byte, password string) (crypto.PrivateKey, []*x509.Certificate, error) {
	key, first, others, err := pkcs12.DecodeChain(data, password)
	if err != nil {
		return nil, nil, explainPKCS12(err)
	}
	return key, append([]*x509.Certificate{first}, others...), nil
}

func explainPKCS12(err error) error {
	switch {
	case errors.Is(err, pkcs12.ErrIncorrectPassword):
		return ErrStorePassword
	case errorContains(err, "private key missing"):
		return errNoKey
	case errorContains(err, "exactly one key bag"):
		return errManyKeys
	case errorContains(err, "error reading P12 data") && !errorContains(err, "indefinite length"):
		return errDamaged
	case errorContains(err, "x509: negative serial number"):
		return errors.New("has a certificate with a negative serial number; remove it with keytool -delete")
	}
	return fmt.Errorf("cannot be read (%.100s); write it anew with keytool -importkeystore, with one password for the store and its key", err.Error())
}

// errorContains recognises the library's errors, which have no types. The tests check each text against a real file.
func errorContains(err error, text string) bool { return strings.Contains(err.Error(), text) }
