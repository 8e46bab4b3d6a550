package httpsink

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"reseek/config"
)

// credentials are what the settings add to a request, as they stand at one time. They never change once built.
type credentials struct {
	header      http.Header
	signingKeys [][]byte
	hmac        *hmacSigner // nil unless one is configured
}

func newCredentials(access *config.Access) credentials {
	c := credentials{header: http.Header{}, hmac: newHMACSigner(&access.HMAC)}
	for name, value := range access.HeaderFiles {
		c.header.Set(name, value.Reveal())
	}
	if access.Username.IsSet() {
		c.header.Set("Authorization", basicAuth(access.Username.Reveal(), access.Password.Reveal()))
	}
	if access.BearerToken.IsSet() {
		c.header.Set("Authorization", "Bearer "+access.BearerToken.Reveal())
	}
	if access.APIKey.IsSet() {
		c.header.Set(access.APIKeyHeader, access.APIKey.Reveal())
	}
	for encoded := range strings.FieldsSeq(access.SigningKeys.Reveal()) {
		key, _ := base64.StdEncoding.DecodeString(encoded) // the loader encoded it
		c.signingKeys = append(c.signingKeys, key)
	}
	return c
}

func basicAuth(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

func (c *credentials) apply(header http.Header, id string, body []byte) {
	if len(c.header) > 0 {
		maps.Copy(header, c.header)
	}
	if len(c.signingKeys) > 0 {
		timestamp := signingTime()
		header.Set(config.WebhookID, id)
		header.Set(config.WebhookTimestamp, timestamp)
		header.Set(config.WebhookSignature, sign(c.signingKeys, id, timestamp, body))
	}
	if c.hmac != nil {
		c.hmac.sign(header, signingTime(), body)
	}
}

func signingTime() string { return strconv.FormatInt(time.Now().Unix(), 10) }

// sign returns a Standard Webhooks signature for each key. The receiver accepts the request if one is good.
func sign(keys [][]byte, id, timestamp string, body []byte) string {
	signatures := make([]string, len(keys))
	for i, key := range keys {
		mac := hmac.New(sha256.New, key)
		mac.Write([]byte(id + "." + timestamp + "."))
		mac.Write(body)
		signatures[i] = "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	return strings.Join(signatures, " ")
}

// headerNames returns the headers that apply sets.
func (c *credentials) headerNames() []string {
	names := slices.Sorted(maps.Keys(c.header))
	if len(c.signingKeys) > 0 {
		names = append(names, config.WebhookID, config.WebhookTimestamp, config.WebhookSignature)
	}
	if c.hmac != nil {
		names = append(names, c.hmac.headerNames()...)
	}
	return names
}
