package importer

import (
	"fmt"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var confluent = kind{
	title:  "Confluent's HTTP Sink V1",
	class:  "io.confluent.connect.http.HttpSinkConnector",
	urlKey: "http.api.url",
	defaults: map[string]string{
		"request.method": "POST", "header.separator": "|", "http.request.timeout.ms": "30000",
		"behavior.on.null.values": "ignore", "behavior.on.error": "fail", toleranceKey: "none",
		"max.retries": "5", "retry.backoff.ms": "3000", "retry.on.status.codes": "400-",
		"request.body.format": "string", "batch.max.size": "1", "batch.json.as.array": "true", "batch.separator": ",",
		"oauth2.client.auth.mode": "header", "oauth2.client.scope": "any",
	},
	translate:         (*draft).fromConfluent,
	mayForwardHeaders: true,
}

func (d *draft) fromConfluent() {
	method := d.confluentMethod()
	url := d.text(d.kind.urlKey)
	addsKey := method == http.MethodDelete && !namesKeyOrTopic(url)
	if addsKey {
		url = withKeyInPath(url)
	}
	deletes := strings.EqualFold(d.text(nullsKey), "delete")
	d.carryConverters(strings.Contains(url, "${key}") || deletes && !namesKeyOrTopic(url) || d.kind.v2 && strings.Contains(d.text("headers"), "${key}"))
	d.carryTarget(url, true)
	if e := d.urlEntry(); addsKey && e != nil && e.needs != "" {
		e.needs += "; unless it names the key or the topic, end its path with /{key}, or a DELETE could remove all that is at the URL"
	}
	d.set("http.method", method, "request.method")
	d.carryNumber("http.timeout", "http.request.timeout.ms", "ms", 1, math.MaxInt32)
	d.noteIfGiven(differs, "http.timeout includes the time to connect.", "http.connect.timeout.ms")
	d.carryConfluentAccess()
	d.carrySensitiveHeaders()
	d.carryHeaders("headers", d.text("header.separator"))
	d.note(differs, "If the target needs any of the record's own headers, list them in http.forward_headers.")
	d.noteIfGiven(notNeeded, "Each header is a setting of its own.", "header.separator")
	d.noteDefaultContentType()
	d.carryConfluentBody(method)
	d.carryConfluentNulls(url)
	d.carryMapping()

	const errorKey = "behavior.on.error"
	skipsFailures := d.readChoice(errorKey, "fail", "ignore", "log") != "fail"
	d.carryStatusRules(failureAction(skipsFailures), errorKey)
	d.carryRetries()
	d.carryFailureActions(skipsFailures, errorKey)
	d.note(notCarried, "reseek writes no topic of results or of errors. Failures are in its references and dead letters.",
		d.unhandledKeys("reporter.", "report.errors.as")...)
}

func (d *draft) confluentMethod() string {
	methods := []string{"post", "put", "patch"}
	if d.kind.v2 {
		methods = append(methods, "get", "delete")
	}
	return strings.ToUpper(d.readChoice("request.method", methods...))
}

func (d *draft) carrySensitiveHeaders() {
	if hidden.MatchString(d.text(sensitiveHeadersKey)) {
		d.note(notCarried, "The input hides these headers, which are likely to be the login. Add them to http.headers.", sensitiveHeadersKey)
		return
	}
	d.carryHeaders(sensitiveHeadersKey, d.text("header.separator"))
}

func (d *draft) carryConfluentAccess() {
	const typeKey, tokenURLKey, tls = "auth.type", "oauth2.token.url", "https.ssl."
	if !d.isPlainHTTP(d.kind.urlKey) {
		d.carryTrustStore("http.tls", tls)
		d.carryKeyStore("http.tls", tls)
	}
	d.carryProxy("http", "http.proxy.")
	logins := []string{"none", "basic", "oauth2"}
	if d.kind.v2 {
		logins = append(logins, "bearer", "api_key")
	}
	switch d.readChoice(typeKey, logins...) {
	case "bearer":
		d.askUser("http.auth.bearer.token", "the token", "bearer.token", typeKey)
	case "api_key":
		if !d.hasKeyInQuery() {
			d.carry("http.auth.api_key.header", "api.key.name")
			d.askUser("http.auth.api_key.value", "the API key", "api.key.value", "api.key.location", typeKey)
		}
	case "basic":
		d.askUser("http.auth.basic.username", "the user", "connection.user", typeKey)
		if password, given := d.settings["connection.password"]; password != "" || !given {
			d.askUser("http.auth.basic.password", "the password", "connection.password")
		}
	case "oauth2":
		d.carryOAuth2(tokenURLKey, "oauth2.client.auth.mode", "oauth2.token.property")
		if !d.isPlainHTTP(tokenURLKey) {
			d.carryTrustStore("http.auth.oauth2.tls", tls)
			d.carryKeyStore("http.auth.oauth2.tls", tls)
		}
		if d.readChoice("oauth2.jwt.enabled", "false", "true") == "true" {
			d.add(entry{path: d.fullPath("http.auth.oauth2.params", "jwt_token"), needs: "a signed JWT"})
			d.note(notCarried, "reseek does not sign a JWT for the token server.", d.unhandledKeys("oauth2.jwt.")...)
		}
		if d.hasAny("oauth2.client.headers") {
			d.note(notCarried, "reseek sends no extra headers to the token server.", d.unhandledKeys("oauth2.client.header")...)
		}
	}
	d.noteIfGiven(notNeeded, "Not used by this kind of login.", d.unhandledKeys("connection.user", "connection.password", "oauth2.", "bearer.token", "api.key.")...)
	d.noteIfGiven(notNeeded, "The settings that are present say how to log in.", d.unhandledKeys(typeKey)...)
	d.noteIfGiven(notNeeded, "The URL says whether to use TLS, and reseek speaks TLS 1.2 and 1.3.", tls+"enabled", tls+"protocol")
	if key := "https.host.verifier.enabled"; strings.EqualFold(d.text(key), "false") {
		d.note(differs, "The name in the certificate is checked. If it is not the host's, set http.tls.server_name.", key)
	} else {
		d.noteIfGiven(notNeeded, "The name in the certificate is always checked.", key)
	}
}

func (d *draft) hasKeyInQuery() bool {
	return d.kind.v2 && strings.EqualFold(d.text("auth.type"), "api_key") && d.readChoice("api.key.location", "header", "query") == "query"
}

func (d *draft) carryConfluentBody(method string) {
	const formatKey, arrayKey = "request.body.format", "batch.json.as.array"
	if method == http.MethodDelete || method == http.MethodGet && d.readChoice(getBodyKey, "false", "true") == "false" {
		d.body.wrapper = `""`
		d.body.wrapperFor = []string{"request.method"}
		d.noteIfGiven(notNeeded, "The request has no body.", d.unhandledKeys(formatKey, requestBodyKey, "batch.", "regex.")...)
		return
	}
	if d.hasAny(requestBodyKey) {
		d.addBlockingStep("request_body", "This text was sent in place of the value.", []string{requestBodyKey})
	}
	if d.hasAny("regex.patterns") {
		d.addBlockingStep("regex", "The replacements in the body are not made; jq has gsub for them.", d.unhandledKeys("regex."))
	}
	f := framing{
		prefix: d.text("batch.prefix"), separator: d.textOrEmpty("batch.separator"), suffix: d.text("batch.suffix"),
		sizeKey: "batch.max.size", from: []string{formatKey, "batch.prefix", "batch.suffix", "batch.separator"},
	}
	if misspelled, given := d.settings["batch.seperator"]; given { // an old name that the connector still takes
		f.separator = misspelled
		f.from = append(f.from, "batch.seperator")
	}
	isJSON := d.readChoice(formatKey, "string", "json") == "json"
	// V2 has no array by default, but a batch of JSON is always one.
	if isJSON && (d.readChoice(arrayKey, "true", "false") == "true" || d.kind.v2 && d.text(f.sizeKey) != "1") {
		f.prefix += "["
		f.separator = ","
		f.suffix = "]" + f.suffix
		f.from = append(f.from, arrayKey)
	} else {
		d.noteIfGiven(notNeeded, "This put no array around the values.", arrayKey)
	}
	switch reading := d.formatOf(valueConverter); {
	case isJSON && (reading == plainText || reading == rawBytes) && !d.chain.makesJSON():
		d.note(differs, "The value is taken to be JSON already, and is not quoted as a JSON string.", formatKey)
	case !isJSON && (reading.isJSON() || d.chain.makesJSON()):
		d.note(differs, "Connect sent Java's text for the value, such as Struct{id=1}. reseek sends JSON.", formatKey)
	}
	d.body.quoted = isJSON
	d.carryFrame(f)
	d.noteIfGiven(differs, "Records share a request if their URL and headers are the same.", "batch.key.pattern")
	d.noteIfGiven(differs, "A decimal from a registry is always a number, and one in JSON stays as it is.", "json.decimal.format")
}

var (
	statusRange = regexp.MustCompile(`^(\d{3})( *- *(\d{3})?)?$`)
	// outageStatuses say nothing about the record itself, so no imported rule ends a record because of them.
	outageStatuses = []int{401, 429, 502, 503, 504}
)

// carryStatusRules adds a rule that retries the statuses in retry.on.status.codes, and one that applies action to the other failures.
func (d *draft) carryStatusRules(action, actionKey string) {
	const key, first, last = "retry.on.status.codes", 400, 599
	listed := map[int]bool{}
	for _, item := range splitList(d.text(key), ",") {
		match := statusRange.FindStringSubmatch(item)
		if match == nil {
			d.refuse(key, "a list such as 404,408,500-")
			return
		}
		low, _ := strconv.Atoi(match[1])
		high, err := strconv.Atoi(match[3])
		if match[2] == "" {
			high = low
		} else if err != nil {
			high = last
		}
		for status := low; status <= high; status++ {
			listed[status] = true
		}
	}
	var retried, refused []int
	for status := first; status <= last; status++ {
		if listed[status] {
			retried = append(retried, status)
		} else if !slices.Contains(outageStatuses, status) {
			refused = append(refused, status)
		}
	}
	if len(retried) > 0 {
		d.set("http.rules.retried.status", ranges(retried), key)
		d.set("http.rules.retried.action", "retry")
	}
	if len(refused) > 0 {
		d.set("http.rules.not_retried.status", ranges(refused), key)
		d.set("http.rules.not_retried.action", action, actionKey)
	}
	d.note(differs, "Listed or not, a 3xx is retried and not followed, and so are 401, 429, 502, 503 and 504, which suggest an outage.", key)
}

// ranges writes ascending numbers as 400-403, 405.
func ranges(numbers []int) string {
	var items []string
	for len(numbers) > 0 {
		n := 1
		for n < len(numbers) && numbers[n] == numbers[0]+n {
			n++
		}
		item := strconv.Itoa(numbers[0])
		if n > 1 {
			item = fmt.Sprintf("%s-%d", item, numbers[n-1])
		}
		items = append(items, item)
		numbers = numbers[n:]
	}
	return strings.Join(items, ", ")
}
