package importer

import (
	"fmt"
	"net"
	"slices"
	"strings"
)

// isPlain reports whether the URL under key is known to have no TLS, where reseek refuses tls settings.
func (d *draft) isPlain(key string) bool {
	return strings.HasPrefix(strings.ToLower(d.text(key)), "http://")
}

func (d *draft) hasAny(keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return d.text(key) != "" })
}

// trust asks for the authorities of the Java trust store under prefix, which reseek takes only as PEM.
func (d *draft) trust(path, prefix string) {
	store := prefix + "truststore."
	if d.hasAny(store+"location", store+"certificates") {
		d.need(path+".ca", "the trust store's certificates, as PEM", store+"location", store+"certificates", store+"password", store+"type")
	}
	key := prefix + "endpoint.identification.algorithm"
	if algorithm, given := d.settings[key]; given && algorithm == "" {
		d.note(differs, fmt.Sprintf("The name in the certificate is checked. If it is not the host's, set %s.server_name.", path), key)
	} else {
		d.noteAny(needless, "The name in the certificate is always checked.", key)
	}
}

// identity asks for the client certificate of the Java key store under prefix.
func (d *draft) identity(path, prefix string) {
	store := prefix + "keystore."
	if d.hasAny(store+"location", store+"key", store+"certificate.chain") {
		d.need(path+".cert", "the key store's certificate chain, as PEM", store+"location", store+"certificate.chain", store+"type")
		d.need(path+".key", "its private key, as unencrypted PEM", store+"key", store+"password", prefix+"key.password")
	}
}

// proxy carries over the proxy under prefix, for the section at path.
func (d *draft) proxy(path, prefix string) {
	host, port, user, password := prefix+"host", prefix+"port", prefix+"user", prefix+"password"
	switch {
	case d.text(host) == "":
		d.noteAny(needless, "There is no proxy host.", d.rest(prefix)...)
	case d.hasAny(user, password), isProvided(d.text(host) + d.text(port)), strings.Contains(d.text(host), "@"):
		d.need(path+".proxy", "the proxy, as http://USER:PASSWORD@HOST:PORT or without the login", host, port, user, password)
	default:
		name := strings.Trim(strings.TrimPrefix(d.text(host), "http://"), "[]/")
		d.set(path+".proxy", "http://"+net.JoinHostPort(name, fmt.Sprint(d.number(port, 1))), host, port)
	}
}

// oauth2 carries over the client credentials grant, whose keys the two connectors share in part.
func (d *draft) oauth2(urlKey, modeKey, tokenFieldKey string) {
	const path, scopeKey = "http.auth.oauth2", "oauth2.client.scope"
	d.address(path+".token_url", urlKey)
	d.need(path+".client_id", "the client's ID", "oauth2.client.id")
	d.need(path+".client_secret", "the client's secret", "oauth2.client.secret")
	if d.choice(modeKey, "header", "url") == "url" {
		d.set(path+".client_auth", "body", modeKey)
	} else {
		d.set(path+".client_auth", "basic", modeKey)
	}
	if scopes := d.text(scopeKey); isProvided(scopes) {
		d.need(path+".scopes", provided+", with commas", scopeKey)
	} else if scopes != "" {
		d.set(path+".scopes", strings.Join(strings.Fields(scopes), ", "), scopeKey)
	}
	d.standard(tokenFieldKey, "access_token")
	d.proxy(path, "http.proxy.")
	d.note(differs, "The token is renewed before it expires, and after a 401 or 403.", urlKey, "oauth2.token.renew.on.status.codes")
}

// standard accounts for a part of OAuth2 that Connect lets one rename, and reseek does not.
func (d *draft) standard(key, name string) {
	if text := d.text(key); text != "" && text != name {
		d.note(lost, fmt.Sprintf("reseek always uses %s, so this token server may not work with it.", name), key)
	} else {
		d.noteAny(needless, "The same in reseek.", key)
	}
}
