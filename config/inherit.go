package config

import (
	"cmp"
	"maps"
	"slices"
)

// inherit lays a row's own settings over the connector's.
func (l *loader) inherit(own, base *HTTP) *RowHTTP {
	row := &RowHTTP{HTTP: *base, OwnURL: own.URL.IsSet(), OwnTLS: l.rowSets("tls")}
	row.Timeout = cmp.Or(own.Timeout, base.Timeout)
	if row.OwnURL {
		row.URL = own.URL
		row.Headers = own.Headers
		row.Access = accessForOwnURL(&own.Access, &base.Access)
		row.OwnLogin = true
	} else {
		l.replaceOnConnectorURL(row, own)
	}
	// A proxy often keeps tenants' URLs away from the internal network. A row's token URL is a tenant's URL too, so it
	// uses the proxy.
	if o := &row.Access.OAuth2; row.OwnLogin && o.IsSet() && !o.Proxy.IsSet() {
		o.Proxy = base.Access.Proxy
	}
	return row
}

// accessForOwnURL returns the Access of a row that has its own URL. It lists the few fields that are inherited, so that
// a new field of Access is not inherited by mistake.
func accessForOwnURL(own, base *Access) Access {
	access := *own
	access.Proxy, access.Version = base.Proxy, base.Version
	if !own.TLS.CA.IsSet() && !own.TLS.InsecureSkipVerify {
		access.TLS.CA = base.TLS.CA
	}
	return access
}

// replaceOnConnectorURL applies a row that uses the connector's URL. Headers are replaced one by one. A login, a
// signature and a key pair are each replaced as a whole.
func (l *loader) replaceOnConnectorURL(row *RowHTTP, own *HTTP) {
	a, mine := &row.Access, &own.Access
	claimed := slices.Concat(slices.Collect(maps.Keys(own.Headers)), slices.Collect(maps.Keys(mine.HeaderFiles)), mine.loginHeaders(), mine.signatureHeaders())
	isClaimed := func(name string) bool { return slices.Contains(claimed, name) }

	row.OwnLogin = l.rowSets("auth") || slices.ContainsFunc(a.loginHeaders(), isClaimed)
	if row.OwnLogin {
		a.Username, a.Password = mine.Username, mine.Password
		a.BearerToken = mine.BearerToken
		a.OAuth2 = mine.OAuth2
		a.APIKeyHeader, a.APIKey = mine.APIKeyHeader, mine.APIKey
		a.SigV4 = mine.SigV4
		claimed = append(claimed, "Authorization")
	}
	if l.rowSets("signature") || slices.ContainsFunc(a.signatureHeaders(), isClaimed) {
		a.SigningKeys, a.HMAC = mine.SigningKeys, mine.HMAC
	}
	row.Headers = replaceHeaders(row.Headers, claimed, own.Headers)
	a.HeaderFiles = replaceHeaders(a.HeaderFiles, claimed, mine.HeaderFiles)

	if mine.TLS.Cert.IsSet() {
		a.TLS.Cert, a.TLS.Key = mine.TLS.Cert, mine.TLS.Key
	}
	if l.rowSets("tls.renegotiation") {
		a.TLS.Renegotiation = mine.TLS.Renegotiation
	}
	if l.rowSets("tls.ca", "tls.truststore", "tls.insecure_skip_verify") {
		a.TLS.CA = cmp.Or(mine.TLS.CA, a.TLS.CA)
		a.TLS.InsecureSkipVerify = mine.TLS.InsecureSkipVerify
	}
}

// replaceHeaders returns own, plus the inherited headers that are not dropped. It makes a new map, since inherited
// belongs to the connector.
func replaceHeaders(inherited map[string]Secret, dropped []string, own map[string]Secret) map[string]Secret {
	headers := maps.Clone(own)
	for name, value := range inherited {
		if !slices.Contains(dropped, name) {
			put(&headers, name, value)
		}
	}
	return headers
}

// loginHeaders returns the names of the headers that the auth section sets.
func (a *Access) loginHeaders() (names []string) {
	if a.Username.IsSet() || a.BearerToken.IsSet() || a.OAuth2.IsSet() {
		names = append(names, "Authorization")
	}
	if a.APIKey.IsSet() {
		names = append(names, a.APIKeyHeader)
	}
	return append(names, a.SigV4.Headers()...)
}

// signatureHeaders returns the names of the headers that the signature section sets.
func (a *Access) signatureHeaders() (names []string) {
	if a.SigningKeys.IsSet() {
		names = append(names, WebhookID, WebhookTimestamp, WebhookSignature)
	}
	if a.HMAC.Header != "" {
		names = append(names, a.HMAC.Header)
	}
	if a.HMAC.TimestampHeader != "" {
		names = append(names, a.HMAC.TimestampHeader)
	}
	return names
}
