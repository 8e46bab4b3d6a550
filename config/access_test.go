package config

import (
	"strings"
	"testing"
)

func defaultAccess() Access { return Access{APIKeyHeader: "X-Api-Key", HMAC: defaultHMAC()} }

func TestAccessSettings(t *testing.T) {
	const key = "MDEyMzQ1Njc4OWFiY2RlZg=="
	want := defaults("orders")
	want.Connectors[0].HTTP.Access = Access{
		APIKeyHeader: "Api-Token", APIKey: NewSecret("k"), SigningKeys: NewSecret(key + " " + key), Proxy: NewSecret("none"), Version: HTTP1,
		HMAC: defaultHMAC(),
		OAuth2: OAuth2{
			TokenURL: NewSecret("https://login.example.com/token"), ClientID: NewSecret("reseek"), ClientSecret: NewSecret("s"), SecretInBody: true,
			Scopes: []string{"read", "api://orders/.default"}, Proxy: NewSecret("socks5://ada:pw@proxy:1080"), TLS: TLS{ServerName: "login"},
			Params: map[string]Secret{"audience": NewSecret("orders"), "tenant_id": NewSecret("7")},
		},
	}
	expect(t, want, "c.yaml", minimal+`      version: 1.1
      proxy: None
      signature: {secret: "whsec_`+key+`, whsec_`+strings.TrimRight(key, "=")+`"}
      auth:
        api_key: {header: api-token, value: k}
        oauth2:
          token_url: https://login.example.com/token
          client_id: reseek
          client_auth: body
          scopes: [read, "api://orders/.default"]
          params: {audience: orders}
          proxy: socks5://ada:pw@proxy:1080
          tls: {server_name: login}
`, orders+"HTTP__AUTH__OAUTH2__CLIENT_SECRET=s", orders+"HTTP__AUTH__OAUTH2__PARAMS__TENANT_ID=7")
}

func TestAccessProblems(t *testing.T) {
	const (
		client = "AUTH__OAUTH2__TOKEN_URL=https://login/hush AUTH__OAUTH2__CLIENT_ID=id "
		oauth2 = client + "AUTH__OAUTH2__CLIENT_SECRET=hush "
		signed = "SIGNATURE__SECRET=whsec_hushhushhushhushhushhush "
	)
	f := newSecretFolder(t)
	f.write("secret.txt", "hush")
	for variables, want := range map[string]string{
		"AUTH__BASIC__PASSWORD=hush":                                              "has no effect without http.auth.basic.username",
		"AUTH__BASIC__USERNAME=ada:hush":                                          "has a colon",
		"AUTH__API_KEY__HEADER=X-Key":                                             "has no effect without http.auth.api_key.value",
		"AUTH__API_KEY__HEADER=Idempotency-Key AUTH__API_KEY__VALUE=hush":         "is reserved",
		"AUTH__BEARER__TOKEN=":                                                    "is empty",
		"AUTH__BEARER__TOKEN=hush AUTH__BASIC__USERNAME=hush":                     "sets the Authorization header, and so does",
		"AUTH__BEARER__TOKEN=hush URL=http://ada:hush@localhost":                  "sets the Authorization header, and so does",
		oauth2 + "HEADERS__AUTHORIZATION=hush":                                    "sets the Authorization header, and so does",
		"AUTH__API_KEY__VALUE=hush HEADER_FILES__X_API_KEY=secret.txt":            "sets the X-Api-Key header, and so does",
		"HEADERS__X_KEY=hush HEADER_FILES__X_KEY=secret.txt":                      "sets the X-Key header, and so does",
		signed + "HEADERS__WEBHOOK_ID=1":                                          "sets the Webhook-Id header",
		"HEADER_FILES__HOST=secret.txt":                                           "cannot carry a credential",
		"SIGNATURE__SECRET=hushhushhushhushhushhush":                              "is not whsec_",
		"SIGNATURE__SECRET=whsec_hush":                                            "16 or more bytes",
		"SIGNATURE__SECRET=" + strings.Repeat("whsec_hush,", 9):                   "give 1 to 8",
		"PROXY=ada:hush@proxy:3128":                                               "is not a proxy",
		"PROXY=http://proxy VERSION=2":                                            "cannot pass an HTTP proxy",
		"VERSION=3":                                                               "is not one of auto, 1.1, 2",
		"TLS__SERVER_NAME=api":                                                    "has no effect on a URL that starts with http://",
		"URL=https://localhost VERSION=2 TLS__RENEGOTIATION=true":                 "needs HTTP/1.1",
		"TLS__SERVER_NAME=api URL=https://localhost PROXY=https://ada:hush@proxy": "of the https:// proxy too",
		"AUTH__OAUTH2__PARAMS__AUDIENCE=hush":                                     "has no effect without a token server",
		"AUTH__OAUTH2__TOKEN_URL=https://login AUTH__OAUTH2__CLIENT_SECRET=hush":  "set client_id",
		oauth2 + "AUTH__OAUTH2__TOKEN_URL=login/hush":                             "is not an http:// or https:// URL",
		client: "set client_secret",
		oauth2 + "AUTH__OAUTH2__PARAMS__SCOPE=hush AUTH__OAUTH2__SCOPES=read":           "is set as well as scopes",
		oauth2 + "AUTH__OAUTH2__PARAMS__A=hush AUTH__OAUTH2__PARAM_FILES__A=secret.txt": "is set as well as",
	} {
		var environ []string
		for pair := range strings.FieldsSeq(variables) {
			environ = append(environ, orders+"HTTP__"+strings.Replace(pair, "secret.txt", f.path("secret.txt"), 1))
		}
		lines := refusal(t, "c.yaml", minimal, environ...)
		expectOnly(t, lines, want)
		if strings.Contains(lines[0], "hush") {
			t.Errorf("a secret is shown: %s", lines[0])
		}
	}
}

func TestAnAssertionOrACertificateStandsInForTheClientSecret(t *testing.T) {
	f := newSecretFolder(t)
	f.writePair("client", "c.pem", "c.key")
	f.write("jwt.txt", "a.b.c")
	for _, proof := range []string{"tls: {cert_file: c.pem, key_file: c.key}", "param_files: {client_assertion: jwt.txt}"} {
		if _, access := f.access("auth: {oauth2: {token_url: 'https://login', client_id: id, " + proof + "}}"); !access.OAuth2.IsSet() {
			t.Errorf("with %s, OAuth2 is off", proof)
		}
	}
}
