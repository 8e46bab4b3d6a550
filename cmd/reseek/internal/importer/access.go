package importer

import (
	"fmt"
	"net"
	"slices"
	"strings"
)

// isPlainHTTP reports whether the URL under key starts with http://. reseek refuses tls settings for such a URL.
func (d *draft) isPlainHTTP(key string) bool {
	return strings.HasPrefix(strings.ToLower(d.text(key)), "http://")
}

func (d *draft) hasAny(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return d.text(key) != "" })
}

// carryProxy carries over the proxy under prefix, for the section at path.
func (d *draft) carryProxy(path, prefix string) {
	host, port, user, password := prefix+"host", prefix+"port", prefix+"user", prefix+"password"
	switch {
	case d.text(host) == "":
		d.noteIfGiven(notNeeded, "There is no proxy host.", d.unhandledKeys(prefix)...)
	case d.hasAny(user, password), isFromProvider(d.text(host) + d.text(port)), strings.Contains(d.text(host), "@"):
		d.askUser(path+".proxy", "the proxy, as http://USER:PASSWORD@HOST:PORT or without the login", host, port, user, password)
	default:
		name := strings.Trim(strings.TrimPrefix(d.text(host), "http://"), "[]/")
		d.set(path+".proxy", "http://"+net.JoinHostPort(name, fmt.Sprint(d.readNumber(port, 1))), host, port)
	}
}

const oauth2Path = "http.auth.oauth2"

// carryOAuth2 carries over the client credentials grant. The parameters are the keys that Aiven and Confluent name differently.
func (d *draft) carryOAuth2(urlKey, modeKey, tokenFieldKey string) {
	const path = oauth2Path
	d.carryURL(path+".token_url", urlKey)
	d.askUser(path+".client_id", "the client's ID", "oauth2.client.id")
	d.askUser(path+".client_secret", "the client's secret", "oauth2.client.secret")
	if d.readChoice(modeKey, "header", "url") == "url" {
		d.set(path+".client_auth", "body", modeKey)
	} else {
		d.set(path+".client_auth", "basic_unencoded", modeKey)
	}
	d.carryScopes(path, "oauth2.client.scope")
	d.carryTokenField("access_token", tokenFieldKey)
	d.carryProxy(path, "http.proxy.")
	d.note(differs, "The token is renewed before it expires, and after a 401 or 403.", urlKey, "oauth2.token.renew.on.status.codes")
}

// carryScopes carries over the scope for the oauth2 section at path.
func (d *draft) carryScopes(path, scopeKey string) {
	switch scopes := d.text(scopeKey); {
	case isFromProvider(scopes):
		d.askUser(path+".scopes", provided+", with commas", scopeKey)
	case strings.Contains(scopes, ","): // scopes would send spaces in their place
		d.set(path+".params.scope", scopes, scopeKey)
	case scopes != "":
		d.set(path+".scopes", strings.Join(strings.Fields(scopes), ", "), scopeKey)
	}
}

// carryTokenField carries over the token server's own name for a standard field.
func (d *draft) carryTokenField(standard, key string) {
	if d.text(key) == standard {
		d.note(notNeeded, "The same in reseek.", key)
	} else {
		d.carry(oauth2Path+".fields."+standard, key)
	}
}
