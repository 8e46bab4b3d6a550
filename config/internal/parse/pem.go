package parse

import (
	"crypto/x509"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	pemBlock = regexp.MustCompile(`(?s)-----BEGIN ([A-Z\d ]+)-----(.*?)-----END [A-Z\d ]+-----`)
	// traditionalHeaders start a key that openssl has encrypted in its traditional form.
	traditionalHeaders = regexp.MustCompile(`^\s*Proc-Type:\s*4,ENCRYPTED\s+DEK-Info:\s*(\S+)`)
)

// readPEM returns the blocks in text. It also reads PEM whose line breaks a shell or YAML has turned into spaces or \n.
func readPEM(text string) ([]*pem.Block, error) {
	text = strings.NewReplacer(`\r`, "", `\n`, "\n").Replace(text)
	matches := pemBlock.FindAllStringSubmatch(text, -1)
	switch begun := strings.Count(text, "-----BEGIN "); {
	case begun == 0:
		return nil, errors.New("is not PEM; give text that starts with -----BEGIN, or a path in the key that ends in _file")
	case begun != len(matches):
		return nil, errDamagedPEM
	}
	var blocks []*pem.Block
	for _, m := range matches {
		headers, body := "", m[2]
		if found := traditionalHeaders.FindStringSubmatch(body); found != nil {
			headers, body = "Proc-Type: 4,ENCRYPTED\nDEK-Info: "+found[1]+"\n\n", body[len(found[0]):]
		}
		body = strings.Join(strings.Fields(body), "\n")
		block, _ := pem.Decode([]byte("-----BEGIN " + m[1] + "-----\n" + headers + body + "\n-----END " + m[1] + "-----\n"))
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
	var unusable error
	for _, block := range blocks {
		if block.Type != "CERTIFICATE" {
			continue
		}
		if rest, err := asn1.Unmarshal(block.Bytes, new(asn1.RawValue)); err != nil || len(rest) > 0 {
			return "", errDamagedPEM
		}
		// A bundle may hold old authorities that Go refuses. They are skipped, so that the others can be used.
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			unusable = fmt.Errorf("has no usable certificate (%w); have it issued again", err)
			continue
		}
		found = append(found, pem.EncodeToMemory(block)...)
	}
	if found == nil && unusable != nil {
		return "", unusable
	}
	if found == nil {
		return "", errors.New("has no certificate; give PEM with a -----BEGIN CERTIFICATE----- line")
	}
	return string(found), nil
}

// PrivateKey accepts PEM with a private key, which may be encrypted, and returns only that.
func PrivateKey(text string) (string, error) {
	blocks, err := readPEM(text)
	if err != nil {
		return "", err
	}
	for _, block := range blocks {
		switch {
		case !strings.HasSuffix(block.Type, "PRIVATE KEY"):
		case !isEncrypted(block) && !isPrivateKey(block.Bytes):
			return "", errors.New("has a key that is damaged, or not one for TLS; give an RSA, ECDSA or Ed25519 key as openssl pkey writes it")
		default:
			return string(pem.EncodeToMemory(block)), nil
		}
	}
	return "", errors.New("has no private key; give PEM with a -----BEGIN PRIVATE KEY----- line")
}

func isEncrypted(block *pem.Block) bool {
	return block.Type == "ENCRYPTED PRIVATE KEY" || len(block.Headers) > 0
}

func isPrivateKey(der []byte) bool {
	_, pkcs8 := x509.ParsePKCS8PrivateKey(der)
	_, pkcs1 := x509.ParsePKCS1PrivateKey(der)
	_, sec1 := x509.ParseECPrivateKey(der)
	return pkcs8 == nil || pkcs1 == nil || sec1 == nil
}

// ServerName accepts the name in a server's certificate.
func ServerName(text string) (string, error) {
	if !validHost(text) {
		return "", errors.New("is not a host name; write it like example.com, with no scheme or port")
	}
	return text, nil
}
