package config

import (
	"slices"
	"strings"

	"reseek/config/internal/parse"
)

// OAuth2 says how to get tokens with the client credentials grant. Package oauth gets them.
type OAuth2 struct {
	TokenURL     Secret
	ClientID     Secret
	ClientSecret Secret // empty if a certificate or an assertion proves the client
	SecretInBody bool   // the ID and secret go in the form, and not in an Authorization header
	Scopes       []string
	Params       map[string]Secret
	TLS          TLS
	Proxy        Secret // a URL, "none", or empty to follow the environment

	BasicUnencoded bool // the Authorization header has the ID and secret as they are, and not percent-encoded
	Fields         TokenFields
	TokenType      string // the word before the token in an Authorization header: empty for Bearer, or ServerTokenType
}

// ServerTokenType stands for the token_type that the token server gives.
const ServerTokenType = "auto"

// TokenFields are a token server's own names for the fields of RFC 6749. Each is empty for the standard one.
type TokenFields struct {
	GrantType, ClientID, ClientSecret string // of the request
	AccessToken, ExpiresIn            string // of the answer, with dots between the levels
}

func (f *TokenFields) settings() []setting {
	field := func(standard string, name *string) setting {
		return scalar(standard, standard, name, emptyFor(standard, parse.TokenField))
	}
	return under("fields",
		field("grant_type", &f.GrantType).means("The server's [own name](authentication.md#servers-that-differ) for the `grant_type` parameter."),
		field("client_id", &f.ClientID).means("The server's own name for the `client_id` parameter, which is sent with `client_auth: body`."),
		field("client_secret", &f.ClientSecret).means("The server's own name for the `client_secret` parameter, which is sent with `client_auth: body`."),
		field("access_token", &f.AccessToken).means("Field of the answer that holds the token, such as `data.token`."),
		field("expires_in", &f.ExpiresIn).means("Field of the answer that holds the token's lifetime, in seconds."),
	)
}

// emptyFor wraps parser so that the default is stored as "". A field's zero value then means the default too.
func emptyFor(fallback string, parser parse.Func[string]) parse.Func[string] {
	return func(text string) (string, error) {
		if text == fallback {
			return "", nil
		}
		return parser(text)
	}
}

// IsSet reports whether there is a token server.
func (o OAuth2) IsSet() bool { return o.TokenURL.IsSet() }

var paramNames = naming{parse.TokenParam, strings.ToLower}

// settings lists the keys of an oauth2 section, relative to that section.
func (o *OAuth2) settings() []setting {
	anyText := func(_, text string) (string, error) { return text, nil }
	clientAuth := setting{key: "client_auth", fallback: "basic", store: func(_, text string) error {
		place, err := parse.OneOf("basic", "basic_unencoded", "body")(text)
		o.SecretInBody = place == "body"
		o.BasicUnencoded = place == "basic_unencoded"
		return err
	}}
	return slices.Concat([]setting{
		secret("token_url", "", &o.TokenURL, parse.TokenURL).means("URL of the server that gives [OAuth2 tokens](authentication.md#oauth2). Setting it turns OAuth2 on."),
		secret("client_id", "", &o.ClientID, parse.Credential).means("The client's ID at the token server."),
		secret("client_secret", "", &o.ClientSecret, parse.Credential).means("The client's secret."),
		clientAuth.means("How the ID and secret are sent. `basic` uses an `Authorization` header, `basic_unencoded` does the same without percent-encoding them, and `body` sends them as form parameters."),
		list("scopes", "", &o.Scopes, parse.Scope).means("List of scopes to ask for."),
		secrets("params", &paramNames, &o.Params, anyText).means("Map of extra parameters, such as `audience`."),
		secretFiles("param_files", &paramNames, &o.Params, anyText).means("Map from a parameter's name, such as `client_assertion`, to the file that holds its value."),
		secret("proxy", "", &o.Proxy, parse.HTTPProxy).means("[Proxy](authentication.md#proxies) for the token server."),
	}, o.Fields.settings(), o.TLS.clientSettings())
}

// httpSettings adds token_type to settings, for tokens that go in an Authorization header.
func (o *OAuth2) httpSettings() []setting {
	tokenType := scalar("token_type", "Bearer", &o.TokenType, emptyFor("Bearer", parse.TokenType)).
		means("Word before the token in the `Authorization` header. `auto` uses the `token_type` that the token server gives.")
	return append(o.settings(), tokenType)
}

// checkOAuth2 checks the oauth2 section at path, which may be absent.
func (l *loader) checkOAuth2(o *OAuth2, path []string) {
	tokenURL, on := l.firstGiven(path, "token_url")
	if !on {
		if at, ok := l.firstGiven(path); ok && !l.isRefused(extend(path, "token_url")) {
			l.reportMissingSecret(path, at, "has no effect without a token server; set token_url beside it, or remove it")
		}
		return
	}
	if _, ok := l.firstGiven(path, "client_id"); !ok {
		l.reportMissingSecret(path, tokenURL, "has no client; set client_id beside it")
	}
	if _, ok := l.firstGiven(path, "client_secret"); !ok {
		if _, ok := l.firstGiven(path, "tls.cert", "params.client_assertion", "param_files.client_assertion"); !ok {
			l.reportMissingSecret(path, tokenURL, "has nothing to prove the client with; set client_secret or client_secret_file beside it")
		} else if at, ok := l.firstGiven(path, "client_auth"); ok && !o.SecretInBody {
			l.problems.add(at, "has no effect without client_secret; remove it")
		}
	}
	for _, name := range l.values.names(extend(path, "param_files")) {
		if other, ok := l.entry(extend(path, "params", name)); ok {
			l.problems.add(l.origin(extend(path, "param_files", name)), "is set as well as %s; remove one of them", other.Origin.Name)
		}
	}
	l.checkTokenFields(o, path)
	l.checkTLSAndProxy(path, o.TokenURL, o.Proxy, &o.TLS)
}

// checkTokenFields refuses a name that would not be sent, and two sources for one parameter.
func (l *loader) checkTokenFields(o *OAuth2, path []string) {
	if at, ok := l.firstGiven(path, "params.scope", "param_files.scope"); ok && len(o.Scopes) > 0 {
		l.problems.add(at, "is set as well as scopes; remove one of them")
	}
	for _, field := range [][2]string{{"client_id", o.Fields.ClientID}, {"client_secret", o.Fields.ClientSecret}} {
		at, name := l.origin(extend(path, "fields", field[0])), field[1]
		switch {
		case name == "":
		case o.ClientSecret.IsSet() && !o.SecretInBody:
			l.problems.add(at, "has no effect while the client is named in a header; set client_auth: body, or remove it")
		case o.Params[name].IsSet():
			l.problems.add(at, "is the name of one of params too; remove one of them")
		}
	}
}
