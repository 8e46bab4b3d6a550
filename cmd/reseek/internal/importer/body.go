package importer

import (
	"cmp"
	"fmt"
	"strings"
)

// body is what the converters and the framing do to a value. Together they make one mapping.
type body struct {
	structured bool     // Connect saw fields, and not text or bytes
	enveloped  bool     // the value is JsonConverter's schema and payload
	inArray    bool     // each goes alone, as an array of one
	batched    bool     // each is an item of a batch
	from       []string // the keys that call for the mapping
}

// reading is how a converter reads bytes.
type reading int

const (
	unknown reading = iota
	plain
	bareJSON
	envelopedJSON
	registered
)

// readingOf judges the converter under key, which is value.converter or key.converter.
func (d *draft) readingOf(key string) reading {
	class := d.text(key)
	if vendor := strings.HasPrefix(class, "io.confluent.") || strings.HasPrefix(class, "org.apache.kafka."); !vendor && strings.Contains(class, ".") {
		return unknown
	}
	switch strings.TrimSuffix(class[strings.LastIndex(class, ".")+1:], "Converter") {
	case "String", "ByteArray":
		return plain
	case "Avro", "Protobuf", "JsonSchema":
		return registered
	case "Json":
		if d.choice(key+".schemas.enable", "true", "false") == "true" {
			return envelopedJSON
		}
		return bareJSON
	}
	return unknown
}

const valueConverter, keyConverter = "value.converter", "key.converter"

// converters carries over the value's converter, and the key's if the request uses the key.
func (d *draft) converters(usesKey bool) {
	var decoded []string
	for _, key := range []string{valueConverter, keyConverter} {
		part, _, _ := strings.Cut(key, ".")
		keys := []string{key, key + ".schemas.enable"}
		if key == keyConverter && !usesKey {
			d.noteAny(needless, "The request does not depend on the key.", d.rest(key)...)
			continue
		}
		switch how := d.readingOf(key); {
		case d.text(key) == "":
			d.note(differs, fmt.Sprintf("There is no %s, so the worker's applied. reseek takes the %s byte for byte: "+
				"if that converter uses a registry or JSON with schemas, add it to the input and import again.", key, part), keys...)
		case how == unknown:
			d.note(lost, fmt.Sprintf("reseek has no such converter, and takes the %s byte for byte.", part), d.rest(key)...)
		case how == registered:
			decoded = append(decoded, part)
			d.note(differs, "reseek has its own JSON form, notably for decimals, times and unions; see docs/mapping.md.", keys...)
		case how == envelopedJSON:
			d.note(differs, "Only the payload is used, as it is written: its schema's defaults and logical types are not applied.", keys...)
		default:
			d.note(needless, fmt.Sprintf("reseek takes the %s byte for byte.", part), keys...)
		}
	}
	value := d.readingOf(valueConverter)
	d.body.structured, d.body.enveloped = value > plain, value == envelopedJSON
	if d.body.enveloped {
		d.body.from = append(d.body.from, valueConverter)
	}
	if len(decoded) > 0 {
		d.registry(decoded)
	}
}

// registry takes the connection from the converter of the first of parts.
func (d *draft) registry(parts []string) {
	const path = "schema_registry"
	prefix := parts[0] + ".converter."
	urlKey := prefix + "schema.registry.url"
	if urls := splitList(d.text(urlKey), ","); len(urls) > 1 && !secretURL(d.text(urlKey)) {
		d.set(path+".url", urls[0], urlKey)
		d.note(differs, "Only the first registry is used.", urlKey)
	} else {
		d.address(path+".url", urlKey)
	}
	d.set(path+".decode", strings.Join(parts, ", "))

	sourceKey, bearer := prefix+"basic.auth.credentials.source", prefix+"bearer.auth."
	login := []string{prefix + "basic.auth.user.info", prefix + "schema.registry.basic.auth.user.info"}
	switch {
	case strings.Contains(d.text(urlKey), "@"):
		d.noteAny(needless, "The login is in the URL.", append(login, sourceKey)...)
	case d.hasAny(login...), d.hasAny(sourceKey) && !strings.EqualFold(d.text(sourceKey), "URL"):
		d.need(path+".username", "the registry's user, before the colon", append(login, sourceKey)...)
		d.need(path+".password", "its password, after the colon", login...)
	case d.hasAny(bearer + "client.secret"):
		d.address(path+".oauth2.token_url", bearer+"issuer.endpoint.url")
		d.need(path+".oauth2.client_id", "the client's ID", bearer+"client.id", bearer+"credentials.source")
		d.need(path+".oauth2.client_secret", "the client's secret", bearer+"client.secret")
		d.carry(path+".oauth2.scopes", bearer+"scope")
	case d.hasAny(bearer+"token", bearer+"credentials.source"):
		d.need(path+".token", "the registry's token", bearer+"token", bearer+"credentials.source")
	}
	if !d.isPlain(urlKey) {
		d.trust(path+".tls", prefix+"schema.registry.ssl.")
		d.identity(path+".tls", prefix+"schema.registry.ssl.")
	}
	d.proxy(path, prefix+"proxy.")
	if len(parts) > 1 {
		d.noteAny(differs, "Keys are decoded with the values' registry and login.", d.rest(keyConverter)...)
	}
}

// frame carries over batches of the size under sizeKey, whose values were joined by separator between prefix and suffix.
func (d *draft) frame(sizeKey, prefix, separator, suffix string, from ...string) {
	const maxRecords = 100_000
	array := strings.TrimSpace(prefix) == "[" && strings.TrimSpace(suffix) == "]"
	bare := strings.TrimSpace(prefix+suffix) == ""
	if !isProvided(d.text(sizeKey)) && d.number(sizeKey, 1) == 1 {
		switch from = append(from, sizeKey); {
		case array:
			d.body.inArray, d.body.from = true, append(d.body.from, from...)
			d.note(differs, "Each value still goes as an array of one, but compact and with its keys sorted. One that is not JSON is invalid.", from...)
		case prefix+suffix == "":
			d.noteAny(needless, "Each record goes alone.", from...)
		default:
			d.note(lost, "The value is sent without the prefix and suffix; mapping.value can add them.", from...)
		}
		return
	}
	d.body.batched = true
	d.carryNumber("http.batch.max_records", sizeKey, "", 2, maxRecords)
	switch {
	case array && strings.TrimSpace(separator) == ",":
		d.set("http.batch.format", "json_array", from...)
	case bare && strings.TrimPrefix(separator, "\r") == "\n":
		d.set("http.batch.format", "ndjson", from...)
	default:
		d.need("http.batch.format", "json_array or ndjson, whichever the target can read", from...)
		d.note(lost, "reseek cannot frame a batch this way.", from...)
	}
	d.note(differs, "A batch holds JSON values of one partition, up to 1MiB of them, and waits 50ms to fill. A value that is not JSON is invalid. "+
		"NDJSON always ends in a line break. A batch that fails is halved until the bad record stands alone.", sizeKey)
}

// mapping writes down what converters and frame have found.
func (d *draft) mapping() {
	b, expression := &d.body, ""
	if b.enveloped {
		expression = ".payload"
	}
	if b.inArray {
		expression = "[" + cmp.Or(expression, ".") + "]"
	}
	if expression != "" {
		d.set("mapping.value", expression, b.from...)
	}
	if b.enveloped && !b.inArray && !b.batched {
		d.set("mapping.output", "text") // a payload that is a string went without quotes
	}
}
