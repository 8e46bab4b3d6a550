package keystore

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/x509"
	"errors"
	"slices"

	jks "github.com/pavlo-v-chernykh/keystore-go/v4"
	"golang.org/x/text/encoding/charmap"
)

// loadJKS reads a store. Like Java, it skips the integrity check if there is no password.
func loadJKS(data []byte, password string) (jks.KeyStore, error) {
	store := jks.New(jks.WithOrderedAliases(), jks.WithCaseExactAliases())
	secret, err := jksPassword(password)
	if err != nil {
		return store, err
	}
	switch err := store.Load(bytes.NewReader(data), secret); {
	case err == nil:
	case err.Error() != "got invalid digest": // that error has no type, and comes after every entry has been read
		return store, errDamaged
	case password != "":
		return store, ErrStorePassword
	}
	return store, nil
}

// jksPassword gives the library one byte for each of Java's characters.
func jksPassword(password string) ([]byte, error) {
	latin, err := charmap.ISO8859_1.NewEncoder().Bytes([]byte(password))
	if err != nil {
		return nil, errors.New("is JKS with a password beyond Latin-1; change it with keytool -storepasswd and -keypasswd")
	}
	return latin, nil
}

func jksCertificates(data []byte, password string) ([]*x509.Certificate, error) {
	store, err := loadJKS(data, password)
	if err != nil {
		return nil, err
	}
	var all []jks.Certificate
	for _, alias := range store.Aliases() {
		if trusted, err := store.GetTrustedCertificateEntry(alias); err == nil {
			all = append(all, trusted.Certificate)
		} else if chain, err := store.GetPrivateKeyEntryCertificateChain(alias); err == nil {
			all = append(all, chain...)
		}
	}
	return parseCertificates(all), nil
}

func jksIdentity(data []byte, password, keyPassword string) (crypto.PrivateKey, []*x509.Certificate, error) {
	store, err := loadJKS(data, password)
	if err != nil {
		return nil, nil, err
	}
	aliases := slices.DeleteFunc(store.Aliases(), store.IsTrustedCertificateEntry)
	switch {
	case len(aliases) == 0:
		return nil, nil, errNoKey
	case len(aliases) > 1:
		return nil, nil, errManyKeys
	}
	secret, err := jksPassword(cmp.Or(keyPassword, password))
	if err != nil {
		return nil, nil, err
	}
	entry, err := store.GetPrivateKeyEntry(aliases[0], secret)
	switch {
	case err != nil && len(secret) == 0:
		return nil, nil, ErrStorePassword
	case err != nil:
		return nil, nil, ErrKeyPassword
	}
	key, err := x509.ParsePKCS8PrivateKey(entry.PrivateKey)
	if err != nil {
		return nil, nil, errKeyKind
	}
	return key, parseCertificates(entry.CertificateChain), nil
}

// parseCertificates skips old authorities that Go refuses, so that the others can be used.
func parseCertificates(stored []jks.Certificate) (parsed []*x509.Certificate) {
	for _, c := range stored {
		if certificate, err := x509.ParseCertificate(c.Content); err == nil {
			parsed = append(parsed, certificate)
		}
	}
	return parsed
}
