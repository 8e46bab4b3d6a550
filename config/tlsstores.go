package config

import (
	"cmp"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"reseek/config/internal/keystore"
	"reseek/config/internal/parse"
)

// stores are the settings of a tls section that must be opened before use. A store is in base64.
type stores struct {
	trustStore, trustStorePassword Secret
	keyStore, keyStorePassword     Secret
	keyPassword                    Secret
}

var errNotAStore = errors.New("is not a JKS or PKCS#12 store; check that it is the right file, and that it was copied as a binary one")

func (s *stores) settings() []setting {
	return []setting{
		storeSetting("truststore", &s.trustStore).means("[JKS or PKCS#12 trust store](#key-stores) to use in place of `ca`. Give it in base64, or name the file itself in `truststore_file`."),
		secret("truststore_password", "", &s.trustStorePassword, parse.Credential).means("Password of the trust store."),
		storeSetting("keystore", &s.keyStore).means("JKS or PKCS#12 key store to use in place of `cert` and `key`. Give it in base64, or name the file itself in `keystore_file`."),
		secret("keystore_password", "", &s.keyStorePassword, parse.Credential).means("Password of the key store."),
		secret("key_password", "", &s.keyPassword, parse.Credential).means("Password of an encrypted `key`, or of a key in a JKS store that has a password of its own."),
	}
}

// storeSetting binds a store in base64. The file that its _file key names may also hold the store as it is.
func storeSetting(key string, field *Secret) setting {
	s := secret(key, "", field, parseStore)
	s.fromFile.binary = true
	return s
}

func parseStore(text string) (string, error) {
	encoded := strings.Join(strings.Fields(text), "")
	data, err := base64.StdEncoding.DecodeString(encoded)
	switch format := keystore.FormatOf(data); {
	case strings.Contains(text, "-----BEGIN "):
		return "", errors.New("is PEM; name it in ca_file, or in cert_file and key_file")
	case err != nil || format == keystore.Unknown:
		return "", errors.New("is not a JKS or PKCS#12 store in base64; give that, or the store's path in the key that ends in _file")
	case format == keystore.JCEKS:
		return "", errors.New("is a JCEKS store; convert it with keytool -importkeystore -deststoretype PKCS12")
	}
	return encoded, nil
}

func decodeStore(encoded string) []byte {
	data, _ := base64.StdEncoding.DecodeString(encoded) // parseStore has accepted it
	return data
}

// openStores fills t's CA, Cert and Key from the stores of the tls section at path. It refuses a store that is given as
// well as PEM.
func (l *loader) openStores(t *TLS, path []string) {
	l.checkNeeds(path, "truststore_password", "truststore")
	l.checkNeeds(path, "keystore_password", "keystore")
	l.checkNeeds(path, "key_password", "key", "keystore")
	for _, keys := range [][]string{{"truststore", "ca"}, {"keystore", "cert", "key"}} {
		at, hasStore := l.firstGiven(path, keys[0])
		if other, hasPEM := l.firstGiven(path, keys[1:]...); hasStore && hasPEM {
			l.problems.add(at, "is set as well as %s; remove one of them", other.Name)
			return
		}
	}
	if l.opts.need(path) == notNeeded {
		// The stores are not opened, since their passwords may be missing. The fields are only marked as set.
		t.CA = cmp.Or(t.CA, t.stores.trustStore)
		t.Cert = cmp.Or(t.Cert, t.stores.keyStore)
		return
	}
	l.openTrust(t, path)
	l.openIdentity(t, path)
}

// openTrust fills t.CA from the trust store, if there is one.
func (l *loader) openTrust(t *TLS, path []string) {
	s := t.stores
	at, _ := l.firstGiven(path, "truststore")
	if !s.trustStore.IsSet() || l.wasRefused(path, "truststore_password", s.trustStorePassword) {
		return
	}
	l.openGroup(path, at, &secretGroup{
		subject: "the trust store", given: []Secret{s.trustStore, s.trustStorePassword},
		open: func(text func(Secret) string) ([]string, error) {
			ca, err := keystore.Authorities(decodeStore(text(s.trustStore)), text(s.trustStorePassword))
			return []string{ca}, s.explain(err, "truststore_password", s.trustStorePassword)
		},
	}, &t.CA)
}

// openIdentity puts the certificate and its decrypted key in t. When their files are replaced, the two change together.
func (l *loader) openIdentity(t *TLS, path []string) {
	s, cert, key := t.stores, t.Cert, t.Key
	at, _ := l.firstGiven(path, "keystore", "key")
	switch {
	case l.wasRefused(path, "keystore_password", s.keyStorePassword), l.wasRefused(path, "key_password", s.keyPassword):
	case s.keyStore.IsSet():
		l.openGroup(path, at, &secretGroup{
			subject: "the key store", given: []Secret{s.keyStore, s.keyStorePassword, s.keyPassword}, open: s.openKeyStore,
		}, &t.Cert, &t.Key)
	case cert.IsSet() && key.IsSet():
		certAt, _ := l.firstGiven(path, "cert")
		l.openGroup(path, at, &secretGroup{
			subject: "the key", given: []Secret{cert, key, s.keyPassword},
			open: func(text func(Secret) string) ([]string, error) {
				plain, err := s.decrypt(text(key), text(s.keyPassword))
				if err == nil && !isKeyPair(text(cert), plain) {
					err = fmt.Errorf("is not the key of the first certificate in %s; give a pair, with the certificate before its chain", certAt.Name)
				}
				return []string{text(cert), plain}, err
			},
		}, &t.Cert, &t.Key)
	}
}

// wasRefused reports whether a password was given but could not be used. That problem has already been reported.
func (l *loader) wasRefused(path []string, key string, password Secret) bool {
	_, given := l.firstGiven(path, key)
	return given && !password.IsSet()
}

func (s stores) openKeyStore(text func(Secret) string) ([]string, error) {
	chain, key, err := keystore.Identity(decodeStore(text(s.keyStore)), text(s.keyStorePassword), text(s.keyPassword))
	return []string{chain, key}, s.explain(err, "keystore_password", s.keyStorePassword)
}

func (s stores) decrypt(key, password string) (string, error) {
	if !keystore.IsEncrypted(key) {
		return key, nil
	}
	plain, err := keystore.Decrypt(key, password)
	if err != nil {
		return "", s.explain(err, "", Secret{})
	}
	return parse.PrivateKey(plain)
}

// explain names the setting of a password that is missing or wrong.
func (s stores) explain(err error, passwordKey string, password Secret) error {
	switch {
	case errors.Is(err, keystore.ErrStorePassword) && password.IsSet():
		return fmt.Errorf("does not open with %s; correct that, or copy the store again if it is damaged", passwordKey)
	case errors.Is(err, keystore.ErrStorePassword):
		return fmt.Errorf("needs a password; set %s or %[1]s_file beside it", passwordKey)
	case errors.Is(err, keystore.ErrKeyPassword) && s.keyPassword.IsSet():
		return errors.New("does not open with key_password; correct that")
	case errors.Is(err, keystore.ErrKeyPassword):
		return errors.New("needs the key's own password; set key_password or key_password_file beside it")
	}
	return err
}

func isKeyPair(cert, key string) bool {
	_, err := tls.X509KeyPair([]byte(cert), []byte(key))
	return err == nil
}
