package parse

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"regexp"
	"strings"
)

var pemBlock = regexp.MustCompile(`(?s)-----BEGIN ([A-Z\d ]+)-----(.*?)-----END [A-Z\d ]+-----`)

// readPEM also reads PEM whose line breaks a shell or a YAML scalar has turned into spaces or \n.
func readPEM(text string) ([]*pem.Block, error) {
	text = strings.NewReplacer(`\r`, "", `\n`, "\n").Replace(text)
	matches := pemBlock.FindAllStringSubmatch(text, -1)
	switch begun := strings.Count(text, "-----BEGIN "); {
	case begun == 0:
		return nil, errors.New("is not PEM; give text that starts with -----BEGIN, or a path in the key that ends in _file " +
			"(openssl pkcs12 converts a Java key store)")
	case strings.Contains(text, "ENCRYPTED"):
		return nil, errors.New("has an encrypted key; decrypt it with openssl pkey")
	case begun != len(matches):
		return nil, errDamagedPEM
	}
	var blocks []*pem.Block
	for _, m := range matches {
		body := strings.Join(strings.Fields(m[2]), "\n")
		block, _ := pem.Decode([]byte("-----BEGIN " + m[1] + "-----\n" + body + "\n-----END " + m[1] + "-----\n"))
		if block == nil {
			return nil, errDamagedPEM
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}

var errDamagedPEM = errors.New("is damaged or cut short; copy it again, from -----BEGIN to the end of the -----END line")

// Certificates accepts PEM with one certificate or more, and returns only those.
func Certificates(text string) (string, error) {
	blocks, err := readPEM(text)
	if err != nil {
		return "", err
	}
	var found []byte
	for _, block := range blocks {
		if block.Type != "CERTIFICATE" {
			continue
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return "", errDamagedPEM
		}
		found = append(found, pem.EncodeToMemory(block)...)
	}
	if found == nil {
		return "", errors.New("has no certificate; give PEM with a -----BEGIN CERTIFICATE----- line")
	}
	return string(found), nil
}

// PrivateKey accepts PEM with a private key, and returns only that.
func PrivateKey(text string) (string, error) {
	blocks, err := readPEM(text)
	if err != nil {
		return "", err
	}
	for _, block := range blocks {
		if strings.HasSuffix(block.Type, "PRIVATE KEY") {
			return string(pem.EncodeToMemory(block)), nil
		}
	}
	return "", errors.New("has no private key; give PEM with a -----BEGIN PRIVATE KEY----- line")
}

// ServerName accepts the name in a server's certificate.
func ServerName(text string) (string, error) {
	if strings.ContainsAny(text, " /@") || strings.Count(text, ":") == 1 {
		return "", errors.New("is not a host name; write it like example.com, with no scheme or port")
	}
	return text, nil
}
