package importer

import (
	"strings"

	"golang.org/x/net/http/httpguts"
)

// carryRegistry carries over the Schema Registry that decodes parts, which are "value", "key" or both. The connection comes
// from the converter of the first part.
func (d *draft) carryRegistry(parts []string) {
	const path = "schema_registry"
	prefix := parts[0] + ".converter."
	urlKey := prefix + "schema.registry.url"
	if urls := splitList(d.text(urlKey), ","); len(urls) > 1 && !isSecretURL(d.text(urlKey)) {
		d.set(path+".url", urls[0], urlKey)
		d.note(differs, "Only the first registry is used.", urlKey)
	} else {
		d.carryURL(path+".url", urlKey)
	}
	d.set(path+".decode", strings.Join(parts, ", "))

	sourceKey, bearer := prefix+"basic.auth.credentials.source", prefix+"bearer.auth."
	login := []string{prefix + "basic.auth.user.info", prefix + "schema.registry.basic.auth.user.info"}
	switch {
	case strings.Contains(d.text(urlKey), "@"):
		d.noteIfGiven(notNeeded, "The login is in the URL.", append(login, sourceKey)...)
	case d.hasAny(login...), d.hasAny(sourceKey) && !strings.EqualFold(d.text(sourceKey), "URL"):
		d.askUser(path+".username", "the registry's user, before the colon", append(login, sourceKey)...)
		d.askUser(path+".password", "its password, after the colon", login...)
	case d.hasAny(bearer + "client.secret"):
		d.carryURL(path+".oauth2.token_url", bearer+"issuer.endpoint.url")
		d.askUser(path+".oauth2.client_id", "the client's ID", bearer+"client.id", bearer+"credentials.source")
		d.askUser(path+".oauth2.client_secret", "the client's secret", bearer+"client.secret")
		d.set(path+".oauth2.client_auth", "basic_unencoded") // as Kafka's own OAuth2 client sends them
		d.carryScopes(path+".oauth2", bearer+"scope")
	case d.hasAny(bearer+"token", bearer+"credentials.source"):
		d.askUser(path+".token", "the registry's token", bearer+"token", bearer+"credentials.source")
	case d.kind.cloud:
		d.askUser(path+".username", "an API key for the registry")
		d.askUser(path+".password", "its secret")
	}
	d.carryRegistryHeader("target-sr-cluster", bearer+"logical.cluster")
	d.carryRegistryHeader("Confluent-Identity-Pool-Id", bearer+"identity.pool.id")
	for _, headers := range []string{prefix + "request.header.", prefix + "schema.registry.request.header."} {
		for _, key := range d.unhandledKeys(headers) {
			d.carryRegistryHeader(strings.TrimPrefix(key, headers), key)
		}
	}
	if !d.isPlainHTTP(urlKey) {
		d.carryTrustStore(path+".tls", prefix+"schema.registry.ssl.")
		d.carryKeyStore(path+".tls", prefix+"schema.registry.ssl.")
	}
	d.carryProxy(path, prefix+"proxy.")
	if len(parts) > 1 {
		d.noteIfGiven(differs, "Keys are decoded with the values' registry and login.", d.unhandledKeys(keyConverter)...)
	}
}

func (d *draft) carryRegistryHeader(name, key string) {
	e := entry{path: d.fullPath("schema_registry.headers", name), from: []string{key}}
	isID := strings.Contains(key, ".bearer.auth.")
	switch value := d.text(key); {
	case value == "", !httpguts.ValidHeaderFieldName(name), d.has(e.path):
		return
	case isFromProvider(value):
		e.needs = provided
	case !isID && (isSecretName(name) || looksSecret(value)), !httpguts.ValidHeaderFieldValue(value):
		e.needs = "the header's whole value, which may be a credential"
	default:
		e.value = value
	}
	d.add(e)
}
