package config

import (
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"reseek/config/internal/parse"
)

// SchemaRegistry says where the schemas are, and which parts of a record are written with one.
type SchemaRegistry struct {
	URL                Secret
	Decode             []RecordPart
	Username, Password Secret
	Token              Secret
	OAuth2             OAuth2
	TLS                TLS
	Proxy              Secret // a URL, "none", or empty to follow the environment
	Timeout            time.Duration
}

// RecordPart is a record's key or its value.
type RecordPart string

// The items of schema_registry.decode.
const (
	KeyPart   RecordPart = "key"
	ValuePart RecordPart = "value"
)

// Decodes reports whether there is a registry, and part is decoded with it.
func (r *SchemaRegistry) Decodes(part RecordPart) bool {
	return r.URL.IsSet() && slices.Contains(r.Decode, part)
}

func (r *SchemaRegistry) settings() []setting {
	return slices.Concat([]setting{
		secret("url", "", &r.URL, parseRegistryURL).means("The [Schema Registry](mapping.md#schema-registry), `http://` or `https://`."),
		list("decode", "value", &r.Decode, parse.OneOf(ValuePart, KeyPart)).means("List of what to decode: `value`, `key`, or both."),
		secret("username", "", &r.Username, parse.BasicUser).means("User or API key for basic authentication."),
		secret("password", "", &r.Password, parse.Credential).means("Its password or secret."),
		secret("token", "", &r.Token, parse.BearerToken).means("Sent as `Authorization: Bearer`."),
		secret("proxy", "", &r.Proxy, parse.HTTPProxy).means("[Proxy](authentication.md#proxies) for the registry."),
		scalar("timeout", "10s", &r.Timeout, parse.Duration(time.Millisecond, time.Hour)).means("Time limit for fetching one schema."),
	}, under("oauth2", r.OAuth2.settings()...), r.TLS.clientSettings("the registry"))
}

func parseRegistryURL(text string) (string, error) {
	if lower := strings.ToLower(text); strings.Contains(lower, ",http") || strings.Contains(lower, ", http") {
		return "", errors.New("is a list; give one URL, such as a load balancer's")
	}
	if u, err := url.Parse(text); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.ContainsAny(text, "?# ") {
		return "", errors.New("is not a registry's URL; write it like http://registry:8081, with any symbols in a password percent-encoded")
	}
	return text, nil
}

// checkRegistry checks the schema_registry section at path, which may be absent.
func (l *loader) checkRegistry(r *SchemaRegistry, path []string) {
	address, on := l.firstGiven(path, "url")
	if !on {
		if l.isRefused(extend(path, "url")) {
			return
		}
		if e, typed := l.entry(extend(path, "url")); typed { // left alone, it would send every record undecoded
			l.problems.add(e.Origin, "is empty; give a value, or remove it")
		} else if at, ok := l.firstGiven(path); ok {
			l.problems.add(at, "has no effect without a registry; set schema_registry.url, or remove it")
		}
		return
	}
	if e, typed := l.entry(extend(path, "decode")); typed {
		if _, none := e.texts(listShape); none {
			l.problems.add(e.Origin, "leaves nothing to decode; list value, key or both, or remove schema_registry")
		}
	}
	l.checkNeeds(path, "password", "username")
	l.checkOAuth2(&r.OAuth2, extend(path, "oauth2"))
	l.checkRoute(path, r.URL, r.Proxy, &r.TLS)

	var logins []origin
	if u, err := url.Parse(r.URL.Reveal()); err == nil && u.User != nil {
		logins = append(logins, address)
	}
	for _, key := range []string{"username", "token", "oauth2.token_url"} {
		if at, ok := l.firstGiven(path, key); ok {
			logins = append(logins, at)
		}
	}
	if len(logins) > 1 {
		l.problems.add(logins[1], "is a second way to log in, beside %s; remove one of them", logins[0].Name)
	}
}
