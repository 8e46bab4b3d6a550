package keystore

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/des"
	"crypto/md5"
	"crypto/pbkdf2"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/binary"
	"encoding/pem"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"
	"unicode/utf16"
)

// Decryption is written out here because no library reads both the PBES2 that openssl writes and the PBE-SHA1-3DES that
// Kafka's clients need on Java 17 and before.

// The algorithms of RFC 8018 and RFC 7292.
const (
	pbeMD5DES   = "1.2.840.113549.1.5.3"
	pbeSHA13DES = "1.2.840.113549.1.12.1.3"
	pbes2       = "1.2.840.113549.1.5.13"
	kdfPBKDF2   = "1.2.840.113549.1.5.12"
)

// maxIterations keeps a damaged key from taking minutes to refuse.
const maxIterations = 10_000_000

var (
	pbkdf2Hashes = map[string]func() hash.Hash{
		"": sha1.New, "1.2.840.113549.2.7": sha1.New,
		"1.2.840.113549.2.9": sha256.New, "1.2.840.113549.2.10": sha512.New384, "1.2.840.113549.2.11": sha512.New,
	}
	pbes2Ciphers = map[string]struct {
		keySize int
		new     func(key []byte) (cipher.Block, error)
	}{
		"2.16.840.1.101.3.4.1.2":  {16, aes.NewCipher},
		"2.16.840.1.101.3.4.1.22": {24, aes.NewCipher},
		"2.16.840.1.101.3.4.1.42": {32, aes.NewCipher},
		"1.2.840.113549.3.7":      {24, des.NewTripleDESCipher},
	}

	errDamagedKey = errors.New("is damaged; copy it again")
)

// IsEncrypted reports whether a PEM key needs a password.
func IsEncrypted(key string) bool {
	return strings.Contains(key, "BEGIN ENCRYPTED ") || strings.Contains(key, "4,ENCRYPTED")
}

// Decrypt takes one encrypted PEM key, in PKCS#8 or in openssl's traditional form.
func Decrypt(key, password string) (string, error) {
	block, _ := pem.Decode([]byte(key))
	if block == nil {
		return "", errDamagedKey
	}
	kind, decrypt := block.Type, decryptTraditional
	if kind == "ENCRYPTED PRIVATE KEY" {
		kind, decrypt = "PRIVATE KEY", decryptPKCS8
	}
	der, err := decrypt(block, password)
	if err != nil {
		return "", err
	}
	// Only bad padding reveals a wrong password, and one wrong password in 256 gives valid padding. So the result is parsed too.
	var fields []asn1.RawValue
	if rest, err := asn1.Unmarshal(der, &fields); err != nil || len(rest) > 0 {
		return "", ErrKeyPassword
	}
	return encode(kind, der), nil
}

func decryptTraditional(block *pem.Block, password string) ([]byte, error) {
	der, err := x509.DecryptPEMBlock(block, []byte(password)) //nolint:staticcheck // its weakness needs an attacker who can submit files
	switch {
	case errors.Is(err, x509.IncorrectPasswordError):
		return nil, ErrKeyPassword
	case err != nil:
		return nil, unsupported("in openssl's traditional form")
	}
	return der, nil
}

func unsupported(algorithm string) error {
	return fmt.Errorf("is encrypted with an algorithm that reseek lacks (%s); encrypt it anew with openssl pkcs8 -topk8 -v2 aes256", algorithm)
}

func decryptPKCS8(block *pem.Block, password string) ([]byte, error) {
	var info struct {
		Algorithm pkix.AlgorithmIdentifier
		Data      []byte
	}
	if _, err := asn1.Unmarshal(block.Bytes, &info); err != nil {
		return nil, errDamagedKey
	}
	derive := pbes1Cipher
	if info.Algorithm.Algorithm.String() == pbes2 {
		derive = pbes2Cipher
	}
	c, iv, err := derive(info.Algorithm, password)
	if err != nil {
		return nil, err
	}
	size := c.BlockSize()
	if len(iv) != size || len(info.Data) == 0 || len(info.Data)%size != 0 {
		return nil, errDamagedKey
	}
	plain := make([]byte, len(info.Data))
	cipher.NewCBCDecrypter(c, iv).CryptBlocks(plain, info.Data)
	padding := plain[len(plain)-1]
	der, padded := bytes.CutSuffix(plain, bytes.Repeat([]byte{padding}, int(padding)))
	if !padded {
		return nil, ErrKeyPassword
	}
	return der, nil
}

