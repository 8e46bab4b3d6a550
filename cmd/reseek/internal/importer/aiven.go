package importer

import (
	"cmp"
	"math"
	"strings"
)

var aiven = kind{
	title:  "Aiven's HTTP sink",
	class:  "io.aiven.kafka.connect.http.HttpSinkConnector",
	urlKey: "http.url",
	defaults: map[string]string{
		"http.timeout": "30", "max.retries": "1", "retry.backoff.ms": "3000", toleranceKey: "none",
		"batch.max.size": "500", "batch.separator": "\n", "batch.suffix": "\n",
		"oauth2.client.authorization.mode": "HEADER",
	},
	translate: (*draft).fromAiven,
}

func (d *draft) fromAiven() {
	d.carryConverters(false)
	d.carryTarget(d.text(d.kind.urlKey), false)
	d.carryNumber("http.timeout", "http.timeout", "s", 1, math.MaxInt32)
	d.carryAivenAccess()
	if key := "http.headers.content.type"; d.text(key) != "" {
		d.carryHeader("Content-Type", d.text(key), key)
	}
	d.carryHeaders("http.headers.additional", ",")
	d.noteDefaultContentType()

	batches := d.readChoice("batching.enabled", "false", "true") == "true"
	if batches {
		d.carryFrame(framing{
			prefix: d.textOrEmpty("batch.prefix"), separator: d.textOrEmpty("batch.separator"), suffix: d.textOrEmpty("batch.suffix"),
			sizeKey: "batch.max.size", from: []string{"batching.enabled", "batch.prefix", "batch.separator", "batch.suffix"},
		})
	} else {
		d.noteIfGiven(notNeeded, "Batches are off.", "batching.enabled", "batch.max.size", "batch.prefix", "batch.separator", "batch.suffix")
	}
	d.body.onNull = entry{value: "send"}
	d.carryMapping()
	d.noteIfGiven(differs, "A decimal from a registry is always a number, and one in JSON stays as it is.", "decimal.format")
	if d.formatOf(valueConverter).isJSON() {
		d.note(differs, "The connector refused a value that is a number, a boolean or an array. reseek sends it.")
	}

	d.set("http.rules.retried.status", "400-599")
	d.set("http.rules.retried.action", "retry")
	d.note(differs, "Every status from 400 is retried, as before. Remove the rule to end at once a record that the target rejects. "+
		"A 3xx counted as delivered, and is now retried.")
	d.carryRetries()
	d.carryAivenFailureActions(batches)
	d.noteIfGiven(notNeeded, "retry.backoff is the only wait.", "kafka.retry.backoff.ms")
}

// carryAivenFailureActions sets what happens to a record that keeps failing. Aiven's task skips a failed request only by reporting
// its record to Connect. It cannot do that for a batch, or if Connect has neither a dead-letter topic nor an error log.
func (d *draft) carryAivenFailureActions(batches bool) {
	const logKey = "errors.log.enable"
	reports := d.hasAny(deadLetterTopicKey) || d.toleratesErrors() && d.readChoice(logKey, "false", "true") == "true"
	skipsFailures := d.toleratesErrors() && reports && !batches
	if d.toleratesErrors() && !skipsFailures {
		d.note(differs, "This did not cover a request that failed, which it does only without batches, and with a dead-letter topic or "+logKey+
			". The task stopped there, so reseek holds the record; set retry.on_exhausted: dead_letter to go on instead.", toleranceKey)
	}
	d.carryFailureActions(skipsFailures, toleranceKey)
}

const aivenModeKey = "oauth2.client.authorization.mode"

// carryAivenTokenRequest carries over the settings of the token request that only Aiven's connector has.
func (d *draft) carryAivenTokenRequest() {
	const grantKey, grantFieldKey = "oauth2.grant.type", "oauth2.request.grant.type.property"
	const idFieldKey, secretFieldKey = "oauth2.request.client.id.property", "oauth2.request.client.secret.property"
	d.set(oauth2Path+".token_type", "auto")
	d.carryTokenField("grant_type", grantFieldKey)
	switch grant, field := d.text(grantKey), cmp.Or(d.text(grantFieldKey), "grant_type"); {
	case grant == "", grant == "client_credentials":
		d.noteIfGiven(notNeeded, "The same in reseek.", grantKey)
	case isFromProvider(grant):
		d.refuse(grantKey, "the grant's name")
	case isFromProvider(field):
		d.refuse(grantFieldKey, "the parameter's name")
	default:
		d.add(entry{path: d.fullPath(oauth2Path+".params", field), value: grant, from: []string{grantKey}})
	}
	if strings.EqualFold(strings.TrimSpace(d.text(aivenModeKey)), "url") {
		d.carryTokenField("client_id", idFieldKey)
		d.carryTokenField("client_secret", secretFieldKey)
	} else {
		d.noteIfGiven(notNeeded, "The client is named in a header.", idFieldKey, secretFieldKey)
	}
}

func (d *draft) carryAivenAccess() {
	const typeKey, headerKey, tokenURLKey = "http.authorization.type", "http.headers.authorization", "oauth2.access.token.url"
	d.carryAivenTLS("http.tls", d.kind.urlKey)
	d.carryProxy("http", "http.proxy.")
	switch login := d.readChoice(typeKey, "none", "static", "oauth2"); {
	case login == "oauth2":
		d.carryOAuth2(tokenURLKey, aivenModeKey, "oauth2.response.token.property")
		d.carryAivenTLS(oauth2Path+".tls", tokenURLKey)
		d.carryAivenTokenRequest()
	case login == "static", d.hasAny(headerKey):
		d.carryHeader("Authorization", d.text(headerKey), headerKey)
	}
	d.noteIfGiven(notNeeded, "The settings that are present say how to log in.", typeKey)
	if !d.has(d.fullPath("http.auth.oauth2")) {
		d.noteIfGiven(notNeeded, "OAuth2 is off.", d.unhandledKeys("oauth2.")...)
	}
	d.noteIfGiven(notNeeded, "No certificate is checked against these.", d.unhandledKeys("http.ssl.")...)
}

func (d *draft) carryAivenTLS(path, urlKey string) {
	const trustAllKey = "http.ssl.trust.all.certs"
	switch {
	case d.isPlainHTTP(urlKey):
	case d.readChoice(trustAllKey, "false", "true") == "true":
		d.set(path+".insecure_skip_verify", "true", trustAllKey)
	default:
		d.carryTrustStore(path, "http.ssl.")
		d.noteIfGiven(notNeeded, "The same in reseek.", d.unhandledKeys(trustAllKey)...)
	}
}
