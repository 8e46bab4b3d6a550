package config

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"reseek/config/internal/parse"
)

// Access says how to reach the HTTP target and prove who is calling.
type Access struct {
	Username, Password Secret // for basic authentication
	BearerToken        Secret
	APIKeyHeader       string // canonical
	APIKey             Secret
	OAuth2             OAuth2
	HeaderFiles        map[string]Secret // by canonical name
	SigningKeys        Secret            // for Standard Webhooks: in base64, with spaces between them
	HMAC               HMAC
	SigV4              SigV4

	TLS     TLS
	Proxy   Secret // a URL, "none", or empty to follow the environment
	Version HTTPVersion
}

// HTTPVersion is the only version of HTTP to speak. If it is empty, HTTP/2 is used where TLS negotiates it, and HTTP/1.1
// elsewhere.
type HTTPVersion string

// The values of http.version, besides auto.
const (
	HTTP1 HTTPVersion = "1.1"
	HTTP2 HTTPVersion = "2"
)

var credentialHeaderNames = naming{parseCredentialHeader, headerNames.fromEnv}

func parseCredentialHeader(text string) (string, error) {
	name, err := parse.HeaderName(text)
	if slices.Contains([]string{"Host", "Content-Type", "Content-Encoding", "Connection", "Upgrade", "Te", "Trailer"}, name) {
		return "", errors.New("describes the request, so it cannot carry a credential; use another name")
	}
	return name, err
}

func parseHTTPVersion(text string) (HTTPVersion, error) {
	version, err := parse.OneOf("auto", HTTP1, HTTP2)(text)
	if version == "auto" {
		return "", nil
	}
	return version, err
}

func (a *Access) settings() []setting {
	apiKey := func(text string) (string, error) { return parse.HeaderValue("", text) }
	return under("http", slices.Concat([]setting{
		secretFiles("header_files", &credentialHeaderNames, &a.HeaderFiles, parse.HeaderValue).
			means("Map from a header's name to the file that holds its value. The value is not a template."),
		secret("signature.secret", "", &a.SigningKeys, parse.SigningSecrets).
			means("Secret for [Standard Webhooks signatures](authentication.md#signatures), starting with `whsec_`. To sign with several, put spaces between them."),
		secret("proxy", "", &a.Proxy, parse.HTTPProxy).
			means("URL of a [proxy](authentication.md#proxies), or the word `none`. If unset, `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY` apply."),
		scalar("version", "auto", &a.Version, parseHTTPVersion).
			means("Version of HTTP: `1.1`, `2` or `auto`. `2` also works without TLS. `auto` uses HTTP/2 if the target offers it over TLS, and otherwise HTTP/1.1."),
		secret("auth.basic.username", "", &a.Username, parse.BasicUser).means("User for basic authentication."),
		secret("auth.basic.password", "", &a.Password, parse.Credential).means("Password for basic authentication, if the user has one."),
		secret("auth.bearer.token", "", &a.BearerToken, parse.BearerToken).means("Token to send as `Authorization: Bearer`."),
		scalar("auth.api_key.header", "X-Api-Key", &a.APIKeyHeader, parseCredentialHeader).means("Header that carries the API key."),
		secret("auth.api_key.value", "", &a.APIKey, apiKey).means("The API key."),
	}, a.HMAC.settings(), under("auth.oauth2", a.OAuth2.httpSettings()...), under("auth.aws", a.SigV4.settings()...), a.TLS.httpSettings())...)
}

// This group has the canonical names of the headers of a Standard Webhooks signature.
// It is for reseek's own use.
const (
	WebhookID        = "Webhook-Id"
	WebhookTimestamp = "Webhook-Timestamp"
	WebhookSignature = "Webhook-Signature"
)

// checkAccess checks the login, signature, proxy and TLS settings of the http section at path.
func (l *loader) checkAccess(h *HTTP, path []string) {
	a := &h.Access
	l.checkOAuth2(&a.OAuth2, extend(path, "auth", "oauth2"))
	l.checkSigV4(&a.SigV4, extend(path, "auth", "aws"))
	l.checkHMAC(&a.HMAC, extend(path, "signature", "hmac"))
	l.checkTLSAndProxy(path, h.URL, a.Proxy, &a.TLS)
	for _, pair := range [][2]string{{"auth.basic.password", "auth.basic.username"}, {"auth.api_key.header", "auth.api_key.value"}} {
		at, given := l.firstGiven(path, pair[0])
		if _, complete := l.firstGiven(path, pair[1]); given && !complete {
			l.reportMissingSecret(path, at, "has no effect without http.%s; set that, or remove this", pair[1])
		}
	}
	for _, key := range []string{"auth.basic.username", "auth.bearer.token", "auth.api_key.value", "auth.aws.service", "signature.secret", "signature.hmac.secret"} {
		l.checkNotBlank(path, key)
	}
	if a.Version == HTTP2 && hasScheme(h.URL, "http") && (hasScheme(a.Proxy, "http") || hasScheme(a.Proxy, "https")) {
		l.problems.add(l.origin(extend(path, "version")), "HTTP/2 without TLS cannot pass an HTTP proxy; use a socks5:// proxy, or remove one of them")
	}
	if a.Version == HTTP2 && a.TLS.Renegotiation {
		l.problems.add(l.origin(extend(path, "tls", "renegotiation")), "needs HTTP/1.1, since HTTP/2 forbids it; remove this or http.version")
	}
	l.checkHeaderSources(h, path)
}

// hasUser reports whether a URL has a user before its host.
func hasUser(url Secret) bool {
	_, rest, _ := strings.Cut(url.Reveal(), "://")
	end := strings.IndexAny(rest, "/?@")
	return end >= 0 && rest[end] == '@'
}

// checkHeaderSources refuses two settings for one header, since one of them would be ignored.
func (l *loader) checkHeaderSources(h *HTTP, path []string) {
	a := &h.Access
	sources := map[string]origin{} // the setting that sets each header
	if hasUser(h.URL) {
		sources["Authorization"], _ = l.firstGiven(path, "url")
	}
	for _, name := range l.values.names(extend(path, "headers")) {
		sources[name] = l.origin(extend(path, "headers", name))
	}
	claim := func(header string, at origin) {
		if other, taken := sources[header]; taken {
			l.problems.add(at, "sets the %s header, and so does %s; remove one of them", header, other.Name)
		}
		sources[header] = at
	}
	for _, name := range slices.Sorted(maps.Keys(a.HeaderFiles)) {
		claim(name, l.origin(extend(path, "header_files", name)))
	}
	for _, source := range [][2]string{
		{"auth.basic.username", "Authorization"}, {"auth.bearer.token", "Authorization"}, {"auth.oauth2.token_url", "Authorization"},
		{"auth.api_key.value", a.APIKeyHeader},
		{"signature.secret", WebhookID}, {"signature.secret", WebhookTimestamp}, {"signature.secret", WebhookSignature},
		{"signature.hmac.header", a.HMAC.Header}, {"signature.hmac.timestamp_header", a.HMAC.TimestampHeader},
	} {
		if at, given := l.firstGiven(path, source[0]); given && source[1] != "" {
			claim(source[1], at)
		}
	}
	for _, header := range a.SigV4.Headers() {
		claim(header, l.origin(extend(path, "auth", "aws", "service")))
	}
}