// derivation holds the parameters of PBKDF2. The older schemes have only Salt and Iterations.
type derivation struct {
	Salt       []byte
	Iterations int
	KeySize    int                      `asn1:"optional"`
	Hash       pkix.AlgorithmIdentifier `asn1:"optional"`
}

func parseDerivation(algorithm pkix.AlgorithmIdentifier) (d derivation, err error) {
	_, err = asn1.Unmarshal(algorithm.Parameters.FullBytes, &d)
	if err != nil || d.Iterations < 1 || d.Iterations > maxIterations {
		return d, errDamagedKey
	}
	return d, nil
}

func pbes2Cipher(algorithm pkix.AlgorithmIdentifier, password string) (c cipher.Block, iv []byte, err error) {
	var parts struct{ Derivation, Cipher pkix.AlgorithmIdentifier }
	if _, err := asn1.Unmarshal(algorithm.Parameters.FullBytes, &parts); err != nil {
		return nil, nil, errDamagedKey
	}
	if id := parts.Derivation.Algorithm.String(); id != kdfPBKDF2 {
		return nil, nil, unsupported(id)
	}
	d, err := parseDerivation(parts.Derivation)
	if err != nil {
		return nil, nil, err
	}
	hashID, cipherID := d.Hash.Algorithm.String(), parts.Cipher.Algorithm.String()
	newHash, scheme := pbkdf2Hashes[hashID], pbes2Ciphers[cipherID]
	switch {
	case newHash == nil:
		return nil, nil, unsupported(hashID)
	case scheme.new == nil:
		return nil, nil, unsupported(cipherID)
	}
	key, err := pbkdf2.Key(newHash, password, d.Salt, d.Iterations, scheme.keySize)
	if err != nil {
		return nil, nil, errDamagedKey
	}
	c, err = scheme.new(key)
	return c, parts.Cipher.Parameters.Bytes, err
}

func pbes1Cipher(algorithm pkix.AlgorithmIdentifier, password string) (c cipher.Block, iv []byte, err error) {
	id := algorithm.Algorithm.String()
	if id != pbeSHA13DES && id != pbeMD5DES {
		return nil, nil, unsupported(id)
	}
	d, err := parseDerivation(algorithm)
	if err != nil {
		return nil, nil, err
	}
	if id == pbeMD5DES {
		derived := hashRepeatedly(md5.New(), append([]byte(password), d.Salt...), d.Iterations)
		c, err = des.NewCipher(derived[:des.BlockSize])
		return c, derived[des.BlockSize:], err
	}
	const forKey, forIV = 1, 2
	c, err = des.NewTripleDESCipher(derivePKCS12(d, password, forKey, 3*des.BlockSize))
	return c, derivePKCS12(d, password, forIV, des.BlockSize), err
}

// derivePKCS12 is appendix B.2 of RFC 7292, with SHA-1.
func derivePKCS12(d derivation, password string, purpose byte, size int) (derived []byte) {
	var wide []byte
	for _, unit := range utf16.Encode([]rune(password + "\x00")) {
		wide = binary.BigEndian.AppendUint16(wide, unit)
	}
	input := slices.Concat(fillBlocks(d.Salt), fillBlocks(wide))
	for len(derived) < size {
		digest := hashRepeatedly(sha1.New(), slices.Concat(fillBlocks([]byte{purpose}), input), d.Iterations)
		derived = append(derived, digest...)
		addend := fillBlocks(digest)
		for block := range slices.Chunk(input, sha1.BlockSize) { // each block is a big-endian number, to which addend + 1 is added
			carry := 1
			for i := len(block) - 1; i >= 0; i-- {
				sum := int(block[i]) + int(addend[i]) + carry
				block[i], carry = byte(sum), sum>>8
			}
		}
	}
	return derived[:size]
}

// fillBlocks repeats data up to the end of a block of SHA-1.
func fillBlocks(data []byte) []byte {
	blocks := (len(data) + sha1.BlockSize - 1) / sha1.BlockSize
	return bytes.Repeat(data, sha1.BlockSize)[:blocks*sha1.BlockSize]
}

func hashRepeatedly(h hash.Hash, data []byte, times int) []byte {
	for range times {
		h.Reset()
		h.Write(data)
		data = h.Sum(data[:0])
	}
	return data
}
